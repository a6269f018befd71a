"""Accuracy on a dictionary, and the two settings that the paper tunes by it."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sinuhe.embeddings.dictionary import Pair, index_pairs
from sinuhe.embeddings.mapping import Mapping
from sinuhe.embeddings.neighbours import nearest
from sinuhe.embeddings.retrieval import Retrieval, first_right_ranks, hubness
from sinuhe.embeddings.vectors import Vectors, unit_length

_INVERSE_TEMPERATURES = (1, 2, 3, 5, 7, 10, 15, 20, 25, 30, 40, 60)
_PARTITION_SAMPLE = 1500  # as in the paper
_TUNING_WORDS = 2000
_DIMENSION_STEPS = 30


class Evaluation(NamedTuple):
    """Percentages. A word is covered if it and a translation have vectors, and only those are scored."""

    accuracy: float
    accuracy_at_5: float
    accuracy_at_10: float
    coverage: float


def evaluate(
    source: Vectors,
    target: Vectors,
    dictionary: Sequence[Pair],
    retrieval: Retrieval,
    name: str = "The dictionary",
) -> Evaluation:
    """The vectors are in one space and of unit length. Any of a word's translations is right."""
    pairs = index_pairs(dictionary, source.rows, target.rows, name)
    queries = np.unique(pairs[:, 0])
    judge = partial(in_dictionary, pairs=pairs)
    ranks = first_right_ranks(source.matrix, target.matrix, queries, 10, retrieval, judge)
    at_1, at_5, at_10 = (100 * float((ranks < most).mean()) for most in (1, 5, 10))
    return Evaluation(at_1, at_5, at_10, 100 * len(queries) / len({word for word, _ in dictionary}))


def in_dictionary(queries: np.ndarray, retrieved: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """bool[queries, count]: whether each retrieved row is paired with its query."""
    return np.isin(queries[:, None] << 32 | retrieved, pairs[:, 0] << 32 | pairs[:, 1])


def tune_dimensions(source: np.ndarray, target: np.ndarray, pairs: np.ndarray, mapping: Mapping) -> int:
    """The reduction with the best nearest-neighbour accuracy on `pairs`. The matrices are not yet mapped."""
    queries = _sample(np.unique(pairs[:, 0]), _TUNING_WORDS)
    mapped_queries, mapped_target = source[queries] @ mapping.source, target @ mapping.target

    def hits(dimensions: int) -> int:
        keys = unit_length(mapped_target[:, :dimensions])
        return in_dictionary(queries, nearest(mapped_queries[:, :dimensions], keys, 1).rows, pairs).sum()

    available = mapping.source.shape[1]
    return max(range(available, 0, -max(1, available // _DIMENSION_STEPS)), key=hits)


def tune_inverse_temperature(source: np.ndarray, target: np.ndarray, pairs: np.ndarray) -> float:
    """The one with the best accuracy on `pairs`. The matrices are in one space and of unit length."""
    queries = _sample(np.unique(pairs[:, 0]), _TUNING_WORDS)
    pivots = source[_sample(np.arange(len(source)), _PARTITION_SAMPLE)]

    def hits(inverse_temperature: float) -> int:
        penalties = hubness(target, pivots, Retrieval("invsoftmax", inverse_temperature))
        return in_dictionary(queries, nearest(source[queries], target, 1, penalties).rows, pairs).sum()

    return max(_INVERSE_TEMPERATURES, key=hits)


def _sample(rows: np.ndarray, count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(rows)[:count]
