"""Bilingual dictionaries: as pairs of words, and as pairs of rows of two matrices."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from sinuhe.errors import InputError
from sinuhe.storage.lines import read_lines

Pair = tuple[str, str]


def read_dictionary(path: Path | str, encoding: str = "utf-8-sig") -> list[Pair]:
    """The distinct (source, target) pairs, in NFC. A line is a word and one or more translations.

    A line with a tab is split at tabs only, so that a phrase stays one entry. Numbers after a
    translation are scores, as `sinuhe embed induce` writes them, and are left out.
    """
    pairs: dict[Pair, None] = {}
    for number, line in enumerate(read_lines(path, encoding), 1):
        if "\r" in line.strip():
            raise InputError(
                f"{path}, line {number}: a lone CR does not end a line. Save it with LF or CRLF."
            )
        fields = _fields(unicodedata.normalize("NFC", line))
        if len(fields) == 1:
            raise InputError(
                f"{path}, line {number}: {fields[0][:60]!r} has no translation. "
                "Write a word and its translation, separated by a tab or a space."
            )
        for column, target in enumerate(fields[1:]):
            if column == 0 or not re.fullmatch(r"[-+]?[0-9.]+(e[-+]?[0-9]+)?", target):
                pairs[fields[0], target] = None
    if not pairs:
        raise InputError(f"{path} holds no pairs. Write a word and its translation on each line.")
    return list(pairs)


def _fields(line: str) -> list[str]:
    line = line.strip()
    fields = [field.strip() for field in line.split("\t" if "\t" in line else " ")]
    return [field for field in fields if field]


def index_pairs(
    pairs: Iterable[Pair],
    source_rows: Mapping[str, int],
    target_rows: Mapping[str, int],
    name: str = "The dictionary",
) -> np.ndarray:
    """int64[pairs, 2]: the rows of the pairs that have both vectors. `name` is for the error if none has."""
    pairs = list(pairs)
    found = [
        (source_rows[source], target_rows[target])
        for source, target in pairs
        if source in source_rows and target in target_rows
    ]
    if not found:
        sources = sum(source in source_rows for source, _ in pairs)
        targets = sum(target in target_rows for _, target in pairs)
        raise InputError(
            f"{name} has a coverage of 0%: none of its {len(pairs):,} pairs has both words in the vectors "
            f"({sources:,} have the source word, {targets:,} the target word). "
            "Check the order of the languages and the letter case."
        )
    return np.array(found, np.int64)
