"""The forward networks inside beam search: history in, score and history out.

The first layer is a sum of precomputed rows, and the last layer's units are remembered for each
context, since search asks one context about many outcomes.
"""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import as_int, inline, routine, summing, view
from sinuhe.arrays.hashing import mix
from sinuhe.arrays.ragged import Ragged
from sinuhe.neural.examples import BEFORE, BLANK, HISTORY, LONGEST_JUMP, NO_JUMP, WINDOW, centre_windows
from sinuhe.neural.network import Network

# A history packs, from the lowest bit: the last words, the latest first; then one more than the last
# centre and than the rightmost; and the last jump.
_SYMBOL_BITS, _POSITION_BITS = 15, 7
_CENTRE = HISTORY * _SYMBOL_BITS
_FRONTIER, _JUMP = _CENTRE + _POSITION_BITS, _CENTRE + 2 * _POSITION_BITS
_ONE_IN_EACH_SLOT = sum(1 << _SYMBOL_BITS * slot for slot in range(HISTORY))
FIRST_HISTORY = BEFORE * _ONE_IN_EACH_SLOT | LONGEST_JUMP << _JUMP
MOST_TARGET_SYMBOLS = 1 << _SYMBOL_BITS
_CACHE_SLOTS = 1024


class Layers(NamedTuple):
    """A network, laid out for search."""

    history_rows: np.ndarray  # float32[slots after the window, target symbols, first units]
    second: np.ndarray
    second_bias: np.ndarray
    outcomes: np.ndarray
    outcome_bias: np.ndarray


class Estimator(NamedTuple):
    """A network at work on one batch of sentences."""

    layers: Layers
    source_rows: np.ndarray  # float32[tokens + sentences, first units]: each centre's window, with the bias
    keys: np.ndarray  # int64[_CACHE_SLOTS]
    units: np.ndarray  # float32[_CACHE_SLOTS, second units]
    first_units: np.ndarray  # float32: working space
    active: np.ndarray  # int32: working space


class Estimators(NamedTuple):
    symbols: np.ndarray  # int32[target words + 1]; empty in a model without networks
    words: Estimator
    jumps: Estimator
    first_row: np.ndarray  # int64[1]: of the sentence being searched


def lay_out(network: Network, target_symbols: int) -> Layers:
    by_slot = network.first.reshape(-1, network.embeddings.shape[1], len(network.first_bias))
    return Layers(network.embeddings[:target_symbols] @ by_slot[WINDOW:], *network[3:])


def new_estimator(network: Network, layers: Layers, source: Ragged) -> Estimator:
    inputs = network.embeddings[centre_windows(source)].reshape(-1, WINDOW * network.embeddings.shape[1])
    return _estimator(layers, inputs @ network.first[: inputs.shape[1]] + network.first_bias)


def no_estimators() -> Estimators:
    layers = Layers._make(np.zeros((0,) * dimensions, np.float32) for dimensions in (3, 2, 1, 2, 1))
    estimator = _estimator(layers, layers.second)
    return Estimators(np.zeros(0, np.int32), estimator, estimator, np.zeros(1, np.int64))


def _estimator(layers: Layers, source_rows: np.ndarray) -> Estimator:
    first, second = layers.second.shape
    cache = np.full(_CACHE_SLOTS, -1, np.int64), np.empty((_CACHE_SLOTS, second), np.float32)
    return Estimator(layers, source_rows, *cache, np.empty(first, np.float32), np.empty(first, np.int32))


@inline
def symbol_of(estimators: Estimators, word: int) -> int:
    return as_int(estimators.symbols[min(word, len(estimators.symbols) - 1)])


@inline
def _field(history: int, shift: int, bits: int) -> int:
    return history >> shift & ((1 << bits) - 1)


@inline
def _jump_symbol(distance: int) -> int:
    return NO_JUMP + min(max(distance, -LONGEST_JUMP), LONGEST_JUMP)


@inline
def _positions(history: int) -> tuple[int, int]:
    """The last centre and the rightmost."""
    return _field(history, _CENTRE, _POSITION_BITS) - 1, _field(history, _FRONTIER, _POSITION_BITS) - 1


@inline
def score_jump(estimators: Estimators, history: int, centre: int) -> float:
    (last, frontier), last_jump = _positions(history), _jump_symbol((history >> _JUMP) - LONGEST_JUMP)
    row, words = estimators.first_row[0] + max(last, 0), _field(history, 0, _CENTRE)
    return _score(
        estimators.jumps, (row, words, last_jump, _jump_symbol(frontier - last)), _jump_symbol(centre - last)
    )


@inline
def write_symbol(estimators: Estimators, history: int, symbol: int, centre: int) -> tuple[float, int]:
    """The word's score, after the jump to its centre, and the next history."""
    (last, frontier), words = _positions(history), _field(history, 0, _CENTRE)
    jump = _jump_symbol(centre - last)
    context = estimators.first_row[0] + centre, words, jump, _jump_symbol(frontier - centre)
    history = _field(words << _SYMBOL_BITS | symbol, 0, _CENTRE) | (centre + 1) << _CENTRE
    history |= (max(frontier, centre) + 1) << _FRONTIER | (jump - NO_JUMP + LONGEST_JUMP) << _JUMP
    return _score(estimators.words, context, symbol), history


@inline
def _without_history(estimators: Estimators, centre: int) -> "Context":
    blank = as_int(BLANK)
    return estimators.first_row[0] + max(centre, 0), blank * _ONE_IN_EACH_SLOT, blank, blank


@inline
def estimate_symbol(estimators: Estimators, symbol: int, centre: int) -> float:
    return _score(estimators.words, _without_history(estimators, centre), symbol)


@inline
def estimate_jump(estimators: Estimators, last: int, centre: int) -> float:
    return _score(estimators.jumps, _without_history(estimators, last), _jump_symbol(centre - last))


Context = tuple[
    int, int, int, int
]  # the window's row, the packed words, and the symbols of jump and frontier


@inline
def _score(estimator: Estimator, context: Context, outcome: int) -> float:
    key = mix(context[1], context[0] << 10 | context[2] << 5 | context[3])
    slot = key & (_CACHE_SLOTS - 1)
    if estimator.keys[slot] != key:
        estimator.keys[slot] = key
        _evaluate(estimator, context, estimator.units[slot])
    return (
        _dot(estimator.units[slot], estimator.layers.outcomes[outcome])
        + estimator.layers.outcome_bias[outcome]
    )


@routine
def _evaluate(estimator: Estimator, context: Context, units: np.ndarray) -> None:
    rows, (window_row, words, jump, frontier) = estimator.layers.history_rows, context
    window, jumped, ahead = (
        estimator.source_rows[window_row],
        rows[HISTORY, jump],
        rows[HISTORY + 1, frontier],
    )
    last, second, third = _word_row(rows, words, 0), _word_row(rows, words, 1), _word_row(rows, words, 2)
    for unit in range(len(window)):
        total = window[unit] + jumped[unit] + ahead[unit] + last[unit] + second[unit] + third[unit]
        estimator.first_units[unit] = max(total, np.float32(0))
    _second_layer(estimator.layers, estimator.first_units, estimator.active, units)


@view
def _word_row(rows: np.ndarray, words: int, slot: int) -> np.ndarray:
    return rows[slot, _field(words, _SYMBOL_BITS * slot, _SYMBOL_BITS)]


@summing
def _second_layer(layers: Layers, inputs: np.ndarray, active: np.ndarray, units: np.ndarray) -> None:
    """Most inputs are zero. The others' rows are added four at a time."""
    size = 0
    for unit in range(len(inputs)):
        active[size] = unit
        size += inputs[unit] > 0
    for unit in range(len(units)):
        units[unit] = layers.second_bias[unit]
    for first in range(0, size - 3, 4):
        a, b, c, d = active[first], active[first + 1], active[first + 2], active[first + 3]
        rows = layers.second[a], layers.second[b], layers.second[c], layers.second[d]
        by = inputs[a], inputs[b], inputs[c], inputs[d]
        for unit in range(len(units)):
            units[unit] += (
                by[0] * rows[0][unit] + by[1] * rows[1][unit] + by[2] * rows[2][unit] + by[3] * rows[3][unit]
            )
    for left_over in active[size - size % 4 : size]:
        row, value = layers.second[left_over], inputs[left_over]
        for unit in range(len(units)):
            units[unit] += value * row[unit]
    for unit in range(len(units)):
        units[unit] = max(units[unit], np.float32(0))


@summing
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = np.float32(0)
    for place in range(len(left)):
        total += left[place] * right[place]
    return float(total)
