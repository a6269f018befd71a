"""Counting int64 keys by sorting them, in partitions that are ranges of keys."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from sinuhe.tasks.base import Tasks

Chunk = TypeVar("Chunk")

_BYTES_TO_MERGE_A_KEY = 48


class Sample(NamedTuple):
    """Keys from all over the data, by which partitions of about equal size are chosen."""

    keys: np.ndarray
    share: float  # of all keys


def count_keys(
    keys_of: Callable[[Chunk], np.ndarray], chunks: Iterable[Chunk], sample: Sample, least: int, tasks: Tasks
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The keys that occur `least` times or more, ascending, with their counts; a partition at a time."""
    partitions = tasks.partitions_for(int(len(sample.keys) / sample.share * _BYTES_TO_MERGE_A_KEY))
    bounds = np.unique(np.sort(sample.keys)[np.arange(1, partitions) * len(sample.keys) // partitions])
    return tasks.shuffle(_split, chunks, _count, len(bounds) + 1, keys_of, bounds, least)


def _split(
    chunk: Chunk, partitions: int, keys_of: Callable[[Chunk], np.ndarray], bounds: np.ndarray, least: int
) -> list[np.ndarray]:
    keys = np.sort(keys_of(chunk))
    return np.split(keys, np.searchsorted(keys, bounds))


def _count(
    pieces: Sequence[np.ndarray], keys_of: object, bounds: np.ndarray, least: int
) -> tuple[np.ndarray, np.ndarray]:
    keys = np.concatenate(pieces)
    keys.sort()
    starts = run_offsets(keys)
    counts = np.diff(starts)
    return keys[starts[:-1][counts >= least]], counts[counts >= least]


def run_offsets(values: np.ndarray) -> np.ndarray:
    """Where each run of equal values starts, and where the last one ends."""
    is_boundary = np.ones(len(values) + 1, bool)
    is_boundary[1:-1] = values[1:] != values[:-1]
    return np.flatnonzero(is_boundary)
