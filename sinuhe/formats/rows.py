"""The rows of a TSV, CSV or `source ||| target` file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from sinuhe.errors import InputError
from sinuhe.formats.names import format_suffix
from sinuhe.storage.lines import TextFile

SAMPLE_LINES = 1000
_PIPES = "|||"
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\W*')  # Excel's own first line
_SPREADSHEET_CELL = r'(?:"(?:[^"]|"")*+(?:"|\Z)|[^"\t\n]*+)'
_SPREADSHEET_TSV = re.compile(rf"{_SPREADSHEET_CELL}(?:[\t\n]{_SPREADSHEET_CELL})*+")


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, and without the empty ones at the end


def read_rows(file: TextFile) -> Iterator[Row]:
    """The rows that are not empty."""
    for line, cells in _split(file):
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(line, cells)


def _split(file: TextFile) -> Iterator[tuple[int, list[str]]]:
    name, suffix = file.name, format_suffix(file.path)
    rest = file.lines()
    sample = list(islice(rest, SAMPLE_LINES))
    if len(sample) == 1 and "\r" in sample[0]:
        raise InputError(f"{name}, line 1: lines end with CR alone. Save the file with LF or CRLF line ends.")
    if sample and (hint := _SEPARATOR_HINT.fullmatch(sample[0])):
        return _quoted_rows(chain(sample[1:], rest), hint[1], name, 2)
    lines = chain(sample, rest)
    if suffix == ".csv":
        return _quoted_rows(lines, max("\t;,", key=lambda mark: _regularity(sample, mark)), name, 1)
    tabs, pipes = (sum(mark in line for line in sample) for mark in ("\t", _PIPES))
    if pipes and pipes >= tabs and (suffix != ".tsv" or not tabs):
        return enumerate((line.split(_PIPES) for line in lines), 1)
    return _tab_rows(lines, name)


def _regularity(sample: list[str], separator: str) -> tuple[int, bool]:
    """How many rows this separator cuts into the same number of cells, and whether that is two."""
    widths: Counter[int] = Counter()
    with suppress(InputError):  # the sample may end inside a cell
        for _, cells in _quoted_rows(sample, separator, "", 1):
            widths[len(cells)] += 1
    return max(((rows, width == 2) for width, rows in widths.items() if width > 1), default=(0, False))


def _tab_rows(lines: Iterator[str], name: str) -> Iterator[tuple[int, list[str]]]:
    """Spreadsheets quote TSV as they do CSV. In a corpus, quotes are text. The first ones tell which."""
    for number, line in enumerate(lines, 1):
        if '"' in line:
            sample = [line, *islice(lines, SAMPLE_LINES)]
            text = "\n".join(sample)
            closed = text.count('"') % 2 == 0 or (len(sample) > SAMPLE_LINES and text.count('"') > 1)
            if closed and _SPREADSHEET_TSV.fullmatch(text):
                yield from _quoted_rows(chain(sample, lines), "\t", name, number)
            else:
                yield from enumerate((line.split("\t") for line in chain(sample, lines)), number)
            return
        yield number, line.split("\t")


def _quoted_rows(
    lines: Iterable[str], separator: str, name: str, first_line: int
) -> Iterator[tuple[int, list[str]]]:
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    number = first_line
    try:
        for cells in reader:
            yield number, cells
            number = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{name}, line {number}: a quoted cell is not closed where it should be ({error}). "
            'Put the whole cell in quotes, and write each " inside it as "".'
        ) from None
