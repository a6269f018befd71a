"""The words and links of biphrases, read off instances of them."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.ragged import Ragged, offsets_of
from sinuhe.biphrases.completion import LINKED, LOWEST, WAS_UNLINKED, WORD, CompletedPairs
from sinuhe.biphrases.table import BORROWED


class Descriptions(NamedTuple):
    """The words of the instances, end to end."""

    source: np.ndarray
    target: np.ndarray
    links: np.ndarray


def describe(pairs: CompletedPairs, instances: np.ndarray) -> Descriptions:
    rows = pairs.target.take(_ranges(instances["target_start"], instances["target_length"]), axis=0)
    starts = instances["start"] - pairs.source.offsets[instances["pair"]]
    links = rows[:, LINKED] << (rows[:, LOWEST] - np.repeat(starts, instances["target_length"]))
    return Descriptions(
        pairs.source.tokens[_ranges(instances["start"], instances["length"])],
        rows[:, WORD].copy(),
        (links | rows[:, WAS_UNLINKED] * BORROWED).astype(np.uint8),
    )


def put_rows(table: Ragged, rows: np.ndarray, tokens: np.ndarray) -> None:
    """Fill these rows, whose lengths the table already has."""
    starts = table.offsets[rows]
    table.tokens[_ranges(starts, table.offsets[rows + 1] - starts)] = tokens


def _ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
