"""Text as numbers: a vocabulary, and sentences as one flat array with offsets."""

from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

UNKNOWN = -1


class Sentences(NamedTuple):
    tokens: np.ndarray  # int32[tokens]
    offsets: np.ndarray  # int64[sentences + 1]

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    def row(self, index: int) -> np.ndarray:
        return self.tokens[self.offsets[index] : self.offsets[index + 1]]

    def between(self, first: int, stop: int) -> "Sentences":
        offsets = self.offsets[first : stop + 1]
        return Sentences(self.tokens[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, rows: np.ndarray) -> "Sentences":
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        offsets = offsets_of(lengths)
        shifts = np.repeat(self.offsets[rows] - offsets[:-1], lengths)
        return Sentences(self.tokens[shifts + np.arange(offsets[-1])], offsets)


def offsets_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def pack(rows: Sequence[Sequence[int]]) -> Sentences:
    return Sentences(np.fromiter(chain.from_iterable(rows), np.int32), offsets_of([len(row) for row in rows]))


def concatenate(parts: Sequence[Sentences]) -> Sentences:
    lengths = np.concatenate([np.diff(part.offsets) for part in parts])
    return Sentences(np.concatenate([part.tokens for part in parts]), offsets_of(lengths))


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

    def encode(self, sentences: Sequence[Sequence[str]]) -> Sentences:
        """Words that are not in the vocabulary become UNKNOWN."""
        offsets, ids = (
            offsets_of(list(map(len, sentences))),
            map(self.ids.get, chain.from_iterable(sentences), repeat(UNKNOWN)),
        )
        return Sentences(np.fromiter(ids, np.int32, offsets[-1]), offsets)
