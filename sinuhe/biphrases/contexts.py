"""Source-context features: a one-word biphrase together with a word near it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import kernel
from sinuhe.arrays.ragged import Ragged
from sinuhe.biphrases.chunks import Chunks
from sinuhe.biphrases.lookup import index_of
from sinuhe.biphrases.table import RANK_BITS, SPAN_STRIDE
from sinuhe.tasks.base import Tasks
from sinuhe.tasks.blocks import row_blocks
from sinuhe.tasks.counting import Sample, count_keys
from sinuhe.tasks.scratch import Column, Scratch

NEIGHBOURS = (-1, 1, -2, 2)
_EDGE = -2  # the neighbour beyond either end of the sentence
_RANK_BITS, _NEIGHBOUR_BITS, _SLOT_BITS = 10, 26, 2
# The bits of a feature's word, slot, neighbour and rank. A context's key has 0 for the rank.
FEATURE_FIELDS = (25, _SLOT_BITS, _NEIGHBOUR_BITS, _RANK_BITS)
# A feature seen once would only ever fire in favour of its own sentence.
_MIN_COUNT = 2


class Contexts(NamedTuple):
    """A context is (word, distance, neighbour). It has a feature for each biphrase seen in it."""

    index: np.ndarray  # type: ignore[assignment]  # key -> context
    first_feature: np.ndarray  # int32[contexts + 1]
    ranks: np.ndarray  # uint16[features]: which of the word's biphrases


@kernel
def context_keys(sentences: Ragged) -> np.ndarray:
    """int64[tokens * len(NEIGHBOURS)]"""
    keys = np.empty(len(sentences.tokens) * len(NEIGHBOURS), np.int64)
    for sentence in range(len(sentences.offsets) - 1):
        begin, end = sentences.offsets[sentence], sentences.offsets[sentence + 1]
        for position in range(begin, end):
            word = np.int64(sentences.tokens[position])
            for slot in range(len(NEIGHBOURS)):
                other = position + NEIGHBOURS[slot]
                neighbour = sentences.tokens[other] if begin <= other < end else _EDGE
                key = (word << _SLOT_BITS | slot) << _NEIGHBOUR_BITS | neighbour - _EDGE
                keys[position * len(NEIGHBOURS) + slot] = key << _RANK_BITS
    return keys


def count_features(chunks: Chunks, observed: Ragged, tasks: Tasks) -> tuple[np.ndarray, np.ndarray]:
    """The features, ascending, and their counts; from the occurrences observed in each pair."""
    source, (rows, share) = chunks.pairs.source, chunks.sample()
    sample = Sample(_features_in((source.take(rows), observed.take(rows))), share)
    work = ((source.between(*bounds), observed.between(*bounds)) for bounds in chunks.bounds)
    features, counts = Column(tasks.scratch, np.int64), Column(tasks.scratch, np.int32)
    for some_features, their_counts in count_keys(_features_in, work, sample, _MIN_COUNT, tasks):
        features.append(some_features)
        counts.append(their_counts)
    return features.finish(), counts.finish()


def contexts_of_features(features: np.ndarray, scratch: Scratch) -> Contexts:
    keys, starts, ranks = (Column(scratch, dtype) for dtype in (np.int64, np.int32, np.uint16))
    last_key = -1
    for block in row_blocks(len(features)):
        own_ranks = features[block] & ((1 << _RANK_BITS) - 1)
        own_keys = features[block] - own_ranks
        firsts, last_key = np.flatnonzero(np.diff(own_keys, prepend=last_key)), own_keys[-1]
        keys.append(own_keys[firsts])
        starts.append(block.start + firsts)
        ranks.append(own_ranks)
    starts.append(np.array([len(features)]))
    return Contexts(index_of(keys.finish(), scratch), starts.finish(), ranks.finish())


def split_features(features: np.ndarray) -> Iterator[np.ndarray]:
    for number, bits in enumerate(FEATURE_FIELDS):
        yield features >> sum(FEATURE_FIELDS[number + 1 :]) & ((1 << bits) - 1)


def join_features(fields: Sequence[np.ndarray]) -> np.ndarray:
    features = np.zeros(len(fields[0]), np.int64)
    for field, bits in zip(fields, FEATURE_FIELDS, strict=True):
        features = features << bits | field
    return np.sort(features)


def _features_in(chunk: tuple[Ragged, Ragged]) -> np.ndarray:
    sentences, observed = chunk
    starts, lengths = np.divmod(observed.tokens >> RANK_BITS, SPAN_STRIDE)
    ranks = observed.tokens & ((1 << RANK_BITS) - 1)
    chosen = (lengths == 1) & (ranks < 1 << _RANK_BITS)
    positions = (np.repeat(sentences.offsets[:-1], np.diff(observed.offsets)) + starts)[chosen]
    keys = context_keys(sentences).reshape(-1, len(NEIGHBOURS)).take(positions, axis=0) | ranks[chosen, None]
    return keys.ravel()
