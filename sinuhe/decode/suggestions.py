"""Translations of spans that the caller brings: glossary terms, markup, taught phrases."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sinuhe.biphrases.table import MAX_SOURCE, SPAN_STRIDE
from sinuhe.decode.fallbacks import Candidate
from sinuhe.model.lattice import Lattices


class Suggestion(NamedTuple):
    """Target words for the tokens [start, end) of a sentence. Forced ones must not overlap each other."""

    start: int
    end: int
    words: tuple[str, ...]
    forced: bool = True  # it is the only way to cover these tokens
    copied: bool = False  # the words are those tokens, one for one
    bonus: float = 0.0  # if not forced: by how many nats it beats the table's best translation


def placed(suggestions: Sequence[Sequence[Suggestion]], offsets: np.ndarray) -> list[Suggestion]:
    """With positions that count through the batch."""
    return [
        each._replace(start=first + each.start, end=first + each.end)
        for first, own in zip(offsets.tolist(), suggestions, strict=False)
        for each in own
    ]


def clear_forced_spans(lattices: Lattices, suggestions: Sequence[Suggestion]) -> np.ndarray:
    """Take out each occurrence that touches a forced token, and mark those tokens."""
    forced = np.zeros(lattices.offsets[-1], bool)
    for each in suggestions:
        forced[each.start : each.end] |= each.forced
    if forced.any():
        before = np.concatenate(([0], np.cumsum(forced)))
        starts, lengths = np.divmod(np.arange(len(lattices.spans)), SPAN_STRIDE)
        lattices.spans["size"][before[np.minimum(starts + lengths, len(forced))] > before[starts]] = 0
    return forced


def candidates_of(suggestion: Suggestion) -> Iterator[tuple[int, Candidate]]:
    """With their positions. A span longer than any biphrase goes on in pieces that write nothing."""
    start, end, words = suggestion[:3]
    for position in range(start, end, MAX_SOURCE):
        own = words if position == start else ()
        yield position, Candidate(own, {}, suggestion.copied, min(end - position, MAX_SOURCE))
