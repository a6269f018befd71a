"""What extraction finds, with nothing that can be worked out from the rest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.ragged import Ragged
from sinuhe.biphrases.lexical import LexicalTable
from sinuhe.tasks.blocks import ragged_blocks


class Entries(NamedTuple):
    """Some consecutive source phrases of an inventory, with their biphrases."""

    sources: Ragged
    source_counts: np.ndarray
    first_biphrase: np.ndarray
    targets: Ragged
    links: np.ndarray
    counts: np.ndarray
    target_counts: np.ndarray


class Inventory(NamedTuple):
    """Source phrases are in the order of their hashes, and biphrases in the table's."""

    sources: Ragged  # a row for each source phrase
    source_counts: np.ndarray  # int32[source phrases]
    first_biphrase: np.ndarray  # int32[source phrases + 1]
    targets: Ragged  # a row for each biphrase
    links: np.ndarray  # uint8 for each target token, as in Phrases
    counts: np.ndarray  # int32[biphrases]
    target_counts: np.ndarray  # int32[biphrases]
    context_features: np.ndarray  # int64, ascending: a context's key and a rank
    lexical: LexicalTable

    def blocks(self, biphrases: int) -> Iterator[Entries]:
        """Of about so many biphrases each."""
        for first, stop in ragged_blocks(self.first_biphrase, biphrases):
            begin, end = self.first_biphrase[[first, stop]]
            yield Entries(
                self.sources.between(first, stop),
                self.source_counts[first:stop],
                self.first_biphrase[first : stop + 1] - begin,
                self.targets.between(begin, end),
                self.links[self.targets.offsets[begin] : self.targets.offsets[end]],
                self.counts[begin:end],
                self.target_counts[begin:end],
            )
