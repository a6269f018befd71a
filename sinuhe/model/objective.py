"""The log-likelihood of a batch of examples, and its gradient."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import inline, kernel, lean, prefetch, routine
from sinuhe.arrays.hashing import ABSENT
from sinuhe.arrays.ragged import Ragged
from sinuhe.biphrases.contexts import Contexts
from sinuhe.biphrases.stored import load_tables
from sinuhe.biphrases.table import RANK_BITS, SPAN_STRIDE, Table
from sinuhe.model.chains import Chart, add_up_parts, find_posteriors, log_partition, new_chart
from sinuhe.model.dense import fold, leave_out, leave_out_of_gradient, unfold_gradient
from sinuhe.model.features import Model, add_gradient, score_occurrences
from sinuhe.model.lattice import DENSE_FEATURES, Lattices, build_lattices, contexts_of, spans_of
from sinuhe.model.training_set import EXAMPLE_DTYPES, Examples
from sinuhe.storage.directory import ModelDirectory

_FLOATS_A_LINE = 16  # of the processor's cache


class Batch(NamedTuple):
    ids: np.ndarray  # int32, ascending: the weights that the batch needs
    lattices: Lattices  # whose weights are positions in `ids`
    distinct: np.ndarray  # one span for each source phrase


class Objective:
    def __init__(self, directory: ModelDirectory) -> None:
        self._table, _, self._contexts, _ = load_tables(directory)

    def prepare(self, examples: Examples) -> Batch:
        return prepare_batch(self._table, self._contexts, examples)

    def evaluate(self, batch: Batch, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The summed log-likelihood, and the gradient of its negative; `weights` are those of `batch.ids`."""
        return evaluate_batch(self._table, self._contexts, batch, weights)

    def model_with(self, weights: np.ndarray) -> Model:
        return Model(self._table, self._contexts.ranks, weights)


def prepare_batch(table: Table, contexts: Contexts, examples: Examples) -> Batch:
    examples = _checked(examples)
    lattices = build_lattices(table, contexts, Ragged(examples.tokens, examples.offsets))
    _mark_observed(lattices, examples)
    lattices.spans["source_count"] -= 1
    biphrase_ids, distinct = _renumber_weights(lattices.spans, DENSE_FEATURES)
    context_ids, _ = _renumber_weights(lattices.contexts, DENSE_FEATURES + len(biphrase_ids))
    ids = np.concatenate((np.arange(DENSE_FEATURES), biphrase_ids, context_ids), dtype=np.int32)
    return Batch(ids, lattices, distinct)


def evaluate_batch(
    table: Table, contexts: Contexts, batch: Batch, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    if weights.shape != batch.ids.shape:
        raise ValueError(f"{len(batch.ids)} weights are needed, and {weights.size} were given")
    gradient = np.zeros(len(weights))
    model = Model(table, contexts.ranks, weights.astype(np.float64))
    log_likelihood = _evaluate(model, batch.lattices, batch.distinct, new_chart(batch.lattices), gradient)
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
    return Examples._make(np.require(array, requirements=["C", "A", "W"]) for array in examples)


def _mark_observed(lattices: Lattices, examples: Examples) -> None:
    sizes = np.diff(examples.observed_offsets)
    spans = np.repeat(examples.offsets[:-1] * SPAN_STRIDE, sizes) + (examples.observed >> RANK_BITS)
    ranks = examples.observed & ((1 << RANK_BITS) - 1)
    inside = (examples.observed >= 0) & (spans < np.repeat(examples.offsets[1:] * SPAN_STRIDE, sizes))
    if not inside.all() or (ranks >= lattices.spans["size"][spans]).any():
        raise ValueError("an example has an occurrence that the table lacks")
    lattices.spans["observed"][spans] = ranks


def _renumber_weights(ranges: np.ndarray, first_position: int) -> tuple[np.ndarray, np.ndarray]:
    """Point these spans or contexts at their places among their distinct weights.

    Returns those weights, and the number of one span or context for each run of them.
    """
    used = np.flatnonzero(ranges["size"])
    keys = np.sort(ranges["first_weight"][used].astype(np.int64) << 32 | used)
    distinct = keys[np.diff(keys >> 32, prepend=-1) != 0] & 0xFFFFFFFF
    ids = np.empty(ranges["size"][distinct].sum(), np.int32)
    _list_weights(ranges["size"], ranges["first_weight"], keys, first_position, ids)
    return ids, distinct


@lean
def _list_weights(
    sizes: np.ndarray, first_weights: np.ndarray, keys: np.ndarray, first_position: int, ids: np.ndarray
) -> None:
    latest, begin, end = -1, 0, 0
    for key in keys:
        first, number = key >> 32, key & 0xFFFFFFFF
        if first != latest:
            latest, begin, end = first, end, end + sizes[number]
            run = ids[begin:end]
            for place in range(len(run)):
                run[place] = first + place
        first_weights[number] = first_position + begin


@kernel
def _evaluate(
    model: Model, lattices: Lattices, distinct: np.ndarray, chart: Chart, gradient: np.ndarray
) -> float:
    fold(model.table, lattices.spans, distinct, model.weights)
    log_likelihood = evaluate_sentences(model, lattices, 0, len(lattices.sizes), chart, gradient)
    unfold_gradient(model.table, lattices.spans, distinct, gradient)
    return log_likelihood


@routine
def evaluate_sentences(
    model: Model, lattices: Lattices, first: int, stop: int, chart: Chart, gradient: np.ndarray
) -> float:
    """Their log-likelihood under folded weights, whose gradient is added to `gradient`."""
    log_likelihood = 0.0
    for sentence in range(first, stop):
        _prefetch_rows(model, lattices, min(sentence + 1, stop - 1), gradient)
        spans, contexts = spans_of(lattices, sentence), contexts_of(lattices, sentence)
        score_occurrences(model, spans, contexts, chart.scores)
        leave_out(model.table, spans, model.weights, chart.scores)
        add_up_parts(model.table, spans, chart)
        log_likelihood -= log_partition(model.table, spans, chart)
        _prefetch_parts(model.table, spans_of(lattices, min(sentence + 1, stop - 1)))
        find_posteriors(model.table, spans, chart)
        log_likelihood += _subtract_observed(model.table, spans, chart)
        leave_out_of_gradient(model.table, spans, chart.posteriors, gradient)
        add_gradient(model, spans, contexts, chart.posteriors, gradient)
    return log_likelihood


@inline
def _prefetch_rows(model: Model, lattices: Lattices, sentence: int, gradient: np.ndarray) -> None:
    """They arrive while the sentence before this one is worked on."""
    for span in spans_of(lattices, sentence):
        if span.size:
            prefetch(model.table.part_offsets, span.first_biphrase)
            prefetch(model.table.part_offsets, span.first_biphrase + span.size)
            prefetch(model.table.counts, span.first_biphrase + span.observed)
            prefetch(model.table.statistics, span.first_biphrase + span.observed)
            prefetch(model.weights, span.first_weight)
            prefetch(gradient, span.first_weight)
            for rank in range(_FLOATS_A_LINE, span.size + _FLOATS_A_LINE // 2, _FLOATS_A_LINE):
                prefetch(model.weights, span.first_weight + rank)
                prefetch(gradient, span.first_weight + rank)
    for context in contexts_of(lattices, sentence):
        prefetch(model.context_ranks, context.first_feature)
        prefetch(model.weights, context.first_weight)
        prefetch(gradient, context.first_weight)


@inline
def _prefetch_parts(table: Table, spans: np.ndarray) -> None:
    for number, span in enumerate(spans):
        if span.size and number % SPAN_STRIDE > 1:
            first, stop = (
                table.part_offsets[span.first_biphrase],
                table.part_offsets[span.first_biphrase + span.size],
            )
            for part in range(first, stop + _FLOATS_A_LINE - 1, _FLOATS_A_LINE):
                prefetch(table.parts, min(part, stop - 1))


@lean
def _subtract_observed(table: Table, spans: np.ndarray, chart: Chart) -> float:
    """Turn the posteriors into expected minus observed counts, and return w·φ."""
    score = 0.0
    for span in spans:
        if span.observed != ABSENT and table.counts[span.first_biphrase + span.observed] > 1:
            score += chart.scores[span.first + span.observed]
            chart.posteriors[span.first + span.observed] -= 1.0
    return score
