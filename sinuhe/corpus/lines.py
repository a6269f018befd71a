"""Streaming the lines of a plain, possibly compressed, text file."""

from collections.abc import Iterator
from pathlib import Path

from xopen import xopen


def read_lines(path: Path | str, encoding: str = "utf-8-sig") -> Iterator[str]:
    with xopen(path, "rt", encoding=encoding, newline="\n", threads=0) as file:
        for line in file:
            yield line.removesuffix("\n").removesuffix("\r")
