"""Test BLEU of both decoders on each data set, and whether beam search differs from Moses's outputs."""

from collections.abc import Iterator
from itertools import product

from corpora import DATA_SETS, DataSet, find
from measuring import TOTAL
from reporting import absolute_path, megabytes, new_parser, print_table, run
from trained import TrainedModel, Trainer

import sinuhe
from sinuhe.storage.lines import read_lines, writing_lines

_COLUMNS = ("Data set", "Preset", "Seed", "Vanilla", "Beam", "Moses", "p", "Training min", "Peak MB (PSS)")


def evaluate(model: TrainedModel, data: DataSet, baseline: list[str], workers: int) -> Iterator[str]:
    """The cells of a row. The translations are kept beside the model."""
    translator, scores = sinuhe.load(model.path, workers=workers), {}
    for mode, rival in (("vanilla", None), ("beam", baseline)):
        outputs = translator.translate(data.sources("test"), mode=mode, memory=False)
        with writing_lines(model.path.with_name(f"test.{mode}")) as file:
            file.writelines(line + "\n" for line in outputs)
        scores[mode] = sinuhe.score(outputs, [data.references("test")], tokenized=True, baseline=rival)
        yield f"{scores[mode].bleu:.2f}"
    yield from (f"{scores['beam'].baseline_bleu:.2f}", f"{scores['beam'].p_value:.3f}")
    yield from (f"{model.costs[TOTAL].seconds / 60:.1f}", megabytes(model.costs[TOTAL].peak_bytes))


def main() -> None:
    parser = new_parser(__doc__, "multi30k/ and europarl-100k/")
    parser.add_argument("baselines", type=absolute_path, help="the folder with DATA_SET.moses.txt")
    parser.add_argument("--data-sets", nargs="+", choices=DATA_SETS, default=DATA_SETS)
    parser.add_argument("--presets", nargs="+", choices=("fast", "best"), default=["fast"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--own-alignments", action="store_true", help="let Sinuhe align the corpus")
    options = parser.parse_args()
    trainer = Trainer(options.work, options.workers, options.retrain)
    baselines = {name: find(options.baselines, f"{name}.moses.txt") for name in options.data_sets}

    def rows() -> Iterator[list[object]]:
        for name, baseline in baselines.items():
            data, rival = DataSet.named(options.data, name), list(read_lines(baseline))
            for preset, seed in product(options.presets, options.seeds):
                model = trainer.on_data_set(data, preset, not options.own_alignments, seed)
                yield [name, preset, seed, *evaluate(model, data, rival, options.workers)]

    print_table("Test BLEU; p is of beam search against Moses, by paired bootstrap", _COLUMNS, rows())


if __name__ == "__main__":
    run(main)
