"""Rows of different lengths, such as sentences or their links, as one flat array with offsets."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np


class Ragged(NamedTuple):
    tokens: np.ndarray  # int32[tokens]
    offsets: np.ndarray  # int64[rows + 1]

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    def row(self, index: int) -> np.ndarray:
        return self.tokens[self.offsets[index] : self.offsets[index + 1]]

    def between(self, first: int, stop: int) -> "Ragged":
        offsets = self.offsets[first : stop + 1]
        return Ragged(self.tokens[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, rows: np.ndarray) -> "Ragged":
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        offsets = offsets_of(lengths)
        shifts = np.repeat(self.offsets[rows] - offsets[:-1], lengths)
        return Ragged(self.tokens[shifts + np.arange(offsets[-1])], offsets)


def offsets_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def pack(rows: Sequence[Sequence[int]]) -> Ragged:
    return Ragged(np.fromiter(chain.from_iterable(rows), np.int32), offsets_of([len(row) for row in rows]))


def concatenate(parts: Sequence[Ragged]) -> Ragged:
    lengths = np.concatenate([np.diff(part.offsets) for part in parts])
    return Ragged(np.concatenate([part.tokens for part in parts]), offsets_of(lengths))
