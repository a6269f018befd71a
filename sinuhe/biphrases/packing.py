"""An inventory as one small file: columns of numbers, ordered and split into bytes so that they deflate well.

A file may come from another machine, so reading checks whatever the kernels rely on.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sinuhe.arrays.ragged import Ragged, offsets_of
from sinuhe.biphrases.contexts import FEATURE_FIELDS, join_features, split_features
from sinuhe.biphrases.inventory import Inventory
from sinuhe.biphrases.lexical import LexicalTable, lexical_table
from sinuhe.biphrases.lookup import hash_rows
from sinuhe.biphrases.table import BORROWED, MAX_SOURCE, MAX_TARGET, RANK_BITS, SILENT

_MOST = 2**31 - 1

Columns = Iterator[tuple[str, np.ndarray]]
Reader = Callable[[str], np.ndarray]


def write_inventory(inventory: Inventory, path: Path) -> None:
    planes: dict[str, Any] = {name: _planes(column) for name, column in _columns(inventory)}
    np.savez_compressed(path, **planes)


def read_inventory(path: Path) -> Inventory:
    """Raises ValueError if the file is unsound."""
    with np.load(path, allow_pickle=False) as file:
        return _inventory(lambda name: _numbers(file[name]))


def _columns(inventory: Inventory) -> Columns:
    """Source phrases go in the order of their words, so that neighbours resemble each other."""
    sources, lexical = inventory.sources, inventory.lexical
    words = np.zeros((sources.size, MAX_SOURCE), np.int32)
    words[np.arange(MAX_SOURCE) < np.diff(sources.offsets)[:, None]] = sources.tokens + 1
    order = np.lexsort(words.T[::-1])
    yield from _steps("source", (column[order] for column in words.T))
    yield "source-counts", inventory.source_counts[order]
    biphrases = _biphrases_of(inventory.first_biphrase, order)
    yield "biphrases", np.diff(biphrases.offsets)
    yield "counts", inventory.counts[biphrases.tokens]
    yield "target-counts", inventory.target_counts[biphrases.tokens]
    targets = inventory.targets.take(biphrases.tokens)
    yield "target-lengths", np.diff(targets.offsets)
    yield "targets", targets.tokens - SILENT
    yield "links", Ragged(inventory.links, inventory.targets.offsets).take(biphrases.tokens).tokens
    yield from _steps("context", split_features(inventory.context_features))
    yield "vocabularies", np.array([len(lexical.source_totals), len(lexical.target_totals)]) - 1
    linked_sources = np.repeat(np.arange(len(lexical.source_totals)), np.diff(lexical.offsets))
    yield from _steps("linked", (linked_sources, lexical.targets))
    yield "link-counts", lexical.counts


def _inventory(read: Reader) -> Inventory:
    source_words, target_words = read("vocabularies").tolist()
    sources = _read_sources(read, source_words)
    hashes = hash_rows(sources)
    order = np.argsort(hashes)
    _require(bool(np.diff(hashes[order]).all()), "a source phrase is there twice")
    sizes = _checked(read("biphrases"), sources.size, 1, 1 << RANK_BITS)
    biphrases = _biphrases_of(offsets_of(sizes), order)
    size = len(biphrases.tokens)
    offsets = offsets_of(_checked(read("target-lengths"), size, 1, MAX_TARGET))
    targets = _checked(read("targets") + SILENT, offsets[-1], SILENT, target_words - 1)
    _require(not (targets == SILENT + 1).any(), "a target word is unknown")
    links = _checked(read("links"), offsets[-1], 1, 255).astype(np.uint8)
    _check_links(links, offsets, np.repeat(np.diff(sources.offsets), sizes))
    return Inventory(
        sources.take(order),
        _checked(read("source-counts"), sources.size, 1, _MOST)[order],
        biphrases.offsets.astype(np.int32),
        Ragged(targets, offsets).take(biphrases.tokens),
        Ragged(links, offsets).take(biphrases.tokens).tokens,
        _checked(read("counts"), size, 1, _MOST)[biphrases.tokens],
        _checked(read("target-counts"), size, 1, _MOST)[biphrases.tokens],
        join_features(list(_rows(read, "context", len(FEATURE_FIELDS)))),
        _read_lexical(read, source_words, target_words),
    )


def _biphrases_of(first_biphrase: np.ndarray, source_phrases: np.ndarray) -> Ragged:
    return Ragged(np.arange(first_biphrase[-1], dtype=np.int32), first_biphrase).take(source_phrases)


def _read_sources(read: Reader, vocabulary: int) -> Ragged:
    words = np.column_stack(list(_rows(read, "source", MAX_SOURCE)))
    tokens, lengths = words[words != 0] - 1, np.count_nonzero(words, axis=1)
    _require(bool(lengths.all()), "a source phrase is empty")
    return Ragged(_checked(tokens, len(tokens), 0, vocabulary - 1), offsets_of(lengths))


def _read_lexical(read: Reader, source_words: int, target_words: int) -> LexicalTable:
    (sources, targets), counts = _rows(read, "linked", 2), read("link-counts")
    _require(bool((np.diff(sources) >= 0).all()), "the linked words are out of order")
    return lexical_table(
        _checked(sources, len(counts), 0, source_words),
        _checked(targets, len(counts), 0, target_words),
        _checked(counts, len(counts), 1, _MOST),
        (source_words, target_words),
    )


def _check_links(links: np.ndarray, offsets: np.ndarray, source_lengths: np.ndarray) -> None:
    linked = links & (BORROWED - 1)
    covered = np.bitwise_or.reduceat(linked, offsets[:-1])
    _require(bool(linked.all() and (covered == (1 << source_lengths) - 1).all()), "a word has no proper link")


def _steps(name: str, columns: Iterable[np.ndarray]) -> Columns:
    """Of sorted rows. While a row agrees with the last, its value gives way to the increase."""
    agrees: np.ndarray | bool = True
    for number, column in enumerate(columns):
        increase = np.diff(column, prepend=0)
        yield f"{name}-{number}", np.where(agrees, increase, column)
        agrees = agrees & (increase == 0)


def _rows(read: Reader, name: str, width: int) -> Iterator[np.ndarray]:
    """The columns that `_steps` was given."""
    agrees: np.ndarray | bool = True
    for number in range(width):
        steps = read(f"{name}-{number}")
        sums = np.cumsum(steps)
        yield (sums - np.maximum.accumulate(np.where(agrees, 0, sums - steps))).astype(np.int32)
        agrees = agrees & (steps == 0)


def _planes(numbers: np.ndarray) -> np.ndarray:
    """uint8[bytes, numbers], the lowest bytes first."""
    width = (int(numbers.max(initial=1)).bit_length() + 7) // 8
    return numbers.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :width].T.copy()


def _numbers(planes: np.ndarray) -> np.ndarray:
    _require(planes.dtype == np.uint8 and planes.ndim == 2, "a column is not made of bytes")
    numbers = np.zeros((planes.shape[1], 4), np.uint8)
    numbers[:, : len(planes)] = planes.T
    return numbers.view("<i4").ravel()


def _checked(column: np.ndarray, size: int, least: int, most: int) -> np.ndarray:
    _require(len(column) == size, "a column has the wrong length")
    _require(not size or bool(least <= column.min() and column.max() <= most), "a number is out of range")
    return column


def _require(sound: bool, fault: str) -> None:
    if not sound:
        raise ValueError(fault)
