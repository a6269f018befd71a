"""The server and the clients as child processes, which never outlive their parent."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from sinuhe.errors import InputError, SinuheError
from sinuhe.progress import log
from sinuhe.wire.endpoints import Endpoint
from sinuhe.wire.keys import Security

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}

_SECONDS_TO_STOP = 5
_MOST_RESTARTS = 3
_SECONDS_TO_GET_GOING = 40


def describe_exit(process: subprocess.Popen[Any]) -> str:
    code = process.returncode
    return f"was ended by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with {code}"


class Child:
    """`python -m MODULE`. Its warnings are passed on, and its last words become our error."""

    def __init__(self, title: str, module: str, arguments: Sequence[str]) -> None:
        self.title = title
        self._last_lines: deque[str] = deque(maxlen=20)
        # -P keeps the working directory off the path, and a session of its own keeps Ctrl-C for us.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, "--parent", str(os.getpid()), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            env=os.environ | ONE_THREAD,
            start_new_session=True,
        )
        self._reader = threading.Thread(target=self._read_errors, daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        assert self.process.stdout
        self.process.stdout.close()

    def failure(self) -> SinuheError | None:
        """None while it runs, and once it has ended well."""
        if not self.process.poll():
            return None
        self._reader.join(1)
        lines = list(self._last_lines)
        if lines and lines[-1].startswith("error: "):
            return (InputError if self.process.returncode == 2 else SinuheError)(lines[-1][len("error: ") :])
        details = lines if self.process.returncode > 0 else []
        return SinuheError("\n".join([f"{self.title} {describe_exit(self.process)}.", *details]))

    def _read_errors(self) -> None:
        assert self.process.stderr
        with self.process.stderr as lines:
            for line in lines:
                self._last_lines.append(line.rstrip())
                if line.startswith("warning: "):
                    log.warning("%s", line.removeprefix("warning: ").rstrip())


class Kept:
    """A child that is started again whenever it fails."""

    def __init__(self, start: Callable[[], Child]) -> None:
        self._start, self.child, self._started = start, start(), time.monotonic()
        self._failures: list[SinuheError] = []  # in a row, of children that never got going

    def tend(self) -> SinuheError | None:
        """Returns the reason while it fails again and again, or cannot work as it is set up."""
        if time.monotonic() - self._started > _SECONDS_TO_GET_GOING:
            self._failures = []
        if failure := self.child.failure():
            killed = self.child.process.returncode < 0
            self._failures = [] if killed else [*self._failures[-_MOST_RESTARTS:], failure]
            self.child.stop()
            self.child, self._started = self._start(), time.monotonic()
        hopeless = self._failures and isinstance(self._failures[-1], InputError)
        return self._failures[-1] if hopeless or len(self._failures) >= _MOST_RESTARTS else None

    def stop(self) -> None:
        self.child.stop()


class ServerProcess:
    def __init__(self, root: Path, bind: str, security: Security, *options: str) -> None:
        self._arguments = [str(root.absolute()), *security.arguments(), *options]
        self._restarts = 0
        self._start(bind)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.child.stop()

    def note_progress(self) -> None:
        self._restarts = 0

    def keep_alive(self) -> bool:
        """Restart a server that was killed; raise what one that failed said. False once it ended well."""
        if failure := self.child.failure():
            self._restarts += 1
            if self.child.process.returncode > 0 or self._restarts > _MOST_RESTARTS:
                raise failure
            log.warning("%s Starting it again.", failure)
            self.child.stop()
            with suppress(SinuheError):  # the next call finds that it has failed again
                self._start(str(self.endpoint))
        return self.child.process.returncode != 0

    def _start(self, bind: str) -> None:
        self.child = child = Child("The server", "sinuhe_server", [*self._arguments, "--bind", bind])
        try:
            assert child.process.stdout
            if not (address := child.process.stdout.readline().strip()):
                child.process.wait()
                raise child.failure() or SinuheError("The server ended before it listened.")
        except BaseException:
            child.stop()
            raise
        self.endpoint = Endpoint.parse(address)


def start_clients(role: str, server: str, workers: int, security: Security, *options: str) -> Child:
    arguments = [role, "--server", server, "--workers", str(workers), *security.arguments(), *options]
    return Child(f"The {role} client", "sinuhe_clients", arguments)
