"""From a user's line to the model's tokens, and from the decoder's words back to readable text."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from sinuhe.corpus.casing import Truecaser, first_word, is_plain_word, is_shouted
from sinuhe.corpus.languages import conventions_of
from sinuhe.corpus.pieces import SENTENCE_ENDS, sentence_spans, short_spans
from sinuhe.corpus.spacing import Spacing
from sinuhe.corpus.tokenizer import SPACE_IN_TAG, Token, Tokenizer, split_on_spaces
from sinuhe.storage.directory import ModelDirectory


class OutputWord(NamedTuple):
    word: str
    source: int  # the position in its piece of a source token that it is linked to
    copied: bool  # it is that source token itself


class Segment(NamedTuple):
    """One input line. Only `pieces` is for the decoder; the rest lets `join` restore the line's form."""

    pieces: list[list[str]]
    tokens: Sequence[Token] = ()  # of all pieces, as written
    sentences: Sequence[Sequence[range]] = ()  # for each sentence, its pieces' positions in `tokens`


class TextProcessor:
    """For text that is tokenised already: NFC and white space, and nothing else."""

    @staticmethod
    def load(directory: ModelDirectory) -> "TextProcessor":
        return TextProcessor() if directory.settings.tokenized else _RawTextProcessor(directory)

    def source_tokens(self, line: str) -> list[str]:
        """The line as training would see it."""
        return split_on_spaces(line)

    def target_tokens(self, line: str) -> list[str]:
        return split_on_spaces(line)

    def split(self, line: str) -> Segment:
        """The pieces to decode: none for a blank line, and none over MAX_TOKENS."""
        words = split_on_spaces(line)
        return Segment([words[span.start : span.stop] for span in short_spans(words, range(len(words)))])

    def join(self, segment: Segment, outputs: Sequence[Sequence[OutputWord]]) -> str:
        """One line of text from the output for each piece."""
        return " ".join(output.word for piece in outputs for output in piece)


class _Side:
    def __init__(self, directory: ModelDirectory, side: str, language: str) -> None:
        known = frozenset(directory.load_json(f"prepare/{side}-words"))
        self.tokenizer = Tokenizer(language)
        self.truecase = Truecaser(known, directory.load_json(f"prepare/text-{side}-capitals"))


class _RawTextProcessor(TextProcessor):
    def __init__(self, directory: ModelDirectory) -> None:
        self._directory = directory
        self._source = _Side(directory, "source", directory.settings.source_language)
        unspaced = conventions_of(directory.settings.target_language).unspaced
        self._spacing = Spacing(directory.load_json("prepare/text-target-spacing"), unspaced)

    @cached_property
    def _target(self) -> _Side:
        return _Side(self._directory, "target", self._directory.settings.target_language)

    def source_tokens(self, line: str) -> list[str]:
        return self._source.truecase(self._source.tokenizer.words(line))

    def target_tokens(self, line: str) -> list[str]:
        return self._target.truecase(self._target.tokenizer.words(line))

    def split(self, line: str) -> Segment:
        tokens = self._source.tokenizer.tokens(line)
        written = [token.word for token in tokens]
        words = self._source.truecase(written)
        spans = sentence_spans(written, [token.glued for token in tokens])
        sentences = [short_spans(written, span) for span in spans]
        pieces = [words[span.start : span.stop] for sentence in sentences for span in sentence]
        return Segment(pieces, tokens, sentences)

    def join(self, segment: Segment, outputs: Sequence[Sequence[OutputWord]]) -> str:
        source = [word for piece in segment.pieces for word in piece]
        piece_outputs = iter(outputs)
        line: list[OutputWord] = []  # their `source` counts from the start of the line
        texts: list[str] = []
        for spans in segment.sentences:
            sentence = [
                OutputWord(word, span.start + min(max(position, 0), len(span) - 1), copied)
                for span in spans
                for word, position, copied in next(piece_outputs)
            ]
            written = [token.word for token in segment.tokens[spans[0].start : spans[-1].stop]]
            texts += self._recase(sentence, written, segment.tokens, source)
            line += sentence

        glued = self._spacing.glued(
            [output.word for output in line],
            [
                output.source if output.copied or output.word == source[output.source] else None
                for output in line
            ],
            [output.copied for output in line],
            segment.tokens,
        )
        return "".join(text if is_glued else " " + text for text, is_glued in zip(texts, glued, strict=True))

    def _recase(
        self, sentence: list[OutputWord], written: list[str], tokens: Sequence[Token], source: list[str]
    ) -> list[str]:
        """The text of each word of a sentence, whose source was `written`."""
        shouted = is_shouted(written)
        texts = []
        for word, position, copied in sentence:
            original = tokens[position].word
            if copied:
                text = tokens[position].text
            elif is_plain_word(word):
                stressed = original != source[position] and len(original) > 1 and original.isupper()
                text = (word.upper() if shouted or stressed else word).replace("'", self._spacing.apostrophe)
            else:
                text = word.replace(SPACE_IN_TAG, " ") if word[0] in "<{" else word
            texts.append(text)

        first = first_word([output.word for output in sentence])
        if first is not None and _opens_with_capital(written):
            word, _, copied = sentence[first]
            if not copied and word.islower() and is_plain_word(word):
                texts[first] = texts[first][0].title() + texts[first][1:]
        return texts


def _opens_with_capital(words: Sequence[str]) -> bool:
    """If the first word has no case to go by, a full sentence is taken to have a capital."""
    first = first_word(words)
    if (
        first is not None
        and is_plain_word(words[first])
        and words[first][0].lower() != words[first][0].upper()
    ):
        return not words[first].islower()
    return not SENTENCE_ENDS.isdisjoint(words[-2:])
