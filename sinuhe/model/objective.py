"""The log-likelihood of a batch of examples, and its gradient."""

from typing import NamedTuple

import numpy as np

from sinuhe.biphrases.contexts import Contexts
from sinuhe.biphrases.table import RANK_BITS, SPAN_STRIDE, Table
from sinuhe.compiled import kernel, lean
from sinuhe.corpus.sentences import Sentences, offsets_of
from sinuhe.hashing import ABSENT
from sinuhe.model.chains import Chart, add_up_parts, find_posteriors, log_partition, new_chart
from sinuhe.model.features import Model, add_gradient, score_occurrences
from sinuhe.model.lattice import DENSE_FEATURES, Lattices, build_lattices, contexts_of, spans_of
from sinuhe.model.training_set import EXAMPLE_DTYPES, Examples
from sinuhe.storage.directory import ModelDirectory

TRAINING_FILES = ("extract/table.", "extract/contexts.")


class Batch(NamedTuple):
    ids: np.ndarray  # int32, ascending: the weights that the batch needs
    lattices: Lattices  # whose weights are positions in `ids`


class Objective:
    def __init__(self, directory: ModelDirectory) -> None:
        self._table = directory.load_arrays("extract/table", Table)
        self._contexts = directory.load_arrays("extract/contexts", Contexts)

    def prepare(self, examples: Examples) -> Batch:
        return prepare_batch(self._table, self._contexts, examples)

    def evaluate(self, batch: Batch, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The summed log-likelihood, and the gradient of its negative; `weights` are those of `batch.ids`."""
        return evaluate_batch(self._table, self._contexts, batch, weights)


def prepare_batch(table: Table, contexts: Contexts, examples: Examples) -> Batch:
    examples = _checked(examples)
    lattices = build_lattices(table, contexts, Sentences(examples.tokens, examples.offsets))
    _mark_observed(lattices, examples)
    lattices.spans["source_count"] -= 1
    biphrase_ids = _renumber_weights(lattices.spans, DENSE_FEATURES)
    context_ids = _renumber_weights(lattices.contexts, DENSE_FEATURES + len(biphrase_ids))
    return Batch(
        np.concatenate((np.arange(DENSE_FEATURES), biphrase_ids, context_ids), dtype=np.int32), lattices
    )


def evaluate_batch(
    table: Table, contexts: Contexts, batch: Batch, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    if weights.shape != batch.ids.shape:
        raise ValueError(f"{len(batch.ids)} weights are needed, and {weights.size} were given")
    gradient = np.zeros(len(weights))
    model = Model(table, contexts.ranks, np.require(weights, np.float32, "CAW"))
    log_likelihood = _evaluate(model, batch.lattices, new_chart(batch.lattices), gradient)
    return log_likelihood, gradient.astype(np.float32)


def _checked(examples: Examples) -> Examples:
    if any(
        array.ndim != 1 or array.dtype != kind for array, kind in zip(examples, EXAMPLE_DTYPES, strict=True)
    ):
        raise ValueError("the examples have the wrong types")
    for values, offsets in (examples[:2], examples[2:]):
        fits = len(offsets) == examples.size + 1 > 0 and offsets[0] == 0 and offsets[-1] == len(values)
        if not fits or (offsets[1:] < offsets[:-1]).any():
            raise ValueError("the examples' offsets do not fit their contents")
    return Examples._make(np.require(array, requirements="CAW") for array in examples)


def _mark_observed(lattices: Lattices, examples: Examples) -> None:
    sizes = np.diff(examples.observed_offsets)
    spans = np.repeat(examples.offsets[:-1] * SPAN_STRIDE, sizes) + (examples.observed >> RANK_BITS)
    ranks = examples.observed & ((1 << RANK_BITS) - 1)
    inside = (examples.observed >= 0) & (spans < np.repeat(examples.offsets[1:] * SPAN_STRIDE, sizes))
    if not inside.all() or (ranks >= lattices.spans["size"][spans]).any():
        raise ValueError("an example has an occurrence that the table lacks")
    lattices.spans["observed"][spans] = ranks


def _renumber_weights(ranges: np.ndarray, first_position: int) -> np.ndarray:
    """Return the distinct weights of these spans or contexts, and point them at their places in it."""
    used = np.flatnonzero(ranges["size"])
    firsts, which = np.unique(ranges["first_weight"][used], return_inverse=True)
    sizes = np.empty(len(firsts), np.int64)
    sizes[which] = ranges["size"][used]
    offsets = offsets_of(sizes)
    ranges["first_weight"][used] = first_position + offsets[which]
    return np.repeat(firsts - offsets[:-1], sizes) + np.arange(offsets[-1])


@kernel
def _evaluate(model: Model, lattices: Lattices, chart: Chart, gradient: np.ndarray) -> float:
    log_likelihood = 0.0
    for sentence in range(len(lattices.sizes)):
        spans, contexts = spans_of(lattices, sentence), contexts_of(lattices, sentence)
        score_occurrences(model, spans, contexts, chart.scores)
        add_up_parts(model.table, spans, chart)
        log_likelihood -= log_partition(model.table, spans, chart)
        find_posteriors(model.table, spans, chart)
        log_likelihood += _subtract_observed(model.table, spans, chart)
        add_gradient(model, spans, contexts, chart.posteriors, gradient)
    return log_likelihood


@lean
def _subtract_observed(table: Table, spans: np.ndarray, chart: Chart) -> float:
    """Turn the posteriors into expected minus observed counts, and return w·φ."""
    score = 0.0
    for span in spans:
        if span.observed != ABSENT and table.counts[span.first_biphrase + span.observed] > 1:
            score += chart.scores[span.first + span.observed]
            chart.posteriors[span.first + span.observed] -= 1.0
    return score
