"""Passing chunks of text from those who want translations to predict clients, and back.

The server never reads a chunk. It keeps nothing that its requester could not send again, so a
restart loses no line; and it is the requester who decides what to do about a chunk that was lost.
"""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from sinuhe.wire.listener import Request
from sinuhe.wire.messages import MAX_HEADER_BYTES, Message, Refusal, check_size, malformed
from sinuhe_server.roster import Roster

_MAX_HELD_BYTES = 256 << 20
_CHUNK_OVERHEAD_BYTES = 1000
_MAX_PARKED = 20_000
_PARK_SECONDS = 0.5
_JOB_SECONDS = 60.0
_OUTCOMES = ("translated", "failed", "invalid")
_NOTHING = np.empty(0, np.uint8)


@dataclass(eq=False)
class _Chunk:
    key: str
    content: np.ndarray  # the request, and once there is an outcome, the result
    sentences: int
    alone: bool  # it is suspected of crashing workers, so a worker holds nothing beside it
    outcome: str = ""
    wanted: bool = True


@dataclass
class _Job:
    heard: float = 0.0
    chunks: dict[int, _Chunk] = field(default_factory=dict)


def _content_of(message: Message) -> np.ndarray:
    (content,) = message.arrays_of(np.uint8)
    check_size(len(content) + MAX_HEADER_BYTES)  # it must fit when it is passed on with another header
    return content


class Broker:
    def __init__(self, roster: Roster, reply: Callable[[Request, Message], None]) -> None:
        self.edition = ""  # of the model; a worker that has another must fetch it first
        self._roster, self._reply = roster, reply
        self._jobs: dict[str, _Job] = {}
        self._queue: deque[_Chunk] = deque()
        self._held: dict[str, dict[str, _Chunk]] = {}
        self._bytes = 0
        # Requests that have no answer yet wait a moment for one, which spares their senders polling.
        self._idle_workers: dict[str, tuple[float, Request]] = {}
        self._collectors: dict[str, tuple[float, Request]] = {}

    def announce(self, edition: str) -> None:
        if edition != self.edition:
            self.edition = edition
            while self._idle_workers:
                self._reply(self._idle_workers.popitem()[1][1], Message("outdated"))

    def submit(self, request: Request) -> Message:
        message = request.message
        name, number = message.name("job"), message.integer("chunk")
        content = _content_of(message)
        sentences, alone = message.integer("sentences", 1, 10**6), message.field("alone", bool)
        if self._bytes + len(content) > _MAX_HELD_BYTES:
            return Message("busy")  # `collect` will call the chunk unknown, and it will come again
        job = self._job(name)
        if number not in job.chunks:
            job.chunks[number] = chunk = _Chunk(f"{name[:64]}/{number}", content, sentences, alone)
            self._bytes += len(content) + _CHUNK_OVERHEAD_BYTES
            (self._queue.appendleft if alone else self._queue.append)(chunk)
            self._wake_workers()
        return Message("submitted")

    def collect(self, request: Request) -> Message | None:
        """Chunks that are no longer `wanted` have arrived, and are dropped."""
        name, wanted = request.message.name("job"), request.message.list_of("wanted", int)
        job = self._job(name)
        for number in job.chunks.keys() - set(wanted):
            self._drop(job.chunks.pop(number))
        if not wanted:
            del self._jobs[name]
        reply = self._collected(request.message)
        if reply.fields["chunks"] or reply.fields["unknown"] or not wanted:
            return reply
        self._collectors[name] = time.monotonic() + _PARK_SECONDS, request
        return None

    def work(self, request: Request) -> Message | None:
        """A worker hands in a result, if it has one, says what it still holds, and asks for more."""
        message = request.message
        worker, holding = message.name("client"), message.list_of("holding", str)
        finished, edition = message.name("finished"), message.name("edition")
        if finished and message.name("outcome") not in _OUTCOMES:
            raise malformed("the outcome is unknown")
        result = _content_of(message) if finished else _NOTHING
        self._roster.hear(worker, "predict")
        self._idle_workers.pop(worker, None)
        held = self._held.setdefault(worker, {})
        if chunk := held.pop(finished, None):
            self._roster.hear(worker, "predict", chunk.sentences)
            self._settle(chunk, message.name("outcome"), result)
        for key in held.keys() - set(holding):
            self._queue.appendleft(held.pop(key))
        if edition != self.edition:
            return Message("outdated")
        if reply := self._hand_out(worker):
            return reply
        if holding:
            return Message("nothing")
        self._idle_workers[worker] = time.monotonic() + _PARK_SECONDS, request
        return None

    def tidy(self) -> None:
        now = time.monotonic()
        for worker in [worker for worker in self._held if worker not in self._roster]:
            self._idle_workers.pop(worker, None)
            for chunk in self._held.pop(worker).values():
                self._settle(chunk, "lost", _NOTHING)
        for name in [name for name, job in self._jobs.items() if now - job.heard > _JOB_SECONDS]:
            for chunk in self._jobs.pop(name).chunks.values():
                self._drop(chunk)
        self._queue = deque(chunk for chunk in self._queue if chunk.wanted)
        self._wake_workers()
        for worker in [worker for worker, (due, _) in self._idle_workers.items() if due < now]:
            self._reply(self._idle_workers.pop(worker)[1], Message("nothing"))
        for name in [name for name, (due, _) in self._collectors.items() if due < now]:
            self._wake_collector(name)

    def _job(self, name: str) -> _Job:
        if name not in self._jobs and len(self._jobs) >= _MAX_PARKED:
            raise Refusal("busy", f"The server is at its limit of {_MAX_PARKED:,} translation jobs.")
        job = self._jobs.setdefault(name, _Job())
        job.heard = time.monotonic()
        return job

    def _drop(self, chunk: _Chunk) -> None:
        chunk.wanted = False
        self._bytes -= len(chunk.content) + _CHUNK_OVERHEAD_BYTES

    def _settle(self, chunk: _Chunk, outcome: str, result: np.ndarray) -> None:
        if chunk.wanted:
            self._bytes += len(result) - len(chunk.content)
            chunk.outcome, chunk.content = outcome, result
            self._wake_collector(chunk.key.rpartition("/")[0])

    def _hand_out(self, worker: str) -> Message | None:
        while self._queue and not self._queue[0].wanted:
            self._queue.popleft()
        if not self._queue:
            return None
        held = self._held.setdefault(worker, {})
        # A second chunk hides the network from a worker, but must not leave another worker idle.
        if held and (
            len(self._queue) < self._roster.count("predict")
            or any(chunk.alone for chunk in (self._queue[0], *held.values()))
        ):
            return None
        chunk = self._queue.popleft()
        held[chunk.key] = chunk
        return Message("chunk", [chunk.content], key=chunk.key)

    def _wake_workers(self) -> None:
        for worker in list(self._idle_workers):
            if not (reply := self._hand_out(worker)):
                break
            self._reply(self._idle_workers.pop(worker)[1], reply)

    def _wake_collector(self, name: str) -> None:
        if name in self._collectors:
            request = self._collectors.pop(name)[1]
            self._reply(request, self._collected(request.message))

    def _collected(self, request: Message) -> Message:
        chunks, wanted = self._jobs.get(request.name("job"), _Job()).chunks, request.list_of("wanted", int)
        ready: dict[int, _Chunk] = {}
        size = 0
        for number, chunk in chunks.items():
            if chunk.outcome and (not ready or (size + len(chunk.content) < 4 << 20 and len(ready) < 64)):
                ready[number], size = chunk, size + len(chunk.content)
        return Message(
            "collected",
            [chunk.content for chunk in ready.values()],
            chunks=list(ready),
            outcomes=[chunk.outcome for chunk in ready.values()],
            unknown=[number for number in wanted if number not in chunks],
            workers=self._roster.count("predict"),
        )
