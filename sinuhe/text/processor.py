"""From a user's line to the model's tokens, and from the decoder's words back to readable text."""

from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from itertools import chain

from sinuhe.storage.directory import ModelDirectory
from sinuhe.text.casing import Truecaser
from sinuhe.text.languages import conventions_of
from sinuhe.text.markup import closed_names, is_formatting, kept_positions, line_spans
from sinuhe.text.pieces import MAX_TOKENS, sentence_spans, short_spans
from sinuhe.text.segments import Output, Segment
from sinuhe.text.spacing import Spacing
from sinuhe.text.spans import Span
from sinuhe.text.tags import Tag
from sinuhe.text.tokenizer import Token, Tokenizer, locate, split_on_spaces
from sinuhe.text.writing import Written, write_raw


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

    def split_target(self, line: str) -> Segment:
        """As `split`, for text in the target language."""
        return self.split(line)

    def lines(self, text: str) -> Iterable[Span]:
        """The stretches to translate, each on its own. What lies around them is passed to `verbatim`."""
        start = 0
        for line in text.split("\n"):
            yield start, start + len(line)
            start += len(line) + 1

    def verbatim(self, text: str) -> str:
        """Text that goes into a translation without being decoded."""
        return "\n".join(" ".join(split_on_spaces(line)) for line in text.split("\n"))

    def split(self, line: str, closed: Container[str] | None = None) -> Segment:
        """The pieces to decode: none for a blank line, and none over MAX_TOKENS.

        `closed` names the closing tags of the text that the line is part of.
        """
        words = split_on_spaces(line)
        if 0 < len(words) <= MAX_TOKENS:
            return Segment([words], line)
        return Segment(
            [words[span.start : span.stop] for span in short_spans(words, range(len(words)))], line
        )

    def write(self, segment: Segment, outputs: Sequence[Output]) -> Written:
        """The line's translation, from the output for each piece."""
        words = list(chain.from_iterable(output.words for output in outputs))
        return Written(words, [" " * (0 < at < len(words)) for at in range(len(words) + 1)])

    def phrase(self, words: Sequence[str]) -> str:
        """Target words as text, out of context."""
        return " ".join(words)


class _Side:
    def __init__(self, directory: ModelDirectory, side: str, language: str) -> None:
        known = frozenset(directory.load_json(f"prepare/{side}-words"))
        self._tokenizer = Tokenizer(language)
        self._truecase = Truecaser(known, directory.load_json(f"prepare/text-{side}-capitals"))

    def words(self, line: str) -> list[str]:
        return self._truecase(self._tokenizer.words(line))

    def split(self, line: str, closed: Container[str] | None) -> Segment:
        tokens = self._tokenizer.tokens(line)
        tags: list[Tag] = []
        located: list[Span] = []
        if "<" in line or "{" in line:
            tokens, tags, located = _lift_tags(line, tokens, closed_names(line) if closed is None else closed)
        if not tokens:
            return Segment([], line)
        written, texts, glued = zip(*tokens, strict=True)
        words = self._truecase(written)
        sentences = [short_spans(written, span) for span in sentence_spans(written, glued)]
        pieces = [words[span.start : span.stop] for sentence in sentences for span in sentence]
        return Segment(pieces, line, tokens, sentences, tags, kept_positions(texts), located)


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
        return self._source.words(line)

    def target_tokens(self, line: str) -> list[str]:
        return self._target.words(line)

    def split_target(self, line: str) -> Segment:
        return self._target.split(line, None)

    def lines(self, text: str) -> Iterable[Span]:
        return line_spans(text)

    def verbatim(self, text: str) -> str:
        return text

    def split(self, line: str, closed: Container[str] | None = None) -> Segment:
        return self._source.split(line, closed)

    def write(self, segment: Segment, outputs: Sequence[Output]) -> Written:
        return write_raw(segment, outputs, self._spacing)

    def phrase(self, words: Sequence[str]) -> str:
        glued = self._spacing.glued(words, [None] * len(words), [False] * len(words), ())
        text = "".join(word if is_glued else " " + word for word, is_glued in zip(words, glued, strict=True))
        return text.replace("'", self._spacing.apostrophe)


def _lift_tags(
    line: str, tokens: list[Token], closed: Container[str]
) -> tuple[list[Token], list[Tag], list[Span]]:
    """The tokens that are not formatting, the tags that are, and the spans of the former."""
    words: list[Token] = []
    tags, spans, spaced = [], [], False
    for token, (start, end) in zip(tokens, locate(line, [token.text for token in tokens]), strict=True):
        spaced = spaced or not token.glued
        # White space inside markup is kept as it is.
        text = line[start:end] if token.text[0] in "<{" else token.text
        if is_formatting(token.text, closed):
            tags.append(
                Tag(text, len(words), line[start - 1 : start].isspace(), line[end : end + 1].isspace())
            )
        else:
            words.append(Token(token.word, text, not spaced))
            spans.append((start, end))
            spaced = False
    return words, tags, spans
