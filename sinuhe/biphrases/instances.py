"""Every biphrase that is compatible with the links of some pairs, known by a 64-bit key."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import as_index, inline, kernel, lean
from sinuhe.arrays.hashing import HASH_SEED, mix
from sinuhe.biphrases.completion import HIGHEST, LINKED, LOWEST, WORD, CompletedPairs
from sinuhe.biphrases.table import MAX_SOURCE, MAX_TARGET, SILENT

MONOTONE, SWAP, OTHER = range(3)
_MOST_PARTS = MAX_SOURCE * (MAX_SOURCE + 1) // 2  # with the whole

# Positions count through all the pairs. Orientations are towards the previous and the next target token.
INSTANCE = np.dtype(
    [
        ("key", np.int64),
        ("source_hash", np.int64),
        ("target_hash", np.int64),
        ("pair", np.int32),
        ("start", np.int32),
        ("target_start", np.int32),
        ("length", np.int8),
        ("target_length", np.int8),
        ("backward", np.int8),
        ("forward", np.int8),
    ],
    align=True,
)


class _Pair(NamedTuple):
    source: np.ndarray
    target: np.ndarray
    reach: np.ndarray


@kernel
def find_instances(pairs: CompletedPairs) -> np.ndarray:
    """INSTANCE records, by start and then by length."""
    source = pairs.source
    instances = np.empty(len(source.tokens) * MAX_SOURCE, INSTANCE)
    size = 0
    for number in range(len(source.offsets) - 1):
        begin, end = source.offsets[number], source.offsets[number + 1]
        target = pairs.target[pairs.target_offsets[number] : pairs.target_offsets[number + 1]]
        if len(target):
            pair = _Pair(source.tokens[begin:end], target, pairs.reach[begin:end])
            added = _add_instances(pair, instances[size:])
            for instance in instances[size : size + added]:
                instance.pair = number
                instance.start += begin
                instance.target_start += pairs.target_offsets[number]
            size += added
    return instances[:size]


@lean
def _add_instances(pair: _Pair, instances: np.ndarray) -> int:
    size = 0
    for start in range(len(pair.source)):
        # The target span only grows, and with it the range of source words that it is linked to.
        first, last = pair.reach[start, 0], pair.reach[start, 0] - 1
        lowest, highest, source_hash = start, start, HASH_SEED
        for stop in range(start + 1, min(start + MAX_SOURCE, len(pair.source)) + 1):
            wider_first, wider_last = (
                min(first, pair.reach[stop - 1, 0]),
                max(last, pair.reach[stop - 1, 1] - 1),
            )
            if wider_last - wider_first >= MAX_TARGET:
                break
            lowest, highest = _widen(pair.target, wider_first, first, lowest, highest)
            lowest, highest = _widen(pair.target, last + 1, wider_last + 1, lowest, highest)
            if lowest < start:
                break
            first, last = wider_first, wider_last
            source_hash = mix(source_hash, pair.source[stop - 1])
            if highest < stop:
                instance = instances[size]
                instance.start, instance.length = start, stop - start
                instance.target_start, instance.target_length = first, last + 1 - first
                instance.source_hash = source_hash
                instance.key, instance.target_hash = biphrase_hashes(
                    pair.target[first : last + 1], start, source_hash
                )
                instance.backward, instance.forward = _orientations(pair, start, stop, first, last)
                size += 1
    return size


@inline
def _widen(target: np.ndarray, first: int, stop: int, lowest: int, highest: int) -> tuple[int, int]:
    while first < stop:
        lowest = min(lowest, target[as_index(first), LOWEST])
        highest = max(highest, target[as_index(first), HIGHEST])
        first += 1
    return lowest, highest


@inline
def biphrase_hashes(target: np.ndarray, start: int, source_hash: int) -> tuple[int, int]:
    """Its key, and the hash of its spoken words."""
    key, target_hash = source_hash, HASH_SEED
    for position in range(len(target)):
        word = target[position, WORD]
        key = mix(
            key, ((word - SILENT + 1) << 32) | target[position, LINKED] << (target[position, LOWEST] - start)
        )
        if word != SILENT:
            target_hash = mix(target_hash, word)
    return key, target_hash


@inline
def _orientations(pair: _Pair, start: int, stop: int, first: int, last: int) -> tuple[int, int]:
    backward = forward = OTHER
    if (pair.target[first - 1, HIGHEST] if first > 0 else -1) == start - 1:
        backward = MONOTONE
    elif first > 0 and pair.target[first - 1, LOWEST] == stop:
        backward = SWAP
    is_last = last + 1 == len(pair.target)
    if (len(pair.source) if is_last else pair.target[last + 1, LOWEST]) == stop:
        forward = MONOTONE
    elif not is_last and pair.target[last + 1, HIGHEST] == start - 1:
        forward = SWAP
    return backward, forward


@kernel
def find_parts(instances: np.ndarray, wholes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The proper parts of the instances numbered `wholes`: their numbers, and offsets into those."""
    parts = np.empty(len(wholes) * _MOST_PARTS, np.int32)
    offsets = np.zeros(len(wholes) + 1, np.int64)
    size = 0
    for number in range(len(wholes)):
        size = _add_parts(instances, wholes[number], parts, size)
        offsets[number + 1] = size
    return parts[:size], offsets


@kernel
def has_all_parts(instances: np.ndarray, asked: np.ndarray, available: np.ndarray) -> np.ndarray:
    """A mask of the `asked` instances whose proper parts are all `available`."""
    complete, parts = asked.copy(), np.empty(_MOST_PARTS, np.int32)
    for whole in range(len(instances)):
        if asked[whole]:
            for number in range(_add_parts(instances, whole, parts, 0)):
                complete[whole] &= available[parts[number]]
    return complete


@kernel
def mark_with_parts(instances: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    """The mask `wholes`, and whatever lies within one of them."""
    marks, reach = np.empty(len(instances), np.bool_), 0
    first = 0
    while first < len(instances):
        stop, start = first, instances[first].start
        while stop < len(instances) and instances[stop].start == start:
            if wholes[stop]:
                reach = max(reach, start + instances[stop].length)
            stop += 1
        for number in range(first, stop):
            marks[number] = start + instances[number].length <= reach
        first = stop
    return marks


@inline
def _add_parts(instances: np.ndarray, whole: int, parts: np.ndarray, size: int) -> int:
    start = instances[whole].start
    stop = start + instances[whole].length
    other = whole
    while other > 0 and instances[other - 1].start == start:
        other -= 1
    while other < len(instances) and instances[other].start < stop:
        parts[size] = other
        size += (other != whole) & (instances[other].start + instances[other].length <= stop)
        other += 1
    return size
