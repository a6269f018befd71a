"""Starting and stopping the worker processes of one machine."""

import os
import signal
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing import resource_tracker
from typing import Any

from loky import ProcessPoolExecutor

from sinuhe.tasks.orphans import exit_with_parent, exit_with_starting_thread

_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    # loky would take a large mapped table for a leak, and replace the worker with a warning.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
}


class Workers:
    """They ignore Ctrl-C, which is the parent's to handle, and never outlive the parent."""

    def __init__(self, count: int) -> None:
        self._executor = ProcessPoolExecutor(
            count, initializer=_prepare_worker, initargs=(os.getpid(),), env=_ENVIRONMENT
        )
        # A process inherits the signal mask of the thread that starts it, and is tied to that
        # thread's life, so the workers get a thread of their own.
        self._starter = ThreadPoolExecutor(1, initializer=_block_interrupts)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._starter.submit(self._executor.submit, function, *arguments).result()

    def stop(self) -> None:
        self._starter.submit(self._executor.shutdown, kill_workers=True).result()
        self._starter.shutdown()


def _block_interrupts() -> None:
    if os.name == "posix":
        resource_tracker.ensure_running()  # loky would start it later, and that unblocks SIGINT
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _prepare_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_with_starting_thread()
    exit_with_parent(parent)
