"""What the network may write for each sentence, and what it must.

Its softmax is over a sentence's menu alone. That is several times less work than one over all symbols.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import kernel
from sinuhe.transformer.subwords import END

FORBIDDEN = -1e9
END_PLACE = 0
MOST_DUTIES = 63  # the bits of a number. Search does not know of further ones.


class Duty(NamedTuple):
    """A translation must have so many of these symbols."""

    symbols: Collection[int]
    times: int


class Menu(NamedTuple):
    most: Mapping[int, int]  # how often each symbol may be written
    duties: Sequence[Duty] = ()


class Menus(NamedTuple):
    """Of some sentences. A symbol's *place* is its column, and END comes first."""

    symbols: np.ndarray  # int64[sentences, places]
    most: np.ndarray  # int32[sentences, places]: 0 in the padding
    serves: np.ndarray  # int64[sentences, places]: a bit for each duty
    times: np.ndarray  # int32[sentences, MOST_DUTIES]
    places: np.ndarray  # int32[sentences, writable]: -1 for what is not on the menu


def pack_menus(menus: Sequence[Menu], writable: int) -> Menus:
    shape = len(menus), 1 + max(len(menu.most) for menu in menus)
    packed = Menus(
        *(np.zeros(shape, kind) for kind in (np.int64, np.int32, np.int64)),  # type: ignore[call-arg]
        np.zeros((len(menus), MOST_DUTIES), np.int32),
        np.full((len(menus), writable), -1, np.int32),
    )
    for menu, symbols, most, serves, times, places in zip(menus, *packed, strict=True):
        size = 1 + len(menu.most)
        symbols[:size], most[:size] = [END, *menu.most], [1, *menu.most.values()]
        places[symbols[:size]] = np.arange(size)
        for number, duty in enumerate(menu.duties[:MOST_DUTIES]):
            own = places[list(duty.symbols)]
            serves[own[own >= 0]] |= 1 << number
            times[number] = duty.times
    return packed


@kernel
def hold_to_menus(
    scores: np.ndarray, menus: Menus, sentences: np.ndarray, read: np.ndarray, reward: float
) -> np.ndarray:
    """In scores [rows, places], forbids what is used up, and rewards each duty that a symbol would serve.

    `read` [rows, length] starts with START. Returns whether each row has done all its duties.
    """
    is_complete = np.zeros(len(scores), np.bool_)
    for row, sentence in enumerate(sentences):
        left, owed = menus.most[sentence].copy(), menus.times[sentence].copy()
        serves = menus.serves[sentence]
        for symbol in read[row, 1:]:
            place = menus.places[sentence, symbol]
            if place >= 0:
                left[place] -= 1
                for duty in range(MOST_DUTIES):
                    owed[duty] -= serves[place] >> duty & 1
        unfulfilled = 0
        for duty in range(MOST_DUTIES):
            unfulfilled |= int(owed[duty] > 0) << duty
        is_complete[row] = unfulfilled == 0
        for place in range(len(left)):
            served = serves[place] & unfulfilled
            while served:
                scores[row, place] += reward
                served &= served - 1
            if left[place] <= 0:
                scores[row, place] = FORBIDDEN
    return is_complete
