"""The translation memory: the user's own translation of each segment that they gave for training.

Sources are kept only as 64-bit hashes. Translations are kept in corpus order, in compressed blocks.
"""

import unicodedata
import zlib
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import IO, TYPE_CHECKING, NamedTuple, Self

import msgpack
import numpy as np

from sinuhe.arrays.ragged import offsets_of
from sinuhe.text.wrapping import with_breaks_of

if TYPE_CHECKING:
    from sinuhe.formats.pairs import TextPair
    from sinuhe.storage.directory import ModelDirectory, StageWriter

_BLOCK_SIZE = 64  # translations
_BUCKET_BITS = 16
_BUCKET_SHIFT = 64 - _BUCKET_BITS
_BLOCKS = "memory.blocks"


class _Index(NamedTuple):
    keys: np.ndarray  # uint64[keys], sorted: one for each source, and one for each source in a context
    rows: np.ndarray  # uint32[keys]: the number of the key's translation
    block_offsets: np.ndarray  # int64[blocks + 1]


class TranslationMemory:
    def __init__(self, index: _Index, blocks: np.ndarray) -> None:
        self._index, self._blocks = index, blocks
        # Indexing a list or a memoryview is several times faster than indexing an array.
        self._keys = index.keys.data
        firsts = np.arange(1 << _BUCKET_BITS, dtype=np.uint64) << np.uint64(_BUCKET_SHIFT)
        self._buckets = np.append(np.searchsorted(index.keys, firsts), len(index.keys)).data

    @classmethod
    def load(cls, directory: "ModelDirectory") -> Self:
        """Empty if the model has no memory."""
        if f"prepare/{_BLOCKS}" not in directory.files():
            return cls(_Index(np.zeros(0, np.uint64), np.zeros(0, np.uint32), offsets_of([])), np.zeros(0))
        blocks = np.memmap(directory.path(f"prepare/{_BLOCKS}"), mode="r")
        return cls(directory.load_arrays("prepare/memory", _Index), blocks)

    def lookup(self, text: str, context: str | None = None) -> str | None:
        """The most frequent translation, as it was written: in this context if there is one, else in any."""
        source = _clean(text)
        row = self._row(_key(source))
        if row is None:
            return None
        if context and (own := self._row(_key_in_context(source, context))) is not None:
            row = own
        target = self._target(row)
        if "\n" not in text.strip() and "\n" not in target.strip():
            return target
        # A source that is broken into lines as the stored one was gets its translation as it was stored.
        exact = self._row(_key_with_breaks(text))
        if exact is not None:
            return target if context else self._target(exact)
        knows_breaks = self._row(_key_with_breaks("")) is not None  # format 1 does not
        return (
            with_breaks_of(text.strip(), target.strip())
            if knows_breaks or "\n" not in text.strip()
            else target
        )

    def _target(self, row: int) -> str:
        block, position = divmod(row, _BLOCK_SIZE)
        begin, end = self._index.block_offsets[block : block + 2]
        return msgpack.unpackb(zlib.decompress(self._blocks[begin:end].data))[position]

    def _row(self, key: int) -> int | None:
        bucket = key >> _BUCKET_SHIFT
        end = self._buckets[bucket + 1]
        at = bisect_left(self._keys, key, self._buckets[bucket], end)
        return int(self._index.rows[at]) if at < end and self._keys[at] == key else None


@contextmanager
def writing_memory(stage: "StageWriter") -> Iterator[Callable[[Iterable["TextPair"]], None]]:
    """Yield a function to call with each chunk of pairs."""
    with (stage.folder / _BLOCKS).open("wb") as file:
        builder = _Builder(file)
        yield builder.add
        stage.save_arrays("memory", builder.finish())


class _Builder:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._block: list[str] = []
        self._block_sizes: list[int] = []
        # One vote for each key of each pair.
        self._keys, self._rows, self._wordings = array("Q"), array("I"), array("I")
        self._has_context = array("B")

    def add(self, pairs: Iterable["TextPair"]) -> None:
        for pair in pairs:
            source = _clean(pair.source)
            if not source or not pair.target.strip():
                continue
            self._vote(_key(source), pair)
            if len(self._keys) == 1:  # marks a memory that knows its sources' line breaks
                self._vote(_key_with_breaks(""), pair)
            if "\n" in pair.source.strip() or "\n" in pair.target.strip():
                self._vote(_key_with_breaks(pair.source), pair)
            if pair.context:
                self._vote(_key_in_context(source, pair.context), pair)
            self._block.append(pair.target)
            if len(self._block) == _BLOCK_SIZE:
                self._flush()

    def finish(self) -> _Index:
        self._flush()
        keys, rows, wordings = np.asarray(self._keys), np.asarray(self._rows), np.asarray(self._wordings)
        # The first of a run of equal votes stands for it. No context wins, and ties go to the earlier.
        has_context = np.asarray(self._has_context)
        order = np.lexsort((has_context, wordings, keys))
        starts = np.flatnonzero(
            _changes(keys[order]) | _changes(wordings[order]) | _changes(has_context[order])
        )
        votes, firsts = np.diff(starts, append=len(order)), order[starts]
        ranked = firsts[np.lexsort((firsts, -votes, has_context[firsts], keys[firsts]))]
        winners = ranked[_changes(keys[ranked])]
        return _Index(keys[winners], rows[winners], offsets_of(self._block_sizes))

    def _vote(self, key: int, pair: "TextPair") -> None:
        self._keys.append(key)
        self._rows.append(len(self._block_sizes) * _BLOCK_SIZE + len(self._block))
        self._wordings.append(zlib.crc32(unicodedata.normalize("NFC", pair.target.strip()).encode()))
        self._has_context.append(bool(pair.context))

    def _flush(self) -> None:
        self._block_sizes.append(self._file.write(zlib.compress(msgpack.packb(self._block), 1)))
        self._block = []


def _changes(values: np.ndarray) -> np.ndarray:
    changed = np.ones(len(values), bool)
    changed[1:] = values[1:] != values[:-1]
    return changed


def _clean(text: str) -> str:
    text = unicodedata.normalize("NFC", text)
    # Space is the only printable white space, so most text needs no splitting.
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(text.split())


def _key(source: str) -> int:
    return int.from_bytes(blake2b(source.encode("utf-8", "surrogatepass"), digest_size=8).digest())


def _key_in_context(source: str, context: str) -> int:
    return _key(f"{source}\n{context}")  # no clean source holds a line break


def _key_with_breaks(source: str) -> int:
    return _key("\n" + "\n".join(map(_clean, source.strip().split("\n"))))
