"""The decoder's words as raw text: with the case, the spacing and the markup of their source."""

from bisect import bisect_left
from collections.abc import Container, Sequence
from itertools import chain
from typing import NamedTuple

from sinuhe.text.accelerators import put_mark
from sinuhe.text.casing import first_word, is_plain_word, is_shouted
from sinuhe.text.markup import kept_positions
from sinuhe.text.pieces import SENTENCE_ENDS
from sinuhe.text.segments import Output, Segment
from sinuhe.text.spacing import Spacing
from sinuhe.text.spans import Span
from sinuhe.text.tags import Tag, place_tags, share_out, write_gap
from sinuhe.text.tokenizer import Token


class Written(NamedTuple):
    texts: Sequence[str]  # of each word of the outputs; empty for one that is left out
    gaps: Sequence[str]  # what stands before each, and after the last

    def text(self) -> str:
        return "".join(chain.from_iterable(zip(self.gaps, self.texts, strict=False))) + self.gaps[-1]

    def spans(self) -> list[Span]:
        spans, end = [], 0
        for gap, text in zip(self.gaps, self.texts, strict=False):
            spans.append((end + len(gap), end := end + len(gap) + len(text)))
        return spans


def write_raw(segment: Segment, outputs: Sequence[Output], spacing: Spacing) -> Written:
    return _Line(segment, outputs).write(spacing)


def dictated_tokens(segment: Segment, sources: Sequence[int]) -> dict[int, Token]:
    """The output words that come from the glossary, by their places."""
    owners = {start + at: start for start, term in segment.terms.items() for at in range(term.length)}
    waiting = {start: iter(term.written) for start, term in segment.terms.items() if term.words}
    return {
        at: next(waiting[owners[source]])
        for at, source in enumerate(sources)
        if owners.get(source) in waiting
    }


class _Line:
    def __init__(self, segment: Segment, outputs: Sequence[Output]) -> None:
        self._segment, self._source, self._pieces = segment, segment.words(), segment.ranges()
        self._words = [word for output in outputs for word in output.words]
        self._copied = [copied for output in outputs for copied in output.copied]
        self._sources = [
            piece.start + source
            for piece, output in zip(self._pieces, outputs, strict=True)
            for source in output.sources
        ]
        self._size = len(self._words)
        self._numbers: Sequence[int] = range(self._size)  # of the words that are written
        self._leave_out_invented_markup()
        self._dictated = dictated_tokens(segment, self._sources) if segment.terms else {}

    def write(self, spacing: Spacing) -> Written:
        segment = self._segment
        if not self._words:
            # The model would say nothing at all. An untranslated label is better than an empty one.
            return Written([""] * self._size, [""] * self._size + [segment.line])
        texts = self._spell(spacing.apostrophe)
        for sentence in segment.sentences:
            self._recase(range(sentence[0].start, sentence[-1].stop), texts)
        if "&" in segment.line or "_" in segment.line:
            self._put_access_keys(texts)
        origins = [
            source if copied or word == self._source[source] else None
            for word, source, copied in zip(self._words, self._sources, self._copied, strict=True)
        ]
        glued = spacing.glued(self._words, origins, self._copied, segment.tokens)
        for at, token in self._dictated.items():
            if token is not self._first_of_term(at):
                glued[at] = token.glued
        gaps = ["" if is_glued else " " for is_glued in glued] + [""]
        if segment.tags:
            self._put_tags(gaps)
        return self._with_words_left_out(texts, gaps)

    def _first_of_term(self, at: int) -> Token | None:
        term = self._segment.terms.get(self._sources[at])
        return term.written[0] if term else None

    def _leave_out_invented_markup(self) -> None:
        """A badly aligned pair can teach the model to write a placeholder that the source does not have."""
        found = kept_positions(self._words, with_syntax=bool(self._segment.kept))
        if self._words[:1] == ["-"] and "-" not in self._source:
            found.append(0)  # the rest of a compound that began with markup: <b>x</b>-Datei
        if not found:
            return
        dictated = dictated_tokens(self._segment, self._sources)
        invented = {at for at in found if not self._copied[at] and at not in dictated}
        self._numbers = [at for at in self._numbers if at not in invented]
        self._words = [self._words[at] for at in self._numbers]
        self._sources = [self._sources[at] for at in self._numbers]
        self._copied = [self._copied[at] for at in self._numbers]

    def _with_words_left_out(self, texts: list[str], gaps: list[str]) -> Written:
        if len(texts) == self._size:
            return Written(texts, gaps)
        all_texts, all_gaps = [""] * self._size, [""] * self._size + gaps[-1:]
        for number, text, gap in zip(self._numbers, texts, gaps, strict=False):
            all_texts[number], all_gaps[number] = text, gap
        return Written(all_texts, all_gaps)

    def _spell(self, apostrophe: str) -> list[str]:
        tokens = self._segment.tokens
        texts = [
            tokens[source].text if copied else word
            for word, source, copied in zip(self._words, self._sources, self._copied, strict=True)
        ]
        if apostrophe != "'":
            for at, text in enumerate(texts):
                if "'" in text and not self._copied[at] and is_plain_word(text):
                    texts[at] = text.replace("'", apostrophe)
        for at, token in self._dictated.items():
            texts[at] = token.text
        return texts

    def _places(self, positions: range) -> range:
        """Of the translation of whole pieces. Pieces are in order, so that bisection finds it."""
        return range(*(bisect_left(self._sources, edge) for edge in (positions.start, positions.stop)))

    def _recase(self, sentence: range, texts: list[str]) -> None:
        written = [token.word for token in self._segment.tokens[sentence.start : sentence.stop]]
        places = self._places(sentence)
        stressed: Container[int] = (
            sentence
            if is_shouted(written)
            else {
                position
                for position, word in enumerate(written, sentence.start)
                if word.isupper() and len(word) > 1 and word != self._source[position]
            }
        )
        for at in places if stressed else ():
            is_free = not self._copied[at] and at not in self._dictated
            if self._sources[at] in stressed and is_free and is_plain_word(self._words[at]):
                texts[at] = texts[at].upper()
        first = first_word(self._words[places.start : places.stop])
        if first is not None and _opens_with_capital(written):
            text = texts[at := places[first]]
            if not self._copied[at] and text.islower() and is_plain_word(self._words[at]):
                texts[at] = text[0].title() + text[1:]

    def _put_access_keys(self, texts: list[str]) -> None:
        tokens, kept = self._segment.tokens, set(self._segment.kept)
        for piece in self._pieces:
            places = self._places(piece) or range(len(texts))[-1:]
            for position in piece:
                if len(tokens[position].text) == len(tokens[position].word) or position in kept:
                    continue
                aligned = [at for at in places if self._sources[at] == position]
                if not any(self._copied[at] for at in aligned):
                    put_mark(tokens[position].text, texts, aligned, places)

    def _put_tags(self, gaps: list[str]) -> None:
        by_gap: dict[int, list[Tag]] = {}
        for piece, tags in zip(self._pieces, share_out(self._segment.tags, self._pieces), strict=True):
            places = self._places(piece)
            for at, tag in place_tags(tags, self._sources[places.start : places.stop]):
                by_gap.setdefault(places.start + at, []).append(tag)
        for at, tags in by_gap.items():
            gaps[at] = write_gap(tags, bool(gaps[at]), at == 0, at == len(gaps) - 1)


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
