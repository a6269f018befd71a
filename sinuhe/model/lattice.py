"""The occurrences of a batch of sentences, and where their weights are.

The weight vector holds the dense features, then one weight for each biphrase, then the context features.
"""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import as_index, inline, kernel, prefetch, view
from sinuhe.arrays.hashing import ABSENT, find_all
from sinuhe.arrays.ragged import Ragged
from sinuhe.biphrases.contexts import NEIGHBOURS, Contexts, context_keys
from sinuhe.biphrases.lookup import find_source_phrases
from sinuhe.biphrases.table import SPAN_STRIDE, Table, part_rank, part_span

DENSE_FEATURES = 40
_LOOK_AHEAD = 48

# The occurrences of one span are numbered consecutively, from 0 in each sentence, as its biphrases are.
SPAN = np.dtype(
    [
        ("size", np.int32),
        ("first", np.int32),  # occurrence
        ("first_biphrase", np.int32),
        ("first_weight", np.int32),
        ("source_count", np.int32),
        ("observed", np.int32),  # in training: the rank of the occurrence that is in φ, or ABSENT
    ]
)
CONTEXT = np.dtype([("size", np.int32), ("first_feature", np.int32), ("first_weight", np.int32)])


class Lattices(NamedTuple):
    offsets: np.ndarray  # int64[sentences + 1], in tokens
    spans: np.ndarray  # SPAN[tokens * SPAN_STRIDE]
    contexts: np.ndarray  # CONTEXT[tokens * len(NEIGHBOURS)]
    sizes: np.ndarray  # int64[sentences]: occurrences


def build_lattices(table: Table, contexts: Contexts, sentences: Ragged) -> Lattices:
    phrases = find_source_phrases(table.index, sentences)
    spans, sizes = _fill_spans(table, phrases, sentences.offsets)
    found = find_all(contexts.index, context_keys(sentences))
    first_weight = DENSE_FEATURES + len(table.counts)
    return Lattices(
        sentences.offsets, spans, _fill_contexts(contexts.first_feature, found, first_weight), sizes
    )


@kernel
def _fill_spans(table: Table, phrases: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spans = np.empty(len(phrases), SPAN)
    sizes = np.zeros(len(offsets) - 1, np.int64)
    for sentence in range(len(sizes)):
        for number in range(offsets[sentence] * SPAN_STRIDE, offsets[sentence + 1] * SPAN_STRIDE):
            coming = max(phrases[min(number + _LOOK_AHEAD, len(phrases) - 1)], 0)
            prefetch(table.first_biphrase, coming)
            prefetch(table.source_counts, coming)
            span, phrase = spans[number], phrases[number]
            span.first, span.observed = sizes[sentence], ABSENT
            span.size = span.first_biphrase = span.source_count = 0
            if phrase != ABSENT:
                span.first_biphrase = table.first_biphrase[phrase]
                span.size = table.first_biphrase[phrase + 1] - span.first_biphrase
                span.source_count = table.source_counts[phrase]
                sizes[sentence] += span.size
            span.first_weight = DENSE_FEATURES + span.first_biphrase
    return spans, sizes


@kernel
def _fill_contexts(first_feature: np.ndarray, found: np.ndarray, first_weight: int) -> np.ndarray:
    contexts = np.empty(len(found), CONTEXT)
    for number in range(len(found)):
        prefetch(first_feature, max(found[min(number + _LOOK_AHEAD, len(found) - 1)], 0))
        context = contexts[number]
        context.size = context.first_feature = 0
        if found[number] != ABSENT:
            context.first_feature = first_feature[found[number]]
            context.size = first_feature[found[number] + 1] - context.first_feature
        context.first_weight = first_weight + context.first_feature
    return contexts


@view
def spans_of(lattices: Lattices, sentence: int) -> np.ndarray:
    begin, end = lattices.offsets[sentence], lattices.offsets[sentence + 1]
    return lattices.spans[begin * SPAN_STRIDE : end * SPAN_STRIDE]


@view
def contexts_of(lattices: Lattices, sentence: int) -> np.ndarray:
    begin, end = lattices.offsets[sentence], lattices.offsets[sentence + 1]
    return lattices.contexts[begin * len(NEIGHBOURS) : end * len(NEIGHBOURS)]


@view
def parts_of(table: Table, biphrase: int) -> np.ndarray:
    return table.parts[table.part_offsets[biphrase] : table.part_offsets[biphrase + 1]]


@inline
def part_occurrence(spans: np.ndarray, start: int, part: int) -> int:
    """The occurrence that is this part of a whole which begins at `start`."""
    return as_index(spans[as_index(start * SPAN_STRIDE + part_span(part))].first + part_rank(part))


@inline
def prefetch_sentence(
    table: Table, weights: np.ndarray, ranks: np.ndarray, spans: np.ndarray, contexts: np.ndarray
) -> None:
    """A large table is not in the cache. Waiting for all its rows at once costs little more than one."""
    for span in spans:
        if span.size:
            prefetch(table.part_offsets, span.first_biphrase)
            prefetch(table.statistics, span.first_biphrase)
            prefetch(weights, span.first_weight)
    for context in contexts:
        prefetch(ranks, context.first_feature)
        prefetch(weights, context.first_weight)
    for span in spans:
        if span.size:
            prefetch(table.parts, table.part_offsets[span.first_biphrase])
