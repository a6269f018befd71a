"""A dictionary drawn from the word links of a corpus."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.links import LINK_MASK, LINK_SHIFT
from sinuhe.arrays.ragged import Ragged

_PAIRS_AT_ONCE = 100_000


class AlignedWords(NamedTuple):
    """Each linked source word with its best translation."""

    sources: np.ndarray  # int64 ids
    targets: np.ndarray  # int64 ids
    counts: np.ndarray  # of links between the two
    shares: np.ndarray  # of the source word's links


def aligned_words(source: Ragged, target: Ragged, links: Ragged) -> AlignedWords:
    """The best translation has the most links, and among equals the fewest to other words."""
    keys: np.ndarray = np.zeros(0, np.int64)
    counts: np.ndarray = np.zeros(0)
    for first in range(0, links.size, _PAIRS_AT_ONCE):
        linked = _linked(*(side.between(first, first + _PAIRS_AT_ONCE) for side in (source, target, links)))
        keys, places = np.unique(np.concatenate([keys, linked]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([counts, np.ones(len(linked))]))
    sources, targets = keys >> 32, keys & 0xFFFFFFFF
    order = np.lexsort((np.bincount(targets, counts)[targets], -counts, sources))
    best = order[np.unique(sources[order], return_index=True)[1]]
    shares = counts[best] / np.bincount(sources, counts)[sources[best]]
    return AlignedWords(sources[best], targets[best], counts[best], shares)


def _linked(source: Ragged, target: Ragged, links: Ragged) -> np.ndarray:
    """source id << 32 | target id, for each link."""
    pair = np.repeat(np.arange(links.size), np.diff(links.offsets))
    sources = source.tokens[source.offsets[pair] + (links.tokens >> LINK_SHIFT)]
    return sources.astype(np.int64) << 32 | target.tokens[target.offsets[pair] + (links.tokens & LINK_MASK)]
