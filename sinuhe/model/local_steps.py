"""The client's half of SGD: a step for each minibatch, on a cached copy of the batch's weights.

The prior is left to the server. Most of the time would go to waiting for memory, so each loop asks
for what it will need next.
"""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import as_index, inline, lean, prefetch, routine
from sinuhe.biphrases.contexts import NEIGHBOURS
from sinuhe.biphrases.table import SPAN_STRIDE
from sinuhe.model.chains import Chart, new_chart
from sinuhe.model.dense import fold, unfold_gradient
from sinuhe.model.features import Model
from sinuhe.model.lattice import DENSE_FEATURES, Lattices
from sinuhe.model.objective import Batch, Objective, evaluate_sentences
from sinuhe.model.optimiser import INITIAL_SQUARES, Values

# The dense weights have far to go, and AdaGrad gives them the shortest steps. The server's prior pulls
# them no harder for it, so theirs is this much weaker.
DENSE_PACE = 4.0

_WEIGHT, _SQUARES, _NEW_SQUARES = range(3)  # the last apart, or a large sum's rounding would lose them
_RUNS_AHEAD = 16


class _Cache(NamedTuple):
    state: np.ndarray  # float32[ids, 3]. `Model.weights` has the weights too, folded during a step.
    gradient: np.ndarray  # float32[ids], zero between steps
    marks: np.ndarray  # int32[ids], zero between uses
    spans: np.ndarray  # int64: one span for each source phrase of the minibatch
    contexts: np.ndarray  # int64: likewise


class Schedule(NamedTuple):
    steps: int  # the batch is cut into as many minibatches
    rate: float
    adagrad: bool


def take_steps(objective: Objective, batch: Batch, start: Values, schedule: Schedule) -> tuple[float, Values]:
    """The log-likelihood that the sentences had before their steps, and the change from `start`."""
    size, lattices = len(batch.ids), batch.lattices
    state = np.zeros((size, 3), np.float32)
    state[:, _WEIGHT], state[:, _SQUARES] = start.weights, INITIAL_SQUARES + start.squares
    lists = (np.empty(len(ranges) + 1, np.int64) for ranges in (lattices.spans, lattices.contexts))
    cache = _Cache(state, np.zeros(size, np.float32), np.zeros(size, np.int32), *lists)
    model = objective.model_with(state[:, _WEIGHT].copy())
    log_likelihood = _take_steps(model, lattices, new_chart(lattices), cache, schedule)
    return log_likelihood, Values(model.weights - start.weights, state[:, _NEW_SQUARES])


@lean
def _take_steps(model: Model, lattices: Lattices, chart: Chart, cache: _Cache, schedule: Schedule) -> float:
    log_likelihood, sentences = 0.0, len(lattices.sizes)
    for step in range(schedule.steps):
        first, stop = sentences * step // schedule.steps, sentences * (step + 1) // schedule.steps
        begin, end = lattices.offsets[first], lattices.offsets[stop]
        spans = lattices.spans[begin * SPAN_STRIDE : end * SPAN_STRIDE]
        contexts = lattices.contexts[begin * len(NEIGHBOURS) : end * len(NEIGHBOURS)]
        distinct = cache.spans[: _list_distinct(spans, cache.marks, cache.spans)]
        for at in range(0, len(distinct), _RUNS_AHEAD):
            _prefetch_spans(model, cache, spans, distinct[at + _RUNS_AHEAD :][:_RUNS_AHEAD], False)
            fold(model.table, spans, distinct[at:][:_RUNS_AHEAD], model.weights)
        log_likelihood += evaluate_sentences(model, lattices, first, stop, chart, cache.gradient)
        _move_biphrases(model, cache, spans, distinct, schedule)
        _move_contexts(model, cache, contexts, schedule)
        pace = DENSE_PACE if schedule.adagrad else 1.0
        _move(model, cache, 0, DENSE_FEATURES, pace * schedule.rate, schedule.adagrad)
    return log_likelihood


@inline
def _list_distinct(ranges: np.ndarray, marks: np.ndarray, numbers: np.ndarray) -> int:
    """In the order of their weights, which is that of the table, so that memory is read in one sweep."""
    low, high, count = len(marks), 0, 0
    for number in range(len(ranges)):
        if ranges[number].size:
            first = ranges[number].first_weight
            marks[first], low, high = number + 1, min(low, first), max(high, first)
    for place in range(low, high + 1):
        numbers[count] = marks[place] - 1
        count += marks[place] != 0
        marks[place] = 0
    return count


@inline
def _prefetch_spans(
    model: Model, cache: _Cache, spans: np.ndarray, numbers: np.ndarray, moving: bool
) -> None:
    for number in numbers:
        span = spans[number]
        prefetch(model.table.counts, span.first_biphrase)
        prefetch(model.weights, span.first_weight)
        for rank in range(0, span.size + 1, 2):
            prefetch(model.table.statistics, span.first_biphrase + rank)
            if moving:
                prefetch(cache.state, span.first_weight + rank)
        if moving:
            prefetch(cache.gradient, span.first_weight)


@routine
def _move_biphrases(
    model: Model, cache: _Cache, spans: np.ndarray, distinct: np.ndarray, schedule: Schedule
) -> None:
    for at in range(0, len(distinct), _RUNS_AHEAD):
        _prefetch_spans(model, cache, spans, distinct[at + _RUNS_AHEAD :][:_RUNS_AHEAD], True)
        unfold_gradient(model.table, spans, distinct[at:][:_RUNS_AHEAD], cache.gradient)
        for number in distinct[at:][:_RUNS_AHEAD]:
            _move(
                model, cache, spans[number].first_weight, spans[number].size, schedule.rate, schedule.adagrad
            )


@routine
def _move_contexts(model: Model, cache: _Cache, contexts: np.ndarray, schedule: Schedule) -> None:
    count = _list_distinct(contexts, cache.marks, cache.contexts)
    for at in range(count):
        coming = contexts[cache.contexts[min(at + _RUNS_AHEAD, count - 1)]]
        prefetch(model.weights, coming.first_weight)
        prefetch(cache.gradient, coming.first_weight)
        prefetch(cache.state, coming.first_weight)
        prefetch(cache.state, coming.first_weight + coming.size)
        context = contexts[cache.contexts[at]]
        _move(model, cache, context.first_weight, context.size, schedule.rate, schedule.adagrad)


@inline
def _move(model: Model, cache: _Cache, first: int, size: int, rate: float, adagrad: bool) -> None:
    """Step a run of weights, and leave it ready for the next minibatch."""
    for rank in range(size):
        place = as_index(first + rank)
        slope, cache.gradient[place] = cache.gradient[place], 0
        cache.state[place, _NEW_SQUARES] += slope * slope
        if adagrad:
            slope /= np.sqrt(cache.state[place, _SQUARES] + cache.state[place, _NEW_SQUARES])
        cache.state[place, _WEIGHT] -= np.float32(rate) * slope
        model.weights[place] = cache.state[place, _WEIGHT]
