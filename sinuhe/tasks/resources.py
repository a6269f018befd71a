"""How many cores and how much memory to use."""

import os
import re

from sinuhe.errors import InputError

_MOST_DEFAULT_WORKERS = 8
_LEAST_MEMORY = 64 << 20


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_DEFAULT_WORKERS)


def bytes_of(memory: int | str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)(?:I?B)?", str(memory).strip().upper())
    size = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " ")) if match else 0
    if size < _LEAST_MEMORY:
        raise InputError(f"--memory is {memory}. Give a size of at least 64M, such as 500M or 8G.")
    return size
