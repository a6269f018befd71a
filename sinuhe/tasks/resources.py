"""How many cores and how much memory to use."""

import os
import re

from sinuhe.errors import InputError

_MOST_DEFAULT_WORKERS = 8
_LEAST_MEMORY = 64 << 20
_PROCESS_BYTES = 150 << 20  # Python, Numba and the kernels, before any data


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_DEFAULT_WORKERS)


def workers_within(memory: int, workers: int) -> int:
    """At most `workers`, and so few that they and their parent leave half of `memory` for data."""
    return min(workers, max(1, memory // (2 * _PROCESS_BYTES) - 1))


def memory_for_data(memory: int, workers: int) -> int:
    """A single worker is the parent itself."""
    processes = 1 if workers == 1 else workers + 1
    return max(memory - processes * _PROCESS_BYTES, memory // 4)


def bytes_of(memory: int | str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)(?:I?B)?", str(memory).strip().upper())
    size = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " ")) if match else 0
    if size < _LEAST_MEMORY:
        raise InputError(f"--memory is {memory}. Give a size of at least 64M, such as 500M or 8G.")
    return size
