"""Kneser-Ney's adjusted counts, from partitioned tasks.

N-grams are partitioned by ranges of their last word. A partition then holds every suffix and every
left extension of its n-grams, which is all that adjusting a count needs, and the partitions laid
end to end are in one order however many there are.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.ragged import Ragged
from sinuhe.lm.query import END, MARKERS, START, UNK
from sinuhe.progress import progress
from sinuhe.tasks.base import Tasks

# Larger tasks only sort more slowly, however much memory there is.
_MOST_TOKENS_IN_TASK = 2_000_000
_MOST_PARTITIONS = 256


class Counts(NamedTuple):
    """The n-grams of one order, sorted by suffix and then by first word."""

    suffix: np.ndarray  # int32, the n-gram without its first word, as an index into the order below
    first_word: np.ndarray  # int32
    adjusted: np.ndarray  # int32


def count_adjusted(texts: Sequence[Ragged], vocabulary_size: int, order: int, tasks: Tasks) -> list[Counts]:
    """The highest order and n-grams that start a sentence keep their counts. Any other n-gram counts
    the distinct words that precede it. There is a unigram for every id, seen or not."""
    bytes_per_token = 24 * order + 64
    task_tokens = max(1, min(_MOST_TOKENS_IN_TASK, tasks.memory // (2 * tasks.workers * bytes_per_token)))
    chunks = [chunk for text in texts for chunk in _cut(text, task_tokens)]
    words = np.arange(vocabulary_size + MARKERS, dtype=np.int32)
    frequency = np.zeros(len(words), np.int64)
    for chunk in chunks:
        frequency += np.bincount(_with_markers(chunk, vocabulary_size), minlength=len(words))
    frequency[vocabulary_size + START] = 0

    longer: list[Counts] = []
    if order > 1 and chunks:
        partition_of = _partition_words(frequency, task_tokens)
        partitions = int(partition_of[-1]) + 1
        parts = []
        with progress("Counting n-grams", partitions) as advance:
            for part in tasks.shuffle(
                _split_windows, chunks, _count_windows, partitions, partition_of, order
            ):
                parts.append(part)
                advance(1)
        longer = list(_join(parts))
        frequency = np.bincount(longer[0].suffix, minlength=len(words))
    return [Counts(np.zeros_like(words), words, frequency.astype(np.int32)), *longer]


def _cut(text: Ragged, task_tokens: int) -> Iterator[Ragged]:
    tokens_before = text.offsets[:-1] + np.arange(text.size)
    firsts = np.flatnonzero(np.diff(tokens_before // task_tokens, prepend=-1))
    return (text.between(first, stop) for first, stop in pairwise([*firsts, text.size]))


def _with_markers(text: Ragged, vocabulary_size: int) -> np.ndarray:
    """One stream of internal ids, with START and END around each sentence."""
    in_vocabulary = (text.tokens >= 0) & (text.tokens < vocabulary_size)
    tokens = np.where(in_vocabulary, text.tokens, np.int32(vocabulary_size + UNK))
    markers = np.tile([vocabulary_size + START, vocabulary_size + END], text.size)
    return np.insert(tokens, np.repeat(text.offsets, 2)[1:-1], markers)


def _partition_words(frequency: np.ndarray, task_tokens: int) -> np.ndarray:
    """The partition of each word: ranges of ids, with about as many tokens in each."""
    total = int(frequency.sum())
    partitions = min(_MOST_PARTITIONS, -(-total // task_tokens))
    tokens_before = np.cumsum(frequency) - frequency
    return np.minimum(tokens_before * partitions // total, partitions - 1).astype(np.uint8)


def _split_windows(text: Ragged, partitions: int, partition_of: np.ndarray, order: int) -> list[np.ndarray]:
    """For each predicted token a row of itself and the ids before it, nearest first. What follows
    a START in a row is never read."""
    vocabulary_size = len(partition_of) - MARKERS
    stream = _with_markers(text, vocabulary_size)
    positions = np.flatnonzero(stream != vocabulary_size + START)
    partition = partition_of[stream[positions]]
    positions = positions[np.argsort(partition, kind="stable")]
    windows = np.empty((len(positions), order), np.int32)
    for distance in range(order):
        windows[:, distance] = stream.take(positions - distance, mode="clip")
    return np.split(windows, np.cumsum(np.bincount(partition, minlength=partitions))[:-1])


def _count_windows(pieces: Sequence[np.ndarray], partition_of: np.ndarray, order: int) -> list[Counts]:
    """The orders from 2 up. Suffixes are numbered within the partition, except that unigrams are word ids."""
    start = len(partition_of) - MARKERS + START
    windows = np.concatenate(pieces)
    rows = np.arange(len(windows))
    ngram_of_row = windows[:, 0].astype(np.int64)
    levels = []
    for distance in range(1, order):
        words = windows[rows, distance]
        keys, ngram_of_row, seen = np.unique(
            ngram_of_row << 32 | words, return_inverse=True, return_counts=True
        )
        levels.append(Counts((keys >> 32).astype(np.int32), keys.astype(np.int32), seen.astype(np.int32)))
        extensible = words != start
        rows, ngram_of_row = rows[extensible], ngram_of_row[extensible]
    for level, above in pairwise(levels):
        preceding_words = np.bincount(above.suffix, minlength=len(level.adjusted))
        np.copyto(level.adjusted, preceding_words, where=level.first_word != start)
    return levels


def _join(parts: list[list[Counts]]) -> Iterator[Counts]:
    """Lay the partitions end to end, order by order, emptying them."""
    shifts = [0] * len(parts)
    while parts[0]:
        pieces = [part.pop(0) for part in parts]
        yield Counts(
            np.concatenate([piece.suffix + shift for piece, shift in zip(pieces, shifts, strict=True)]),
            np.concatenate([piece.first_word for piece in pieces]),
            np.concatenate([piece.adjusted for piece in pieces]),
        )
        shifts = np.cumsum([0, *(len(piece.adjusted) for piece in pieces[:-1])]).tolist()
