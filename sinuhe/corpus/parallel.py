"""Pairs of texts, and reading them from line-parallel files."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from sinuhe.corpus.lines import name_of, read_lines
from sinuhe.errors import InputError


class TextPair(NamedTuple):
    source: str
    target: str
    links: str | None = None  # a line of the alignment file, if there is one
    context: str | None = None  # the msgctxt, if there is one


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
