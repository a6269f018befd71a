"""Arrays that grow with the corpus, kept out of a process's own memory.

They are mapped from nameless files: the system can drop their pages, and nothing is left after a kill.
"""

import math
import mmap
import tempfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike

from sinuhe.arrays.ragged import Ragged
from sinuhe.tasks.arrays import replace_all

_BYTES_AT_ONCE = 1 << 20
_SHELF_BYTES = 1 << 26
_ALIGNMENT = 16


class Scratch:
    """An array of up to `small_bytes` stays in memory, and so does every array if there is no folder."""

    def __init__(self, folder: Path | None = None, small_bytes: int = _BYTES_AT_ONCE) -> None:
        self._folder = folder
        self.small_bytes = math.inf if folder is None else small_bytes

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        if size <= self.small_bytes:
            return np.zeros(shape, dtype)
        return self.on_disk(size).view(dtype).reshape(shape)

    def on_disk(self, size: int) -> np.ndarray:
        """So many bytes of zero."""
        with self.new_file() as file:
            # In a sparse file, a full disk would show as a bus error at some later write.
            for written in range(0, size, _BYTES_AT_ONCE):
                file.write(bytes(min(_BYTES_AT_ONCE, size - written)))
            return _mapped(file, np.uint8)

    def new_file(self) -> IO[bytes]:
        if self._folder is not None:
            self._folder.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryFile(dir=self._folder)


class Column:
    """An array that is written from its start to its end, block by block."""

    def __init__(self, scratch: Scratch, dtype: DTypeLike, *row_shape: int) -> None:
        self._scratch = scratch
        self._waiting = [np.zeros((0, *row_shape), dtype)]
        self._file: IO[bytes] | None = None
        self._bytes = self.size = 0

    def append(self, block: np.ndarray) -> None:
        self._waiting.append(np.ascontiguousarray(block, self._waiting[0].dtype))
        self._bytes += self._waiting[-1].nbytes
        self.size += len(block)
        if self._bytes > self._scratch.small_bytes / 4:  # many are written at once, and joining copies
            self._file = self._file or self._scratch.new_file()
            while len(self._waiting) > 1:
                self._file.write(self._waiting.pop(1).reshape(-1).view(np.uint8).data)

    def finish(self) -> np.ndarray:
        blocks, self._waiting = self._waiting, []
        if self._file is None:
            return np.concatenate(blocks, dtype=blocks[0].dtype)
        with self._file as file:
            return _mapped(file, blocks[0].dtype).reshape(-1, *blocks[0].shape[1:])

    def __del__(self) -> None:
        if self._file:
            self._file.close()


class Offsets:
    """A column of the offsets of rows, from their lengths."""

    def __init__(self, scratch: Scratch, dtype: DTypeLike = np.int64) -> None:
        self._column, self._total = Column(scratch, dtype), 0
        self._column.append(np.zeros(1))

    def append(self, lengths: np.ndarray) -> None:
        self._column.append(self._total + np.cumsum(lengths, dtype=np.int64))
        self._total += int(lengths.sum())

    def finish(self) -> np.ndarray:
        return self._column.finish()


class Rows:
    """A ragged column."""

    def __init__(self, scratch: Scratch, dtype: DTypeLike = np.int32) -> None:
        self._tokens, self._offsets = Column(scratch, dtype), Offsets(scratch)

    def append(self, rows: Ragged) -> None:
        self._tokens.append(rows.tokens)
        self._offsets.append(np.diff(rows.offsets))

    def finish(self) -> Ragged:
        return Ragged(self._tokens.finish(), self._offsets.finish())


class Shelf:
    """Many small arrays in a few large files, since each mapped file takes a descriptor."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch, self._bytes = scratch, 0
        self._free = np.zeros(0, np.uint8)

    def keep(self, value: Any) -> Any:
        """`value`, with its arrays moved here."""
        return replace_all(value, np.ndarray, self._keep)

    def _keep(self, array: np.ndarray) -> np.ndarray:
        self._bytes += array.nbytes
        if self._bytes <= self._scratch.small_bytes:
            return array
        if len(self._free) < array.nbytes:
            self._free = self._scratch.on_disk(max(array.nbytes, min(self._bytes, _SHELF_BYTES)))
        kept = self._free[: array.nbytes].view(array.dtype).reshape(array.shape)
        self._free = self._free[-(-array.nbytes // _ALIGNMENT) * _ALIGNMENT :]
        kept[...] = array
        return kept


def scratch_within(memory: int, folder: Path) -> Scratch:
    """The few arrays that are alive at once then take a small part of `memory`."""
    return Scratch(folder, memory // 32)


def _mapped(file: IO[bytes], dtype: DTypeLike) -> np.ndarray:
    file.flush()
    return np.frombuffer(mmap.mmap(file.fileno(), 0), dtype)
