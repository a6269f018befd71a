"""Tasks on this machine's cores, with their partitions on its disk."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sinuhe.errors import SinuheError
from sinuhe.tasks.base import Result, Tasks
from sinuhe.tasks.scratch import scratch_within
from sinuhe.tasks.spill import map_back, spill, take_back

if TYPE_CHECKING:
    from sinuhe.tasks.workers import Workers

_PREFIX = "sinuhe-tasks-"


class PoolTasks(Tasks):
    """A job of one chunk, and every job when there is one worker, runs in this process."""

    def __init__(self, workers: int, memory: int, scratch: Path) -> None:
        super().__init__(workers, memory, scratch_within(memory, scratch))
        self._scratch = scratch
        self._folder: Path | None = None
        self._processes: Workers | None = None

    def map(self, task: Callable[..., Result], chunks: Iterable[Any], *shared: Any) -> Iterator[Result]:
        rest = iter(chunks)
        first = list(islice(rest, 2)) if self.workers > 1 else []
        run = self._map_on_workers if len(first) == 2 else super().map
        yield from run(task, chain(first, rest), *shared)

    def shuffle(
        self,
        split: Callable[..., Sequence[np.ndarray]],
        chunks: Iterable[Any],
        merge: Callable[..., Result],
        partitions: int,
        *shared: Any,
    ) -> Iterator[Result]:
        with self._job_folder() as folder:
            pieces = list(self.map(_split_to_files, chunks, split, partitions, folder, *shared))
            columns = ([piece.on_disk[number] for piece in pieces] for number in range(partitions))
            yield from self.map(_merge_from_files, columns, merge, *shared)

    def release(self) -> None:
        processes, self._processes = self._processes, None
        if processes:
            processes.stop()

    def close(self) -> None:
        self.release()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder = None

    def _map_on_workers(
        self, task: Callable[..., Result], chunks: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        with self._job_folder() as folder:
            spilled = spill(shared, folder)
            submitted = (self._submit(task, chunk, spilled, folder) for chunk in chunks)
            try:
                for future in self._running_ahead(submitted):
                    yield take_back(future.result())
            except BrokenExecutor:
                self.release()
                raise SinuheError(
                    "A worker process crashed or was killed, perhaps for lack of memory. "
                    "Run the command again, with fewer --workers or a lower --memory."
                ) from None

    def _submit(self, *arguments: Any) -> Future[Any]:
        from sinuhe.tasks.workers import Workers

        self._processes = self._processes or Workers(self.workers)
        return self._processes.submit(_run, *arguments)

    @contextmanager
    def _job_folder(self) -> Iterator[Path]:
        if self._folder is None:
            self._scratch.mkdir(parents=True, exist_ok=True)
            _remove_abandoned(self._scratch)
            self._folder = Path(
                tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-", dir=self._scratch)
            ).resolve()
        with tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as folder:
            yield Path(folder)


def _remove_abandoned(scratch: Path) -> None:
    """Delete what killed runs left."""
    from psutil import pid_exists

    for folder in scratch.glob(f"{_PREFIX}*-*"):
        owner = folder.name.removeprefix(_PREFIX).partition("-")[0]
        if owner.isdecimal() and not pid_exists(int(owner)):
            shutil.rmtree(folder, ignore_errors=True)


def _run(task: Callable[..., Any], chunk: Any, shared: tuple[Any, ...], folder: Path) -> Any:
    # Large results bypass the pipe, where a worker killed in mid-message would hang its reader.
    return spill(task(chunk, *map_back(shared)), folder)


@dataclass(frozen=True)
class _Pieces:
    """Hides a chunk's spilled pieces from `take_back`, which would load the whole shuffle into the parent."""

    on_disk: list[Any]


def _split_to_files(
    chunk: Any, split: Callable[..., Any], partitions: int, folder: Path, *shared: Any
) -> Any:
    # There are chunks × partitions pieces, so even small ones add up.
    return _Pieces(spill(list(split(chunk, partitions, *shared)), folder, least_bytes=1024))


def _merge_from_files(pieces: list[Any], merge: Callable[..., Result], *shared: Any) -> Result:
    return merge(take_back(pieces), *shared)
