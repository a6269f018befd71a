"""Choosing the table's biphrases: the frequent ones, their parts, and rare ones made of those."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.hashing import ABSENT, build_index, find_all, sum_by_key
from sinuhe.arrays.ragged import offsets_of
from sinuhe.biphrases.completion import AlignedPairs, complete
from sinuhe.biphrases.instances import find_instances, find_parts
from sinuhe.tasks.base import Tasks

# `home` is where a biphrase was first seen: chunk number << HOME_SHIFT | instance number.
COUNTED = np.dtype([("key", np.int64), ("source_hash", np.int64), ("home", np.int64), ("count", np.int32)])
HOME_SHIFT = 32

_BYTES_TO_MERGE_PER_TOKEN = 500
# Without a limit on parts, a common word gains hundreds of one-word biphrases as the corpus grows.
_PARTS_PER_TRANSLATION = 1.5


class Chunk(NamedTuple):
    number: int
    pairs: AlignedPairs


class Pruning(NamedTuple):
    min_count: int
    max_translations: int
    singleton_length: int


def select_biphrases(chunks: Sequence[Chunk], pruning: Pruning, tasks: Tasks) -> np.ndarray:
    """COUNTED records in the table's order, which does not depend on the partitioning."""
    tokens = sum(len(chunk.pairs.source.tokens) for chunk in chunks)
    partitions = tasks.workers * (1 + tokens * _BYTES_TO_MERGE_PER_TOKEN // tasks.memory)
    ranked = tasks.shuffle(_count_all, chunks, _keep_frequent, partitions, pruning)
    frequent, usable = (build_index(np.concatenate(keys)) for keys in zip(*ranked, strict=True))
    closed = build_index(_distinct(np.concatenate(list(tasks.map(_with_parts, chunks, frequent, usable)))))
    kept = np.concatenate(
        list(tasks.shuffle(_count_eligible, chunks, _keep_best, partitions, pruning, closed))
    )
    return kept[np.argsort(kept["source_hash"], kind="stable")]


def _count_all(chunk: Chunk, partitions: int, pruning: Pruning) -> list[np.ndarray]:
    instances = find_instances(complete(chunk.pairs))
    return _count(instances, np.arange(len(instances)), chunk.number, partitions)


def _keep_frequent(pieces: Sequence[np.ndarray], pruning: Pruning) -> tuple[np.ndarray, np.ndarray]:
    """The keys that qualify by themselves, and those that may serve as parts."""
    counted = _merge(pieces)
    counted, ranks = _rank(counted[counted["count"] >= pruning.min_count])
    keys, most = counted["key"], pruning.max_translations
    return keys[ranks < most], keys[ranks < _PARTS_PER_TRANSLATION * most]


def _with_parts(chunk: Chunk, frequent: np.ndarray, usable: np.ndarray) -> np.ndarray:
    instances = find_instances(complete(chunk.pairs))
    keys = instances["key"].copy()
    wholes = np.flatnonzero(find_all(frequent, keys) != ABSENT)
    kept = np.zeros(len(keys), bool)
    wholes = wholes[_has_all_parts(instances, wholes, find_all(usable, keys) != ABSENT)]
    kept[wholes] = kept[find_parts(instances, wholes)[0]] = True
    return _distinct(keys[kept])


def _distinct(keys: np.ndarray) -> np.ndarray:
    """Sorting is several times faster than the hash table of np.unique."""
    keys.sort()
    return keys[np.diff(keys, prepend=~keys[:1]) != 0]


def _has_all_parts(instances: np.ndarray, wholes: np.ndarray, available: np.ndarray) -> np.ndarray:
    parts, offsets = find_parts(instances, wholes)
    return np.diff(offsets_of(~available[parts])[offsets]) == 0


def _count_eligible(chunk: Chunk, partitions: int, pruning: Pruning, closed: np.ndarray) -> list[np.ndarray]:
    """Rare biphrases qualify only if they bring no new part: adding those would swamp the lattice."""
    instances = find_instances(complete(chunk.pairs))
    eligible = find_all(closed, instances["key"].copy()) != ABSENT
    rare = np.flatnonzero(~eligible & (instances["length"] <= pruning.singleton_length))
    eligible[rare] = _has_all_parts(instances, rare, eligible)
    return _count(instances, np.flatnonzero(eligible), chunk.number, partitions)


def _keep_best(pieces: Sequence[np.ndarray], pruning: Pruning, closed: np.ndarray) -> np.ndarray:
    counted, ranks = _rank(_merge(pieces))
    return counted[(ranks < pruning.max_translations) | (find_all(closed, counted["key"].copy()) != ABSENT)]


def _count(instances: np.ndarray, chosen: np.ndarray, chunk_number: int, partitions: int) -> list[np.ndarray]:
    firsts, counts = sum_by_key(instances["key"][chosen], np.ones(len(chosen), np.int32))
    homes = chosen[firsts]
    counted = np.empty(len(homes), COUNTED)
    counted["key"] = instances["key"][homes]
    counted["source_hash"] = instances["source_hash"][homes]
    counted["home"] = homes | chunk_number << HOME_SHIFT
    counted["count"] = counts
    partition = counted["source_hash"] % partitions
    return [counted[partition == number] for number in range(partitions)]


def _merge(pieces: Sequence[np.ndarray]) -> np.ndarray:
    counted = np.concatenate(pieces)
    firsts, counts = sum_by_key(counted["key"], counted["count"])
    counted = counted[firsts]
    counted["count"] = counts
    return counted


def _rank(counted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Order by source phrase and falling count, and number the biphrases of each source phrase."""
    counted = counted[np.lexsort((-counted["count"], counted["source_hash"]))]
    starts = source_phrase_offsets(counted)
    return counted, np.arange(len(counted)) - np.repeat(starts[:-1], np.diff(starts))


def source_phrase_offsets(counted: np.ndarray) -> np.ndarray:
    hashes = counted["source_hash"]
    is_boundary = np.ones(len(hashes) + 1, bool)
    is_boundary[1:-1] = hashes[1:] != hashes[:-1]
    return np.flatnonzero(is_boundary).astype(np.int32)
