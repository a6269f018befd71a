"""Sums over the feasible set of one sentence: the chains of maximal occurrences, with their parts.

Occurrences are visited by end position. To stay in range on long sentences, the mass of whatever ends
at a position is held relative to the mass of all chains that end before it.
"""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import inline, lean, summing
from sinuhe.biphrases.table import (
    MAX_SOURCE,
    NO_DIRECTION,
    SPAN_STRIDE,
    Table,
    entering_direction,
    leaving_direction,
    part_length,
)
from sinuhe.model.exponential import exponentiate
from sinuhe.model.lattice import Lattices, part_occurrence, parts_of


class Chart(NamedTuple):
    """Working space for one sentence at a time; float64 for each occurrence, unless said."""

    scores: np.ndarray
    totals: np.ndarray  # W: the score with those of all parts
    potentials: np.ndarray  # exp(W)
    forward: np.ndarray  # α: the chains whose last maximal occurrence this is; for one word, its potential
    opened: np.ndarray  # [occurrences, 2]: the chains that can be left through it, in each direction
    continued: np.ndarray  # [occurrences, 2]: the derivative of log Z by `opened`
    posteriors: np.ndarray
    growth: np.ndarray  # [words + 1]: boundary[position] / boundary[position - 1]
    arrivals: np.ndarray  # [words + 1]: the probability that no occurrence straddles the position
    shrink: np.ndarray  # [SPAN_STRIDE]: boundary[end - 1 - distance] / boundary[end - 1]


def new_chart(lattices: Lattices) -> Chart:
    size = lattices.sizes.max(initial=0)
    positions = np.diff(lattices.offsets).max(initial=0) + 1
    shapes = (size, size, size, size, (size, 2), (size, 2), size, positions, positions, SPAN_STRIDE)
    return Chart._make(np.empty(shape) for shape in shapes)


@lean
def add_up_parts(table: Table, spans: np.ndarray, chart: Chart) -> None:
    """From `scores` to `totals`."""
    for number in range(len(spans)):
        span, start = spans[number], number // SPAN_STRIDE
        scores, totals = chart.scores[span.first :], chart.totals[span.first :]
        for rank in range(span.size):
            totals[rank] = scores[rank]
        for rank in range(span.size if number % SPAN_STRIDE > 1 else 0):
            for part in parts_of(table, span.first_biphrase + rank):
                totals[rank] += chart.scores[part_occurrence(spans, start, part)]


@inline
def _rescale(chart: Chart, end: int) -> None:
    chart.shrink[0] = 1.0
    for distance in range(1, min(MAX_SOURCE, end)):
        chart.shrink[distance] = chart.shrink[distance - 1] / chart.growth[end - distance]


@lean
def log_partition(table: Table, spans: np.ndarray, chart: Chart) -> float:
    """The forward pass, from `totals`: log Z."""
    _start_pass(spans, chart)
    log_total = 0.0
    for end in range(1, len(spans) // SPAN_STRIDE + 1):
        _rescale(chart, end)
        growth = 1.0 + _forward_word(spans[(end - 1) * SPAN_STRIDE + 1], chart)
        for length in range(2, min(MAX_SOURCE, end) + 1):
            span = spans[(end - length) * SPAN_STRIDE + length]
            for rank in range(span.size):
                parts = parts_of(table, span.first_biphrase + rank)
                growth += _forward_step(spans, end - length, length, span.first + rank, parts, chart)
        chart.growth[end] = growth
        log_total += np.log(growth)
    return log_total


@inline
def _start_pass(spans: np.ndarray, chart: Chart) -> None:
    """Whatever can be done for all occurrences at once."""
    size = 0
    for span in spans:
        size = max(size, span.first + span.size)
    exponentiate(chart.totals[:size], chart.potentials)
    for occurrence in range(size):
        chart.posteriors[occurrence] = 0.0
    for sums in (chart.opened, chart.continued):
        for occurrence in range(size):
            sums[occurrence, 0] = sums[occurrence, 1] = 0.0


@summing
def _forward_word(span: np.void, chart: Chart) -> float:
    """Most occurrences are of one word. They have no parts, so theirs is a plain loop."""
    potentials, mass = chart.potentials[span["first"] :], 0.0
    for rank in range(span["size"]):
        mass += potentials[rank]
    return mass


@inline
def _forward_step(
    spans: np.ndarray, start: int, length: int, occurrence: int, parts: np.ndarray, chart: Chart
) -> float:
    inflow = chart.shrink[length - 1]
    for part in parts:
        if entering_direction(part) != NO_DIRECTION:
            overlap = part_occurrence(spans, start, part)
            opened = chart.opened[overlap, entering_direction(part)]
            inflow += opened / chart.potentials[overlap] * chart.shrink[length - part_length(part)]
    potential = chart.potentials[occurrence]
    chart.forward[occurrence] = potential * inflow
    for part in parts:
        if leaving_direction(part) != NO_DIRECTION:
            chart.opened[part_occurrence(spans, start, part), leaving_direction(part)] += potential * inflow
    return potential * inflow


@lean
def find_posteriors(table: Table, spans: np.ndarray, chart: Chart) -> None:
    """The backward pass, after `log_partition`: the probability that each occurrence is in φ."""
    words = len(spans) // SPAN_STRIDE
    for position in range(words + 1):
        chart.arrivals[position] = position == words
    for end in range(words, 0, -1):
        _rescale(chart, end)
        outflow = chart.arrivals[end] / chart.growth[end]
        chart.arrivals[end - 1] += outflow + _backward_word(
            spans[(end - 1) * SPAN_STRIDE + 1], outflow, chart
        )
        for length in range(2, min(MAX_SOURCE, end) + 1):
            span = spans[(end - length) * SPAN_STRIDE + length]
            for rank in range(span.size):
                parts = parts_of(table, span.first_biphrase + rank)
                _backward_step(spans, end - length, length, span.first + rank, parts, chart)


@inline
def _backward_word(span: np.void, outflow: float, chart: Chart) -> float:
    rows, mass = slice(span["first"], span["first"] + span["size"]), 0.0
    potentials, posteriors = chart.potentials[rows], chart.posteriors[rows]
    opened, continued = chart.opened[rows], chart.continued[rows]
    for rank in range(len(potentials)):
        as_overlap = opened[rank, 0] * continued[rank, 0] + opened[rank, 1] * continued[rank, 1]
        posteriors[rank] += outflow * potentials[rank] - as_overlap
        mass += potentials[rank]
    return outflow * mass


@inline
def _backward_step(
    spans: np.ndarray, start: int, length: int, occurrence: int, parts: np.ndarray, chart: Chart
) -> None:
    outflow = chart.arrivals[start + length] / chart.growth[start + length]
    for part in parts:
        if leaving_direction(part) != NO_DIRECTION:
            outflow += chart.continued[part_occurrence(spans, start, part), leaving_direction(part)]
    onward = outflow * chart.potentials[occurrence]
    chart.arrivals[start] += onward * chart.shrink[length - 1]
    # P(maximal) - P(overlap): an overlap's parts would otherwise count once for each neighbour.
    share = outflow * chart.forward[occurrence]
    for direction in range(2):
        share -= chart.opened[occurrence, direction] * chart.continued[occurrence, direction]
    chart.posteriors[occurrence] += share
    for part in parts:
        inner = part_occurrence(spans, start, part)
        chart.posteriors[inner] += share
        if entering_direction(part) != NO_DIRECTION:
            rescaled = onward * chart.shrink[length - part_length(part)]
            chart.continued[inner, entering_direction(part)] += rescaled / chart.potentials[inner]
