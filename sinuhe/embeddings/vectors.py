"""Words with their vectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Vectors:
    words: list[str]  # distinct, the most frequent first
    matrix: np.ndarray  # float32[words, dimensions]

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}


def unit_length(matrix: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Each row scaled to length 1. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    lengths[lengths == 0] = 1
    return np.divide(matrix, lengths[:, None], out=out)
