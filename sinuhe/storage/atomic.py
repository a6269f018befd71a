"""Writing a file so that it is either whole or as it was."""

import os
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sinuhe.storage.full_disk import naming_full_disk

_TEMPORARY = re.compile(r"\.(\d{1,9})-\d+\..+")  # with the number of the process that writes it
_CLOCK_SLACK = 2.0  # seconds by which a process's start may be misjudged


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def flush_folder(folder: Path) -> None:
    """Make the renames in a folder survive a power cut. Windows cannot open a folder."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` if the block succeeds."""
    if path.exists() and not path.is_file() and not path.is_dir():
        yield path  # a device or a pipe must be written to, not replaced
        return
    path = path.resolve()
    temporary = path.with_name(f".{os.getpid()}-{threading.get_ident()}.{path.name}")
    try:
        with naming_full_disk(path):
            yield temporary
            flush_to_disk(temporary)
        with suppress(FileNotFoundError):
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def remove_abandoned(folder: Path) -> None:
    """Delete, at any depth, the temporary files of `replacing` whose process was killed."""
    for parent, _, names in os.walk(folder):
        for match in filter(None, map(_TEMPORARY.fullmatch, names)):
            path = Path(parent, match[0])
            with suppress(OSError):
                if not _has_run_since(int(match[1]), path.stat().st_mtime):
                    path.unlink()


def _has_run_since(pid: int, moment: float) -> bool:
    """A later process may have the same number, as it often has in a container."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() < moment + _CLOCK_SLACK
    return False
