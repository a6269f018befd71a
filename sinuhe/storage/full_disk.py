"""Saying plainly that a disk is full, and which one."""

import errno
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sinuhe.errors import SinuheError

# NumPy's errors for a write that was cut short have no number.
_SHORT_WRITE = re.compile(r"\d+ requested and \d+ written|Not enough free space")
_REMEDY = "and run the same command again: nothing that was finished is lost."


class DiskFullError(SinuheError, OSError):
    def __init__(self, message: str, number: int = errno.ENOSPC) -> None:
        super().__init__(message)
        self.errno = number


@contextmanager
def naming_full_disk(place: Path) -> Iterator[None]:
    """For a block that writes at `place`, and perhaps in the system's temporary folder."""
    try:
        yield
    except DiskFullError:
        raise
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and not _SHORT_WRITE.match(
            str(error)
        ):
            raise
        raise _explained(error, place) from error


def _explained(error: OSError, place: Path) -> DiskFullError:
    if error.errno == errno.EFBIG or (error.errno is None and _limits_file_size()):
        return DiskFullError(
            f"The disk that holds {place} is full for this process: a file has reached the largest size "
            f"allowed (`ulimit -f`, or the file system's). Raise that limit or use another disk, {_REMEDY}",
            errno.EFBIG,
        )
    place = Path(error.filename) if isinstance(error.filename, str) else _fuller(place)
    mount = next(folder for folder in _upwards(place) if os.path.ismount(folder))
    state = "full: your quota is used up" if error.errno == errno.EDQUOT else "full"
    return DiskFullError(
        f"The disk that holds {place} (mounted at {mount}) is {state}. Free some space on it, {_REMEDY}",
        error.errno or errno.ENOSPC,
    )


def _fuller(place: Path) -> Path:
    """A failed write does not name its file."""
    with suppress(OSError):
        own, temporary = next(filter(Path.exists, _upwards(place))), Path(tempfile.gettempdir())
        is_another_disk = own.stat().st_dev != temporary.stat().st_dev
        if is_another_disk and shutil.disk_usage(temporary).free < shutil.disk_usage(own).free:
            return temporary
    return place


def _upwards(place: Path) -> list[Path]:
    return [place.resolve(), *place.resolve().parents]


def _limits_file_size() -> bool:
    if os.name != "posix":
        return False
    import resource

    return resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY
