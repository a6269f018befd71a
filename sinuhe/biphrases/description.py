"""The words and links of each chosen biphrase, read off the place where it was first seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.ragged import Ragged, concatenate, offsets_of
from sinuhe.biphrases.completion import LINKED, LOWEST, WAS_UNLINKED, WORD, CompletedPairs, complete
from sinuhe.biphrases.instances import find_instances
from sinuhe.biphrases.selection import HOME_SHIFT, Chunk
from sinuhe.biphrases.table import BORROWED
from sinuhe.tasks.base import Tasks


class Descriptions(NamedTuple):
    """One row for each biphrase."""

    source: Ragged
    target: Ragged
    links: Ragged
    target_hashes: np.ndarray


def describe(chunks: Sequence[Chunk], homes: np.ndarray, tasks: Tasks) -> Descriptions:
    ordered = np.sort(homes)
    bounds = np.searchsorted(ordered, np.arange(len(chunks) + 1) << HOME_SHIFT)
    work = zip(chunks, np.split(ordered & ((1 << HOME_SHIFT) - 1), bounds[1:-1]), strict=True)
    *ragged, hashes = zip(*tasks.map(_describe_chunk, work), strict=True)
    rows = np.empty(len(homes), np.int64)
    rows[np.argsort(homes)] = np.arange(len(homes))
    source, target, links = (concatenate(column).take(rows) for column in ragged)
    return Descriptions(source, target, links, np.concatenate(hashes)[rows])


def _describe_chunk(work: tuple[Chunk, np.ndarray]) -> Descriptions:
    chunk, wholes = work
    pairs = complete(chunk.pairs)
    instances = find_instances(pairs)[wholes]
    return Descriptions(*_words_and_links(pairs, instances), instances["target_hash"].copy())


def _words_and_links(pairs: CompletedPairs, instances: np.ndarray) -> tuple[Ragged, Ragged, Ragged]:
    source_places = _ranges(instances["start"], instances["length"])
    target_places = _ranges(instances["target_start"], instances["target_length"])
    rows = pairs.target[target_places.tokens]
    starts = instances["start"] - pairs.source.offsets[instances["pair"]]
    links = rows[:, LINKED] << (rows[:, LOWEST] - np.repeat(starts, instances["target_length"]))
    return (
        Ragged(pairs.source.tokens[source_places.tokens], source_places.offsets),
        Ragged(rows[:, WORD].copy(), target_places.offsets),
        Ragged((links | rows[:, WAS_UNLINKED] * BORROWED).astype(np.uint8), target_places.offsets),
    )


def _ranges(starts: np.ndarray, lengths: np.ndarray) -> Ragged:
    offsets = offsets_of(lengths)
    return Ragged(np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1]), offsets)
