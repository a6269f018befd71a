"""One server's share of the weights: every Nth, with each batch's change applied once an epoch."""

import hashlib
import os
import threading
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sinuhe.errors import InputError
from sinuhe.model.optimiser import Optimiser, Values
from sinuhe.settings import Settings
from sinuhe.storage.directory import sha256_of
from sinuhe.wire.coding import ID_DTYPES, VALUE_DTYPES, decode_ids, decode_values, encode_values
from sinuhe.wire.messages import BLOCK_BYTES, Message, Refusal, as_array, malformed
from sinuhe_server.snapshot import Snapshot

RECENT_UPDATES = 1000  # whose staleness is kept
BLOCK_WEIGHTS = BLOCK_BYTES // 4


class Plan(NamedTuple):
    """What a shard is to hold. The first server makes one for each."""

    generation: str  # changes whenever training goes back to a checkpoint
    place: int  # weight w lives on shard w % shards, as its weight w // shards
    shards: int
    weights: int
    batches: int
    max_staleness: int
    checkpoint: int  # the one to start from; 0 for none
    checksum: str  # of this shard's file of that checkpoint

    @property
    def size(self) -> int:
        return len(range(self.place, self.weights, self.shards))

    def path(self, folder: Path, checkpoint: int) -> Path:
        """Two files take turns, so the one being written is never the one that a restart would read."""
        return folder / f"shard-{self.place + 1}-of-{self.shards}.{'ab'[checkpoint % 2]}"


def restarted() -> Refusal:
    return Refusal("restarted", "Training went back to a checkpoint. Enrol again.")


def read_block(path: Path, request: Message) -> Message:
    """It is empty beyond the end of the file, or if there is none."""
    offset = request.integer("offset", 0, 2**40)
    with suppress(FileNotFoundError), path.open("rb") as file:
        file.seek(offset)
        return Message("block", [as_array(file.read(BLOCK_BYTES))])
    return Message("block", [as_array(b"")])


def copy_blocks(block_at: Callable[[int], Message], path: Path) -> str:
    """Returns the checksum of what came."""
    path.parent.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256()
    with path.open("wb") as file:
        while block := block_at(file.tell()).payload():
            digest.update(block)
            file.write(block)
        file.flush()
        os.fsync(file.fileno())
    return digest.hexdigest()


class Shard:
    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        folder: Path,
        counts_from: Callable[[int], np.ndarray],
        audit: Path | None = None,
    ) -> None:
        """`counts_from(first)` is a block of the corpus counts of this shard's weights."""
        self.plan, self.folder = plan, folder
        self.optimiser = Optimiser(settings, plan.size, plan.batches)
        self.epochs_applied = np.zeros(plan.batches, np.int32)
        self.outcomes: Counter[str] = Counter()
        self.staleness: deque[int] = deque(maxlen=RECENT_UPDATES)
        self._snapshot: Snapshot | None = None
        self._saving: tuple[int, Future[str]] | None = None
        self._writer = ThreadPoolExecutor(1)
        self._closed = threading.Event()
        if plan.checkpoint:
            self._load()
        elif settings.prior == "scaled-gaussian":
            for first in range(0, plan.size, BLOCK_WEIGHTS):
                self.optimiser.scale_prior(first, counts_from(first))
        self._audit = audit.open("ab", buffering=0) if audit else None

    def close(self) -> None:
        self._closed.set()
        self._writer.shutdown()
        if self._audit:
            self._audit.close()

    def check_generation(self, request: Message) -> None:
        if request.name("generation") != self.plan.generation:
            raise restarted()

    def pull(self, request: Message) -> Message:
        self.check_generation(request)
        short, long = request.arrays_of(*ID_DTYPES)
        values = self.optimiser.read(decode_ids(short, long, self.plan.size))
        return Message("weights", encode_values(*values), steps=self.optimiser.steps)

    def push(self, request: Message) -> Message:
        self.check_generation(request)
        short, long, halves, codes = request.arrays_of(*ID_DTYPES, *VALUE_DTYPES)
        ids = decode_ids(short, long, self.plan.size)
        change = Values(*decode_values(halves, codes, len(ids)))
        batch = request.integer("batch", 0, self.plan.batches - 1)
        epoch = request.integer("epoch", 1, int(self.epochs_applied[batch]) + 1)
        staleness = self.optimiser.steps - request.integer("steps", 0, self.optimiser.steps)
        if epoch <= self.epochs_applied[batch]:
            outcome = "repeated"
        elif staleness > self.plan.max_staleness:
            outcome = "stale"
        else:
            outcome = "applied"
            if self._snapshot:
                self._snapshot.preserve(ids)
            self.optimiser.update(ids, change, staleness)
            self.epochs_applied[batch] = epoch
            self.staleness.append(staleness)
            if self._audit:
                self._audit.write(f"{self.optimiser.steps} {epoch} {batch} {staleness}\n".encode())
        self.outcomes[outcome] += 1
        return Message("pushed", outcome=outcome)

    def save(self, checkpoint: int) -> Future[str]:
        """Take a snapshot now, unless this checkpoint has one, and write it in the background.
        The future gives the file's checksum."""
        if self._saving is None or (checkpoint > self._saving[0] and self._saving[1].done()):
            self._snapshot = Snapshot(self.optimiser)
            job = self._writer.submit(self._write, checkpoint, self._snapshot, self.epochs_applied.copy())
            self._saving = checkpoint, job
        if checkpoint != self._saving[0]:
            raise malformed("checkpoints are saved in order")
        return self._saving[1]

    def saved_block(self, request: Message) -> Message:
        """Of the checkpoint that was saved last."""
        if not (self._saving and self._saving[1].done()):
            raise malformed("no checkpoint is saved")
        return read_block(self.plan.path(self.folder, self._saving[0]), request)

    def remove_files(self) -> None:
        for checkpoint in (0, 1):
            self.plan.path(self.folder, checkpoint).unlink(missing_ok=True)

    def _write(self, checkpoint: int, snapshot: Snapshot, epochs_applied: np.ndarray) -> str:
        self.folder.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256()
        with self.plan.path(self.folder, checkpoint).open("wb") as file:
            for block in chain(snapshot.blocks(), [epochs_applied]):
                if self._closed.is_set():
                    raise restarted()
                digest.update(block.view(np.uint8).data)
                file.write(block.view(np.uint8).data)
            file.flush()
            os.fsync(file.fileno())
        return digest.hexdigest()

    def _load(self) -> None:
        path = self.plan.path(self.folder, self.plan.checkpoint)
        if not path.is_file() or sha256_of(path) != self.plan.checksum:
            raise InputError(
                f"{path} is missing or altered. Start this server in the directory that it used before, or "
                "delete the first server's checkpoint folder to train the weights from the start."
            )
        with path.open("rb") as file:
            file.readinto(self.optimiser.records.view(np.uint8).data)
            file.readinto(self.epochs_applied.data)
        self.optimiser.steps = int(self.epochs_applied.sum())
