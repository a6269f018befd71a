"""Keeping a helper process from outliving the process that started it."""

import os
import threading
import time

import psutil

_SECONDS_BETWEEN_LOOKS = 0.2


def exit_with_parent(pid: int) -> None:
    """End this process, without clean-up, soon after process `pid` ends in any way, kill -9 included.

    A thread watches, so a library call that holds the GIL delays the exit until it returns.
    """
    threading.Thread(target=_exit_after, args=(pid,), name="exit-with-parent", daemon=True).start()


def _exit_after(pid: int) -> None:
    try:
        parent = psutil.Process(pid)
        # is_running() sees through a reused id, but counts a process that nobody has waited for yet.
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    except psutil.NoSuchProcess:
        pass
    os._exit(1)
