"""Moses2 on one thread, from a probing table with integrated reordering and a binary KenLM."""

import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from corpora import DataSet
from decoding import Point, measure_decoding
from measuring import Command, cpu_seconds, remembered, running
from moses_training import MosesModel

from sinuhe.arrays.ragged import offsets_of, pack
from sinuhe.arrays.vocabulary import Vocabulary
from sinuhe.errors import SinuheError
from sinuhe.formats.escaping import escape, unescape
from sinuhe.progress import log
from sinuhe.storage.lines import read_lines
from sinuhe.tune.bleu import bleu_statistics
from sinuhe.tune.pool import Pool, maximise_expected_bleu, merge

POP_LIMITS = (1000, 100, 10)
# With no feature that looks beyond one phrase, a pop limit of 1 is an exact search too, and a faster one.
MODEL_ONLY = {"model only, default search": None, "model only": 1}

_COMMON_FEATURES = ["UnknownWordPenalty", "WordPenalty", "PhrasePenalty"]
# Moses's own starting weights.
_MODEL_ONLY_START = {"WordPenalty0": [-1.0], "PhrasePenalty0": [0.2], "TranslationModel0": [0.2] * 4}
_TUNING_ROUNDS, _NBEST, _STIFFNESS, _SHARPNESS = 8, 100, 1.0, 10.0


def cube_pruning(pop_limit: int) -> str:
    return f"cube pruning {pop_limit}"


def measure_moses(model: MosesModel, data: DataSet, weights: Path, seconds: float) -> Iterator[Point]:
    """`weights` holds the [weight] section of the tuned full system."""
    full = _full_configuration(model, weights)
    tuned = remembered(model.folder / "model-only.json", lambda: _tune_model_only(model, data))
    systems = {cube_pruning(limit): _command(model, full, limit) for limit in POP_LIMITS}
    systems |= {name: _model_only_command(model, tuned, limit) for name, limit in MODEL_ONLY.items()}
    for name, command in systems.items():
        with _decoder(model, command) as decoder:
            yield measure_decoding("Moses2", name, decoder.translate, decoder.cpu_seconds, data, seconds)


class _Decoder:
    def __init__(self, process: subprocess.Popen[str], errors: Path) -> None:
        self._process, self._errors = process, errors

    def cpu_seconds(self) -> float:
        return cpu_seconds(self._process.pid)

    def translate(self, lines: list[str]) -> list[str]:
        assert self._process.stdout
        threading.Thread(target=self._send, args=(lines,), daemon=True).start()
        outputs = [self._process.stdout.readline() for _ in lines]
        if not all(outputs):
            raise SinuheError(f"Moses2 ended early. Its messages are in {self._errors}.")
        return [unescape(output.strip()) for output in outputs]

    def _send(self, lines: list[str]) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # the reader reports it
            self._process.stdin.writelines(escape(line) + "\n" for line in lines)
            self._process.stdin.flush()


@contextmanager
def _decoder(model: MosesModel, command: Command) -> Iterator[_Decoder]:
    errors = model.folder / "decoder.log"
    with (
        errors.open("w") as file,
        running(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=file, cwd=model.folder
        ) as process,
    ):
        yield _Decoder(process, errors)


def _command(model: MosesModel, configuration: Path, pop_limit: int | None) -> Command:
    """Without a pop limit, the default search."""
    search = ["--search-algorithm", "1", "--cube-pruning-pop-limit", str(pop_limit)] if pop_limit else []
    return [model.program("moses2"), "-f", configuration, "--threads", "1", *search]


def _full_configuration(model: MosesModel, weights: Path) -> Path:
    features = [
        "LexicalReordering name=LexicalReordering0 num-features=6 type=wbe-msd-bidirectional-fe-allff "
        "input-factor=0 output-factor=0 property-index=0",
        "Distortion",
        f"KENLM name=LM0 factor=0 order=5 path={model.language_model.name}",
    ]
    return _configure(model, "full.ini", 6, features, list(read_lines(weights)))


def _model_only_command(model: MosesModel, weights: list[float], pop_limit: int | None) -> Command:
    values = iter(weights)
    section = ["[weight]", "UnknownWordPenalty0= 1"]
    for name, start in _MODEL_ONLY_START.items():
        section.append(f"{name}= " + " ".join(str(next(values)) for _ in start))
    return _command(model, _configure(model, "model-only.ini", 0, [], section), pop_limit)


def _configure(
    model: MosesModel, name: str, distortion: int, features: list[str], weights: list[str]
) -> Path:
    table = (
        "ProbingPT name=TranslationModel0 num-features=4 input-factor=0 output-factor=0 table-limit=20 "
        f"path={model.probing_table.name}"
    )
    lines = ["[input-factors]", "0", "[mapping]", "0 T 0", "[distortion-limit]", str(distortion)]
    lines += ["[feature]", *_COMMON_FEATURES, table, *features, *weights]
    (path := model.folder / name).write_text("\n".join(lines) + "\n")
    return path


def _tune_model_only(model: MosesModel, data: DataSet) -> list[float]:
    """On dev, by Sinuhe's optimiser: the baselines hold no weights for this system."""
    log.info("Moses: tuning the model-only system")
    weights, pools = np.concatenate(list(_MODEL_ONLY_START.values())), []
    for _ in range(_TUNING_ROUNDS):
        pools.append(_model_only_pool(model, data, weights))
        weights = maximise_expected_bleu(merge(pools), weights, weights, _STIFFNESS, _SHARPNESS)
        weights /= np.abs(weights).sum()
    return weights.tolist()


def _model_only_pool(model: MosesModel, data: DataSet, weights: np.ndarray) -> Pool:
    command = [*_model_only_command(model, weights.tolist(), _NBEST), "--n-best-list", "nbest", str(_NBEST)]
    source = model.folder / "dev"
    source.write_text("".join(escape(line) + "\n" for line in data.sources("dev")), "utf-8")
    model.run([*command, "--input-file", source])
    rows = [line.split(" ||| ") for line in read_lines(model.folder / "nbest")]
    first = offsets_of(np.bincount([int(row[0]) for row in rows]))
    vocabulary = Vocabulary()
    hypotheses, references = (
        pack([list(map(vocabulary.add, line.split())) for line in lines])
        for lines in ([unescape(row[1]) for row in rows], data.references("dev"))
    )
    features = np.array([_tuned_features(row[2]) for row in rows], np.float32)
    return Pool(first, features, bleu_statistics(hypotheses, first, references).astype(np.float32))


def _tuned_features(text: str) -> list[float]:
    """From `name= value value name= value`."""
    words = text.split()
    values: list[float] = []
    for name, start in _MODEL_ONLY_START.items():
        first = words.index(f"{name}=") + 1
        values += map(float, words[first : first + len(start)])
    return values
