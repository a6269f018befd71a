"""Finding translations in the shared space.

CSLS and inverted softmax both rank by cosine minus a *hubness* of the target word, which takes a
pass over every source word. Few targets are ever near the top, so each starts with a cheap lower
bound, and only one that reaches a query's best few gets its exact value. The result is exact.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from sinuhe.embeddings.neighbours import Matches, inverted_nearest, nearest, tiles
from sinuhe.errors import InputError

RetrievalName = Literal["nn", "invnn", "invsoftmax", "csls"]

# From queries and their matched rows to bool[queries, count].
Judge = Callable[[np.ndarray, np.ndarray], np.ndarray]

MAX_INVERSE_TEMPERATURE = 80  # exp(80 · cosine) still fits in float32
_SOURCES_PER_PIVOT = 16
_SHORTLIST = 8  # times the number of matches wanted


@dataclass(frozen=True)
class Retrieval:
    name: RetrievalName = "nn"
    inverse_temperature: float = 1  # of invsoftmax
    neighbourhood: int = 10  # of csls

    def __post_init__(self) -> None:
        if self.name not in get_args(RetrievalName):
            raise InputError(
                f"The retrieval is {self.name!r}. Use one of: {', '.join(get_args(RetrievalName))}."
            )
        if not 0.01 <= self.inverse_temperature <= MAX_INVERSE_TEMPERATURE:
            raise InputError(
                f"The inverse temperature is {self.inverse_temperature}. "
                f"Use a number from 0.01 to {MAX_INVERSE_TEMPERATURE}."
            )
        if not 1 <= self.neighbourhood <= 100:
            raise InputError(f"The neighbourhood is {self.neighbourhood}. Use a number from 1 to 100.")


def retrieve(
    source: np.ndarray, target: np.ndarray, queries: np.ndarray, count: int, retrieval: Retrieval
) -> Matches:
    """The best `count` target rows for the source rows `queries`. Both matrices have rows of unit length.

    The scores are the cosine (nn), cosine/4 − rank (invnn), a log probability (invsoftmax), or CSLS.
    """
    if retrieval.name == "nn":
        return nearest(source[queries], target, count)
    if retrieval.name == "invnn":
        return inverted_nearest(source, target, queries, count)
    rows, scores = _nearest_less_hubness(source, target, queries, count, retrieval)
    if retrieval.name == "invsoftmax":
        return Matches(rows, retrieval.inverse_temperature * scores)
    return Matches(rows, 2 * (scores - hubness(source[queries], target, retrieval)[:, None]))


def first_right_ranks(
    source: np.ndarray,
    target: np.ndarray,
    queries: np.ndarray,
    count: int,
    retrieval: Retrieval,
    judge: Judge,
) -> np.ndarray:
    """For each query, the rank of its first right match, from 0; `count` if it has none among that many."""
    if retrieval.name in ("nn", "invnn"):
        rows = retrieve(source, target, queries, count, retrieval).rows
    else:
        rows = _nearest_less_hubness(source, target, queries, count, retrieval, judge).rows
    right = judge(queries, rows)
    return np.where(right.any(axis=1), right.argmax(axis=1), count)


def hubness(words: np.ndarray, others: np.ndarray, retrieval: Retrieval) -> np.ndarray:
    """What is taken from the cosines of each of `words` for being close to the `others`."""
    if retrieval.name == "csls":
        return nearest(words, others, retrieval.neighbourhood).scores.mean(axis=1) / 2
    return np.log(_partition(words, others, retrieval.inverse_temperature)) / retrieval.inverse_temperature


def _partition(words: np.ndarray, others: np.ndarray, inverse_temperature: float) -> np.ndarray:
    sums = np.zeros(len(words))
    for rows, _, tile in tiles(words, others):
        tile *= inverse_temperature
        sums[rows] += np.exp(tile, out=tile).sum(axis=1)
    return sums


def _hubness_bound(
    target: np.ndarray, source: np.ndarray, queries: np.ndarray, retrieval: Retrieval
) -> np.ndarray:
    """At most the hubness of each target. The queries are pivots: the targets that matter are near them."""
    pivots = np.union1d(queries, np.arange(len(source))[::_SOURCES_PER_PIVOT])
    pivots = np.union1d(pivots, np.arange(min(retrieval.neighbourhood, len(source))))
    if retrieval.name == "csls":
        return hubness(target, source[pivots], retrieval)
    # Jensen's inequality: the other sources add at least what they would if all were at their mean.
    others = len(source) - len(pivots)
    mean = (source.sum(axis=0, dtype=np.float64) - source[pivots].sum(axis=0, dtype=np.float64)) / max(
        1, others
    )
    scale = retrieval.inverse_temperature
    rest = others * np.exp(scale * (target @ mean.astype(np.float32)), dtype=np.float64)
    return np.log(_partition(target, source[pivots], scale) + rest) / scale


def _nearest_less_hubness(
    source: np.ndarray,
    target: np.ndarray,
    queries: np.ndarray,
    count: int,
    retrieval: Retrieval,
    judge: Judge | None = None,
) -> Matches:
    """With a `judge`, whatever follows a query's first right match is left inexact."""
    if len(queries) * max(count, 4) > len(target) // 2:  # most targets would need their exact value
        return nearest(source[queries], target, count, hubness(target, source, retrieval))
    penalties = _hubness_bound(target, source, queries, retrieval)
    exact = np.zeros(len(target), np.bool_)
    best = Matches(np.empty((len(queries), count), np.int32), np.empty((len(queries), count)))
    unsettled, reach = np.arange(len(queries)), _SHORTLIST * count
    while len(unsettled):
        rows, scores = nearest(source[queries[unsettled]], target, reach, penalties)
        cosines, beyond_shortlist = scores + penalties[rows], scores[:, -1]
        while True:
            scores = cosines - penalties[rows]
            order = np.lexsort((rows, -scores))[:, :count]
            leaders = np.take_along_axis(rows, order, axis=1)
            right = judge(queries[unsettled], leaders) if judge else np.zeros(leaders.shape, np.bool_)
            matters = right.cumsum(axis=1) == right
            needed = np.unique(leaders[matters & ~exact[leaders]])
            if len(needed) == 0:
                break
            penalties[needed], exact[needed] = hubness(target[needed], source, retrieval), True
        best.rows[unsettled], best.scores[unsettled] = leaders, np.take_along_axis(scores, order, axis=1)
        if reach >= len(target):
            break
        least = best.scores[unsettled, matters.sum(axis=1) - 1]
        unsettled, reach = unsettled[least < beyond_shortlist], 2 * reach
    return best
