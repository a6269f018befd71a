"""Checkpoints that hold across shards, and the best weights so far.

The first server notes which batches are done, and only then does each shard take its snapshot. A
batch counts as done once every shard has applied it, so each snapshot holds at least the noted
batches, and knows which others it holds. After a restart the others are leased again, and a shard
that has one already skips it. Nobody has to wait. `progress.json` is replaced last.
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

from sinuhe.errors import InputError
from sinuhe.storage.atomic import replacing
from sinuhe.storage.directory import sha256_of
from sinuhe.wire.connection import Connection, Unreachable
from sinuhe.wire.messages import Message, malformed
from sinuhe_server.shard import BLOCK_WEIGHTS, Shard, restarted

_PROGRESS = "progress.json"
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
    if not (folder / _PROGRESS).is_file():
        return fresh
    try:
        progress = Progress(**json.loads((folder / _PROGRESS).read_bytes()))
    except (ValueError, TypeError):
        raise InputError(f"{folder / _PROGRESS} is truncated or altered. {_REMEDY}") from None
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
        checksums = [self._own_checksum.result(), *map(self._await_checksum, self._others)]
        progress, folder = replace(self.progress, checksums=checksums), self._shard.folder
        best = best_path(folder, progress.best_epoch)
        if progress.best_epoch and not progress.best_checksum:
            self._gather(best)
            progress = replace(progress, best_checksum=sha256_of(best))
        with replacing(folder / _PROGRESS) as temporary:
            temporary.write_text(json.dumps(asdict(progress)))
        return progress

    def _await_checksum(self, other: Connection) -> str:
        while not (checksum := self._ask(other, "save").name("checksum")):
            time.sleep(0.02)
        return checksum

    def _gather(self, path: Path) -> None:
        """Interleave the shards' saved weights into one array."""
        plan = self._shard.plan
        with path.open("wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": (plan.weights,)}
            np.lib.format.write_array_header_1_0(file, header)
            for first in range(0, plan.size, BLOCK_WEIGHTS):
                parts = [self._shard.saved_weights(first)]
                parts += [self._ask(o, "saved", first=first).arrays_of(np.float32)[0] for o in self._others]
                block = np.empty(min(BLOCK_WEIGHTS * plan.shards, plan.weights - first * plan.shards), "<f4")
                for index, part in enumerate(parts):
                    if len(part) != len(block[index :: plan.shards]):
                        raise malformed("a shard sent a block of the wrong length")
                    block[index :: plan.shards] = part
                file.write(block.data)
            file.flush()
            os.fsync(file.fileno())

    def _ask(self, other: Connection, kind: str, **fields: Any) -> Message:
        while not self._cancelled.is_set():
            try:
                generation, checkpoint = self._shard.plan.generation, self.progress.checkpoint
                return other.ask(kind, generation=generation, checkpoint=checkpoint, **fields)
            except Unreachable:
                continue
        raise restarted()
