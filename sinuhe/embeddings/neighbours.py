"""The best few of many dot products, found tile by tile in bounded memory."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import inline, lean

TILE_ROWS = 1024
TILE_COLUMNS = 2048
_RANKED_CELLS = 1 << 25  # inverted ranks need whole rows of similarities: this many at a time
_SKIPPED_TOGETHER = 64
_BINS = 2048


class Matches(NamedTuple):
    """For each query, the best first. Of equal scores, the earlier row comes first."""

    rows: np.ndarray  # int32[queries, count]
    scores: np.ndarray  # float64[queries, count]


def _no_matches(queries: int, count: int) -> Matches:
    return Matches(np.zeros((queries, count), np.int32), np.full((queries, count), -np.inf))


def tiles(left: np.ndarray, right: np.ndarray) -> Iterator[tuple[slice, slice, np.ndarray]]:
    """(rows, columns, that part of left · rightᵀ). Each tile overwrites the one before."""
    space = np.empty(min(len(left), TILE_ROWS) * min(len(right), TILE_COLUMNS), np.float32)
    for top in range(0, len(left), TILE_ROWS):
        for first in range(0, len(right), TILE_COLUMNS):
            rows, columns = slice(top, top + TILE_ROWS), slice(first, first + TILE_COLUMNS)
            height, width = len(left[rows]), len(right[columns])
            tile = space[: height * width].reshape(height, width)
            yield rows, columns, np.matmul(left[rows], right[columns].T, out=tile)


def nearest(
    queries: np.ndarray, keys: np.ndarray, count: int, penalties: np.ndarray | None = None
) -> Matches:
    """The `count` keys with the highest query · key − penalty of the key."""
    best = _no_matches(len(queries), min(count, len(keys)))
    penalties = np.zeros(len(keys), np.float32) if penalties is None else penalties.astype(np.float32)
    for rows, columns, tile in tiles(queries, keys):
        _keep_best(tile, penalties[columns], columns.start, Matches(best.rows[rows], best.scores[rows]))
    return best


def inverted_nearest(source: np.ndarray, target: np.ndarray, queries: np.ndarray, count: int) -> Matches:
    """The targets that rank each query highest among all sources. A score is cosine/4 − rank, from rank 0."""
    best = _no_matches(len(queries), min(count, len(target)))
    step = max(1, _RANKED_CELLS // len(source))
    space = np.empty((min(step, len(target)), len(source)), np.float32)
    for first in range(0, len(target), step):
        block = target[first : first + step]
        similarities = np.matmul(block, source.T, out=space[: len(block)])
        _keep_best_ranked(similarities, queries.astype(np.int64), first, best, np.empty(_BINS + 1, np.int32))
    return best


@inline
def _insert(best: Matches, query: int, row: int, score: float) -> None:
    place = best.scores.shape[1] - 1
    if score <= best.scores[query, place]:
        return
    while place > 0 and best.scores[query, place - 1] < score:
        best.scores[query, place] = best.scores[query, place - 1]
        best.rows[query, place] = best.rows[query, place - 1]
        place -= 1
    best.scores[query, place] = score
    best.rows[query, place] = row


@inline
def _any_above(products: np.ndarray, penalties: np.ndarray, threshold: np.float32) -> bool:
    """Without an early exit, so that it compiles to vector instructions."""
    found = False
    for column in range(len(products)):
        found |= products[column] - penalties[column] > threshold
    return found


@lean
def _keep_best(tile: np.ndarray, penalties: np.ndarray, first_row: int, best: Matches) -> None:
    for query in range(len(tile)):
        for start in range(0, tile.shape[1], _SKIPPED_TOGETHER):
            stop = min(start + _SKIPPED_TOGETHER, tile.shape[1])
            if _any_above(tile[query, start:stop], penalties[start:stop], np.float32(best.scores[query, -1])):
                for column in range(start, stop):
                    _insert(best, query, first_row + column, tile[query, column] - penalties[column])


@inline
def _count_above(cosines: np.ndarray, threshold: np.float32) -> int:
    count = 0
    for column in range(len(cosines)):
        count += cosines[column] > threshold
    return count


@inline
def _bin(cosine: np.float32) -> int:
    """From 0 for a cosine of 1, to the last for −1."""
    return min(max(int((np.float32(1) - cosine) * np.float32(_BINS / 2)), 0), _BINS - 1)


@inline
def _count_in_earlier_bins(cosines: np.ndarray, counts: np.ndarray) -> None:
    for number in range(len(counts)):
        counts[number] = 0
    for column in range(len(cosines)):
        counts[_bin(cosines[column]) + 1] += 1
    for number in range(1, len(counts)):
        counts[number] += counts[number - 1]


@lean
def _keep_best_ranked(
    cosines: np.ndarray, queries: np.ndarray, first_row: int, best: Matches, least_ranks: np.ndarray
) -> None:
    """A histogram bounds each rank, so that nothing is sorted and only a contender's rank is counted."""
    for row in range(len(cosines)):
        _count_in_earlier_bins(cosines[row], least_ranks)
        for query in range(len(queries)):
            cosine = cosines[row, queries[query]]
            if cosine / 4.0 - least_ranks[_bin(cosine)] > best.scores[query, -1]:
                _insert(best, query, first_row + row, cosine / 4.0 - _count_above(cosines[row], cosine))
