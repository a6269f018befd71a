"""The optimiser's records as they were at one step, read while updates go on."""

from collections.abc import Iterator

import numpy as np

from sinuhe.model.optimiser import Optimiser

_BLOCK = 1 << 21


class Snapshot:
    """Taking one copies nothing. Each update first sets aside the records that it is about to
    overwrite, and the reader, in another thread, puts those back into its copy of each block."""

    def __init__(self, optimiser: Optimiser) -> None:
        self.steps = optimiser.steps
        self._records = optimiser.records
        self._set_aside: list[tuple[np.ndarray, np.ndarray]] = []
        self._unread = 0  # records before this one have been copied

    def preserve(self, ids: np.ndarray) -> None:
        """Call before an update of these ascending ids."""
        if self._unread >= len(self._records):
            return
        ids = ids[np.searchsorted(ids, self._unread) :]
        records = self._records.take(ids)
        untouched = records["written"] <= self.steps
        self._set_aside.append((ids[untouched], records.compress(untouched)))

    def blocks(self, size: int = _BLOCK) -> Iterator[np.ndarray]:
        for first in range(0, len(self._records), size):
            block = self._records[first : first + size].view(np.uint8).copy().view(self._records.dtype)
            self._unread = stop = first + len(block)
            # Whatever changed before the copy ended was set aside before that.
            for ids, records in self._set_aside[:]:
                low, high = np.searchsorted(ids, np.array([first, stop], ids.dtype))
                block.put(ids[low:high] - first, records[low:high])
            yield block
        self._set_aside = []
