"""The forward network inside beam search: history in, score and history out.

The first layer is a sum of precomputed rows, and the last layer's units are remembered for each
history and centre, since search asks one context about many words.
"""

from typing import NamedTuple

import numpy as np

from sinuhe.compiled import inline, lean, summing, view
from sinuhe.corpus.sentences import Sentences
from sinuhe.hashing import mix
from sinuhe.neural.network import Network
from sinuhe.neural.views import BEFORE, BLANK, HISTORY, LONGEST_JUMP, NO_JUMP, WINDOW, centre_windows

# A history packs the last words, the latest lowest, and above them one more than the last centre.
_SYMBOL_BITS = 16
_SYMBOL_MASK = (1 << _SYMBOL_BITS) - 1
_CENTRE_SHIFT = HISTORY * _SYMBOL_BITS
FIRST_HISTORY = sum(BEFORE << _SYMBOL_BITS * slot for slot in range(HISTORY))
UNKNOWN_HISTORY = sum(BLANK << _SYMBOL_BITS * slot for slot in range(HISTORY))
_CACHE_SLOTS = 1024


class JointModel(NamedTuple):
    symbols: np.ndarray  # int32[target words + 1]; empty in a model without networks
    history_rows: np.ndarray  # float32[HISTORY + 1, outcomes, first units]; the last slot is the jump's
    second: np.ndarray
    second_bias: np.ndarray
    outcomes: np.ndarray
    outcome_bias: np.ndarray


class JointBatch(NamedTuple):
    """For one call of the decoder."""

    model: JointModel
    source_rows: np.ndarray  # float32[tokens + sentences, first units]: each centre's window, with the bias
    first_row: np.ndarray  # int64[1]: of the sentence being searched
    keys: np.ndarray  # int64[_CACHE_SLOTS]
    units: np.ndarray  # float32[_CACHE_SLOTS, second units]
    first_units: np.ndarray  # float32: working space
    active: np.ndarray  # int32: working space


def joint_model(network: Network, symbols: np.ndarray) -> JointModel:
    targets = network.embeddings[: len(network.outcomes)]
    by_slot = network.first.reshape(-1, network.embeddings.shape[1], len(network.first_bias))
    return JointModel(symbols, targets @ by_slot[WINDOW:], *network[3:])


def no_joint_model() -> JointModel:
    shapes = ((0, 0, 0), (0, 0), 0, (0, 0), 0)
    return JointModel(np.zeros(0, np.int32), *(np.zeros(shape, np.float32) for shape in shapes))


def source_rows(network: Network, source: Sentences) -> np.ndarray:
    inputs = network.embeddings[centre_windows(source)].reshape(-1, WINDOW * network.embeddings.shape[1])
    return inputs @ network.first[: inputs.shape[1]] + network.first_bias


def new_joint_batch(model: JointModel, rows: np.ndarray) -> JointBatch:
    first, second = model.second.shape
    return JointBatch(
        model,
        rows,
        np.zeros(1, np.int64),
        np.full(_CACHE_SLOTS, -1, np.int64),
        np.empty((_CACHE_SLOTS, second), np.float32),
        np.empty(first, np.float32),
        np.empty(first + 4, np.int32),
    )


@lean
def score_symbol(joint: JointBatch, history: int, symbol: int, centre: int) -> float:
    key = mix(history, joint.first_row[0] + centre)
    slot = key & (_CACHE_SLOTS - 1)
    units, outcome = joint.units[slot], joint.model.outcomes[symbol]
    if joint.keys[slot] != key:
        joint.keys[slot] = key
        _first_layer(joint, history, centre)
        _second_layer(joint.model, joint.first_units, joint.active, units)
    return _dot(units, outcome) + joint.model.outcome_bias[symbol]


@inline
def symbol_of(model: JointModel, word: int) -> int:
    return model.symbols[min(word, len(model.symbols) - 1)]


@inline
def extended(history: int, symbol: int, centre: int) -> int:
    words = (history << _SYMBOL_BITS | symbol) & ((1 << _CENTRE_SHIFT) - 1)
    return (centre + 1) << _CENTRE_SHIFT | words


@view
def _word_row(model: JointModel, history: int, slot: int) -> np.ndarray:
    return model.history_rows[slot, history >> _SYMBOL_BITS * slot & _SYMBOL_MASK]


@inline
def _first_layer(joint: JointBatch, history: int, centre: int) -> None:
    model, jump = joint.model, centre + 1 - (history >> _CENTRE_SHIFT)
    jump = BLANK if history == UNKNOWN_HISTORY else NO_JUMP + min(max(jump, -LONGEST_JUMP), LONGEST_JUMP)
    window, jumped = joint.source_rows[joint.first_row[0] + centre], model.history_rows[HISTORY, jump]
    last, second, third = (
        _word_row(model, history, 0),
        _word_row(model, history, 1),
        _word_row(model, history, 2),
    )
    for unit in range(len(window)):
        joint.first_units[unit] = max(
            window[unit] + jumped[unit] + last[unit] + second[unit] + third[unit], np.float32(0)
        )


@summing
def _second_layer(model: JointModel, inputs: np.ndarray, active: np.ndarray, units: np.ndarray) -> None:
    """Most inputs are zero. The others' rows are added four at a time."""
    size = 0
    for unit in range(len(inputs)):
        active[size] = unit
        size += inputs[unit] > 0
    for unit in range(len(units)):
        units[unit] = model.second_bias[unit]
    for first in range(0, size - 3, 4):
        a, b, c, d = active[first], active[first + 1], active[first + 2], active[first + 3]
        rows = model.second[a], model.second[b], model.second[c], model.second[d]
        by = inputs[a], inputs[b], inputs[c], inputs[d]
        for unit in range(len(units)):
            units[unit] += (
                by[0] * rows[0][unit] + by[1] * rows[1][unit] + by[2] * rows[2][unit] + by[3] * rows[3][unit]
            )
    for left_over in active[size - size % 4 : size]:
        row, value = model.second[left_over], inputs[left_over]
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
