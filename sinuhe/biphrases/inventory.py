"""What extraction finds, with nothing that can be worked out from the rest."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.ragged import Ragged
from sinuhe.biphrases.lexical import LexicalTable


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
