"""Moses's tables and language model, made with a user's own build and kept in a work folder."""

import heapq
import os
import shutil
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from corpora import DataSet
from measuring import Command, Cost, measure, remembered
from xopen import xopen

from sinuhe.errors import InputError, SinuheError
from sinuhe.formats.escaping import escape
from sinuhe.progress import log
from sinuhe.storage.lines import read_lines, writing_lines

_TRAINER = "scripts/training/train-model.perl"
_PROGRAMS = "moses2 CreateProbingPT extract score consolidate lexical-reordering-score lmplz build_binary"
_SEPARATOR = b" ||| "
_MOST_TRANSLATIONS = 100  # for each source phrase, as in Moses's binarize4moses2.perl


class MosesModel(NamedTuple):
    build: Path
    folder: Path

    @property
    def phrase_table(self) -> Path:
        return self.folder / "tables/phrase-table.gz"

    @property
    def probing_table(self) -> Path:
        return self.folder / "probing"

    @property
    def language_model(self) -> Path:
        return self.folder / "lm.binary"

    def program(self, name: str) -> Path:
        return self.build / "bin" / name

    def run(self, command: Command) -> Cost:
        return measure(command, self.folder / "log", cwd=self.folder)


def check_build(build: Path) -> None:
    for name in [_TRAINER, *(f"bin/{program}" for program in _PROGRAMS.split())]:
        if not os.access(build / name, os.X_OK):
            raise InputError(f"{build} has no program {name}. Give --moses a build that includes Moses2.")


def train(model: MosesModel, data: DataSet) -> dict[str, Cost]:
    """The cost of the tables and of the language model. The probing table is not held against Moses."""
    model.folder.mkdir(parents=True, exist_ok=True)
    costs = {
        "tables": Cost(*remembered(model.folder / "tables.json", lambda: _make_tables(model, data))),
        "lm": Cost(*remembered(model.folder / "lm.json", lambda: _make_language_model(model, data))),
    }
    remembered(model.folder / "probing.json", lambda: _make_probing_table(model))
    return costs


def _make_tables(model: MosesModel, data: DataSet) -> Cost:
    log.info("Moses: making the tables in %s", model.folder)
    tables = model.phrase_table.parent
    shutil.rmtree(tables, ignore_errors=True)
    tables.mkdir()
    for language in (data.source, data.target):
        with writing_lines(model.folder / f"corpus.{language}") as file:
            file.writelines(escape(line) + "\n" for line in read_lines(data.text("train", language)))
    with writing_lines(tables / "aligned.given") as file:
        file.writelines(line + "\n" for line in read_lines(data.links()))
    cost = model.run(
        [
            *(model.build / _TRAINER, "--first-step", "4", "--last-step", "7", "--cores", "1"),
            *("--root-dir", model.folder, "--model-dir", tables, "--corpus", model.folder / "corpus"),
            *("--f", data.source, "--e", data.target, "--alignment", "given", "--max-phrase-length", "7"),
            *("--reordering", "msd-bidirectional-fe", "--score-options", "--GoodTuring"),
        ]
    )
    for extracts in tables.glob("extract*"):
        extracts.unlink()
    return cost


def _make_language_model(model: MosesModel, data: DataSet) -> Cost:
    text, arpa = model.folder / f"corpus.{data.target}", model.folder / "lm.arpa"
    options: Command = ["-o", "5", "-S", "1G", "-T", model.folder / "lm", "--text", text, "--arpa", arpa]
    estimating = model.run([model.program("lmplz"), *options])
    packing = model.run([model.program("build_binary"), "probing", arpa, model.language_model])
    arpa.unlink()
    return Cost(
        estimating.seconds + packing.seconds,
        estimating.cpu_seconds + packing.cpu_seconds,
        max(estimating.peak_bytes, packing.peak_bytes),
    )


def _make_probing_table(model: MosesModel) -> Cost:
    """Of the whole table: one filtered for the test set would fit into the cache that loading fills."""
    log.info("Moses: making the probing table")
    text = model.folder / "joined-table"
    with text.open("wb") as file:
        for _, group in groupby(_entries(model), key=lambda entry: entry[0]):
            entries = list(group)
            if len(entries) > _MOST_TRANSLATIONS:
                entries = heapq.nlargest(_MOST_TRANSLATIONS, entries, key=_direct_probability)
            file.writelines(_SEPARATOR.join(entry) + b"\n" for entry in entries)
    shutil.rmtree(model.probing_table, ignore_errors=True)
    cost = model.run(
        [
            *(model.program("CreateProbingPT"), "--num-scores", "4", "--num-lex-scores", "6", "--log-prob"),
            *("--input-pt", text, "--output-dir", model.probing_table),
        ]
    )
    text.unlink()
    return cost


def _entries(model: MosesModel) -> Iterator[list[bytes]]:
    """Source, target, scores, links, counts, sparse scores, and the reordering scores as a property."""
    reordering = model.phrase_table.with_name("reordering-table.wbe-msd-bidirectional-fe.gz")
    with xopen(model.phrase_table, "rb", threads=0) as phrases, xopen(reordering, "rb", threads=0) as orders:
        for phrase, order in zip(phrases, orders, strict=True):
            pair, _, scores = order.rpartition(_SEPARATOR)
            if not phrase.startswith(pair + _SEPARATOR):
                raise SinuheError(f"{reordering} is not in the order of the phrase table, at {pair!r}.")
            fields = phrase.rstrip(b" |\n").split(_SEPARATOR)
            yield [*fields[:5], b"", b"{{LexRO " + scores.strip() + b"}}"]


def _direct_probability(entry: list[bytes]) -> float:
    return float(entry[2].split()[2])
