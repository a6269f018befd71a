"""Multi30k German-English with embeddings against --no-embeddings: BLEU, cost, weights and unknown words."""

import tempfile
from itertools import islice
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from embedding_runs import new_parser
from measuring import SINUHE, measure
from reporting import print_header, print_row

import sinuhe
from sinuhe.storage.directory import ModelDirectory
from sinuhe.storage.lines import read_lines

SMALL_PAIRS = 3000
COLUMNS = ("BLEU", "Vanilla BLEU", "Wall s", "CPU s", "Peak MB", "Unknown words", "Translated")
FEATURES = ("embedding", "reverse-embedding", "embedding-words", "similarity")


class Outcome(NamedTuple):
    beam_bleu: float
    vanilla_bleu: float
    seconds: float  # of training, as are the next two
    cpu_seconds: float
    peak_megabytes: float
    unknown_words: float  # tokens of the test set that training never saw
    translated: float  # those of them that are not in their line's output


def corpus_options(folder: Path, pairs: int | None, scratch: Path) -> list[object]:
    options: list[object] = ["--from", "de", "--to", "en", "--tokenized"]
    for side, language in (("source", "de"), ("target", "en")):
        path = scratch / f"train.{language}"
        lines = islice(read_lines(folder / f"train.tok.{language}.gz"), pairs)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        options += [f"--{side}", path, f"--dev-{side}", folder / f"dev.tok.{language}.gz"]
    return options


def train_and_test(model: Path, options: list[object], folder: Path) -> Outcome:
    training = measure([*SINUHE, "train", model, *map(str, options)])
    sources, references = (list(read_lines(folder / f"test.tok.{language}.gz")) for language in ("de", "en"))
    translator = sinuhe.load(model)
    outputs = [translator.translate(sources, mode=mode, memory=False) for mode in ("beam", "vanilla")]
    beam, vanilla = (sinuhe.score(lines, [references], tokenized=True).bleu for lines in outputs)
    known = ModelDirectory(model).load_vocabulary("prepare/source-words").ids
    translated = [
        word not in output.split()
        for source, output in zip(sources, outputs[0], strict=True)
        for word in source.split()
        if word not in known
    ]
    return Outcome(
        beam,
        vanilla,
        training.seconds,
        training.cpu_seconds,
        training.peak_bytes / 1e6,
        len(translated),
        sum(translated),
    )


def compare(title: str, common: list[object], vectors: list[object], seeds: list[int], folder: Path) -> None:
    print_header(title, "Embeddings", "Seed", *COLUMNS, f"Weights: {', '.join(FEATURES)}")
    for name, options in (("no", ["--no-embeddings"]), ("yes", vectors)):
        outcomes = []
        for seed in seeds:
            with tempfile.TemporaryDirectory() as scratch:
                model = Path(scratch, "model")
                outcomes.append(train_and_test(model, [*common, *options, "--seed", seed], folder))
                weights = ModelDirectory(model).load_json("tune/weights")["beam"]
            tuned = ", ".join(f"{weights[feature]:.2f}" for feature in FEATURES) if name == "yes" else ""
            print_row(name, seed, *outcomes[-1], tuned)
        print_row(name, "mean", *map(mean, zip(*outcomes, strict=True)), "")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=["small", "full"], default=["small", "full"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3], help="full uses only the first")
    options = parser.parse_args()
    folder = options.data / "multi30k"
    given = ["--source-vectors", options.vectors / "de.vec", "--target-vectors", options.vectors / "en.vec"]
    with tempfile.TemporaryDirectory() as scratch:
        if "small" in options.parts:
            common = corpus_options(folder, SMALL_PAIRS, Path(scratch))
            compare(f"{SMALL_PAIRS:,} pairs, given vectors", common, given, options.seeds, folder)
        if "full" in options.parts:
            common = corpus_options(folder, None, Path(scratch))
            compare("All pairs, self-trained vectors", common, [], options.seeds[:1], folder)


if __name__ == "__main__":
    main()
