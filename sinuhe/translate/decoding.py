"""Segments through the decoder, in batches, with what markup, glossary and corrections demand of it."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from sinuhe.decode.decoder import Decoder
from sinuhe.decode.suggestions import Suggestion
from sinuhe.text.segments import Output, Segment
from sinuhe.translate.teach.recall import Taught

_PIECES_AT_ONCE, _HYPOTHESES_AT_ONCE = 256, 4096


class Search(NamedTuple):
    decoder: Decoder
    mode: str
    weights: np.ndarray
    beam: int
    nbest: int


class Batch:
    """The results for some pieces, as lists where they are read often."""

    def __init__(
        self, search: Search, pieces: Sequence[list[str]], suggestions: Sequence[Sequence[Suggestion]] = ()
    ) -> None:
        self.pieces, self.suggestions = pieces, suggestions
        self.problem = search.decoder.pose(pieces, suggestions)
        self.results = search.decoder.solve(self.problem, *search[1:])
        self.words = self.problem.target_words.words_of(self.results.words["word"].tolist())
        self.offsets, self.scores = self.results.word_offsets.tolist(), self.results.scores.tolist()

    @cached_property
    def sources(self) -> list[int]:
        return self.results.words["source"].tolist()

    @cached_property
    def copied(self) -> list[bool]:
        return self.results.words["copied"].tolist()

    def hypotheses(self, piece: int) -> list["Hypothesis"]:
        return [
            Hypothesis(self, piece, row) for row in range(*self.results.first[piece : piece + 2].tolist())
        ]


class Hypothesis(NamedTuple):
    batch: Batch
    piece: int
    row: int

    @property
    def score(self) -> float:
        return self.batch.scores[self.row]

    def output(self) -> Output:
        batch = self.batch
        own = slice(batch.offsets[self.row], batch.offsets[self.row + 1])
        return Output(batch.words[own], batch.sources[own], batch.copied[own])


class Decoded(NamedTuple):
    segment: Segment  # as it was decoded, which may be in more pieces than it came in
    rankings: list[list[Hypothesis]]  # for each piece, the best first


def batches(
    search: Search, pieces: Sequence[list[str]], suggestions: Sequence[Sequence[Suggestion]] = ()
) -> Iterator[Batch]:
    size = max(1, min(_PIECES_AT_ONCE, _HYPOTHESES_AT_ONCE // search.nbest))
    for first in range(0, len(pieces), size):
        yield Batch(search, pieces[first : first + size], suggestions[first : first + size])


def decode(search: Search, segments: Sequence[Segment], taught: Taught) -> list[Decoded]:
    """A line whose translation would swap placeholders like %s is decoded again, cut between them."""
    decoded = _decode(search, segments, taught)
    again = {}
    for number, (segment, rankings) in enumerate(decoded):
        if len(segment.kept) > 1 and len(ordered := segment.in_order()) > 1:
            for piece, ranking in zip(segment.ranges(), rankings, strict=True):
                own = [position - piece.start for position in _within(ordered, piece)]
                best, ranking[:] = ranking[0], [each for each in ranking if _keeps_order(each.output(), own)]
                if not ranking or ranking[0] is not best:
                    again[number] = segment.cut_between(ordered)
    for number, redone in zip(again, _decode(search, list(again.values()), taught), strict=True):
        decoded[number] = redone
    return decoded


def _decode(search: Search, segments: Sequence[Segment], taught: Taught) -> list[Decoded]:
    pieces = [piece for segment in segments for piece in segment.pieces]
    suggestions = [own for segment in segments for own in _suggestions(segment, taught)]
    rankings = (
        batch.hypotheses(piece)
        for batch in batches(search, pieces, suggestions if any(suggestions) else ())
        for piece in range(len(batch.pieces))
    )
    return [Decoded(segment, list(islice(rankings, len(segment.pieces)))) for segment in segments]


def _suggestions(segment: Segment, taught: Taught) -> Iterator[list[Suggestion]]:
    terms = sorted(segment.terms)
    for piece, words in zip(segment.ranges(), segment.pieces, strict=True):
        own = list(taught.suggestions(words))
        copies = _within(segment.kept, piece)
        for position in _within(terms, piece):
            term, start = segment.terms[position], position - piece.start
            kept = tuple(words[start : start + term.length])
            own.append(Suggestion(start, start + term.length, term.words or kept, copied=not term.words))
        starts = (position - piece.start for position in copies)
        yield own + [Suggestion(start, start + 1, (words[start],), copied=True) for start in starts]


def _within(positions: Sequence[int], piece: range) -> Sequence[int]:
    return positions[bisect_left(positions, piece.start) : bisect_left(positions, piece.stop)]


def _keeps_order(output: Output, positions: list[int]) -> bool:
    return [source for source in output.sources if source in positions] == positions
