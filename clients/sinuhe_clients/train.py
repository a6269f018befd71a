"""The train client: batches and weights in, gradients out.

It works in rounds. A round sends its requests, computes while they travel, and only then reads the
replies, so the network costs nothing while it is quicker than the computing. A batch takes five:

    leased → prepared → weights pulled → evaluated → gradient pushed, and reported with the next lease

Sending a round twice does the same as sending it once, so a lone client's result is reproducible.
"""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

import numpy as np

from sinuhe.biphrases.stored import PACKED_TABLE
from sinuhe.model.objective import Batch, Objective
from sinuhe.model.training_set import EXAMPLE_DTYPES, Examples
from sinuhe.wire.connection import Connection, Unreachable
from sinuhe.wire.messages import MAX_BATCHES_A_ROUND, Message, Refusal, malformed
from sinuhe_clients.assignment import Assignment
from sinuhe_clients.cache import fetch_model, read_offer

_SHARD_PATIENCE = 4.0  # then the first server is asked where the shards are now
_SHORTEST_REST, _LONGEST_REST = 0.002, 0.2


def train(assignment: Assignment, report_working: Callable[[], None]) -> None:
    """Until the weights are trained."""
    with assignment.connect() as server:
        objective = None
        while (enrolment := server.ask("enrol", client=assignment.name)).kind != "trained":
            if objective is None:
                offer = read_offer(server.ask("offer"))
                objective = Objective(fetch_model(server, assignment, offer, (PACKED_TABLE,)))
            elif enrolment.kind == "enrolled":
                _work_until_interrupted(server, enrolment, assignment, objective, report_working)
            else:
                time.sleep(_LONGEST_REST)


def _work_until_interrupted(
    server: Connection,
    enrolment: Message,
    assignment: Assignment,
    objective: Objective,
    report: Callable[[], None],
) -> None:
    """Whatever is in hand then is dropped: the server will lease it again."""
    with ExitStack() as stack:
        shards = [stack.enter_context(server)]
        for endpoint in enrolment.list_of("shards", str):
            shard = Connection(endpoint, server.security, patience=_SHARD_PATIENCE, model=server.model)
            shards.append(stack.enter_context(shard))
        try:
            rounds = Rounds(shards, enrolment.name("generation"), assignment.name, objective)
            # A client beside its server goes by no clock, which keeps a lone one's result reproducible.
            if not (assignment.local_model and server.endpoint.is_loopback):
                rounds.measure_latency()
            rounds.run(report)
        except Refusal as refusal:
            if refusal.reason != "restarted":
                raise
        except Unreachable as silence:
            if silence.connection is server:
                raise
    time.sleep(10 * _SHORTEST_REST)


@dataclass
class _Part:
    """What one shard holds of a batch."""

    places: np.ndarray | slice  # in the batch's ids
    ids: np.ndarray  # as the shard numbers them
    steps: int = 0  # how many updates the shard had made when it gave the weights
    ticket: int = 0


@dataclass
class _Work:
    epoch: int
    number: int
    held_out: bool
    examples: Examples
    batch: Batch = field(init=False)
    parts: list[_Part] = field(init=False)
    weights: np.ndarray = field(init=False)
    gradient: np.ndarray = field(init=False)
    log_likelihood: float = field(init=False)


class Rounds:
    def __init__(self, shards: list[Connection], generation: str, name: str, objective: Objective) -> None:
        self.shards, self.generation, self.name, self.objective = shards, generation, name, objective
        self.server = shards[0]
        self.epoch = 0
        self.leased: list[_Work] = []
        self.prepared: list[_Work] = []
        self.pulled: list[_Work] = []
        self.evaluated: list[_Work] = []
        self.done: list[_Work] = []
        self._cpu_reported = time.process_time()
        self._seconds_a_batch = math.inf
        self._latency = 0.0

    def measure_latency(self) -> None:
        self._latency = min(self._ping() for _ in range(5))

    def run(self, report_working: Callable[[], None]) -> None:
        rest = _SHORTEST_REST
        while True:
            self._round()
            if self.done:
                report_working()
            if self._in_hand() or self.done:
                rest = _SHORTEST_REST
            else:
                time.sleep(rest)
                rest = min(1.5 * rest, _LONGEST_REST)

    def _round(self) -> None:
        for work in self.evaluated:
            self._push(work)
        for work in self.prepared:
            self._pull(work)
        lease = self._ask_for_batches()
        self._compute()
        self.done = [work for work in self.evaluated if self._accepted(work)]
        for work in self.prepared:
            self._receive_weights(work)
        self.evaluated, self.pulled, self.prepared = self.pulled, self.prepared, self.leased
        self.leased = self._receive_batches(lease)

    def _in_hand(self) -> list[_Work]:
        return self.leased + self.prepared + self.pulled + self.evaluated

    def _compute(self) -> None:
        started = time.thread_time()
        for work in self.pulled:
            work.log_likelihood, work.gradient = self.objective.evaluate(work.batch, work.weights)
        for work in self.leased:
            try:
                work.batch = self.objective.prepare(work.examples)
            except ValueError as error:
                raise malformed(str(error)) from None
            work.parts = split_ids(work.batch.ids, len(self.shards))
        if self.pulled and len(self.pulled) == len(self.leased):
            self._seconds_a_batch = (time.thread_time() - started) / len(self.pulled)

    def _ping(self) -> float:
        started = time.monotonic()
        self.server.ask("hello")
        return time.monotonic() - started

    def _ask_for_batches(self) -> int:
        # Far from the server, a round takes more batches, so that it still outlasts its messages.
        wanted = min(1 + int(2 * self._latency / self._seconds_a_batch), MAX_BATCHES_A_ROUND)
        before, self._cpu_reported = self._cpu_reported, time.process_time()
        done = [work for work in self.done if work.epoch == self.epoch]
        return self.server.send(
            "lease",
            generation=self.generation,
            client=self.name,
            epoch=self.epoch,
            done=[work.number for work in done],
            scores=[float(work.log_likelihood) for work in done],
            holding=[work.number for work in self._in_hand() if work.epoch == self.epoch],
            wanted=wanted,
            cpu_seconds=self._cpu_reported - before,
        )

    def _receive_batches(self, ticket: int) -> list[_Work]:
        reply, width = self.server.receive(ticket), len(EXAMPLE_DTYPES)
        self.epoch, numbers = reply.integer("epoch"), reply.list_of("batches", int)
        arrays, first_held_out = reply.arrays_of(*EXAMPLE_DTYPES * len(numbers)), reply.integer("held_out")
        return [
            _Work(self.epoch, number, number >= first_held_out, Examples(*arrays[at * width :][:width]))
            for at, number in enumerate(numbers)
        ]

    def _pull(self, work: _Work) -> None:
        for shard, part in zip(self.shards, work.parts, strict=True):
            part.ticket = shard.send("pull", [part.ids], generation=self.generation)

    def _receive_weights(self, work: _Work) -> None:
        work.weights = np.empty(len(work.batch.ids), np.float32)
        for shard, part in zip(self.shards, work.parts, strict=True):
            reply = shard.receive(part.ticket)
            (weights,) = reply.arrays_of(np.float32)
            if len(weights) != len(part.ids) or not np.isfinite(weights).all():
                raise malformed("there must be one finite weight for each id")
            work.weights[part.places], part.steps = weights, reply.integer("steps")

    def _push(self, work: _Work) -> None:
        if work.held_out:
            return
        for shard, part in zip(self.shards, work.parts, strict=True):
            part.ticket = shard.send(
                "push",
                [part.ids, work.gradient[part.places]],
                generation=self.generation,
                epoch=work.epoch,
                batch=work.number,
                steps=part.steps,
            )

    def _accepted(self, work: _Work) -> bool:
        if work.held_out:
            return True
        replies = [shard.receive(part.ticket) for shard, part in zip(self.shards, work.parts, strict=True)]
        return all(reply.name("outcome") != "stale" for reply in replies)


def split_ids(ids: np.ndarray, shards: int) -> list[_Part]:
    if shards == 1:
        return [_Part(slice(None), ids)]
    own_ids = ids // shards
    owners = ids - own_ids * shards
    return [_Part(places, own_ids[places]) for places in (np.flatnonzero(owners == k) for k in range(shards))]
