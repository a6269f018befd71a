"""Chunks of whatever lines have arrived, for streaming translation."""

import queue
import threading
from collections.abc import Iterable
from contextlib import suppress

CHUNK_LINES = 32
CHARACTERS_A_LINE = 250  # a chunk of longer lines has fewer


class ReadAhead:
    """Reads in a thread, so that a source that waits for its next line does not hold back results."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.ended = False
        self.failure: BaseException | None = None
        self._queue: queue.Queue[str | None] = queue.Queue(8 * CHUNK_LINES)
        self._stopped = False
        threading.Thread(target=self._read, args=(lines,), daemon=True).start()

    def take(self, size: int, block: bool) -> list[str]:
        """Up to a chunk of the lines that are there."""
        lines: list[str] = []
        characters = 0
        with suppress(queue.Empty):
            while not self.ended and len(lines) < size and characters < size * CHARACTERS_A_LINE:
                if (line := self._queue.get(timeout=None if block and not lines else 0.002)) is None:
                    self.ended = True
                else:
                    lines.append(line)
                    characters += len(line)
        return lines

    def stop(self) -> None:
        self._stopped = True
        with suppress(queue.Empty):
            while True:
                self._queue.get_nowait()

    def _read(self, lines: Iterable[str]) -> None:
        try:
            for line in lines:
                self._queue.put(line)
                if self._stopped:
                    return
        except BaseException as error:
            self.failure = error
        self._queue.put(None)
