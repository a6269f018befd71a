"""The cost of the `align` stage on europarl-100k, and the error rate of its links on the Hansard pairs."""

import argparse
import shlex
import shutil
from itertools import islice
from pathlib import Path

from corpora import DataSet
from measuring import SINUHE, Command, Cost, measure, measure_stages
from reporting import absolute_path, megabytes, print_table, run

from sinuhe.arrays.links import LINK_MASK, LINK_SHIFT
from sinuhe.arrays.ragged import Ragged
from sinuhe.formats.pharaoh import parse_links
from sinuhe.storage.directory import ModelDirectory
from sinuhe.storage.lines import read_lines, writing_lines

Links = set[tuple[int, int]]  # (French position, English position)

TUNING_PAIRS = 200  # the aligner's settings were chosen on the first so many
_WARM_UP_PAIRS = 100


def read_gold(path: Path) -> list[tuple[Links, Links]]:
    """The sure and the possible links of each pair. The file has English first, and counts from 1."""

    def links(fields: list[str]) -> Links:
        ends = (field.replace("p", "-").split("-") for field in fields)
        return {(int(french) - 1, int(english) - 1) for english, french in ends}

    rows = [line.split() for line in read_lines(path)]
    return [(links([field for field in row if "-" in field]), links(row)) for row in rows]


def error_rate(found: list[Links], gold: list[tuple[Links, Links]]) -> float:
    """Och and Ney's, in percent."""
    rows = list(zip(found, gold, strict=True))
    right = sum(len(links & sure) + len(links & possible) for links, (sure, possible) in rows)
    return 100 * (1 - right / sum(len(links) + len(sure) for links, (sure, _) in rows))


def write_sides(folder: Path, pairs: list[tuple[str, str]]) -> Command:
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in zip(("fr", "en"), zip(*pairs, strict=True), strict=True):
        with writing_lines(folder / name) as file:
            file.writelines(line + "\n" for line in lines)
    return ["--source", folder / "fr", "--target", folder / "en"]


def train(sinuhe: Command, folder: Path, pairs: list[tuple[str, str]], data: DataSet, workers: int) -> Cost:
    shutil.rmtree(folder, ignore_errors=True)
    dev: Command = ["--dev-source", data.text("dev", "fr"), "--dev-target", data.text("dev", "en")]
    options = ["--from", "fr", "--to", "en", "--tokenized", "--until", "align", "--workers", str(workers)]
    command = [*sinuhe, "train", folder / "model", *write_sides(folder, pairs), *dev, *options]
    return measure_stages(command)["align"]


def stored_links(model: Path, pairs: list[tuple[str, str]]) -> list[Links]:
    """Of the pairs with which the corpus begins."""
    directory = ModelDirectory(model)
    links, source = (directory.load_arrays(name, Ragged) for name in ("align/links", "prepare/train.source"))
    assert all(len(source.row(row)) == len(pair[0].split()) for row, pair in enumerate(pairs))
    return [
        {(it >> LINK_SHIFT, it & LINK_MASK) for it in links.row(row).tolist()} for row in range(len(pairs))
    ]


def new_links(folder: Path, pairs: list[tuple[str, str]]) -> list[Links]:
    measure([*SINUHE, "align", folder / "model", *write_sides(folder / "new", pairs), "-o", folder / "links"])
    return [set(parse_links(line, 256, 256, "links")) for line in read_lines(folder / "links")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=absolute_path, help="the folder with europarl-100k and alignments")
    parser.add_argument("work", type=absolute_path, help="a folder for the models")
    parser.add_argument("--pairs", type=int, help="use only so many pairs of Europarl")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--other", type=shlex.split, help="the command of another Sinuhe, to run beside this")
    options = parser.parse_args()
    data = DataSet.named(options.data, "europarl-100k.fr-en")
    europarl = list(islice(zip(data.sources("train"), data.references("train"), strict=True), options.pairs))
    sides = (line.lower().split(" ||| ") for line in read_lines(options.data / "alignments/enfr.src-tgt"))
    hansard, gold = [(fr, en) for en, fr in sides], read_gold(options.data / "alignments/enfr.gold")

    runs = {"in-corpus": (SINUHE, hansard + europarl), "unseen": (SINUHE, europarl)}
    if options.other:
        runs["other"] = (options.other, hansard + europarl)
    train(SINUHE, options.work / "warm-up", europarl[:_WARM_UP_PAIRS], data, 1)
    rows = []
    for name, (sinuhe, pairs) in runs.items():
        folder = options.work / name
        cost = train(sinuhe, folder, pairs, data, options.workers)
        files = ModelDirectory(folder / "model").files().items()
        size = sum(file["size"] for it, file in files if it.startswith(("align/tables", "align/stems")))
        found = {} if name == "unseen" else {"stage": stored_links(folder / "model", hansard)}
        found |= {} if name == "other" else {"command": new_links(folder, hansard)}
        for origin, links in found.items():
            parts = (slice(None), slice(TUNING_PAIRS, None))
            rates = [error_rate(links[part], gold[part]) for part in parts]
            rows.append([name, origin, *rates, cost.cpu_seconds, megabytes(cost.peak_bytes), megabytes(size)])
    columns = ["Hansard pairs", "Links of the", "AER", "AER, untuned part", "CPU s", "Peak MB", "Tables MB"]
    print_table(f"Alignment, with {len(europarl):,} pairs of Europarl", columns, rows)


if __name__ == "__main__":
    run(main)
