"""64-bit hashes of sequences, and a flat hash table that numbers them."""

import numpy as np

from sinuhe.arrays.compiled import inline, kernel, prefetch

ABSENT = -1
HASH_SEED = 0x243F6A8885A308D3
_LOOK_AHEAD = 16


@inline
def mix(state: int, value: int) -> int:
    """Extend a hash by one value (the finaliser of SplitMix64)."""
    bits = np.uint64(state) + np.uint64(value + 3) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@inline
def home_slot(index: np.ndarray, key: int) -> int:
    return (((mix(0, key) >> 16) & 0x7FFFFFFF) * len(index)) >> 31


@inline
def slot_of(index: np.ndarray, key: int) -> int:
    slot = home_slot(index, key)
    while index[slot, 1] != ABSENT and index[slot, 0] != key:
        slot = slot + 1 if slot + 1 < len(index) else 0
    return slot


@inline
def find(index: np.ndarray, key: int) -> int:
    """The position of a key in an index, which is int64[slots, 2] of (key, position), or ABSENT."""
    return index[slot_of(index, key), 1]


@kernel
def find_all(index: np.ndarray, keys: np.ndarray) -> np.ndarray:
    positions = np.empty(len(keys), np.int32)
    for number in range(len(keys)):
        prefetch(index, home_slot(index, keys[min(number + _LOOK_AHEAD, len(keys) - 1)]))
        positions[number] = find(index, keys[number])
    return positions
