"""A feed-forward network that scores an outcome, given a fixed number of symbols.

It is trained to be self-normalised, so a score is a log probability without any sum over outcomes.
"""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import kernel, lean

_MULTIPLIER = 0x5851F42D4C957F2D


class Network(NamedTuple):
    """All float32."""

    embeddings: np.ndarray  # [symbols, dimensions]
    first: np.ndarray  # [slots * dimensions, first units]
    first_bias: np.ndarray
    second: np.ndarray  # [first units, second units]
    second_bias: np.ndarray
    outcomes: np.ndarray  # [outcomes, second units]
    outcome_bias: np.ndarray


class Examples(NamedTuple):
    contexts: np.ndarray  # int32[examples, slots]: symbols
    outcomes: np.ndarray  # int32[examples]


def rectified(inputs: np.ndarray, matrix: np.ndarray, bias: np.ndarray) -> np.ndarray:
    units = inputs @ matrix
    units += bias
    return np.maximum(units, 0, out=units)


def last_layer(network: Network, contexts: np.ndarray) -> np.ndarray:
    """Each symbol goes through the first layer once for each slot that it is met in."""
    by_slot = network.first.reshape(contexts.shape[1], -1, len(network.first_bias))
    places, rows, size = np.empty(len(network.embeddings), np.int32), np.empty_like(contexts), 0
    products = []
    for slot, matrix in enumerate(by_slot):
        symbols = distinct(contexts[:, slot])
        places[symbols] = np.arange(size, size := size + len(symbols))
        rows[:, slot] = places[contexts[:, slot]]
        products.append(network.embeddings[symbols] @ matrix)
    first = np.empty((len(contexts), len(network.first_bias)), np.float32)
    _sum_and_rectify(np.concatenate(products), rows, network.first_bias, first)
    return rectified(first, network.second, network.second_bias)


def distinct(symbols: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.bincount(symbols) > 0)


@lean
def _sum_and_rectify(products: np.ndarray, rows: np.ndarray, bias: np.ndarray, units: np.ndarray) -> None:
    for context in range(len(rows)):
        own = units[context]
        for unit in range(len(own)):
            own[unit] = bias[unit]
        for row in rows[context]:
            product = products[row]
            for unit in range(len(own)):
                own[unit] += product[unit]
        for unit in range(len(own)):
            own[unit] = max(own[unit], np.float32(0))


def score_examples(network: Network, examples: Examples) -> np.ndarray:
    """The hypotheses of a sentence share most of their examples, so each distinct one is computed once."""
    keys = _hashes(*examples)
    _, firsts, rows = np.unique(keys, return_index=True, return_inverse=True)
    units, outcomes = last_layer(network, examples.contexts[firsts]), examples.outcomes[firsts]
    return (np.vecdot(units, network.outcomes[outcomes]) + network.outcome_bias[outcomes])[rows]


@kernel
def _hashes(contexts: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    keys = outcomes.astype(np.int64)
    for example in range(len(keys)):
        for symbol in contexts[example]:
            keys[example] = keys[example] * _MULTIPLIER + symbol
    return keys
