"""Large arrays on their way between the processes of one machine, as .npy files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from sinuhe.tasks.arrays import replace_all

_LARGE_BYTES = 1 << 16


@dataclass(frozen=True)
class Spilled:
    path: Path

    def mapped(self) -> np.ndarray:
        # Copy-on-write, because Numba would compile its kernels again for a read-only array.
        return np.asarray(np.load(self.path, mmap_mode="c", allow_pickle=False))

    def taken(self) -> np.ndarray:
        array = np.load(self.path, allow_pickle=False)
        self.path.unlink()
        return array


def spill(value: Any, folder: Path, least_bytes: int = _LARGE_BYTES) -> Any:
    """`value` with its large arrays replaced by files in `folder`."""

    def save(array: np.ndarray) -> np.ndarray | Spilled:
        if array.nbytes < least_bytes or array.dtype.hasobject:
            return array
        path = folder / f"{uuid4().hex}.npy"
        np.save(path, array, allow_pickle=False)
        return Spilled(path)

    return replace_all(value, np.ndarray, save)


def map_back(value: Any) -> Any:
    """Undo `spill` for arrays that several processes read."""
    return replace_all(value, Spilled, Spilled.mapped)


def take_back(value: Any) -> Any:
    """Undo `spill` for the only reader, and delete the files."""
    return replace_all(value, Spilled, Spilled.taken)
