"""Words as numbers."""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat

import numpy as np

from sinuhe.arrays.ragged import Ragged, offsets_of

UNKNOWN = -1


class Vocabulary:
    """Words, numbered from 0. No word is reserved, and none holds white space."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self.words = list(words)
        self.ids = {word: number for number, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def add(self, word: str) -> int:
        number = self.ids.setdefault(word, len(self.words))
        if number == len(self.words):
            self.words.append(word)
        return number

    def encode(self, sentences: Sequence[Sequence[str]]) -> Ragged:
        """Words that are not in the vocabulary become UNKNOWN."""
        offsets, ids = (
            offsets_of(list(map(len, sentences))),
            map(self.ids.get, chain.from_iterable(sentences), repeat(UNKNOWN)),
        )
        return Ragged(np.fromiter(ids, np.int32, offsets[-1]), offsets)
