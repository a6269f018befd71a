"""From an inventory to the arrays that the kernels read: hash indexes, parts and scores."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import kernel
from sinuhe.arrays.hashing import ABSENT, build_index, find_all
from sinuhe.arrays.ragged import Ragged, concatenate
from sinuhe.biphrases.completion import HIGHEST, LINKED, LOWEST, WORD, CompletedPairs
from sinuhe.biphrases.contexts import Contexts, contexts_of_features
from sinuhe.biphrases.instances import biphrase_hashes, find_instances, find_parts
from sinuhe.biphrases.inventory import Inventory
from sinuhe.biphrases.lexical import LexicalTable, lexical_scores
from sinuhe.biphrases.lookup import hash_rows
from sinuhe.biphrases.table import (
    INVERTED,
    MAX_SOURCE,
    NO_DIRECTION,
    SILENT,
    SPAN_STRIDE,
    STRAIGHT,
    Phrases,
    Table,
    pack_part,
)

_BIPHRASES_AT_ONCE = 1 << 16


class Tables(NamedTuple):
    table: Table
    phrases: Phrases
    contexts: Contexts
    lexical: LexicalTable


def assemble(inventory: Inventory) -> Tables:
    first_biphrase, targets = inventory.first_biphrase, inventory.targets
    owners = np.repeat(np.arange(inventory.sources.size), np.diff(first_biphrase))
    ranks = np.arange(len(owners), dtype=np.int32) - first_biphrase[owners]
    phrases = Phrases(*inventory.sources.take(owners), *targets, inventory.links)
    logs = [np.log(counts, dtype=np.float32) for counts in (inventory.counts, inventory.target_counts)]
    statistics = np.column_stack((*logs, lexical_scores(inventory.lexical, phrases), *_lengths(targets)))
    table = Table(
        build_index(hash_rows(inventory.sources)),
        first_biphrase,
        inventory.source_counts,
        inventory.counts,
        statistics,
        *_parts(phrases, ranks),
    )
    return Tables(table, phrases, contexts_of_features(inventory.context_features), inventory.lexical)


def _lengths(targets: Ragged) -> tuple[np.ndarray, np.ndarray]:
    silent = np.add.reduceat(targets.tokens == SILENT, targets.offsets[:-1], dtype=np.float32)
    return np.diff(targets.offsets).astype(np.float32) - silent, silent


def _parts(phrases: Phrases, ranks: np.ndarray) -> Ragged:
    """Seen as a sentence pair, a biphrase has itself and its parts as instances."""
    blocks = list(pairwise([0, *range(_BIPHRASES_AT_ONCE, len(ranks), _BIPHRASES_AT_ONCE), len(ranks)]))
    index = build_index(np.concatenate([_keys(_as_pairs(phrases, *block)) for block in blocks]))
    return concatenate([_block_parts(_as_pairs(phrases, *block), index, ranks) for block in blocks])


def _block_parts(pairs: CompletedPairs, index: np.ndarray, ranks: np.ndarray) -> Ragged:
    instances = find_instances(pairs)
    biphrases = find_all(index, instances["key"].copy())
    if (biphrases == ABSENT).any():
        raise ValueError("a biphrase lacks one of its parts")
    wholes = np.flatnonzero(instances["length"] == np.diff(pairs.source.offsets)[instances["pair"]])
    parts, offsets = find_parts(instances, wholes)
    owners = np.repeat(wholes, np.diff(offsets))
    return Ragged(_pack_parts(instances, owners, parts, ranks[biphrases]), offsets)


def _as_pairs(phrases: Phrases, first: int, stop: int) -> CompletedPairs:
    source = Ragged(phrases.source_tokens, phrases.source_offsets).between(first, stop)
    target = Ragged(phrases.target_tokens, phrases.target_offsets).between(first, stop)
    links = Ragged(phrases.links, phrases.target_offsets).between(first, stop)
    return _read_links(source, target, links.tokens)


@kernel
def _read_links(source: Ragged, target: Ragged, links: np.ndarray) -> CompletedPairs:
    rows = np.zeros((len(links), 5), np.int32)
    reach = np.full((len(source.tokens), 2), -1, np.int32)
    for pair in range(len(source.offsets) - 1):
        words = reach[source.offsets[pair] :]
        for position, token in enumerate(range(target.offsets[pair], target.offsets[pair + 1])):
            row = rows[token]
            row[WORD] = target.tokens[token]
            for place in range(MAX_SOURCE):
                if links[token] >> place & 1:
                    if not row[LINKED]:
                        row[LOWEST] = place
                    row[HIGHEST] = place
                    row[LINKED] |= 1 << (place - row[LOWEST])
                    if words[place, 0] < 0:
                        words[place, 0] = position
                    words[place, 1] = position + 1
    return CompletedPairs(source, rows, target.offsets, reach)


def _keys(pairs: CompletedPairs) -> np.ndarray:
    return _whole_keys(pairs, hash_rows(pairs.source))


@kernel
def _whole_keys(pairs: CompletedPairs, source_hashes: np.ndarray) -> np.ndarray:
    keys = np.empty_like(source_hashes)
    for pair in range(len(keys)):
        target = pairs.target[pairs.target_offsets[pair] : pairs.target_offsets[pair + 1]]
        keys[pair] = biphrase_hashes(target, 0, source_hashes[pair])[0]
    return keys


@kernel
def _pack_parts(
    instances: np.ndarray, wholes: np.ndarray, parts: np.ndarray, ranks: np.ndarray
) -> np.ndarray:
    """`ranks` has an entry for each instance."""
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
        span = offset * SPAN_STRIDE + part.length
        packed[number] = pack_part(span, entering, leaving, target_offset, ranks[parts[number]])
    return packed
