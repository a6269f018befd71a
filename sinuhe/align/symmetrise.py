"""One set of links from the alignments of both directions."""

import numpy as np

from sinuhe.arrays.links import LINK_SHIFT
from sinuhe.arrays.ragged import Ragged, offsets_of


def grow_diag_final_and(directions: tuple[Ragged, Ragged]) -> Ragged:
    """The directions hold, for each source and for each target word, a 1-based position or 0 for none."""
    from thot.common import WordAlignmentMatrix

    of_source, of_target = directions
    rows = []
    for pair in range(of_source.size):
        target_positions, source_positions = of_source.row(pair).tolist(), of_target.row(pair).tolist()
        matrix = WordAlignmentMatrix(len(target_positions), len(source_positions))
        matrix.put_list(source_positions)
        reverse = WordAlignmentMatrix(len(source_positions), len(target_positions))
        reverse.put_list(target_positions)
        reverse.transpose()
        sources, targets = matrix.grow_diag_final_and(reverse).to_numpy().nonzero()
        rows.append(sources << LINK_SHIFT | targets)
    return Ragged(np.concatenate(rows, dtype=np.int32), offsets_of([len(row) for row in rows]))
