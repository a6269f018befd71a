"""The biphrase table. Biphrases are numbered by source phrase, the most frequent first within each."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import as_int, inline

MAX_SOURCE = 7
MAX_TARGET = 9
SILENT = -2  # the target token of an unlinked source word; it is never output
BORROWED = 0x80  # in a link mask: the aligner left this target word unlinked

# A span of source words is numbered start * SPAN_STRIDE + length.
SPAN_STRIDE = 8

# How a part can be an overlap. A part in the middle of the target has no direction.
STRAIGHT, INVERTED, NO_DIRECTION = 0, 1, 2

# Columns of Table.statistics
LOG_COUNT, LOG_TARGET_COUNT, LEXICAL_FORWARD, LEXICAL_REVERSE, SPOKEN_TOKENS, SILENT_TOKENS = range(6)

RANK_BITS = 18  # a rank is a biphrase's number among those of its source phrase


class Phrases(NamedTuple):
    """The words of each biphrase."""

    source_tokens: np.ndarray  # int32
    source_offsets: np.ndarray  # int64[biphrases + 1]
    target_tokens: np.ndarray  # int32, with SILENT
    target_offsets: np.ndarray  # int64[biphrases + 1]
    links: np.ndarray  # uint8 for each target token: a bit for each source word it is linked to


class Table(NamedTuple):
    """What the model needs to know of the biphrases."""

    index: np.ndarray  # type: ignore[assignment]  # hash of the source words -> source phrase
    first_biphrase: np.ndarray  # int32[source phrases + 1]
    source_counts: np.ndarray  # int32[source phrases]: times in the corpus, as a biphrase or not
    counts: np.ndarray  # int32[biphrases]
    statistics: np.ndarray  # float32[biphrases, 6]
    parts: np.ndarray  # uint32, see pack_part: the proper parts of each biphrase
    part_offsets: np.ndarray  # int64[biphrases + 1]


@inline
def pack_part(span: int, entering: int, leaving: int, target_offset: int, rank: int) -> int:
    """`span` and `target_offset` are relative to the whole."""
    return span | entering << 6 | leaving << 8 | target_offset << 10 | rank << 14


@inline
def part_span(part: int) -> int:
    return as_int(part) & 63


@inline
def part_length(part: int) -> int:
    return part_span(part) & (SPAN_STRIDE - 1)


@inline
def entering_direction(part: int) -> int:
    """For a source prefix of the whole: STRAIGHT if it is its target prefix, INVERTED if its suffix."""
    return (as_int(part) >> 6) & 3


@inline
def leaving_direction(part: int) -> int:
    """For a source suffix of the whole: STRAIGHT if it is its target suffix, INVERTED if its prefix."""
    return (as_int(part) >> 8) & 3


@inline
def part_target_offset(part: int) -> int:
    return (as_int(part) >> 10) & 15


@inline
def part_rank(part: int) -> int:
    return as_int(part) >> 14


@inline
def first_link(links: int) -> int:
    """The offset of the first source word in a target token's link mask."""
    offset = 0
    while links >> offset & 1 == 0:
        offset += 1
    return offset


@inline
def spoken_tokens(table: Table, biphrase: int) -> int:
    return int(table.statistics[biphrase, SPOKEN_TOKENS])
