"""Segments through the decoder, in batches, with what markup, glossary and corrections demand of it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise, repeat
from typing import NamedTuple

import numpy as np

from sinuhe.decode.decoder import Decoder
from sinuhe.decode.suggestions import Suggestion
from sinuhe.text.segments import Output, Segment
from sinuhe.text.structure import Structure, structures_of
from sinuhe.translate.teach.recall import Placed, Taught

_PIECES_AT_ONCE, _HYPOTHESES_AT_ONCE = 256, 4096


class Search(NamedTuple):
    decoder: Decoder
    mode: str
    weights: np.ndarray
    beam: int
    nbest: int

    @property
    def limits(self) -> tuple[str, int, int]:
        return self.mode, self.beam, self.nbest


class Piece(NamedTuple):
    words: list[str]
    structure: Structure
    suggestions: Sequence[Suggestion] = ()


class Batch:
    """The results for some pieces, as lists where they are read often."""

    def __init__(self, search: Search, pieces: Sequence[Piece]) -> None:
        words, structures, suggestions = zip(*pieces, strict=True)
        self.decoder, self.limits, self.pieces = search.decoder, search.limits, pieces
        self.problem = search.decoder.pose(words, suggestions if any(suggestions) else (), structures)
        self.results = search.decoder.solve(self.problem, *search[1:])
        self.words = self.problem.target_words.words_of(self.results.words["word"].tolist())
        self.offsets, self.scores = self.results.word_offsets.tolist(), self.results.scores.tolist()
        self.sources, self.copied = (self.results.words[name].tolist() for name in ("source", "copied"))

    def ranking(self, piece: int) -> list["Hypothesis"]:
        return [Hypothesis(self, piece, row) for row in range(*self.results.first[piece : piece + 2])]

    def rankings(self) -> list[list["Hypothesis"]]:
        """For each piece, the best first."""
        first = self.results.first
        owners = np.repeat(np.arange(len(first) - 1), np.diff(first)).tolist()
        hypotheses = list(map(tuple.__new__, repeat(Hypothesis), zip(repeat(self), owners, count())))
        return [hypotheses[start:stop] for start, stop in pairwise(first.tolist())]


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


def decode(search: Search, segments: Sequence[Segment], taught: Taught) -> list[list[Hypothesis]]:
    """The ranked hypotheses of each piece of the segments."""
    pieces = [piece for segment in segments for piece in _pieces(segment)]
    return _obeying(search, pieces, taught) if taught.corrections else _rankings(search, pieces)


def _rankings(search: Search, pieces: Sequence[Piece]) -> list[list[Hypothesis]]:
    """Where the margin of beam search left fewer than were asked for, it searches again with none."""
    rankings = _searched(search, pieces)
    if search.nbest > 1 and search.mode == "beam" and not search.decoder.ensemble:
        rows = [row for row, ranking in enumerate(rankings) if len(ranking) < search.nbest]
        wide = search._replace(decoder=search.decoder._replace(margin=np.inf))
        for row, ranking in zip(rows, _searched(wide, [pieces[row] for row in rows]), strict=True):
            rankings[row] = ranking
    return rankings


def _searched(search: Search, pieces: Sequence[Piece]) -> list[list[Hypothesis]]:
    size = max(1, min(_PIECES_AT_ONCE, _HYPOTHESES_AT_ONCE // search.nbest))
    batches = (Batch(search, pieces[first : first + size]) for first in range(0, len(pieces), size))
    return [ranking for batch in batches for ranking in batch.rankings()]


def _obeying(search: Search, pieces: list[Piece], taught: Taught) -> list[list[Hypothesis]]:
    """An order breaks up the biphrases around it, so it is given only where the model disobeys without it."""
    known, waiting = search.decoder.target.ids, [list(taught.orders(piece.words)) for piece in pieces]

    def give(row: int, orders: list[Placed]) -> bool:
        piece, waiting[row] = pieces[row], [it for it in waiting[row] if it not in orders]
        new = [it for each in orders for it in each.suggestions() if piece.structure.allows_phrase(*it[:3])]
        if new:
            pieces[row] = piece._replace(suggestions=[*new, *piece.suggestions])
        return bool(new)

    for row, orders in enumerate(waiting):
        give(row, [it for it in orders if not all(word in known for word in it.order.target.split())])
    rankings, rows = _rankings(search, pieces), list(range(len(pieces)))
    while rows := [
        row
        for row in rows
        if give(row, [it for it in waiting[row] if not it.is_met_by(rankings[row][0].output())])
    ]:
        for row, ranking in zip(rows, _rankings(search, [pieces[row] for row in rows]), strict=True):
            rankings[row] = ranking
    return rankings


def _pieces(segment: Segment) -> Iterable[Piece]:
    structures = structures_of(segment)
    segment = segment.with_sample() if segment.counted else segment
    if not segment.terms:
        return map(Piece, segment.pieces, structures)
    return (
        Piece(words, structure, list(_terms(segment, positions, words)))
        for words, structure, positions in zip(segment.pieces, structures, segment.ranges(), strict=True)
    )


def _terms(segment: Segment, positions: range, words: list[str]) -> Iterator[Suggestion]:
    for position in positions:
        if term := segment.terms.get(position):
            start = position - positions.start
            end = start + term.length
            for form in term.forms or [tuple(words[start:end])]:
                yield Suggestion(start, end, form, copied=not term.forms)
