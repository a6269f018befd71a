"""Pairs of texts, from line-parallel files or from files that hold both languages."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from sinuhe.corpus.lines import name_of, read_lines
from sinuhe.corpus.po import read_po
from sinuhe.errors import InputError

# (path, source language, target language, counts of what is left out, by reason) to (source, target) pairs
CorpusReader = Callable[[Path, str, str, Counter[str]], Iterator[tuple[str, str]]]

_READERS: dict[str, CorpusReader] = {".po": read_po}
_ARCHIVES = (".gz", ".bz2", ".xz", ".zst")


class TextPair(NamedTuple):
    source: str
    target: str
    links: str | None = None  # a line of the alignment file, if there is one
    context: str | None = None  # the msgctxt, if there is one


def reader_for(path: Path) -> CorpusReader:
    plain = path.with_suffix("") if path.suffix.lower() in _ARCHIVES else path
    if plain.suffix.lower() not in _READERS:
        raise InputError(
            f"{name_of(path)} is not in a format that --corpus reads ({', '.join(_READERS)}). "
            "For text with one segment a line, use --source and --target."
        )
    return _READERS[plain.suffix.lower()]


def read_parallel(source: Path, target: Path, alignments: Path | None, encoding: str) -> Iterator[TextPair]:
    """The files are read in step, so that one program can feed them through pipes."""
    paths = [source, target] if alignments is None else [source, target, alignments]
    rows = zip_longest(*(read_lines(path, encoding) for path in paths))
    for complete_rows, row in enumerate(rows):
        if None in row:
            counts = [complete_rows + (line is not None) for line in row]
            for rest in rows:
                counts = [count + (line is not None) for count, line in zip(counts, rest, strict=True)]
            sizes = ", ".join(
                f"{name_of(path)} has {count}" for path, count in zip(paths, counts, strict=True)
            )
            raise InputError(
                f"The files have different numbers of lines: {sizes}. "
                "Line n of each must belong to the same pair: look for a missing, split or extra line."
            )
        yield TextPair(*row)
