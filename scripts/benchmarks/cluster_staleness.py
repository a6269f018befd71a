"""Train with the staleness of many clients, replayed in one process through the server's update code."""

import argparse
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np

from sinuhe.model.objective import Batch, Objective
from sinuhe.model.optimiser import Optimiser
from sinuhe.model.training_set import TrainingSet
from sinuhe.storage.directory import ModelDirectory
from sinuhe_server.epoch import Epoch, count_batches
from sinuhe_server.options import ServerOptions
from sinuhe_server.shard import RECENT_UPDATES
from sinuhe_server.training import has_converged, most_clients

IN_FLIGHT = 2  # batches of a client whose weights are read and whose gradient is not yet applied


class Replay:
    def __init__(self, directory: ModelDirectory, clients: int, slow_start: bool, batch_size: int) -> None:
        self.settings = replace(directory.settings, batch_size=batch_size)
        self.clients, self.slow_start = clients, slow_start
        self.corpus, self.objective = TrainingSet(directory), Objective(directory)
        self.threads = ThreadPoolExecutor(2)
        self.batches = count_batches(self.corpus.train_rows, self.settings)
        self.staleness: deque[int] = deque(maxlen=RECENT_UPDATES)
        self.optimiser = Optimiser(self.settings, len(self.corpus.counts), self.batches)
        if self.settings.prior == "scaled-gaussian":
            self.optimiser.scale_prior(0, self.corpus.counts)

    def run(self) -> float:
        """The best held-out log-likelihood, by the server's rule for stopping."""
        best = -np.inf
        for number in range(1, self.settings.epochs + 1):
            self._train(Epoch(number, self.corpus, self.settings))
            held_out = list(
                map(self._evaluate, self._prepared(np.array_split(self.corpus.held_out_rows, 30)))
            )
            score = sum(each.result()[0] for each in held_out) / len(self.corpus.held_out_rows)
            print(f"  Epoch {number}: {score:.4f}, with staleness up to {max(self.staleness)}", flush=True)
            staleness = mean(self.staleness)
            if number > 1 and has_converged(score, best, ServerOptions.min_gain, staleness, self.batches):
                return max(best, score)
            best = score
        return best

    def _train(self, epoch: Epoch) -> None:
        """Threads only do the computing. Reads and updates keep a fixed order."""
        optimiser = self.optimiser
        waiting: deque[tuple[np.ndarray, Future[tuple[float, np.ndarray]], int]] = deque()
        for number, batch in enumerate(self._prepared(map(epoch.rows, range(epoch.batches))), 1):
            waiting.append((batch.ids, self._evaluate(batch), optimiser.steps))
            clients = min(self.clients, most_clients(optimiser.steps)) if self.slow_start else self.clients
            while len(waiting) >= (IN_FLIGHT * clients if number < epoch.batches else 1):
                ids, evaluation, read_at = waiting.popleft()
                self.staleness.append(optimiser.steps - read_at)
                optimiser.update(ids, evaluation.result()[1], self.staleness[-1])

    def _prepared(self, batches: Iterable[np.ndarray]) -> Iterator[Batch]:
        return (self.objective.prepare(self.corpus.examples(rows)) for rows in batches)

    def _evaluate(self, batch: Batch) -> Future[tuple[float, np.ndarray]]:
        return self.threads.submit(self.objective.evaluate, batch, self.optimiser.read(batch.ids))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="trained at least until extract; it is left as it is")
    parser.add_argument("--clients", type=int, nargs="+", default=[1, 200])
    parser.add_argument("--no-slow-start", action="store_true")
    parser.add_argument("--batch-size", type=int, default=64, help="small, as many clients on few pairs need")
    options = parser.parse_args()
    scores = []
    for clients in options.clients:
        print(f"Clients: {clients}")
        scores.append(
            Replay(
                ModelDirectory(options.model), clients, not options.no_slow_start, options.batch_size
            ).run()
        )
        print(f"  Held-out log-likelihood {scores[-1]:.4f}, {scores[-1] / scores[0] - 1:.2%} below the first")


if __name__ == "__main__":
    main()
