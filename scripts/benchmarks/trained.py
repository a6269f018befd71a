"""Sinuhe models in a work folder, each with what it cost to train."""

import gzip
import json
import shutil
import tempfile
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from corpora import DataSet
from measuring import SINUHE, Command, Cost, measure, measure_stages, remembered

from sinuhe.biphrases.stored import PACKED_TABLE
from sinuhe.progress import log
from sinuhe.storage.lines import read_lines, writing_lines

_WARM_UP_PAIRS = 500


class TrainedModel(NamedTuple):
    path: Path
    costs: dict[str, Cost]

    def translate_command(self, *options: str | Path) -> Command:
        return [*SINUHE, "translate", self.path, "--no-memory", *options]

    def sentences_per_client_second(self) -> float:
        events = [json.loads(line) for line in read_lines(self.path / "metrics.jsonl")]
        epochs = [event for event in events if event["event"] == "epoch"]
        seconds = sum(epoch["client_cpu_seconds"] for epoch in epochs)
        return sum(epoch["sentences"] for epoch in epochs) / seconds

    def gzipped_table(self) -> dict[str, int]:
        """At gzip's default level. Like Moses's phrase table, these leave the reordering table out."""
        return {
            name: len(gzip.compress((self.path / name).read_bytes(), 6))
            for name in (PACKED_TABLE, "weights/weights.npy")
        }


class Trainer(NamedTuple):
    work: Path
    workers: int
    retrain: bool

    def on_data_set(self, data: DataSet, preset: str, given_links: bool, seed: int = 1) -> TrainedModel:
        name = f"{data.name}/{preset}.{'given' if given_links else 'own'}-links.seed-{seed}"
        options = ["--from", data.source, "--to", data.target, "--tokenized", "--preset", preset]
        return self.train(name, data.training_files(given_links), [*options, "--seed", str(seed)])

    def train(self, name: str, files: dict[str, Path], options: list[str]) -> TrainedModel:
        """One whole run of `sinuhe train`, or an earlier one of this name. `files` are keyed by option."""
        folder = self.work / f"{name}.workers-{self.workers}"
        record = folder / "costs.json"
        if record.exists() and not self.retrain:
            log.info("Using the model and the costs in %s. --retrain replaces them.", folder)
        else:
            shutil.rmtree(folder, ignore_errors=True)  # the cost of a resumed run would be only a part
            folder.mkdir(parents=True)
            log.info("Training; progress is in %s", folder / "log")
            self._compile_kernels(files, options)
        command = self._command(folder / "model", files, options)
        costs = remembered(record, lambda: measure_stages(command, folder / "log"))
        return TrainedModel(folder / "model", {stage: Cost(*cost) for stage, cost in costs.items()})

    def _compile_kernels(self, files: dict[str, Path], options: list[str]) -> None:
        with tempfile.TemporaryDirectory(dir=self.work) as scratch:
            heads = first_lines(files, _WARM_UP_PAIRS, Path(scratch))
            measure(self._command(Path(scratch, "model"), heads, options))

    def _command(self, model: Path, files: dict[str, Path], options: list[str]) -> Command:
        inputs = [f"{option}={path}" for option, path in files.items()]
        return [*SINUHE, "train", model, *inputs, *options, "--workers", str(self.workers)]


def first_lines(files: dict[str, Path], count: int, folder: Path) -> dict[str, Path]:
    """Shortened copies in `folder`, compressed as the originals are."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in files.values():
        with writing_lines(folder / path.name) as file:
            file.writelines(line + "\n" for line in islice(read_lines(path), count))
    return {option: folder / path.name for option, path in files.items()}
