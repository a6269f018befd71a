"""The score of an occurrence: its biphrase's weight, dense features of its counts, and its contexts.

In training, counts leave the current sentence out, so that a biphrase looks as it would in unseen text.
One that was seen only here is ruled out.
"""

from typing import NamedTuple

import numpy as np

from sinuhe.biphrases.contexts import NEIGHBOURS
from sinuhe.biphrases.table import (
    LEXICAL_FORWARD,
    LEXICAL_REVERSE,
    LOG_COUNT,
    LOG_TARGET_COUNT,
    SPAN_STRIDE,
    Table,
)
from sinuhe.compiled import inline, lean
from sinuhe.model.lattice import DENSE_FEATURES

RULED_OUT = -25.0

# Biphrases of 1, 2, 3 and more source words have their own dense features: six ranges of counts,
# then the four real values of `_dense_values`.
_LENGTH_CLASSES = 4
_PER_CLASS = DENSE_FEATURES // _LENGTH_CLASSES
_COUNT_RANGES = 6
_RANGE_OF_COUNT = np.array([0, 0, 1, 2, 3, 3, 4, 4, 4, 4, 4, 5])
# Every batch moves the dense weights, so small values keep their steps as gentle as the others'.
_SCALE = 0.1


class Model(NamedTuple):
    table: Table
    context_ranks: np.ndarray
    weights: np.ndarray  # float32: all of them, or in training those of the batch


@inline
def _first_dense(span_number: int) -> int:
    return (min(span_number % SPAN_STRIDE, _LENGTH_CLASSES) - 1) * _PER_CLASS


@inline
def _dense_values(
    table: Table, biphrase: int, log_source_count: float, is_observed: bool
) -> tuple[int, tuple[float, float, float, float]]:
    """The count, and the relative frequencies and lexical scores in both directions."""
    count = table.counts[biphrase] - is_observed
    log_count = np.float64(table.statistics[biphrase, LOG_COUNT])
    log_target_count = np.float64(table.statistics[biphrase, LOG_TARGET_COUNT])
    if is_observed:
        log_count = np.log(max(count, 1))
        log_target_count = np.log(max(np.exp(log_target_count) - 1, 1.0))
    return count, (
        _SCALE * (log_count - log_source_count),
        _SCALE * (log_count - log_target_count),
        _SCALE * table.statistics[biphrase, LEXICAL_FORWARD],
        _SCALE * table.statistics[biphrase, LEXICAL_REVERSE],
    )


@inline
def _count_range(count: int) -> int:
    return _RANGE_OF_COUNT[min(count, len(_RANGE_OF_COUNT) - 1)]


@lean
def score_occurrences(model: Model, spans: np.ndarray, contexts: np.ndarray, scores: np.ndarray) -> None:
    weights = model.weights
    for number in range(len(spans)):
        span = spans[number]
        if span.size == 0:
            continue
        dense, log_source_count = _first_dense(number), np.log(max(span.source_count, 1))
        for rank in range(span.size):
            biphrase = span.first_biphrase + rank
            count, values = _dense_values(model.table, biphrase, log_source_count, rank == span.observed)
            score = (
                np.float64(weights[span.first_weight + rank]) + _SCALE * weights[dense + _count_range(count)]
            )
            for feature in range(len(values)):
                score += weights[dense + _COUNT_RANGES + feature] * values[feature]
            scores[span.first + rank] = score if count > 0 else RULED_OUT
    for number in range(len(contexts)):
        context, span = contexts[number], spans[number // len(NEIGHBOURS) * SPAN_STRIDE + 1]
        for feature in range(context.size):
            rank = model.context_ranks[context.first_feature + feature]
            if rank < span.size:
                scores[span.first + rank] += weights[context.first_weight + feature]


@lean
def add_gradient(
    model: Model, spans: np.ndarray, contexts: np.ndarray, amounts: np.ndarray, gradient: np.ndarray
) -> None:
    """The transpose of `score_occurrences`: add each occurrence's features, times its amount."""
    for number in range(len(spans)):
        span = spans[number]
        if span.size == 0:
            continue
        dense, log_source_count = _first_dense(number), np.log(max(span.source_count, 1))
        for rank in range(span.size):
            biphrase, amount = span.first_biphrase + rank, amounts[span.first + rank]
            count, values = _dense_values(model.table, biphrase, log_source_count, rank == span.observed)
            if count > 0:
                gradient[span.first_weight + rank] += amount
                gradient[dense + _count_range(count)] += _SCALE * amount
                for feature in range(len(values)):
                    gradient[dense + _COUNT_RANGES + feature] += amount * values[feature]
    for number in range(len(contexts)):
        context, span = contexts[number], spans[number // len(NEIGHBOURS) * SPAN_STRIDE + 1]
        for feature in range(context.size):
            rank = model.context_ranks[context.first_feature + feature]
            if rank < span.size:
                gradient[context.first_weight + feature] += amounts[span.first + rank]
