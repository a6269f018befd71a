"""`--preset neural` against its two halves: test scores, the cost of training, and speed."""

import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from corpora import DATA_SETS, DataSet, count_words
from measuring import TOTAL
from reporting import new_parser, print_table, run
from trained import TrainedModel, Trainer

import sinuhe
from sinuhe.arrays.ragged import pack
from sinuhe.storage.directory import ModelDirectory
from sinuhe.storage.lines import read_lines, writing_lines
from sinuhe.transformer.menus import Menu, pack_menus
from sinuhe.transformer.search import Steering, beam_search, encode
from sinuhe.transformer.stored import load_transformer
from sinuhe.transformer.subwords import BLANK, END, FIRST_SLOT, FIRST_SUBWORD, SLOTS, Subwords
from sinuhe.translate.loading import GUIDE, LISTS

_DATA_SETS = (*DATA_SETS[:2], "multi30k.en-de", *DATA_SETS[2:])
_SOFTWARE = [f"{program}-{language}" for language in ("de", "ru", "ja") for program in ("geany", "gnucash")]
_BEAM, _SENTENCES_AT_ONCE, _TIMED_SENTENCES = 8, 8, 50
_BONUS_IN_SEARCH, _LENGTH_POWERS = 0.5, (0.0, 0.5, 1.0, 1.5)


class Alone:
    """The Transformer with plain beam search. What it cannot spell, it copies through slots."""

    def __init__(self, model: Path) -> None:
        self._network, self._subwords = load_transformer(ModelDirectory(model))

    def search(self, lines: Sequence[str]) -> list[list[tuple[float, int, str]]]:
        """For each line: the log probability, the number of symbols and the text of each translation."""
        subwords, results = self._subwords, {}
        order = np.argsort([len(line) for line in lines])
        for rows in np.array_split(order, 1 + len(lines) // _SENTENCES_AT_ONCE):
            sources, copies = zip(*(_read(subwords, lines[row].split()) for row in rows), strict=True)
            longest = np.array([2 * len(source) + 10 for source in sources])
            unlimited = {(symbol,): longest.max() for symbol in range(FIRST_SUBWORD, subwords.writable)}
            offers = [Menu(unlimited | {(slot,): 1 for slot in own}) for own in copies]
            menus = pack_menus(offers, subwords.writable)
            steering = Steering(menus, np.float32(_BONUS_IN_SEARCH) * (menus.symbols != END), longest)
            found = beam_search(self._network, encode(self._network, pack(sources)), steering, _BEAM)
            for row, own, slots in zip(rows, found, copies, strict=True):
                results[row] = [
                    (each.log_probability, len(each.symbols) + 1, _written(subwords, each.symbols, slots))
                    for each in own
                ]
        return [results[row] for row in range(len(lines))]

    def translate(self, data: DataSet) -> list[str]:
        """The test set, with the length penalty that is best on dev."""
        dev, references = self.search(data.sources("dev")), [data.references("dev")]
        power = max(
            _LENGTH_POWERS, key=lambda each: sinuhe.score(_chosen(dev, each), references, tokenized=True).bleu
        )
        return _chosen(self.search(data.sources("test")), power)


def _read(subwords: Subwords, words: list[str]) -> tuple[list[int], dict[int, str]]:
    symbols: list[int] = []
    copies: dict[int, str] = {}
    for word in words:
        if not subwords.spell(word) and len(copies) < SLOTS:
            copies[FIRST_SLOT + len(copies)] = word
            symbols.append(max(copies))
        else:
            symbols += subwords.spell(word) or [BLANK]
    return symbols, copies


def _written(subwords: Subwords, symbols: np.ndarray, copies: dict[int, str]) -> str:
    texts = (
        f"▁{copies[symbol]}▁" if symbol in copies else subwords.texts[symbol] for symbol in symbols.tolist()
    )
    return " ".join("".join(texts).replace("▁", " ").split())


def _chosen(found: list[list[tuple[float, int, str]]], power: float) -> list[str]:
    return [max(own, key=lambda each: each[0] / each[1] ** power, default=(0, 1, ""))[2] for own in found]


def as_best(model: Path) -> Path:
    """A copy that does not use its Transformer. All else is trained as `--preset best` is."""
    copy = model.with_name("as-best")
    shutil.rmtree(copy, ignore_errors=True)
    directory = ModelDirectory(shutil.copytree(model, copy))
    weights = directory.load_json("tune/weights")
    if LISTS in weights:
        weights["beam"], _ = weights.pop(LISTS), weights.pop(GUIDE)
        with directory.writing("tune") as stage:
            for name in directory.files():
                if name.startswith("tune/"):
                    shutil.copy(directory.path(name), stage.folder)
            stage.save_json("weights", weights)
            stage.report.update(directory.report("tune"))
    return copy


def translate(model: Path, lines: list[str], memory: bool) -> tuple[list[str], float]:
    """With the source words for each CPU second, once the kernels are loaded."""
    translator = sinuhe.load(model)
    translator.translate(lines[:5], memory=False)
    start = time.process_time()
    outputs = translator.translate(lines, memory=memory)
    return outputs, count_words(lines) / (time.process_time() - start)


def page_seconds(model: Path, lines: list[str]) -> list[float]:
    """The CPU time for single sentences, with all the details that the page asks for."""
    translator, options, seconds = sinuhe.load(model), sinuhe.Options(details=True, memory=False), []
    for line in lines[: _TIMED_SENTENCES + 1]:
        start = time.process_time()
        translator.translate_batch([line], options)
        seconds.append(time.process_time() - start)
    return seconds[1:]


def column_of(model: TrainedModel, data: DataSet) -> dict[str, object]:
    """The translations are kept beside the model."""
    sources, references = data.sources("test"), [data.references("test")]
    combined, speed = translate(model.path, sources, False)
    rivals = {
        "`best`": translate(as_best(model.path), sources, False)[0],
        "Transformer alone": Alone(model.path).translate(data),
    }
    cells: dict[str, object] = {}
    for name, outputs in rivals.items():
        scores = sinuhe.score(combined, references, tokenized=True, baseline=outputs)
        cells[name] = f"{scores.baseline_bleu:.2f} (p = {scores.p_value:.3f})"
    for name, outputs in zip(("best", "alone", "neural"), (*rivals.values(), combined), strict=True):
        with writing_lines(model.path.with_name(f"test.{name}")) as file:
            file.writelines(line + "\n" for line in outputs)
    seconds = page_seconds(model.path, sources)
    return cells | {
        "`neural`": scores.bleu,
        "Epochs of the Transformer": ModelDirectory(model.path).report("transformer")["epochs"],
        "Training, CPU minutes": f"{model.costs[TOTAL].cpu_seconds / 60:.0f}",
        "Source words a CPU second": f"{speed:.0f}",
        "A sentence on the page, CPU s: median, most": f"{np.median(seconds):.2f}, {max(seconds):.2f}",
    }


def software_rows(
    trainer: Trainer, folder: Path, names: Sequence[str], options: list[str]
) -> Iterator[list[object]]:
    for name in names:
        program, language = name.split("-")
        own = folder / language / program
        languages = ["--from", "en", "--to", language]
        model = trainer.train(f"{name}/neural", {"--corpus": own / "train.po.gz"}, languages + options)
        sources, references = (list(read_lines(own / f"test.{side}")) for side in ("en", language))
        scores = [
            sinuhe.score(translate(path, sources, True)[0], [references], target_language=language).chrf
            for path in (as_best(model.path), model.path)
        ]
        is_used = ModelDirectory(model.path).report("tune")["transformer"]["used"]
        yield [name, *scores, "yes" if is_used else "no", model.costs[TOTAL].cpu_seconds / 60]


def main() -> None:
    parser = new_parser(__doc__, "multi30k/, europarl-100k/ and software/")
    parser.add_argument("--data-sets", nargs="*", choices=_DATA_SETS, default=_DATA_SETS)
    parser.add_argument("--software", nargs="*", choices=_SOFTWARE, default=_SOFTWARE)
    parser.add_argument("--minutes", help="for each Transformer, in place of the default budget")
    parser.add_argument(
        "--own-alignments", action="store_true", help="let Sinuhe align; it always does en-de"
    )
    parser.set_defaults(workers=1)  # threads that wait for each other spend CPU minutes too
    options = parser.parse_args()
    trainer = Trainer(options.work, options.workers, options.retrain)
    preset = ["--preset", "neural", *(["--transformer-minutes", options.minutes] if options.minutes else [])]
    for name in options.data_sets:
        data = DataSet.named(options.data, name)
        given_links = name in DATA_SETS and not options.own_alignments
        model = trainer.train(
            f"{name}/neural.{'given' if given_links else 'own'}-links",
            data.training_files(given_links),
            ["--from", data.source, "--to", data.target, "--tokenized", *preset],
        )
        print_table(
            "Test BLEU; p is against `neural`, by paired bootstrap",
            ("", name),
            column_of(model, data).items(),
        )
    if options.software:
        rows = software_rows(trainer, options.data / "software", options.software, preset)
        print_table(
            "Test chrF", ("Set", "`best`", "`neural`", "Transformer used", "Training, CPU minutes"), rows
        )


if __name__ == "__main__":
    run(main)
