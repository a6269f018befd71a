"""Running a client's worker processes, and restarting those that die."""

import json
import os
import queue
import secrets
import socket
import subprocess
import sys
import threading
from contextlib import suppress

from sinuhe.cluster.processes import ONE_THREAD, describe_exit
from sinuhe.errors import InputError, SinuheError
from sinuhe.progress import log
from sinuhe_clients.assignment import WORKING, Assignment

_MOST_FRUITLESS_STARTS = 5  # for each worker, in a row
_LEAVING_PATIENCE = 1.0

_Ending = tuple[subprocess.Popen[str], list[str]]


def supervise(assignment: Assignment, workers: int, wait: float) -> None:
    with assignment.connect() as server:
        server.greet(wait)
    assignment = assignment._replace(model=server.model)
    log.info("Starting %d %s worker(s) for %s.", workers, assignment.role, server.endpoint)
    endings: queue.Queue[_Ending] = queue.Queue()
    running: dict[subprocess.Popen[str], Assignment] = {}
    fruitless = 0
    try:
        while True:
            while len(running) < workers:
                named = assignment._replace(name=f"{socket.gethostname()}:{secrets.token_hex(4)}")
                running[_start(named, endings)] = named
            process, lines = endings.get()
            ended = running.pop(process)
            if process.returncode == 0:
                log.info("The weights are trained.")
                return
            _take_leave([ended])
            if lines and lines[-1] != WORKING:
                raise (InputError if process.returncode == 2 else SinuheError)(json.loads(lines[-1]))
            fruitless = 0 if lines else fruitless + 1
            if fruitless >= _MOST_FRUITLESS_STARTS * workers:
                raise SinuheError(
                    f"Workers keep dying before they get any work done; the last {describe_exit(process)}. "
                    "If memory is short, use fewer --workers."
                )
            log.warning("A worker %s. Starting another.", describe_exit(process))
    finally:
        for process in running:
            process.kill()
        for process in running:
            process.wait()
        _take_leave(list(running.values()))


def _take_leave(ended: list[Assignment]) -> None:
    """So that the server hands their work to others now, and not when their leases run out."""
    if ended:
        with suppress(SinuheError), ended[0]._replace(patience=_LEAVING_PATIENCE).connect() as server:
            server.ask("leave", clients=[worker.name for worker in ended])


def _start(assignment: Assignment, endings: queue.Queue[_Ending]) -> subprocess.Popen[str]:
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "sinuhe_clients.worker", str(os.getpid()), json.dumps(assignment)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | ONE_THREAD,
    )
    threading.Thread(
        target=lambda: endings.put((process, process.communicate()[0].splitlines())), daemon=True
    ).start()
    return process
