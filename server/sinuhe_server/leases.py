"""Who is working on which batch."""

import time
from collections import deque
from collections.abc import Collection, Iterable
from statistics import median

_SHORTEST_LEASE = 1.0


class Leases:
    """A batch goes out again as soon as its holder lets go of it, or when it is overdue and another
    client has nothing else to do. Both clients may then finish it: the shards apply it once."""

    def __init__(self, batches: Iterable[int]) -> None:
        self._waiting = deque(batches)
        self.unfinished = set(self._waiting)
        self.reissued = 0
        self._held: dict[str, set[int]] = {}
        self._issued: dict[int, float] = {}  # when, oldest first
        self._durations: deque[float] = deque([0.0], maxlen=63)

    def finish(self, batch: int) -> bool:
        """Whether this is news."""
        if batch not in self.unfinished:
            return False
        self.unfinished.remove(batch)
        if batch in self._issued:
            self._durations.append(time.monotonic() - self._issued.pop(batch))
        return True

    def keep_only(self, client: str, holding: Collection[int]) -> None:
        """What a client does not say it holds is lost, for instance with the reply that leased it."""
        held = self._held.pop(client, set())
        for batch in sorted(held.difference(holding) & self.unfinished, reverse=True):
            self._issued.pop(batch, None)
            self._waiting.appendleft(batch)
            self.reissued += 1
        if kept := held.intersection(holding):
            self._held[client] = kept

    def take(self, client: str) -> int | None:
        batch = self._next_waiting()
        if batch is None:
            batch = self._overdue(client)
        if batch is not None:
            self._issued.pop(batch, None)
            self._issued[batch] = time.monotonic()
            self._held.setdefault(client, set()).add(batch)
        return batch

    def _next_waiting(self) -> int | None:
        while self._waiting:
            if (batch := self._waiting.popleft()) in self.unfinished:
                return batch
        return None

    def _overdue(self, client: str) -> int | None:
        due = time.monotonic() - max(_SHORTEST_LEASE, 3 * median(self._durations))
        for batch, issued in self._issued.items():
            if issued > due:
                break
            if batch not in self._held.get(client, ()):
                self.reissued += 1
                return batch
        return None
