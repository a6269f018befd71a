"""Cutting a line into sentences, and those into pieces that are short enough to decode."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

MAX_TOKENS = 100
SENTENCE_ENDS = frozenset([".", "!", "?", "...", "…", "。", "！", "？", "؟", "।"])
_UNSPACED_ENDS = frozenset("。！？")
_CLAUSE_ENDS = frozenset(";:；：")
_SHORTEST_CUT = 20


def sentence_spans(words: Sequence[str], glued: Sequence[bool]) -> list[range]:
    """A sentence ends at the first space after its final mark, unless lower case follows."""
    starts, after_end, has_word = [0], False, False
    for position, word in enumerate(words):
        follows_gap = not glued[position] or (position > 0 and words[position - 1] in _UNSPACED_ENDS)
        if after_end and follows_gap and _can_open(words, glued, position):
            starts.append(position)
            after_end = has_word = False
        if word in SENTENCE_ENDS:
            after_end = has_word
        elif word[0].isalnum() or word == ",":
            after_end = False
            has_word = has_word or not word.isdigit()  # "1." numbers a list item
    return [range(start, stop) for start, stop in pairwise([*starts, len(words)]) if start < stop]


def _can_open(words: Sequence[str], glued: Sequence[bool], position: int) -> bool:
    first = words[position][0]
    if first.isalnum():
        return not first.islower()
    if position + 1 == len(words) or words[position + 1][0].islower():
        return False
    # A spaced « opens and a spaced » closes; German »so« is glued to what it opens.
    return first == "«" or (glued[position + 1] and words[position + 1][0].isalnum())


def short_spans(words: Sequence[str], span: range) -> list[range]:
    """Parts of at most MAX_TOKENS, each ending at the last of the strongest marks in reach."""
    spans, start = [], span.start
    while span.stop - start > MAX_TOKENS:
        stops = range(start + MAX_TOKENS, start + _SHORTEST_CUT, -1)
        stop = max(stops, key=lambda stop: _strength(words[stop - 1]))
        spans.append(range(start, stop))
        start = stop
    return [*spans, range(start, span.stop)] if start < span.stop else spans


def _strength(word: str) -> int:
    if word in SENTENCE_ENDS:
        return 3
    if word in _CLAUSE_ENDS:
        return 2
    return int(word in ",，、،" or unicodedata.category(word[-1]) in ("Pd", "Pe"))
