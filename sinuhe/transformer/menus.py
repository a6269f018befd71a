"""The words that the network may write for each sentence, and those that it must.

Its softmax is over their symbols alone. That is several times less work than one over all symbols.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import inline, kernel
from sinuhe.arrays.ragged import offsets_of, pack
from sinuhe.transformer.subwords import END

FORBIDDEN = -1e9
END_PLACE = 0
MOST_DUTIES = 63  # the bits of a number. Search does not know of further ones.
_NO_SYMBOL = -1

Spelling = tuple[int, ...]  # a symbol that starts one word must not go on with another


class Duty(NamedTuple):
    """A translation must have so many of these words."""

    words: Collection[Spelling]
    times: int


class Menu(NamedTuple):
    most: Mapping[Spelling, int]  # how often each word may be written
    duties: Sequence[Duty] = ()


class Menus(NamedTuple):
    """Of some sentences. A symbol's *place* is its column, and END comes first."""

    symbols: np.ndarray  # int64[sentences, places]
    is_offered: np.ndarray  # bool[sentences, places]: false in the padding
    places: np.ndarray  # int32[sentences, writable]: -1 for what is not on the menu
    first: np.ndarray  # int64[sentences + 1]: of each sentence's words, which are sorted by spelling
    letters: np.ndarray  # int32: the symbols of all words
    offsets: np.ndarray  # int64[words + 1], into these
    most: np.ndarray  # int32[words]
    serves: np.ndarray  # int64[words]: a bit for each duty
    times: np.ndarray  # int32[sentences, MOST_DUTIES]


def pack_menus(menus: Sequence[Menu], writable: int) -> Menus:
    words, most, serves = list[Spelling](), list[int](), list[int]()
    times = np.zeros((len(menus), MOST_DUTIES), np.int32)
    for menu, own_times in zip(menus, times, strict=True):
        bits = dict.fromkeys(sorted(menu.most), 0)
        for number, duty in enumerate(menu.duties[:MOST_DUTIES]):
            own_times[number] = duty.times
            for word in bits.keys() & duty.words:
                bits[word] |= 1 << number
        words += bits
        most += map(menu.most.__getitem__, bits)
        serves += bits.values()
    spelt, first = pack(words), offsets_of([len(menu.most) for menu in menus])
    offered = [np.unique(spelt.between(*first[each : each + 2]).tokens) for each in range(len(menus))]
    sizes = np.array([1 + len(own) for own in offered])
    symbols = np.zeros((len(menus), sizes.max()), np.int64)
    places = np.full((len(menus), writable), -1, np.int32)
    for own, size, row, own_places in zip(offered, sizes, symbols, places, strict=True):
        row[END_PLACE], row[1:size] = END, own
        own_places[row[:size]] = np.arange(size)
    is_offered = np.arange(sizes.max()) < sizes[:, None]
    return Menus(
        symbols,
        is_offered,
        places,
        first,
        *spelt,
        np.array(most, np.int32),
        np.array(serves, np.int64),
        times,
    )


@kernel
def hold_to_menus(
    scores: np.ndarray, menus: Menus, sentences: np.ndarray, read: np.ndarray, reward: float
) -> np.ndarray:
    """In scores [rows, places], forbids what spells no word that is left, and rewards each duty served.

    An unfinished word has earned the reward of the best word that it may become.
    `read` [rows, length] starts with START. Returns whether each row has done all its duties, if it ends.
    """
    is_complete, changes = np.zeros(len(scores), np.bool_), np.empty(scores.shape[1], np.float32)
    left = np.empty_like(menus.most)
    for row, sentence in enumerate(sentences):
        first, stop = menus.first[sentence], menus.first[sentence + 1]
        left[first:stop] = menus.most[first:stop]
        owed, places = menus.times[sentence].copy(), menus.places[sentence]
        low, high, depth = first, first, 0  # the words that start with the last `depth` symbols
        for symbol in read[row, 1:]:
            next_low, next_high = _narrowed(menus, low, high, depth, symbol)
            if next_low == next_high:
                if low < high:
                    _count(menus, low, left, owed)
                depth = 0
                next_low, next_high = _narrowed(menus, first, stop, 0, symbol)
            low, high, depth = next_low, next_high, depth + 1

        changes[:], unfulfilled = FORBIDDEN, _bits(owed)
        earned, may_end = 0.0, depth == 0
        for word in range(low, high):
            if left[word] > 0:
                earned = max(earned, reward * _ones(menus.serves[word] & unfulfilled))
        _offer(changes, menus, places, low, high, depth, left, unfulfilled, reward, -earned)
        if low < high and _symbol(menus, low, depth) == _NO_SYMBOL and left[low] > 0:
            earned, may_end = earned - reward * _ones(menus.serves[low] & unfulfilled), True
            _count(menus, low, left, owed)
        if may_end:
            unfulfilled = _bits(owed)
            changes[END_PLACE], is_complete[row] = -earned, unfulfilled == 0
            _offer(changes, menus, places, first, stop, 0, left, unfulfilled, reward, -earned)
        scores[row] += changes
    return is_complete


@inline
def _symbol(menus: Menus, word: int, depth: int) -> int:
    at = menus.offsets[word] + depth
    return menus.letters[at] if at < menus.offsets[word + 1] else _NO_SYMBOL


@inline
def _narrowed(menus: Menus, low: int, high: int, depth: int, symbol: int) -> tuple[int, int]:
    """Of words that are alike up to `depth`, those that go on with the symbol."""
    above = high
    while low < above:
        middle = (low + above) // 2
        if _symbol(menus, middle, depth) < symbol:
            low = middle + 1
        else:
            above = middle
    while above < high and _symbol(menus, above, depth) == symbol:
        above += 1
    return low, above


@inline
def _count(menus: Menus, word: int, left: np.ndarray, owed: np.ndarray) -> None:
    left[word] -= 1
    for duty in range(MOST_DUTIES):
        owed[duty] -= menus.serves[word] >> duty & 1


@inline
def _bits(owed: np.ndarray) -> int:
    bits = 0
    for duty in range(MOST_DUTIES):
        bits |= int(owed[duty] > 0) << duty
    return bits


@inline
def _ones(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count


@inline
def _offer(
    changes: np.ndarray,
    menus: Menus,
    places: np.ndarray,
    low: int,
    high: int,
    depth: int,
    left: np.ndarray,
    unfulfilled: int,
    reward: float,
    base: float,
) -> None:
    """The symbols at `depth` of some words."""
    letters, offsets, serves = menus.letters, menus.offsets, menus.serves
    for word in range(low, high):
        at = offsets[word] + depth
        if at < offsets[word + 1] and left[word] > 0:
            place = places[letters[at]]
            changes[place] = max(changes[place], base + reward * _ones(serves[word] & unfulfilled))
