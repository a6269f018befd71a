"""One set of links from the posteriors of both directions."""

from typing import NamedTuple

import numpy as np

from sinuhe.align.cells import Pairs, cell_keys
from sinuhe.align.hmm import LONGEST
from sinuhe.align.learning import Chunk
from sinuhe.align.tables import Tables
from sinuhe.arrays.compiled import lean, routine
from sinuhe.arrays.links import LINK_SHIFT
from sinuhe.arrays.ragged import Ragged, offsets_of


class Thresholds(NamedTuple):
    """The three steps of grow-diag-final-and (Koehn, Och and Marcu 2003), on posteriors."""

    agreed: float  # for the product of both directions
    grown: float  # for one direction, if its word has no link yet and the cell touches a link
    final: float  # for one direction, if neither word has a link yet


# A small corpus translates better with generous links, and a large one can afford to be exact.
_SMALL_WORDS, _GENEROUS = 600_000, Thresholds(0.1, 0.7, 0.2)
_LARGE_WORDS, _EXACT = 5_000_000, Thresholds(0.2, 0.97, 0.8)

FALL = 0.7  # of the final step's threshold, from one sweep to the next


def find_links(chunk: Chunk, tables: Tables) -> Ragged:
    posteriors, _ = chunk.posteriors(tables, cell_keys(chunk.pairs), with_jumps=True)
    return select_links(chunk.pairs, posteriors, thresholds_for(int(tables.words.sum())))


def thresholds_for(words: int) -> Thresholds:
    """For tables that were learnt from so many words of both languages."""
    sizes = np.log([_SMALL_WORDS, _LARGE_WORDS])
    both = zip(_GENEROUS, _EXACT, strict=True)
    return Thresholds._make(float(np.interp(np.log(words), sizes, ends)) for ends in both)


def select_links(pairs: Pairs, posteriors: np.ndarray, thresholds: Thresholds) -> Ragged:
    linked = posteriors[0] * posteriors[1] > thresholds.agreed
    taken = np.empty((2, LONGEST), np.bool_)
    _grow(pairs.source.offsets, pairs.target.offsets, posteriors, thresholds, linked, taken)
    cells, first_cells = np.flatnonzero(linked), offsets_of(pairs.cells())
    offsets = np.searchsorted(cells, first_cells)
    owners = np.repeat(np.arange(pairs.size), np.diff(offsets))
    sources, targets = np.divmod(cells - first_cells[owners], np.diff(pairs.target.offsets)[owners])
    return Ragged((sources << LINK_SHIFT | targets).astype(np.int32), offsets)


@lean
def _grow(
    sources: np.ndarray,
    targets: np.ndarray,
    posteriors: np.ndarray,
    thresholds: Thresholds,
    linked: np.ndarray,
    taken: np.ndarray,
) -> None:
    """`taken` tells which source words, and which target words, of one pair have a link."""
    first = 0
    for pair in range(len(sources) - 1):
        rows, columns = sources[pair + 1] - sources[pair], targets[pair + 1] - targets[pair]
        for at in range(max(rows, columns)):
            taken[0, at] = taken[1, at] = False
        step, bar = 0, 1.0  # step 0 notes the agreed links, and step 1 grows them for as long as it can
        while bar > thresholds.final:
            has_grown = False
            if step > 1:  # the likelier links have the first choice
                bar = max(bar * FALL, thresholds.final)
            for row in range(rows):
                for column in range(columns):
                    cell = np.uint64(first + row * columns + column)
                    forward, backward = posteriors[0, cell], posteriors[1, cell]
                    if step == 0:
                        fits = linked[cell]
                    elif step == 1:
                        fits = (
                            (forward > thresholds.grown and not taken[1, column])
                            or (backward > thresholds.grown and not taken[0, row])
                        ) and _touches(linked, first, rows, columns, row, column)
                    else:
                        is_likely = max(forward, backward) > bar
                        fits = is_likely and not taken[0, row] and not taken[1, column]
                    if fits:
                        linked[cell] = taken[0, row] = taken[1, column] = has_grown = True
            step += step != 1 or not has_grown
        first += rows * columns


@routine
def _touches(linked: np.ndarray, first: int, rows: int, columns: int, row: int, column: int) -> bool:
    for near_row in range(max(row - 1, 0), min(row + 2, rows)):
        for near_column in range(max(column - 1, 0), min(column + 2, columns)):
            if linked[first + near_row * columns + near_column]:
                return True
    return False
