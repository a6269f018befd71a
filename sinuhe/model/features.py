"""The score of an occurrence: its biphrase's weight and, for one word, the weights of its contexts."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import lean
from sinuhe.biphrases.contexts import NEIGHBOURS
from sinuhe.biphrases.table import SPAN_STRIDE, Table
from sinuhe.model.lattice import prefetch_sentence


class Model(NamedTuple):
    table: Table
    context_ranks: np.ndarray
    weights: np.ndarray  # with the dense features folded in: all of them, or in training those of the batch


@lean
def score_occurrences(model: Model, spans: np.ndarray, contexts: np.ndarray, scores: np.ndarray) -> None:
    prefetch_sentence(model.table, model.weights, model.context_ranks, spans, contexts)
    for span in spans:
        own, weights = scores[span.first :], model.weights[span.first_weight :]
        for rank in range(span.size):
            own[rank] = weights[rank]
    for number, context in enumerate(contexts):
        span = spans[number // len(NEIGHBOURS) * SPAN_STRIDE + 1]
        own, weights = scores[span.first :], model.weights[context.first_weight :]
        ranks = model.context_ranks[context.first_feature :]
        for feature in range(context.size):
            if ranks[feature] < span.size:
                own[ranks[feature]] += weights[feature]


@lean
def add_gradient(
    model: Model, spans: np.ndarray, contexts: np.ndarray, amounts: np.ndarray, gradient: np.ndarray
) -> None:
    """The transpose of `score_occurrences`: add each occurrence's features, times its amount."""
    for span in spans:
        own, slopes = amounts[span.first :], gradient[span.first_weight :]
        for rank in range(span.size):
            slopes[rank] += own[rank]
    for number, context in enumerate(contexts):
        span = spans[number // len(NEIGHBOURS) * SPAN_STRIDE + 1]
        own, slopes = amounts[span.first :], gradient[context.first_weight :]
        ranks = model.context_ranks[context.first_feature :]
        for feature in range(context.size):
            if ranks[feature] < span.size:
                slopes[feature] += own[ranks[feature]]
