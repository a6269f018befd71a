"""Making every word aligned, so that a source span holds at most one biphrase."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import kernel, lean
from sinuhe.arrays.links import LINK_MASK, LINK_SHIFT
from sinuhe.arrays.ragged import Ragged
from sinuhe.biphrases.table import MAX_SOURCE, SILENT

# Columns of CompletedPairs.target. LINKED has a bit for each source word from LOWEST on.
WORD, LOWEST, HIGHEST, LINKED, WAS_UNLINKED = range(5)

_LONGEST_SENTENCE = LINK_MASK + 1


class AlignedPairs(NamedTuple):
    source: Ragged
    target: Ragged
    links: Ragged

    def between(self, first: int, stop: int) -> "AlignedPairs":
        return AlignedPairs(*(side.between(first, stop) for side in self))


class CompletedPairs(NamedTuple):
    source: Ragged
    target: np.ndarray  # int32[target tokens with silent ones, 5]; empty for a pair with no link
    target_offsets: np.ndarray  # int64[pairs + 1]
    reach: np.ndarray  # int32[source tokens, 2]: the first and past-the-last target position linked to each


@kernel
def complete(pairs: AlignedPairs) -> CompletedPairs:
    source, target, links = pairs
    rows = np.empty((len(source.tokens) + len(target.tokens), 5), np.int32)
    offsets = np.zeros(len(source.offsets), np.int64)
    words = np.empty((_LONGEST_SENTENCE, 5), np.int32)
    reach = np.empty((len(source.tokens), 2), np.int32)
    moved = np.empty(_LONGEST_SENTENCE, np.int32)
    for pair in range(len(offsets) - 1):
        pair_links = links.tokens[links.offsets[pair] : links.offsets[pair + 1]]
        offsets[pair + 1] = offsets[pair]
        if len(pair_links):
            tokens = target.tokens[target.offsets[pair] : target.offsets[pair + 1]]
            pair_words = words[: len(tokens)]
            pair_reach = reach[source.offsets[pair] : source.offsets[pair + 1]]
            _link_target_words(tokens, pair_links, pair_words)
            _find_reach(pair_links, pair_words, pair_reach)
            offsets[pair + 1] += _add_silent_tokens(pair_words, pair_reach, rows[offsets[pair] :])
            _move_reach(rows[offsets[pair] : offsets[pair + 1]], pair_reach, moved)
    return CompletedPairs(source, rows[: offsets[-1]], offsets, reach)


@lean
def _link_target_words(tokens: np.ndarray, links: np.ndarray, words: np.ndarray) -> None:
    """An unlinked word takes the links of the next linked one; at the end, of the previous."""
    for position in range(len(tokens)):
        words[position, WORD] = tokens[position]
        words[position, WAS_UNLINKED] = 1
    lender = 0
    for link in links:
        source, position = link >> LINK_SHIFT, link & LINK_MASK
        if words[position, WAS_UNLINKED]:
            words[position, WAS_UNLINKED] = 0
            words[position, LOWEST] = source
            words[position, LINKED] = 0
        words[position, HIGHEST] = source
        words[position, LINKED] |= 1 << min(source - words[position, LOWEST], MAX_SOURCE)
        lender = max(lender, position)
    for position in range(len(tokens) - 1, -1, -1):
        if words[position, WAS_UNLINKED]:
            for column in range(LOWEST, LINKED + 1):
                words[position, column] = words[lender, column]
        else:
            lender = position


@lean
def _find_reach(links: np.ndarray, words: np.ndarray, reach: np.ndarray) -> None:
    """The first and the past-the-last target position of each source word's translation; -1 if none."""
    for source in range(len(reach)):
        reach[source, 0] = -1
    for link in links:
        source, first = link >> LINK_SHIFT, link & LINK_MASK
        stop = first + 1
        while first > 0 and words[first - 1, WAS_UNLINKED]:
            first -= 1
        following = stop
        while following < len(words) and words[following, WAS_UNLINKED]:
            following += 1
        if reach[source, 0] < 0:
            reach[source, 0] = first
        reach[source, 1] = following if following == len(words) else stop


@lean
def _add_silent_tokens(words: np.ndarray, reach: np.ndarray, rows: np.ndarray) -> int:
    """An unlinked source word gets a token just before the translation of the next linked word; at
    the end, just after that of the previous."""
    last_linked = len(reach) - 1
    while reach[last_linked, 0] < 0:
        last_linked -= 1
    size = 0
    for position in range(len(words) + 1):
        if position == reach[last_linked, 1]:
            size = _add_silent_run(last_linked + 1, len(reach), rows, size)
        run_start = 0
        for source in range(last_linked + 1):
            if reach[source, 0] == position:
                size = _add_silent_run(run_start, source, rows, size)
            if reach[source, 0] >= 0:
                run_start = source + 1
        if position < len(words):
            for column in range(words.shape[1]):
                rows[size, column] = words[position, column]
            size += 1
    return size


@lean
def _add_silent_run(first: int, stop: int, rows: np.ndarray, size: int) -> int:
    for source in range(first, stop):
        rows[size, WORD] = SILENT
        rows[size, LOWEST] = rows[size, HIGHEST] = source
        rows[size, LINKED] = 1
        rows[size, WAS_UNLINKED] = 0
        size += 1
    return size


@lean
def _move_reach(rows: np.ndarray, reach: np.ndarray, moved: np.ndarray) -> None:
    """Count the silent tokens in the target positions of `reach`."""
    spoken = 0
    for position in range(len(rows)):
        if rows[position, WORD] != SILENT:
            moved[spoken] = position
            spoken += 1
    for source in range(len(reach)):
        if reach[source, 0] >= 0:
            reach[source, 0], reach[source, 1] = moved[reach[source, 0]], moved[reach[source, 1] - 1] + 1
    for position in range(len(rows)):
        if rows[position, WORD] == SILENT:
            reach[rows[position, LOWEST], 0], reach[rows[position, LOWEST], 1] = position, position + 1
