"""One pass: every training batch, and then, with the weights at rest, every held-out batch."""

import math
import time
from collections.abc import Collection

import numpy as np

from sinuhe.model.training_set import TrainingSet
from sinuhe_server.leases import Leases


class Epoch:
    """Batches are numbered from 0, the held-out ones after the training ones."""

    def __init__(self, number: int, corpus: TrainingSet, batches: int, done: np.ndarray | None = None):
        self.number, self.batches = number, batches
        self.done = np.zeros(self.batches, bool) if done is None else done
        self.leases = Leases(np.flatnonzero(~self.done).tolist())
        self.started, self.server_cpu_at_start = time.monotonic(), time.process_time()
        self.client_cpu_seconds = 0.0
        self.sentences = 0  # trained on since this server started the epoch or resumed it
        self.train_log_likelihood = 0.0
        self._order = np.random.default_rng([corpus.seed, number]).permutation(corpus.train_rows)
        self._held_out_rows = corpus.held_out_rows
        self._held_out_batches = math.ceil(batches * len(corpus.held_out_rows) / len(corpus.train_rows))
        self._held_out_scores: list[float] = []
        self._evaluating = False
        self._move_on()

    @property
    def complete(self) -> bool:
        return not self.leases.unfinished

    @property
    def sentences_left(self) -> int:
        return 0 if self._evaluating else len(self.leases.unfinished) * len(self._order) // self.batches

    def held_out_log_likelihood(self) -> float | None:
        """Per sentence. The sum is exact, so the order in which clients reported does not matter."""
        return math.fsum(self._held_out_scores) / len(self._held_out_rows) if self._held_out_scores else None

    def rows(self, batch: int) -> np.ndarray:
        """Batches differ in size by at most one sentence, so each carries the same share of the prior."""
        rows, count = self._order, self.batches
        if batch >= self.batches:
            rows, count, batch = self._held_out_rows, self._held_out_batches, batch - self.batches
        return np.sort(rows[batch * len(rows) // count : (batch + 1) * len(rows) // count])

    def finish(self, batch: int, log_likelihood: float) -> int:
        """Returns the number of training sentences that this adds."""
        if not self.leases.finish(batch):
            return 0
        if self._evaluating:
            self._held_out_scores.append(log_likelihood)
            return 0
        sentences = len(self.rows(batch))
        self.done[batch] = True
        self.sentences += sentences
        self.train_log_likelihood += log_likelihood
        self._move_on()
        return sentences

    def lease(self, client: str, holding: Collection[int], wanted: int) -> list[int]:
        self.leases.keep_only(client, holding)
        batches = (self.leases.take(client) for _ in range(wanted))
        return [batch for batch in batches if batch is not None]

    def _move_on(self) -> None:
        if not self.leases.unfinished:
            self._evaluating = True
            reissued = self.leases.reissued
            self.leases = Leases(range(self.batches, self.batches + self._held_out_batches))
            self.leases.reissued = reissued
