"""Saying what a server waits for: after a few seconds, and then now and again."""

import time

from sinuhe.progress import log

_SECONDS_BETWEEN_WARNINGS = 60.0


class Waiting:
    def __init__(self, seconds: float) -> None:
        """`seconds` of waiting are not worth a word."""
        self._seconds = seconds
        self._reason, self._due = "", 0.0

    def note(self, reason: str) -> None:
        """Call often; with no reason while there is no waiting."""
        now = time.monotonic()
        if not (self._reason and reason):
            self._due = now + self._seconds
        self._reason = reason
        if reason and now >= self._due:
            log.warning("%s", reason)
            self._due = now + _SECONDS_BETWEEN_WARNINGS
