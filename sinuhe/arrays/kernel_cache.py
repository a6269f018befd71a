"""Where compiled kernels are kept between runs."""

import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import config
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys

from sinuhe.progress import log


class _QuickCache(FunctionCache):
    """Numba's own cache spends half a second importing the compiler and SciPy before it loads any code."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def cache_for(function: Callable[..., Any]) -> Any:
    """Numba tries NUMBA_CACHE_DIR, the package and the home. In a container, all three may be read-only."""
    with suppress(RuntimeError):
        return _QuickCache(function)
    folder = _private_temporary_folder()
    if folder is None:
        return NullCache()
    settings: Any = config
    before, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
    try:
        return _QuickCache(function)
    finally:
        settings.CACHE_DIR = before


@cache
def _private_temporary_folder() -> Path | None:
    """A cache is code that gets run, so a folder that another user could have filled will not do."""
    with suppress(OSError, AttributeError):  # Windows has no user ids
        folder = Path(tempfile.gettempdir()) / f"sinuhe-kernels-{os.geteuid()}"
        folder.mkdir(0o700, exist_ok=True)
        status = folder.lstat()
        if stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid() and not status.st_mode & 0o077:
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    log.warning(
        "There is nowhere to keep compiled code, so every run compiles it anew, which is slow. "
        "Set NUMBA_CACHE_DIR to a directory that you can write to."
    )
    return None
