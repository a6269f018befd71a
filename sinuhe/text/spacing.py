"""Detokenising: which neighbours are written with no space between them.

How a language spaces its marks („so“, « ainsi » ?, “so”?) is counted in the training text. Marks that
are spaced both ways, like quotes, slashes and tags, follow the source where they came from it.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import regex

from sinuhe.text.tokenizer import Token

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\u3000-\u303f\uff00-\uff65]")
_CLOSING = frozenset([*".,;:!?)]}…”’،؛؟।", "..."])
_OPENING = frozenset("([{¿¡„‚")
_TYPOGRAPHIC_QUOTES = frozenset("«»‹›“”‘’")
_STRAIGHT_QUOTES = frozenset("\"'")
_UNITS = frozenset("%‰°$€£¥")
_FIXED = _CLOSING | _OPENING | _TYPOGRAPHIC_QUOTES | _UNITS
_APOSTROPHE = "apostrophe"


class Glue(NamedTuple):
    """Whether a token takes away the space before it, and the one after it."""

    left: bool
    right: bool


def count_habits(lines: Iterable[Sequence[Token]]) -> Counter[tuple[str, str, bool]]:
    """How often each (mark, side) was glued to a word and not, and how often apostrophes were curly."""
    counts: Counter[tuple[str, str, bool]] = Counter()
    for tokens in lines:
        for position, token in enumerate(tokens):
            if not _is_mark(token.word):
                if "'" in token.word:
                    counts["'", _APOSTROPHE, "’" in token.text] += 1
                continue
            if position > 0 and tokens[position - 1].word[-1].isalnum():
                counts[token.word, "left", token.glued] += 1
            if position + 1 < len(tokens) and tokens[position + 1].word[0].isalnum():
                counts[token.word, "right", tokens[position + 1].glued] += 1
    return counts


def habits_from(counts: Counter[tuple[str, str, bool]]) -> dict[str, Any]:
    """The majority of each count, as JSON."""
    habits: dict[str, Any] = {"left": {}, "right": {}, _APOSTROPHE: {}}
    for mark, side, _ in sorted(counts):
        habits[side][mark] = counts[mark, side, True] > counts[mark, side, False]
    return habits


class Spacing:
    def __init__(self, habits: dict[str, Any], unspaced: bool = False) -> None:
        self._left: dict[str, bool] = habits["left"]
        self._right: dict[str, bool] = habits["right"]
        self._unspaced = unspaced
        self.apostrophe = "’" if habits[_APOSTROPHE].get("'") else "'"

    def glued(
        self,
        words: Sequence[str],
        origins: Sequence[int | None],
        copied: Sequence[bool],
        source: Sequence[Token],
    ) -> list[bool]:
        """Whether each word follows the last with no space. `origins` are where words stand in `source`."""
        origins = _with_twins_in_order(words, origins, source)
        glues = self._glues(words, origins, source)
        result = [True] * len(words)
        for position in range(1, len(words)):
            before, word, origin = words[position - 1], words[position], origins[position]
            result[position] = glues[position - 1].right or glues[position].left
            if origin is not None and origins[position - 1] == origin - 1:
                if copied[position - 1] and copied[position]:
                    result[position] = source[origin].glued
                elif source[origin].glued and not self._wants_space(before, word):
                    result[position] = True
            if self._unspaced and (_UNSPACED.match(before[-1]) or _UNSPACED.match(word)):
                result[position] = True
        return result

    def _glues(
        self, words: Sequence[str], origins: Sequence[int | None], source: Sequence[Token]
    ) -> list[Glue]:
        glues, quotes = [], _Quotes(words)
        for position, (word, origin) in enumerate(zip(words, origins, strict=True)):
            unseen_quote = word in _TYPOGRAPHIC_QUOTES and word not in self._left and word not in self._right
            if word[0].isalnum():
                glue = Glue(False, word[-1] == "'")
            elif word[0] == "'" and len(word) > 1:
                glue = Glue(True, False)
            elif origin is not None and (word not in _FIXED or unseen_quote):
                glue = _glue_in_source(source, origin)
            elif word in _STRAIGHT_QUOTES:
                glue = quotes.glue_at(position)
            elif word in _UNITS:
                glue = self._glue_to_number(words, position)
            else:
                glue = self._usual_glue(word)
            quotes.note(word, glue)
            glues.append(glue)
        return glues

    def _usual_glue(self, mark: str) -> Glue:
        left = self._left.get(mark, mark in _CLOSING)
        right = self._right.get(mark, mark in _OPENING or (mark in "“‘" and not left))
        return Glue(left and mark not in _OPENING, right and mark not in _CLOSING)

    def _glue_to_number(self, words: Sequence[str], position: int) -> Glue:
        unit = words[position]
        if position > 0 and words[position - 1][-1].isdigit():
            return Glue(self._left.get(unit, unit in "%‰°"), unit == "°" and self._right.get(unit, False))
        before_number = position + 1 < len(words) and words[position + 1][0].isdigit()
        return Glue(False, before_number and self._right.get(unit, True))

    def _wants_space(self, before: str, word: str) -> bool:
        """Whether the target language overrules the source's lack of a space, as French does before "?"."""
        return (word in _FIXED - _OPENING and self._left.get(word) is False and word not in "“‘«") or (
            before == "«" and self._right.get(before) is False
        )


class _Quotes:
    """Tells opening straight quotes from closing ones, while a line is walked from left to right."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words = words
        self._to_come = Counter(word for word in words if word in _STRAIGHT_QUOTES)
        self._is_open = dict.fromkeys(_STRAIGHT_QUOTES, False)

    def glue_at(self, position: int) -> Glue:
        quote = self._words[position]
        before = self._words[position - 1] if position > 0 else "("
        after = self._words[position + 1] if position + 1 < len(self._words) else "."
        if before in _OPENING:
            opens = True
        elif self._is_open[quote] or (after in _CLOSING and after not in ("...", "…")):
            opens = False
        elif self._to_come[quote] % 2 == 0:
            opens = True
        elif quote == '"':  # its partner is on another line
            opens = before not in (",", ".", "!", "?")
        else:  # an apostrophe, as in the members' rights
            opens = self._to_come[quote] > 1 and not before.endswith("s")
        return Glue(not opens, opens)

    def note(self, word: str, glue: Glue) -> None:
        if word in _STRAIGHT_QUOTES:
            self._to_come[word] -= 1
            self._is_open[word] = glue.right and not glue.left


def _is_mark(word: str) -> bool:
    return word == "..." or (len(word) == 1 and unicodedata.category(word)[0] in "PS")


def _with_twins_in_order(
    words: Sequence[str], origins: Sequence[int | None], source: Sequence[Token]
) -> list[int | None]:
    """Links cannot tell the marks of @@ or *** apart, so such runs are matched by their order instead."""
    result, repeated = list(origins), _runs(words)
    originals = _runs([token.word for token in source]) if repeated else {}
    for kind, runs in repeated.items():
        for run, original in zip(runs, originals.get(kind, ()), strict=False):
            result[run.start : run.stop] = original
    return result


def _runs(words: Sequence[str]) -> dict[tuple[str, int], list[range]]:
    """Where each mark is repeated, by the mark and the length of the run."""
    runs: dict[tuple[str, int], list[range]] = {}
    stop = 0
    for word, group in groupby(words):
        start, stop = stop, stop + len(list(group))
        if stop - start > 1 and _is_mark(word):
            runs.setdefault((word, stop - start), []).append(range(start, stop))
    return runs


def _glue_in_source(source: Sequence[Token], position: int) -> Glue:
    """A missing space belongs to the neighbour that clings more, and moves with it."""
    token = source[position]
    before = source[position - 1].word if position > 0 else ""
    after = source[position + 1] if position + 1 < len(source) else None
    cling = _cling(token.word)
    left = token.glued and before not in _OPENING and not (len(before) > 1 and before.endswith("'"))
    right = after is not None and after.glued and after.word not in _CLOSING
    return Glue(
        left and (before in _CLOSING or cling >= _cling(before)),
        right and after is not None and (after.word in _OPENING or cling >= _cling(after.word)),
    )


def _cling(word: str) -> int:
    """Words cling least, then placeholders, then tags, then marks."""
    if word[0].isalnum():
        return 0
    if len(word) == 1 or word[0] == "'":
        return 3
    return 2 if word[0] == "<" else 1
