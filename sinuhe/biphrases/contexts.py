"""Source-context features: a one-word biphrase together with a word near it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sinuhe.biphrases.table import RANK_BITS, SPAN_STRIDE
from sinuhe.compiled import kernel
from sinuhe.corpus.sentences import Sentences
from sinuhe.hashing import HASH_SEED, build_index, mix, sum_by_key
from sinuhe.tasks.base import Tasks

NEIGHBOURS = (-1, 1, -2, 2)
_EDGE = -2  # the neighbour beyond either end of the sentence
_RANK_BITS = 10  # the low bits of a context's key are free, to hold a rank while counting
# A feature seen once would only ever fire in favour of its own sentence.
_MIN_COUNT = 2


class Contexts(NamedTuple):
    """A context is (word, distance, neighbour). It has a feature for each biphrase seen in it."""

    index: np.ndarray  # type: ignore[assignment]  # key -> context
    first_feature: np.ndarray  # int32[contexts + 1]
    ranks: np.ndarray  # uint16[features]: which of the word's biphrases
    counts: np.ndarray  # int32[features]


@kernel
def context_keys(sentences: Sentences) -> np.ndarray:
    """int64[tokens * len(NEIGHBOURS)]"""
    keys = np.empty(len(sentences.tokens) * len(NEIGHBOURS), np.int64)
    for sentence in range(len(sentences.offsets) - 1):
        begin, end = sentences.offsets[sentence], sentences.offsets[sentence + 1]
        for position in range(begin, end):
            word_hash = mix(HASH_SEED, sentences.tokens[position])
            for slot in range(len(NEIGHBOURS)):
                other = position + NEIGHBOURS[slot]
                neighbour = sentences.tokens[other] if begin <= other < end else _EDGE
                key = mix(mix(word_hash, slot), neighbour)
                keys[position * len(NEIGHBOURS) + slot] = key >> _RANK_BITS << _RANK_BITS
    return keys


def find_contexts(chunks: Iterable[tuple[Sentences, Sentences]], partitions: int, tasks: Tasks) -> Contexts:
    """From sentences and the occurrences observed in them."""
    counted = np.concatenate(list(tasks.shuffle(_count, chunks, _keep_repeated, partitions)))
    return _contexts_of(counted[np.argsort(counted[:, 0])])


def no_contexts() -> Contexts:
    return _contexts_of(np.zeros((0, 2), np.int64))


def _contexts_of(counted: np.ndarray) -> Contexts:
    ranks = counted[:, 0] & ((1 << _RANK_BITS) - 1)
    keys, starts = np.unique(counted[:, 0] - ranks, return_index=True)
    first_feature = np.append(starts, len(ranks)).astype(np.int32)
    return Contexts(build_index(keys), first_feature, ranks.astype(np.uint16), counted[:, 1].astype(np.int32))


def _count(chunk: tuple[Sentences, Sentences], partitions: int) -> list[np.ndarray]:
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
