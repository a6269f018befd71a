"""What each feature adds, and the priors and tables compared: test BLEU over several tunings."""

from collections.abc import Iterator, Sequence
from statistics import mean

import numpy as np
from corpora import DATA_SETS, DataSet
from reporting import megabytes, new_parser, print_table, run
from threadpoolctl import threadpool_limits
from trained import TrainedModel, Trainer

from sinuhe.decode.features import FEATURES, NEURAL_FEATURES
from sinuhe.neural.examples import AFTER_SEARCH
from sinuhe.storage.directory import ModelDirectory
from sinuhe.translate.loading import load_decoder
from sinuhe.tune.bleu import bleu
from sinuhe.tune.tuner import DevSet, tune, tune_rescoring

_DEV_SHARE = 0.8  # tuning beam search draws no random number, so a seed draws the dev sentences
_REORDERING = [each.name for each in FEATURES if each.name.startswith(("backward-", "forward-"))]
_RESCORING = [f"neural-{view}" for view in AFTER_SEARCH]
_OTHER_MODELS = {
    "Without embeddings": [],
    "… nor biphrases seen once (the pruned table)": ["--singleton-length=0"],
    "… nor source contexts": ["--no-context-features"],
    "… nor either": ["--singleton-length=0", "--no-context-features"],
    "… with the full table": ["--min-count=1"],
    "… with no prior": ["--prior=none"],
    "… with the L1 prior": ["--prior=l1"],
    "… with the scaled Gaussian prior": ["--prior=scaled-gaussian"],
}

_searches: dict[tuple, np.ndarray] = {}  # rows that differ only in their rescoring share these weights


def scores(
    model: TrainedModel, data: DataSet, mode: str, unused: Sequence[str], seeds: Sequence[int], workers: int
) -> str:
    directory = ModelDirectory(model.path)
    decoder, pairs = load_decoder(directory)._replace(search_weights=None), directory.load_json("prepare/dev")
    sources, targets = ([line.split() for line in side("test")] for side in (data.sources, data.references))
    test = DevSet(decoder, sources, targets, workers)
    results = []
    for seed in seeds:
        size = len(pairs["source"])
        rows = np.random.default_rng(seed).choice(size, int(size * _DEV_SHARE), replace=False)
        sources, targets = ([pairs[side][row] for row in rows] for side in ("source", "target"))
        dev = DevSet(decoder, sources, targets, workers)
        key = (model.path, mode, seed, *(name for name in unused if name not in _RESCORING))
        if key not in _searches:
            _searches[key] = tune(decoder, dev, mode, seed, unused).weights
        weights, tuned = _searches[key], decoder
        if decoder.ensemble and mode == "beam" and _RESCORING[0] not in unused:
            tuned = decoder._replace(search_weights=weights)
            weights = tune_rescoring(decoder, dev, weights, unused).weights
        results.append(bleu(test.decode(tuned, mode, weights).statistics))
    return f"{mean(results):.2f} ± {(max(results) - min(results)) / 2:.2f}"


def main() -> None:
    parser = new_parser(__doc__, "multi30k/ and europarl-100k/")
    parser.add_argument("--data-set", choices=DATA_SETS, default=DATA_SETS[0])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    options = parser.parse_args()
    data = DataSet.named(options.data, options.data_set)
    trainer = Trainer(options.work, options.workers, options.retrain)

    def row(name: str, model: TrainedModel, unused: Sequence[str] = ()) -> list[str]:
        vanilla = "" if unused else scores(model, data, "vanilla", unused, options.seeds, options.workers)
        beam = scores(model, data, "beam", unused, options.seeds, options.workers)
        size = ModelDirectory(model.path).report("extract")["biphrases"]
        return [name, beam, vanilla, f"{size:,}", megabytes(sum(model.gzipped_table().values()))]

    def rows() -> Iterator[list[str]]:
        fast, best = (trainer.on_data_set(data, preset, given_links=True) for preset in ("fast", "best"))
        yield row("`fast`", fast)
        yield row("Without the posterior feature", fast, ["posterior"])
        yield row("Without lexicalised reordering", fast, _REORDERING)
        languages = ["--from", data.source, "--to", data.target, "--tokenized", "--no-embeddings"]
        for name, flags in _OTHER_MODELS.items():
            folder = f"{data.name}/ablation{''.join(flags)}"
            yield row(
                name, trainer.train(folder, data.training_files(given_links=True), [*languages, *flags])
            )
        for count, name in enumerate(NEURAL_FEATURES, 1):
            yield row(f"With networks up to `{name}`", best, NEURAL_FEATURES[count:])

    with threadpool_limits(1):
        columns = ("Model", "Beam", "Vanilla", "Biphrases", "Gzipped MB")
        print_table("Test BLEU: the mean, and half the range", columns, rows())


if __name__ == "__main__":
    run(main)
