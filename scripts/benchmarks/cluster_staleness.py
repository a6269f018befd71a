"""Train with the staleness of many clients, replayed in one process through their code and the server's."""

import argparse
from collections import deque
from pathlib import Path
from statistics import mean

import numpy as np

from sinuhe.model.local_steps import Schedule, take_steps
from sinuhe.model.objective import Objective
from sinuhe.model.optimiser import Optimiser, Values
from sinuhe.model.training_set import TrainingSet
from sinuhe.storage.directory import ModelDirectory
from sinuhe_server.epoch import Epoch
from sinuhe_server.options import ServerOptions
from sinuhe_server.pacing import choose_batches, count_local_steps, has_converged, most_clients
from sinuhe_server.shard import RECENT_UPDATES


class Replay:
    def __init__(self, directory: ModelDirectory, clients: int, batches: int | None) -> None:
        self.settings, self.clients = directory.settings, clients
        self.corpus, self.objective = TrainingSet(directory), Objective(directory)
        sentences = len(self.corpus.train_rows)
        self.batches = batches or choose_batches(sentences, self.settings, clients)
        self.local_steps = count_local_steps(sentences, self.settings, self.batches)
        self.staleness: deque[int] = deque(maxlen=RECENT_UPDATES)
        self.optimiser = Optimiser(self.settings, len(self.corpus.counts), self.batches)
        if self.settings.prior == "scaled-gaussian":
            self.optimiser.scale_prior(0, self.corpus.counts)

    def run(self) -> float:
        """The best held-out log-likelihood, by the server's rule for stopping."""
        best, held_out = -np.inf, self.corpus.held_out_rows
        for number in range(1, self.settings.epochs + 1):
            self._train(Epoch(number, self.corpus, self.batches))
            score = self._work(held_out, 1)[1] / len(held_out)
            print(f"  Epoch {number}: {score:.4f}, with staleness up to {max(self.staleness)}", flush=True)
            staleness = mean(self.staleness)
            if number > 1 and has_converged(score, best, ServerOptions.min_gain, staleness, self.batches):
                return max(best, score)
            best = score
        return best

    def _train(self, epoch: Epoch) -> None:
        optimiser = self.optimiser
        in_flight: deque[tuple[np.ndarray, float, Values, int]] = deque()
        for batch in range(epoch.batches):
            in_flight.append((*self._work(epoch.rows(batch), self.local_steps), optimiser.steps))
            clients = min(self.clients, most_clients(optimiser.steps * len(epoch.rows(batch))))
            while len(in_flight) >= (clients if batch + 1 < epoch.batches else 1):
                ids, _, change, read_at = in_flight.popleft()
                self.staleness.append(optimiser.steps - read_at)
                optimiser.update(ids, change, self.staleness[-1])

    def _work(self, rows: np.ndarray, steps: int) -> tuple[np.ndarray, float, Values]:
        batch, rule = self.objective.prepare(self.corpus.examples(rows)), self.optimiser.rule
        schedule = Schedule(steps, rule.rate_at(self.optimiser.steps + 1), rule.adagrad)
        return batch.ids, *take_steps(self.objective, batch, self.optimiser.read(batch.ids), schedule)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="trained at least until extract; it is left as it is")
    parser.add_argument("--clients", type=int, nargs="+", default=[1, 8, 200])
    parser.add_argument("--batches", type=int, help="by default, as the server would choose")
    options = parser.parse_args()
    scores = []
    for clients in options.clients:
        replay = Replay(ModelDirectory(options.model), clients, options.batches)
        print(f"Clients: {clients}, on {replay.batches} batches of {replay.local_steps} local steps")
        scores.append(replay.run())
        print(f"  Held-out log-likelihood {scores[-1]:.4f}, {scores[-1] / scores[0] - 1:.2%} below the first")


if __name__ == "__main__":
    main()
