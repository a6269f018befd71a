"""The other shards, as the first server knows them."""

import time
from dataclasses import dataclass, field

from sinuhe.wire.messages import Message, Refusal

_SILENT_SECONDS = 2.0  # ten heartbeats


@dataclass
class _Member:
    process: str
    endpoint: str
    generation: str  # the one it has loaded
    heard: float = field(default_factory=time.monotonic)


class Members:
    def __init__(self, shards: int) -> None:
        self.shards = shards
        self._members: dict[int, _Member] = {}
        self._replaced: set[str] = set()

    def hear(self, request: Message) -> bool:
        """Whether a new process has taken over a shard, whose recent updates are then lost."""
        if request.integer("shards") != self.shards:
            raise Refusal("shards", f"The first server has --shard 1/{self.shards}. Use the same N on each.")
        index = request.integer("index", 1, self.shards - 1)
        member = _Member(request.name("process"), request.name("endpoint"), request.name("generation"))
        if member.process in self._replaced:
            raise Refusal("replaced", f"Another server has taken over shard {index + 1}/{self.shards}.")
        before = self._members.get(index, member)
        self._members[index] = member
        if before.process != member.process:
            self._replaced.add(before.process)
        return before.process != member.process

    def missing(self, generation: str) -> list[int]:
        """The shards, counted from 1, that have yet to load this generation."""
        ready = {index for index, member in self._members.items() if member.generation == generation}
        return [index + 1 for index in range(1, self.shards) if index not in ready]

    def absences(self) -> str:
        """Which shards keep training waiting, and the likely cause; or nothing."""
        for index in range(1, self.shards):
            name, member = f"shard {index + 1}/{self.shards}", self._members.get(index)
            if member is None:
                return (
                    f"Waiting for {name}, which has not joined. If it was started, the likely cause is a "
                    "wrong key or none: give it the same --keys as this server, and the same Sinuhe."
                )
            if time.monotonic() - member.heard > _SILENT_SECONDS:
                return (
                    f"Waiting for {name} at {member.endpoint}, which is silent. It is loading its weights, "
                    "or has ended or is cut off, or was started again with a wrong key or none."
                )
        return ""

    def endpoints(self) -> list[str]:
        return [self._members[index].endpoint for index in range(1, self.shards)]
