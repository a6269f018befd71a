"""How often two stems are linked, in each direction: a hash table that can be added to."""

import numpy as np

from sinuhe.arrays.compiled import inline, lean, prefetch

# `forward` is the count of the direction that generates the target from the source.
COUNTED = np.dtype([("key", "<i8"), ("forward", "<f4"), ("backward", "<f4")])

_FREE = -1
_LOOK_AHEAD = 24


class Tally:
    """A sum of counts. Whenever it would pass `most_pairs`, it forgets the half that is least counted."""

    def __init__(self, most_pairs: int) -> None:
        self._most_pairs = most_pairs
        self._capacity = self._size = 0
        self._table = table_of(np.zeros(0, COUNTED), 0)

    def add(self, counted: np.ndarray) -> None:
        if self._size + len(counted) > self._capacity:
            kept = self.take()
            if len(kept) + len(counted) > self._most_pairs:
                kept = _heavier_half(kept)
            needed = len(kept) + len(counted)
            self._size, self._capacity = len(kept), max(needed, min(2 * needed, self._most_pairs))
            self._table = table_of(kept, self._capacity)
        self._size += _add(self._table, counted)

    def take(self) -> np.ndarray:
        """COUNTED[distinct pairs]. The tally starts again from nothing."""
        table, self._table = self._table, table_of(np.zeros(0, COUNTED), 0)
        self._capacity = self._size = 0
        return table[table["key"] != _FREE]


def records(keys: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """COUNTED[keys], from counts[2, keys]."""
    counted = np.empty(len(keys), COUNTED)
    counted["key"], (counted["forward"], counted["backward"]) = keys, counts
    return counted


def summed(counted: np.ndarray) -> np.ndarray:
    """With one record for each key."""
    table = table_of(counted, len(counted))
    return table[table["key"] != _FREE]


def table_of(counted: np.ndarray, capacity: int) -> np.ndarray:
    table = np.zeros(capacity * 3 // 2 + 1, COUNTED)
    table["key"] = _FREE
    _add(table, counted)
    return table


def look_up(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """float32[2, keys], with 0 for a pair that is not in the table."""
    counts = np.empty((2, len(keys)), np.float32)
    _look_up(table, keys, counts)
    return counts


def _heavier_half(counted: np.ndarray) -> np.ndarray:
    weights, half = counted["forward"] + counted["backward"], len(counted) // 2
    return counted[weights > np.partition(weights, half)[half]] if half else counted


@inline
def _home(table: np.ndarray, key: int) -> int:
    # The table's size takes part, or copying one table into another in order would crowd its first slots.
    bits = np.uint64(key + len(table)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
    return np.int64((bits >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32))  # type: ignore[return-value]


@inline
def _slot(table: np.ndarray, key: int, later_key: int) -> int:
    prefetch(table, _home(table, later_key))
    slot = _home(table, key)
    while table[slot].key != key and table[slot].key != _FREE:
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


@lean
def _add(table: np.ndarray, counted: np.ndarray) -> int:
    """Returns how many pairs were new. The table must have room for them."""
    new = 0
    for number in range(len(counted)):
        added = counted[number]
        held = table[_slot(table, added.key, counted[min(number + _LOOK_AHEAD, len(counted) - 1)].key)]
        new += held.key == _FREE
        held.key = added.key
        held.forward += added.forward
        held.backward += added.backward
    return new


@lean
def _look_up(table: np.ndarray, keys: np.ndarray, counts: np.ndarray) -> None:
    for number in range(len(keys)):
        held = table[_slot(table, keys[number], keys[min(number + _LOOK_AHEAD, len(keys) - 1)])]
        counts[0, number], counts[1, number] = held.forward, held.backward
