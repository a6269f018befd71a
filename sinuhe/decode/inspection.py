"""What the model makes of each occurrence in a sentence, for explanations."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.ragged import offsets_of
from sinuhe.biphrases.table import SPAN_STRIDE
from sinuhe.model.chains import add_up_parts, find_posteriors, log_partition, new_chart
from sinuhe.model.features import Model, score_occurrences
from sinuhe.model.lattice import Lattices, contexts_of, spans_of


class Occurrences(NamedTuple):
    """One value for each occurrence, by start, then by length, then by falling count."""

    numbers: np.ndarray  # in the sentence's lattice
    starts: np.ndarray
    ends: np.ndarray
    biphrases: np.ndarray
    weights: np.ndarray  # the biphrase's own, with its dense features
    scores: np.ndarray  # with its context features
    totals: np.ndarray  # W: with the scores of its parts
    posteriors: np.ndarray


def inspect(model: Model, lattices: Lattices, sentence: int) -> Occurrences:
    chart, spans = new_chart(lattices), spans_of(lattices, sentence)
    score_occurrences(model, spans, contexts_of(lattices, sentence), chart.scores)
    add_up_parts(model.table, spans, chart)
    log_partition(model.table, spans, chart)
    find_posteriors(model.table, spans, chart)
    numbers = np.repeat(np.arange(len(spans)), spans["size"])
    ranks = np.arange(len(numbers)) - offsets_of(spans["size"])[numbers]
    starts, lengths = np.divmod(numbers, SPAN_STRIDE)
    rows = spans["first"][numbers] + ranks
    return Occurrences(
        rows,
        starts,
        starts + lengths,
        spans["first_biphrase"][numbers] + ranks,
        model.weights[spans["first_weight"][numbers] + ranks],
        chart.scores[rows],
        chart.totals[rows],
        chart.posteriors[rows].clip(0, 1),
    )
