"""Source-context features: a one-word biphrase together with a word near it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import kernel
from sinuhe.arrays.hashing import build_index, sum_by_key
from sinuhe.arrays.ragged import Ragged
from sinuhe.biphrases.table import RANK_BITS, SPAN_STRIDE
from sinuhe.tasks.base import Tasks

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


def count_features(chunks: Iterable[tuple[Ragged, Ragged]], partitions: int, tasks: Tasks) -> np.ndarray:
    """Rows of a feature and its count, ascending; from sentences and the occurrences observed in them."""
    counted = np.concatenate(list(tasks.shuffle(_count, chunks, _keep_repeated, partitions)))
    return counted[np.argsort(counted[:, 0])]


def contexts_of_features(features: np.ndarray) -> Contexts:
    ranks = features & ((1 << _RANK_BITS) - 1)
    keys, starts = np.unique(features - ranks, return_index=True)
    return Contexts(
        build_index(keys), np.append(starts, len(ranks)).astype(np.int32), ranks.astype(np.uint16)
    )


def split_features(features: np.ndarray) -> Iterator[np.ndarray]:
    for number, bits in enumerate(FEATURE_FIELDS):
        yield features >> sum(FEATURE_FIELDS[number + 1 :]) & ((1 << bits) - 1)


def join_features(fields: Sequence[np.ndarray]) -> np.ndarray:
    features = np.zeros(len(fields[0]), np.int64)
    for field, bits in zip(fields, FEATURE_FIELDS, strict=True):
        features = features << bits | field
    return np.sort(features)


def _count(chunk: tuple[Ragged, Ragged], partitions: int) -> list[np.ndarray]:
    sentences, observed = chunk
    starts, lengths = np.divmod(observed.tokens >> RANK_BITS, SPAN_STRIDE)
    ranks = observed.tokens & ((1 << RANK_BITS) - 1)
    chosen = (lengths == 1) & (ranks < 1 << _RANK_BITS)
    positions = (np.repeat(sentences.offsets[:-1], np.diff(observed.offsets)) + starts)[chosen]
    keys = context_keys(sentences).reshape(-1, len(NEIGHBOURS))[positions] | ranks[chosen, None]
    counted = np.column_stack(np.unique(keys, return_counts=True))
    partition = (counted[:, 0] >> _RANK_BITS) % partitions
    return [counted[partition == number] for number in range(partitions)]


def _keep_repeated(pieces: Sequence[np.ndarray]) -> np.ndarray:
    counted = np.concatenate(pieces)
    firsts, counts = sum_by_key(counted[:, 0], counted[:, 1])
    return np.column_stack((counted[firsts, 0], counts))[counts >= _MIN_COUNT]
