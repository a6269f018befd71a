"""What a corpus stage may ask of the machines it runs on."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

Result = TypeVar("Result")
Pending = TypeVar("Pending")


class Tasks:
    """Runs tasks one by one in this process. Subclasses run the same tasks elsewhere.

    A task is a module-level function of arrays, NamedTuples of arrays and small plain values. It
    touches no file, since workers need not share a file system, and does not change its arguments.
    Results come in the order of the inputs, and do not depend on where they were computed.
    """

    def __init__(self, workers: int = 1, memory: int = 4 << 30) -> None:
        self.workers = workers
        self.memory = memory  # bytes, for all running tasks together; stages size their partitions by it

    def map(self, task: Callable[..., Result], chunks: Iterable[Any], *shared: Any) -> Iterator[Result]:
        """task(chunk, *shared) for each chunk. `shared` is sent to a worker once."""
        return (task(chunk, *shared) for chunk in chunks)

    def shuffle(
        self,
        split: Callable[..., Sequence[np.ndarray]],
        chunks: Iterable[Any],
        merge: Callable[..., Result],
        partitions: int,
        *shared: Any,
    ) -> Iterator[Result]:
        """split(chunk, partitions, *shared) gives one array for each partition; then
        merge(arrays, *shared) is run on each partition's arrays, in the order of the chunks."""
        pieces = [split(chunk, partitions, *shared) for chunk in chunks]
        return (merge([piece[number] for piece in pieces], *shared) for number in range(partitions))

    def release(self) -> None:
        """Free the workers' memory between stages. The next job starts them again."""

    def _running_ahead(self, submitted: Iterable[Pending]) -> Iterator[Pending]:
        """The same items, drawn early enough to keep one task running and one waiting for each worker."""
        waiting: deque[Pending] = deque()
        for item in submitted:
            waiting.append(item)
            if len(waiting) >= 2 * self.workers:
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()
