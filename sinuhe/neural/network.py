"""A feed-forward network that scores an outcome, given a fixed number of symbols.

It is trained to be self-normalised, so a score is a log probability without any sum over outcomes.
"""

from typing import NamedTuple

import numpy as np


class Network(NamedTuple):
    """All float32."""

    embeddings: np.ndarray  # [symbols, dimensions]
    first: np.ndarray  # [slots * dimensions, first units]
    first_bias: np.ndarray
    second: np.ndarray  # [first units, second units]
    second_bias: np.ndarray
    outcomes: np.ndarray  # [outcomes, second units]
    outcome_bias: np.ndarray


class Events(NamedTuple):
    contexts: np.ndarray  # int32[events, slots]: symbols
    outcomes: np.ndarray  # int32[events]


def rectified(inputs: np.ndarray, matrix: np.ndarray, bias: np.ndarray) -> np.ndarray:
    units = inputs @ matrix
    units += bias
    return np.maximum(units, 0, out=units)


def last_layer(network: Network, contexts: np.ndarray) -> np.ndarray:
    inputs = network.embeddings.take(contexts, axis=0).reshape(len(contexts), len(network.first))
    return rectified(
        rectified(inputs, network.first, network.first_bias), network.second, network.second_bias
    )


def score_events(network: Network, events: Events) -> np.ndarray:
    """The hypotheses of a sentence share most of their contexts, so each distinct one is computed once."""
    multipliers = np.random.default_rng(0).integers(1 << 62, size=events.contexts.shape[1])
    _, firsts, rows = np.unique(events.contexts @ multipliers, return_index=True, return_inverse=True)
    units = last_layer(network, events.contexts[firsts])[rows]
    return (
        np.einsum("ij,ij->i", units, network.outcomes[events.outcomes])
        + network.outcome_bias[events.outcomes]
    )
