"""Keeping a helper process from outliving the process that started it."""

import ctypes
import os
import signal
import sys
import threading
import time

import psutil

_SECONDS_BETWEEN_LOOKS = 0.2
_PR_SET_PDEATHSIG = 1


def exit_with_parent(pid: int) -> None:
    """End this process, without clean-up, soon after process `pid` ends in any way, kill -9 included.

    A thread watches, so a library call that holds the GIL delays the exit until it returns.
    """
    threading.Thread(target=_exit_after, args=(pid,), name="exit-with-parent", daemon=True).start()


def exit_with_starting_thread() -> None:
    """Have Linux kill this process, GIL held or not, when the thread that started it ends."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))


def _exit_after(pid: int) -> None:
    try:
        parent = psutil.Process(pid)
        # is_running() sees through a reused id, but counts a process that nobody has waited for yet.
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    except psutil.NoSuchProcess:
        pass
    os._exit(1)
