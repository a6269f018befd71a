"""Dense features of a biphrase's counts. They do not depend on the sentence, so they are folded into
the biphrase's own weight: once for a batch in training, and once for a finished model.

In training, counts leave the current sentence out, so that a biphrase looks as it would in unseen text.
One that was seen only there is ruled out.
"""

import tempfile
from pathlib import Path

import numpy as np

from sinuhe.arrays.compiled import inline, lean
from sinuhe.arrays.hashing import ABSENT
from sinuhe.biphrases.table import (
    LEXICAL_FORWARD,
    LEXICAL_REVERSE,
    LOG_COUNT,
    LOG_TARGET_COUNT,
    SPAN_STRIDE,
    Phrases,
    Table,
)
from sinuhe.model.lattice import DENSE_FEATURES
from sinuhe.tasks.scratch import Scratch

RULED_OUT = -25.0

# Biphrases of 1, 2, 3 and more source words have their own dense features: six ranges of counts,
# then the four real values of `_features`.
_LENGTH_CLASSES = 4
_PER_CLASS = DENSE_FEATURES // _LENGTH_CLASSES
_COUNT_RANGES = 6
_RANGE_OF_COUNT = np.array([0, 0, 1, 2, 3, 3, 4, 4, 4, 4, 4, 5])
# Every batch moves the dense weights, so small values keep their steps as gentle as the others'.
_SCALE = 0.1
_MOST_BYTES_IN_MEMORY = 64 << 20

Features = tuple[int, tuple[float, float, float, float]]


@inline
def _first_dense(length: int) -> int:
    return (min(length, _LENGTH_CLASSES) - 1) * _PER_CLASS


@inline
def _features(table: Table, biphrase: int, log_source_count: float, left_out: bool) -> Features:
    """The range of the count, and the relative frequencies and lexical scores in both directions."""
    count, statistics = table.counts[biphrase] - left_out, table.statistics[biphrase]
    log_count, log_target_count = np.float64(statistics[LOG_COUNT]), np.float64(statistics[LOG_TARGET_COUNT])
    if left_out:
        log_count = np.log(max(count, 1))
        log_target_count = np.log(max(np.exp(log_target_count) - 1, 1.0))
    return _RANGE_OF_COUNT[min(count, len(_RANGE_OF_COUNT) - 1)], (
        log_count - log_source_count,
        log_count - log_target_count,
        np.float64(statistics[LEXICAL_FORWARD]),
        np.float64(statistics[LEXICAL_REVERSE]),
    )


@inline
def _weigh(features: Features, weights: np.ndarray) -> float:
    score = np.float64(weights[features[0]])
    for number in range(len(features[1])):
        score += weights[_COUNT_RANGES + number] * features[1][number]
    return _SCALE * score


@inline
def _add(features: Features, amount: float, gradient: np.ndarray) -> None:
    gradient[features[0]] += _SCALE * amount
    for number in range(len(features[1])):
        gradient[_COUNT_RANGES + number] += _SCALE * amount * features[1][number]


@inline
def _log_count(count: int) -> float:
    return np.log(max(count, 1))


def folded_weights(table: Table, phrases: Phrases, weights: np.ndarray) -> np.ndarray:
    """Of the whole table, in one pass from start to end. Very many are mapped from a temporary file."""
    try:
        folded = Scratch(Path(tempfile.gettempdir()), _MOST_BYTES_IN_MEMORY).zeros(len(weights), np.float32)
    except OSError:  # there is no place to write
        folded = np.zeros(len(weights), np.float32)
    folded[:] = weights
    _fold_table(table, phrases.source_offsets, folded)
    return folded


@lean
def _fold_table(table: Table, source_offsets: np.ndarray, weights: np.ndarray) -> None:
    for phrase in range(len(table.source_counts)):
        first, log_count = table.first_biphrase[phrase], _log_count(table.source_counts[phrase])
        dense = weights[_first_dense(source_offsets[first + 1] - source_offsets[first]) :]
        for biphrase in range(first, table.first_biphrase[phrase + 1]):
            weights[DENSE_FEATURES + biphrase] += _weigh(_features(table, biphrase, log_count, False), dense)


@lean
def fold(table: Table, spans: np.ndarray, distinct: np.ndarray, weights: np.ndarray) -> None:
    """A batch's weights. `distinct` numbers one span for each source phrase in it."""
    for number in distinct:
        span, dense = spans[number], weights[_first_dense(number % SPAN_STRIDE) :]
        own, log_count = weights[span.first_weight :], _log_count(span.source_count)
        for rank in range(span.size):
            own[rank] += _weigh(_features(table, span.first_biphrase + rank, log_count, False), dense)


@lean
def unfold_gradient(table: Table, spans: np.ndarray, distinct: np.ndarray, gradient: np.ndarray) -> None:
    """The transpose of `fold`."""
    for number in distinct:
        span, dense = spans[number], gradient[_first_dense(number % SPAN_STRIDE) :]
        own, log_count = gradient[span.first_weight :], _log_count(span.source_count)
        for rank in range(span.size):
            _add(_features(table, span.first_biphrase + rank, log_count, False), own[rank], dense)


@lean
def leave_out(table: Table, spans: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> None:
    """Correct the scores of a sentence's observed occurrences."""
    for number, span in enumerate(spans):
        if span.observed != ABSENT:
            biphrase, log_count = span.first_biphrase + span.observed, _log_count(span.source_count)
            dense = weights[_first_dense(number % SPAN_STRIDE) :]
            score = scores[span.first + span.observed]
            score += _weigh(_features(table, biphrase, log_count, True), dense)
            score -= _weigh(_features(table, biphrase, log_count, False), dense)
            scores[span.first + span.observed] = score if table.counts[biphrase] > 1 else RULED_OUT


@lean
def leave_out_of_gradient(table: Table, spans: np.ndarray, amounts: np.ndarray, gradient: np.ndarray) -> None:
    """The transpose of `leave_out`."""
    for number, span in enumerate(spans):
        if span.observed != ABSENT:
            biphrase, log_count = span.first_biphrase + span.observed, _log_count(span.source_count)
            dense = gradient[_first_dense(number % SPAN_STRIDE) :]
            amounts[span.first + span.observed] *= table.counts[biphrase] > 1
            _add(_features(table, biphrase, log_count, True), amounts[span.first + span.observed], dense)
            _add(_features(table, biphrase, log_count, False), -amounts[span.first + span.observed], dense)
