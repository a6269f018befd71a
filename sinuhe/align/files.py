"""Aligning two files."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

from sinuhe.align.aligner import Aligner
from sinuhe.align.hmm import LONGEST
from sinuhe.errors import InputError
from sinuhe.formats.parallel import read_parallel
from sinuhe.progress import log
from sinuhe.storage.lines import TextFile, is_standard_stream, require_file

_SEPARATOR = "\t"  # no token holds white space


def align_files(
    model: Path, source: TextFile, target: TextFile, *, tokens: bool, scores: bool, workers: int | None
) -> Iterator[str]:
    """A line for each pair: its tokens if they are wanted, its Pharaoh links, and its score if wanted."""
    _check(source, target)
    pairs = ((pair.source, pair.target) for pair in read_parallel(source, target))
    unaligned = first_unaligned = 0
    for line, alignment in enumerate(Aligner(model, workers=workers).align(pairs, tokens=tokens), 1):
        fields = [" ".join(alignment.source), " ".join(alignment.target)] if tokens else []
        fields.append(" ".join(f"{left}-{right}" for left, right in alignment.links))
        if scores:
            fields.append("" if alignment.score is None else f"{alignment.score:.3f}")
        if alignment.score is None:
            unaligned, first_unaligned = unaligned + 1, first_unaligned or line
        yield _SEPARATOR.join(fields)
    if unaligned:
        reason = f"Pairs with an empty side, or over {LONGEST} tokens on one, are not aligned"
        log.info("%s: %s, the first at line %d.", reason, f"{unaligned:,}", first_unaligned)


def _check(source: TextFile, target: TextFile) -> None:
    """Files that can be read twice are read through first, so that a fault in them leaves no output."""
    paths = (source.path, target.path)
    if all(map(is_standard_stream, paths)):
        raise InputError("Only one input can be standard input (-). Give the other as a file.")
    for path in paths:
        require_file(path)
    if all(path.is_file() and not is_standard_stream(path) for path in paths):
        deque(read_parallel(source, target), maxlen=0)
