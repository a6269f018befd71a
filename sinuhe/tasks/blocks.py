"""Cutting long arrays into blocks, so that the temporaries of working on one stay small."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

ROWS_AT_ONCE = 1 << 18


def row_blocks(rows: int, size: int = ROWS_AT_ONCE) -> Iterator[slice]:
    return (slice(first, min(first + size, rows)) for first in range(0, rows, size))


def ragged_blocks(offsets: np.ndarray, tokens: int) -> list[tuple[int, int]]:
    """The first and past-the-last row of blocks of about so many tokens. No rows make one empty block."""
    marks = np.arange(tokens, offsets[-1], tokens, dtype=offsets.dtype)
    rows = len(offsets) - 1
    inner = sorted(set(np.searchsorted(offsets, marks).tolist()) - {rows})
    return list(pairwise([0, *inner, rows]))
