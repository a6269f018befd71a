"""Records that have a `key`, a `source_hash` and a `count`: adding them up, dividing and ranking them."""

from collections.abc import Iterable

import numpy as np

from sinuhe.arrays.compiled import kernel, lean, prefetch
from sinuhe.tasks.counting import run_offsets

_LOOK_AHEAD = 16


def add_up(pieces: Iterable[np.ndarray], dtype: np.dtype, most: int) -> np.ndarray:
    """The first record of each key, with the sum of its counts. There are at most `most` keys."""
    totals, slots, size = np.empty(most, dtype), np.zeros(1 << (most + most // 4).bit_length(), np.int32), 0
    for piece in pieces:
        size = _add(piece, totals, size, slots)
    return totals[:size]


@lean
def _add(records: np.ndarray, totals: np.ndarray, size: int, slots: np.ndarray) -> int:
    """`slots` is a hash table of positions in `totals`, from 1. Keys are hashes already."""
    mask, last = len(slots) - 1, len(records) - 1
    for number in range(len(records)):
        prefetch(slots, records[min(number + 2 * _LOOK_AHEAD, last)].key & mask)
        prefetch(totals, slots[records[min(number + _LOOK_AHEAD, last)].key & mask] - 1)
        record = records[number]
        slot = record.key & mask
        while slots[slot] and totals[slots[slot] - 1].key != record.key:
            slot = (slot + 1) & mask
        if slots[slot]:
            totals[slots[slot] - 1].count += record.count
        else:
            totals[size] = record
            size += 1
            slots[slot] = size
    return size


def divide(records: np.ndarray, partitions: int) -> list[np.ndarray]:
    """By ascending ranges of source hashes, so that ranked partitions lie end to end in the table's order."""
    divided, ends = np.empty_like(records), np.zeros(partitions, np.int64)
    _divide(records, divided, ends)
    return np.split(divided, ends[:-1])


@lean
def _divide(records: np.ndarray, divided: np.ndarray, ends: np.ndarray) -> None:
    for record in records:
        partition = ((record.source_hash >> 32) + (1 << 31)) * len(ends) >> 32
        if partition + 1 < len(ends):
            ends[partition + 1] += 1
    for partition in range(1, len(ends)):
        ends[partition] += ends[partition - 1]
    for record in records:
        partition = ((record.source_hash >> 32) + (1 << 31)) * len(ends) >> 32
        divided[ends[partition]] = record
        ends[partition] += 1


def rank(records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Order by source hash, falling count and key, and number the records of each source phrase."""
    hashes = records["source_hash"].copy()
    order = np.argsort(hashes)
    starts = run_offsets(hashes[order])
    _sort_runs(order, starts, records["count"][order], records["key"][order])
    return records.take(order), np.arange(len(order)) - np.repeat(starts[:-1], np.diff(starts))


@kernel
def _sort_runs(order: np.ndarray, starts: np.ndarray, counts: np.ndarray, keys: np.ndarray) -> None:
    """Shell's sort, since most runs have one or two records and a few have thousands."""
    for run in range(len(starts) - 1):
        gap = starts[run + 1] - starts[run]
        while gap > 1:
            gap = max(gap * 5 // 11, 1)
            for moved in range(starts[run] + gap, starts[run + 1]):
                at, row, count, key = moved, order[moved], counts[moved], keys[moved]
                while at - gap >= starts[run] and (
                    counts[at - gap] < count or (counts[at - gap] == count and keys[at - gap] > key)
                ):
                    order[at], counts[at], keys[at] = order[at - gap], counts[at - gap], keys[at - gap]
                    at -= gap
                order[at], counts[at], keys[at] = row, count, key
