"""A train client's work between two enrolments: batches and weights in, changes out.

A round sends its requests, prepares the next batch while they travel, reads the replies, and then
takes its local steps. A batch takes four:

    leased → prepared → weights pulled and stepped → change pushed, and reported with the next lease

A push goes before the next pull, so a lone client's weights are never stale. Sending a round twice
does the same as sending it once, so its result is reproducible.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from sinuhe.model.local_steps import Schedule, take_steps
from sinuhe.model.objective import Batch, Objective
from sinuhe.model.optimiser import Values, rule_of
from sinuhe.model.training_set import EXAMPLE_DTYPES, Examples
from sinuhe.settings import Settings
from sinuhe.wire.coding import VALUE_DTYPES, decode_values, encode_ids, encode_values
from sinuhe.wire.connection import Connection
from sinuhe.wire.messages import Message, malformed

SHORTEST_REST, LONGEST_REST = 0.002, 0.2


@dataclass
class _Part:
    """What one shard holds of a batch."""

    places: np.ndarray | slice  # in the batch's ids
    count: int
    ids: list[np.ndarray]  # as the shard numbers them, coded
    steps: int = 0  # how many updates the shard had made when it gave the weights
    ticket: int = 0


@dataclass
class _Work:
    epoch: int
    number: int
    examples: Examples
    batch: Batch = field(init=False)
    parts: list[_Part] = field(init=False)
    change: Values = field(init=False)
    log_likelihood: float = field(init=False)


class Rounds:
    def __init__(
        self,
        shards: list[Connection],
        enrolment: Message,
        name: str,
        objective: Objective,
        settings: Settings,
    ) -> None:
        self.shards, self.server, self.name, self.objective = shards, shards[0], name, objective
        self.generation = enrolment.name("generation")
        self.batches = enrolment.integer("batches", 1)  # the held-out ones are numbered from here
        self.local_steps = enrolment.integer("local_steps", 1, 4096)
        self.rule = rule_of(settings, self.batches)
        self.epoch = 0
        # Each holds one batch, or none.
        self.leased: list[_Work] = []
        self.prepared: list[_Work] = []
        self.stepped: list[_Work] = []
        self.done: list[_Work] = []
        self._cpu_reported = time.process_time()

    def run(self, report_working: Callable[[], None]) -> None:
        rest = SHORTEST_REST
        while True:
            self._round()
            if self.done:
                report_working()
            if self._in_hand() or self.done:
                rest = SHORTEST_REST
            else:
                time.sleep(rest)
                rest = min(1.5 * rest, LONGEST_REST)

    def _round(self) -> None:
        for work in self.stepped:
            self._push(work)
        for work in self.prepared:
            self._pull(work)
        lease = self._ask_for_a_batch()
        for work in self.leased:
            self._prepare(work)
        self.done = [work for work in self.stepped if self._accepted(work)]
        for work in self.prepared:
            self._step(work, self._receive_weights(work))
        self.stepped, self.prepared = self.prepared, self.leased
        self.leased = self._receive_batches(lease)

    def _in_hand(self) -> list[_Work]:
        return self.leased + self.prepared + self.stepped

    def _prepare(self, work: _Work) -> None:
        try:
            work.batch = self.objective.prepare(work.examples)
        except ValueError as error:
            raise malformed(str(error)) from None
        work.parts = split_ids(work.batch.ids, len(self.shards))

    def _step(self, work: _Work, start: Values) -> None:
        schedule = Schedule(self.local_steps, self.rule.rate_at(work.parts[0].steps + 1), self.rule.adagrad)
        if work.number >= self.batches:
            schedule = schedule._replace(steps=1)  # all are scored before the step, which is not pushed
        work.log_likelihood, work.change = take_steps(self.objective, work.batch, start, schedule)
        del work.batch

    def _ask_for_a_batch(self) -> int:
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
            wanted=1,
            cpu_seconds=self._cpu_reported - before,
        )

    def _receive_batches(self, ticket: int) -> list[_Work]:
        reply = self.server.receive(ticket)
        self.epoch, numbers = reply.integer("epoch"), reply.list_of("batches", int)[:1]
        return [_Work(self.epoch, number, Examples(*reply.arrays_of(*EXAMPLE_DTYPES))) for number in numbers]

    def _pull(self, work: _Work) -> None:
        for shard, part in zip(self.shards, work.parts, strict=True):
            part.ticket = shard.send("pull", part.ids, generation=self.generation)

    def _receive_weights(self, work: _Work) -> Values:
        values = Values(*np.empty((2, len(work.batch.ids)), np.float32))
        for shard, part in zip(self.shards, work.parts, strict=True):
            reply = shard.receive(part.ticket)
            halves, codes = reply.arrays_of(*VALUE_DTYPES)
            values.weights[part.places], values.squares[part.places] = decode_values(
                halves, codes, part.count
            )
            part.steps = reply.integer("steps")
        return values

    def _push(self, work: _Work) -> None:
        if work.number >= self.batches:
            return
        coded = encode_values(*work.change)
        for shard, part in zip(self.shards, work.parts, strict=True):
            part.ticket = shard.send(
                "push",
                [*part.ids, *(values[part.places] for values in coded)],
                generation=self.generation,
                epoch=work.epoch,
                batch=work.number,
                steps=part.steps,
            )

    def _accepted(self, work: _Work) -> bool:
        if work.number >= self.batches:
            return True
        replies = [shard.receive(part.ticket) for shard, part in zip(self.shards, work.parts, strict=True)]
        return all(reply.name("outcome") != "stale" for reply in replies)


def split_ids(ids: np.ndarray, shards: int) -> list[_Part]:
    if shards == 1:
        return [_Part(slice(None), len(ids), encode_ids(ids))]
    own_ids = ids // shards
    owners = (ids - own_ids * shards).astype(np.uint16)
    everywhere = (np.flatnonzero(owners == shard) for shard in range(shards))
    return [_Part(places, len(places), encode_ids(own_ids[places])) for places in everywhere]
