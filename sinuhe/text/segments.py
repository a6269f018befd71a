"""A line on its way to the decoder, and the decoder's words on their way back."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from types import MappingProxyType
from typing import NamedTuple

from sinuhe.text.markup import must_stay_in_order
from sinuhe.text.spans import Span
from sinuhe.text.tags import Tag
from sinuhe.text.tokenizer import Token, locate


class Output(NamedTuple):
    """The translation of one piece: a value for each word."""

    words: Sequence[str]
    sources: Sequence[int]  # the position in the piece of a source word that it is linked to
    copied: Sequence[bool]  # it is that source word itself


class Term(NamedTuple):
    """Source words whose translation a glossary dictates."""

    length: int
    words: tuple[str, ...]  # as the model knows them; none if the term is kept as it is
    written: Sequence[Token]  # the same, as the glossary has them


class Segment(NamedTuple):
    """The decoder gets `pieces`; the rest restores the line's form. Positions run through the line."""

    pieces: list[list[str]]
    line: str
    tokens: Sequence[Token] = ()  # of all pieces, as written; none for tokenised text
    sentences: Sequence[Sequence[range]] = ()  # for each sentence, its pieces' positions
    tags: Sequence[Tag] = ()  # formatting, which is not among the tokens
    kept: Sequence[int] = ()  # the positions of placeholders and the like
    located: Sequence[Span] = ()  # `spans`, if they are known already
    terms: Mapping[int, Term] = MappingProxyType({})  # by first position

    def words(self) -> list[str]:
        return [word for piece in self.pieces for word in piece]

    def spans(self) -> Sequence[Span]:
        """Where each word is in the line."""
        if self.located:
            return self.located
        return locate(self.line, [token.text for token in self.tokens] or self.words())

    def ranges(self) -> list[range]:
        """The positions of each piece."""
        ranges, start = [], 0
        for piece in self.pieces:
            ranges.append(range(start, start := start + len(piece)))
        return ranges

    def in_order(self) -> list[int]:
        """The positions of the kept words that must not change places."""
        return [position for position in self.kept if must_stay_in_order(self.tokens[position].text)]

    def cut_between(self, positions: Sequence[int]) -> "Segment":
        """With more pieces, so that no two of these positions share one."""
        words, apart = self.words(), set(positions)
        sentences = [[part for piece in each for part in _cut(piece, apart)] for each in self.sentences]
        pieces = [words[piece.start : piece.stop] for sentence in sentences for piece in sentence]
        return self._replace(pieces=pieces, sentences=sentences)


def _cut(piece: range, apart: set[int]) -> list[range]:
    cuts = [position for position in piece if position in apart][1:]
    return [range(start, stop) for start, stop in pairwise([piece.start, *cuts, piece.stop])]
