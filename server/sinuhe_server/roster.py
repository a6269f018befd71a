"""The clients that were heard lately, and how fast they work."""

import time
from collections import deque
from dataclasses import dataclass
from typing import Any

from sinuhe.wire.messages import Refusal

_MAX_CLIENTS = 10_000
_THROUGHPUT_SECONDS = 10.0


@dataclass
class _Client:
    role: str
    heard: float = 0.0
    sentences: int = 0


class Roster:
    def __init__(self, lease_seconds: float) -> None:
        self._lease_seconds = lease_seconds
        self._clients: dict[str, _Client] = {}
        self._work: dict[str, deque[tuple[float, int]]] = {"train": deque(), "predict": deque()}

    def __contains__(self, name: str) -> bool:
        return name in self._clients

    def hear(self, name: str, role: str, sentences: int = 0) -> None:
        if name not in self._clients and len(self._clients) >= _MAX_CLIENTS:
            raise Refusal("busy", f"The server is at its limit of {_MAX_CLIENTS:,} clients.")
        client = self._clients.setdefault(name, _Client(role))
        client.heard = time.monotonic()
        client.sentences += sentences
        if sentences:
            self._work[role].append((client.heard, sentences))

    def leave(self, name: str) -> None:
        self._clients.pop(name, None)

    def forget_the_silent(self) -> None:
        now = time.monotonic()
        self._clients = {n: c for n, c in self._clients.items() if now - c.heard < self._lease_seconds}
        for work in self._work.values():
            while work and now - work[0][0] > _THROUGHPUT_SECONDS:
                work.popleft()

    def count(self, role: str) -> int:
        return sum(client.role == role for client in self._clients.values())

    def throughput(self, role: str) -> float:
        """Sentences a second, lately."""
        work = self._work[role]
        seconds = time.monotonic() - work[0][0] if len(work) > 1 else 0.0
        return (sum(sentences for _, sentences in work) - work[0][1]) / seconds if seconds else 0.0

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "role": client.role, "sentences": client.sentences}
            for name, client in sorted(self._clients.items())
        ]
