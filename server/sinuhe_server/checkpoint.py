"""Checkpoints that hold across shards, and the best weights so far.

The first server notes which batches are done, and only then does each shard take its snapshot. A
batch counts as done once every shard has applied it, so each snapshot holds at least the noted
batches, and knows which others it holds. After a restart the others are leased again, and a shard
that has one already skips it. Nobody has to wait. The first server then copies the other shards'
files, so that any of them can start again on any machine. `progress.json` is replaced last.
"""

import json
import os
import threading
import time
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from sinuhe.cluster.shards import PROGRESS
from sinuhe.errors import InputError
from sinuhe.model.optimiser import RECORD, weights_of
from sinuhe.storage.atomic import replacing
from sinuhe.storage.directory import sha256_of
from sinuhe.wire.connection import Connection, Unreachable
from sinuhe.wire.messages import Message, Refusal
from sinuhe_server.shard import BLOCK_WEIGHTS, Plan, Shard, copy_blocks, restarted
from sinuhe_server.waiting import Waiting

_SECONDS_BEFORE_WARNING = 5.0
_REMEDY = "Delete that folder to train the weights from the start."


@dataclass(frozen=True)
class Progress:
    run: str  # stands for the corpus, the table and the settings
    checksums: list[str]  # of each shard's file
    checkpoint: int = 0
    held_out: list[float | None] = field(default_factory=list)  # log-likelihood after each finished epoch
    done: str = ""  # the finished batches of the next epoch, as bits in hex
    best_epoch: int = 0
    best_checksum: str = ""
    stopped: bool = False
    batches: int = 0  # of an epoch; 0 in a checkpoint of the first release

    def with_done(self, done: np.ndarray) -> "Progress":
        return replace(self, done=np.packbits(done).tobytes().hex())

    def done_batches(self, batches: int) -> np.ndarray:
        bits = np.frombuffer(bytes.fromhex(self.done), np.uint8)
        return np.unpackbits(bits, count=batches).astype(bool) if self.done else np.zeros(batches, bool)


def best_path(folder: Path, epoch: int) -> Path:
    return folder / f"epoch-{epoch}.npy"


def load_progress(folder: Path, fresh: Progress) -> Progress:
    """A checkpoint of another run counts as none."""
    run, shards = fresh.run, len(fresh.checksums)
    if not (folder / PROGRESS).is_file():
        return fresh
    try:
        progress = Progress(**json.loads((folder / PROGRESS).read_bytes()))
    except (ValueError, TypeError):
        raise InputError(f"{folder / PROGRESS} is truncated or altered. {_REMEDY}") from None
    if progress.run != run:
        return fresh
    if len(progress.checksums) != shards:
        raise InputError(
            f"{folder} was saved by {len(progress.checksums)} shard(s), and this run has {shards}. Start as "
            f"many with `sinuhe-server --shard`. Or: {_REMEDY}"
        )
    best = best_path(folder, progress.best_epoch)
    if progress.best_epoch and (not best.is_file() or sha256_of(best) != progress.best_checksum):
        raise InputError(f"{best} is missing or altered. {_REMEDY}")
    return progress


class Saving:
    """One checkpoint on its way to disk, in a thread of its own."""

    def __init__(self, progress: Progress, shard: Shard, others: list[Connection]) -> None:
        self.progress = replace(progress, checkpoint=progress.checkpoint + 1)
        self.started = time.monotonic()
        self.snapshots_taken = threading.Event()
        self.result: Future[Progress] = Future()
        self._shard, self._others = shard, others
        self._cancelled = threading.Event()
        self._own_checksum = shard.save(self.progress.checkpoint)
        if not others:
            self.snapshots_taken.set()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        self._cancelled.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            with ExitStack() as stack:
                for other in self._others:
                    stack.enter_context(other)
                self.result.set_result(self._save())
        except Exception as error:
            self.result.set_exception(error)

    def _save(self) -> Progress:
        for other in self._others:
            self._ask(other, "save")
        self.snapshots_taken.set()
        checksums = [self._own_checksum.result(), *map(self._copy, self._plans()[1:], self._others)]
        progress, folder = replace(self.progress, checksums=checksums), self._shard.folder
        best = best_path(folder, progress.best_epoch)
        if progress.best_epoch and not progress.best_checksum:
            self._gather(best)
            progress = replace(progress, best_checksum=sha256_of(best))
        with replacing(folder / PROGRESS) as temporary:
            temporary.write_text(json.dumps(asdict(progress)))
        return progress

    def _plans(self) -> list[Plan]:
        return [self._shard.plan._replace(place=place) for place in range(self._shard.plan.shards)]

    def _path(self, plan: Plan) -> Path:
        return plan.path(self._shard.folder, self.progress.checkpoint)

    def _copy(self, plan: Plan, other: Connection) -> str:
        while not (checksum := self._ask(other, "save").name("checksum")):
            time.sleep(0.02)
        path = self._path(plan)
        copy = path.with_suffix(".copy")  # a shard may be using this very folder
        if copy_blocks(lambda offset: self._ask(other, "saved", offset=offset), copy) != checksum:
            raise Refusal("damaged", f"The file of shard {plan.place + 1} does not match its checksum.")
        copy.replace(path)
        return checksum

    def _gather(self, path: Path) -> None:
        """Interleave the shards' saved weights into one array."""
        plan = self._shard.plan
        with path.open("wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": (plan.weights,)}
            np.lib.format.write_array_header_1_0(file, header)
            for first in range(0, plan.size, BLOCK_WEIGHTS):
                block = np.empty(min(BLOCK_WEIGHTS * plan.shards, plan.weights - first * plan.shards), "<f4")
                for each in self._plans():
                    block[each.place :: plan.shards] = self._saved_weights(each, first)
                file.write(block.data)
            file.flush()
            os.fsync(file.fileno())

    def _saved_weights(self, plan: Plan, first: int) -> np.ndarray:
        path, count = self._path(plan), max(0, min(BLOCK_WEIGHTS, plan.size - first))
        records = np.fromfile(path, RECORD, count, offset=first * RECORD.itemsize)
        epochs_applied = np.fromfile(path, np.int32, offset=plan.size * RECORD.itemsize)
        return weights_of(records, self._shard.optimiser.rule, int(epochs_applied.sum()))

    def _ask(self, other: Connection, kind: str, **fields: Any) -> Message:
        waiting = Waiting(_SECONDS_BEFORE_WARNING)
        while not self._cancelled.is_set():
            try:
                generation, checkpoint = self._shard.plan.generation, self.progress.checkpoint
                return other.ask(kind, generation=generation, checkpoint=checkpoint, **fields)
            except Unreachable:
                waiting.note(
                    f"A checkpoint is waiting for shard {self._others.index(other) + 2}, which this server "
                    f"cannot reach at {other.endpoint}. Check that it runs, its --bind, and the firewall."
                )
        raise restarted()
