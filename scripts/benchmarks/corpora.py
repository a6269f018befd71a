"""The tokenised data sets of the benchmarks, and where their files are in the data folder."""

from pathlib import Path
from typing import NamedTuple

from sinuhe.errors import InputError
from sinuhe.storage.lines import read_lines

DATA_SETS = ("multi30k.de-en", "multi30k.fr-en", "europarl-100k.fr-en")


def find(folder: Path, name: str) -> Path:
    """The file of this name, compressed or not."""
    for suffix in ("", ".gz", ".bz2", ".xz"):
        if (path := folder / (name + suffix)).is_file():
            return path.absolute()
    raise InputError(f"{folder} has no {name}, compressed or not. Check the folder that you gave.")


def count_words(lines: list[str]) -> int:
    return sum(len(line.split()) for line in lines)


class DataSet(NamedTuple):
    name: str
    folder: Path
    source: str  # language codes
    target: str

    @classmethod
    def named(cls, data: Path, name: str) -> "DataSet":
        corpus, pair = name.split(".")
        return cls(name, data / corpus, *pair.split("-"))

    def text(self, part: str, language: str) -> Path:
        return find(self.folder, f"{part}.tok.{language}")

    def links(self) -> Path:
        return find(self.folder, f"train.{self.source}-{self.target}.align")

    def sources(self, part: str) -> list[str]:
        return list(read_lines(self.text(part, self.source)))

    def references(self, part: str) -> list[str]:
        return list(read_lines(self.text(part, self.target)))

    def training_files(self, given_links: bool) -> dict[str, Path]:
        files = {"--alignments": self.links()} if given_links else {}
        for side, language in (("source", self.source), ("target", self.target)):
            files |= {f"--{side}": self.text("train", language), f"--dev-{side}": self.text("dev", language)}
        return files
