"""The words, links and parts of each chosen biphrase, read off the place where it was first seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sinuhe.biphrases.completion import LINKED, LOWEST, WAS_UNLINKED, WORD, CompletedPairs, complete
from sinuhe.biphrases.instances import find_instances, find_parts
from sinuhe.biphrases.lexical import LexicalTable, lexical_scores
from sinuhe.biphrases.selection import HOME_SHIFT, Chunk
from sinuhe.biphrases.table import BORROWED, INVERTED, NO_DIRECTION, SPAN_STRIDE, STRAIGHT, Phrases, pack_part
from sinuhe.compiled import kernel
from sinuhe.corpus.sentences import Sentences, concatenate, offsets_of
from sinuhe.hashing import find
from sinuhe.tasks.base import Tasks


class Descriptions(NamedTuple):
    """One row for each biphrase."""

    source: Sentences
    target: Sentences
    links: Sentences
    parts: Sentences
    lexical: np.ndarray  # float32[biphrases, 2]
    target_hashes: np.ndarray

    def phrases(self) -> Phrases:
        return Phrases(*self.source, *self.target, self.links.tokens)


class Numbering(NamedTuple):
    index: np.ndarray  # type: ignore[assignment]  # key -> biphrase
    ranks: np.ndarray  # int32[biphrases]


def describe(
    chunks: Sequence[Chunk], homes: np.ndarray, numbering: Numbering, lexical: LexicalTable, tasks: Tasks
) -> Descriptions:
    ordered = np.sort(homes)
    bounds = np.searchsorted(ordered, np.arange(len(chunks) + 1) << HOME_SHIFT)
    work = zip(chunks, np.split(ordered & ((1 << HOME_SHIFT) - 1), bounds[1:-1]), strict=True)
    columns = list(zip(*tasks.map(_describe_chunk, work, numbering, lexical), strict=True))
    rows = np.empty(len(homes), np.int64)
    rows[np.argsort(homes)] = np.arange(len(homes))
    ragged = [concatenate(column).take(rows) for column in columns[:4]]
    return Descriptions._make(ragged + [np.concatenate(column)[rows] for column in columns[4:]])


def _describe_chunk(
    work: tuple[Chunk, np.ndarray], numbering: Numbering, lexical: LexicalTable
) -> Descriptions:
    chunk, wholes = work
    pairs = complete(chunk.pairs)
    instances = find_instances(pairs)
    source, target, links = _words_and_links(pairs, instances[wholes])
    parts, offsets = find_parts(instances, wholes)
    packed = _pack_parts(instances, np.repeat(wholes, np.diff(offsets)), parts, numbering)
    scores = lexical_scores(lexical, Phrases(*source, *target, links.tokens))
    hashes = instances["target_hash"][wholes]
    return Descriptions(source, target, links, Sentences(packed, offsets), scores, hashes)


def _words_and_links(pairs: CompletedPairs, instances: np.ndarray) -> tuple[Sentences, Sentences, Sentences]:
    source_places = _ranges(instances["start"], instances["length"])
    target_places = _ranges(instances["target_start"], instances["target_length"])
    rows = pairs.target[target_places.tokens]
    starts = instances["start"] - pairs.source.offsets[instances["pair"]]
    links = rows[:, LINKED] << (rows[:, LOWEST] - np.repeat(starts, instances["target_length"]))
    return (
        Sentences(pairs.source.tokens[source_places.tokens], source_places.offsets),
        Sentences(rows[:, WORD].copy(), target_places.offsets),
        Sentences((links | rows[:, WAS_UNLINKED] * BORROWED).astype(np.uint8), target_places.offsets),
    )


def _ranges(starts: np.ndarray, lengths: np.ndarray) -> Sentences:
    offsets = offsets_of(lengths)
    return Sentences(np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1]), offsets)


@kernel
def _pack_parts(
    instances: np.ndarray, wholes: np.ndarray, parts: np.ndarray, numbering: Numbering
) -> np.ndarray:
    packed = np.empty(len(parts), np.uint32)
    for number in range(len(parts)):
        whole, part = instances[wholes[number]], instances[parts[number]]
        offset, target_offset = part.start - whole.start, part.target_start - whole.target_start
        is_target_prefix = target_offset == 0
        is_target_suffix = target_offset + part.target_length == whole.target_length
        entering = leaving = NO_DIRECTION
        if offset == 0 and (is_target_prefix or is_target_suffix):
            entering = STRAIGHT if is_target_prefix else INVERTED
        if offset + part.length == whole.length and (is_target_prefix or is_target_suffix):
            leaving = STRAIGHT if is_target_suffix else INVERTED
        rank = numbering.ranks[find(numbering.index, part.key)]
        packed[number] = pack_part(offset * SPAN_STRIDE + part.length, entering, leaving, target_offset, rank)
    return packed
