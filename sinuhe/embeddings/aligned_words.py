"""A dictionary drawn from the word links of a corpus."""

from typing import NamedTuple

import numpy as np

from sinuhe.biphrases.lexical import LexicalTable


class AlignedWords(NamedTuple):
    """Each linked source word with its best translation."""

    sources: np.ndarray  # int64 ids
    targets: np.ndarray  # int64 ids
    counts: np.ndarray  # of links between the two
    shares: np.ndarray  # of the source word's links


def aligned_words(lexical: LexicalTable) -> AlignedWords:
    """The best translation has the most links, and among equals the fewest to other words."""
    no_source, no_target = len(lexical.source_totals) - 1, len(lexical.target_totals) - 1
    sources = np.repeat(np.arange(no_source + 1), np.diff(lexical.offsets))
    linked = (sources != no_source) & (lexical.targets != no_target)
    sources, targets = sources[linked], lexical.targets[linked].astype(np.int64)
    counts = lexical.counts[linked].astype(np.float64)
    order = np.lexsort((np.bincount(targets, counts)[targets], -counts, sources))
    best = order[np.unique(sources[order], return_index=True)[1]]
    shares = counts[best] / np.bincount(sources, counts)[sources[best]]
    return AlignedWords(sources[best], targets[best], counts[best], shares)
