"""Detokenising: which neighbours are written with no space between them.

How a language spaces its marks („so“, « ainsi » ?, “so”?) is counted in the training text. Marks that
are spaced both ways, like slashes and tags, follow the source where they came from it.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, count, groupby
from operator import eq, not_
from typing import Any, NamedTuple

import regex

from sinuhe.text.atoms import DICTIONARY_SCRIPTS, UNITS, UNSPACED_SCRIPTS
from sinuhe.text.languages import conventions_of
from sinuhe.text.quotes import QuoteStyles
from sinuhe.text.tokenizer import Token

_UNSPACED = regex.compile(rf"[{UNSPACED_SCRIPTS}\u3000-\u303f\uff00-\uff65]")
_RUNS_ON = regex.compile(rf"[{DICTIONARY_SCRIPTS}]")
_SPACED_MARK = regex.compile(r"(?<=[\w)»])([ \u00a0\u202f])([?!:;»›%‰€$°])(?!\w)|([«‹])([ \u00a0\u202f])")
_CLOSING = frozenset([*".,;:!?)]}…”’،؛؟।", "..."])
_OPENING = frozenset("([{¿¡„‚")
_TYPOGRAPHIC_QUOTES = frozenset("«»‹›“”‘’")
_SPACED_QUOTES = frozenset("«»‹›")
_FIXED = _CLOSING | _OPENING | _TYPOGRAPHIC_QUOTES | UNITS
_APOSTROPHE, _SPACES = "apostrophe", "spaces"


class Glue(NamedTuple):
    """Whether a token takes away the space before it, and the one after it."""

    left: bool
    right: bool


_LOOSE, _ELIDED = Glue(False, False), Glue(False, True)
Habits = Counter[tuple[str, str, bool | str]]


def count_spaces(lines: Iterable[str]) -> Habits:
    """How often each kind of space, breaking or not, stood between a mark and its word."""
    matches = (match for line in lines for match in _SPACED_MARK.finditer(line))
    return Counter((match[2] or match[3], _SPACES, match[1] or match[4]) for match in matches)


def count_habits(lines: Iterable[Sequence[Token]]) -> Habits:
    """How often each (mark, side) was glued to a word and not, and how often apostrophes were curly."""
    counts: Habits = Counter()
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


def habits_from(counts: Habits) -> dict[str, Any]:
    """The majority of each count, as JSON."""
    habits: dict[str, Any] = {"left": {}, "right": {}, _APOSTROPHE: {}, _SPACES: {}}
    for mark, side in sorted({key[:2] for key in counts}):
        values: Sequence[bool | str] = " \u00a0\u202f" if side == _SPACES else (False, True)
        habits[side][mark] = max((counts[mark, side, value], -at, value) for at, value in enumerate(values))[
            2
        ]
    return habits


class Spacing:
    def __init__(self, habits: dict[str, Any], language: str, known: Mapping[str, int]) -> None:
        """`known` ranks the words of the target language."""
        self._left: dict[str, bool] = habits["left"]
        self._right: dict[str, bool] = habits["right"]
        self._spaces = {mark: space for mark, space in habits.get(_SPACES, {}).items() if space != " "}
        self._unspaced = conventions_of(language).unspaced
        self.language, self.quotes = (
            language,
            QuoteStyles(known, *([{}] * 2 if self._unspaced else [self._left, self._right])),
        )
        self.apostrophe = "’" if habits[_APOSTROPHE].get("'") else "'"

    def gaps(
        self,
        words: Sequence[str],
        origins: Sequence[int | None],
        copied: Sequence[bool],
        source: Sequence[Token],
        opens: Mapping[int, bool],
    ) -> list[str]:
        """What stands before each word, and after the last.

        `origins` are where words stand in `source`. `opens` tells the two quotes of each pair apart.
        """
        origins = _with_twins_in_order(words, origins, source)
        glues = [_LOOSE] * len(words)
        for at in compress(count(), map(not_, map(str.isalpha, words))):
            glues[at] = (
                self._quote_glue(words[at], opens[at])
                if at in opens
                else self._glue(words, at, origins[at], source)
            )
        gaps = [""] * (len(words) + 1)
        for position in range(1, len(words)):
            before, word, origin = words[position - 1], words[position], origins[position]
            if (
                origin is None
                and glues[position - 1] is glues[position] is _LOOSE
                and word.isascii()
                and before.isascii()
            ):
                gaps[position] = " "  # most gaps
                continue
            glued = glues[position - 1].right or glues[position].left
            if origin is not None and origins[position - 1] == origin - 1 and position not in opens:
                if copied[position - 1] and copied[position] and position - 1 not in opens:
                    is_final = position == len(words) - 1 and before[-1].isalnum()
                    glued = source[origin].glued and not (is_final and self._wants_space(before, word))
                elif source[origin].glued and not self._wants_space(before, word):
                    glued = True
            if glued and word[0].isdigit() and position > 1 and before in ".,:/" and not gaps[position - 1]:
                glued = not words[position - 2][-1].isdigit()  # two numbers must not become one
            elif glued and len(word) > 1 < len(before) and copied[position] and copied[position - 1]:
                glued = origins[position - 1] == (origin or 0) - 1  # nor two atoms that stood apart
            if not glued and not (before.isascii() and word.isascii()):
                glued = self._runs_on(before, word)
            if not glued:
                gaps[position] = self._space(before, word) if self._spaces else " "
        return gaps

    def _runs_on(self, before: str, word: str) -> bool:
        if self._unspaced and (_UNSPACED.match(before[-1]) or _UNSPACED.match(word)):
            return True
        return bool(_RUNS_ON.match(before[-1]) and _RUNS_ON.match(word))

    def _space(self, before: str, word: str) -> str:
        if before in "«‹":
            return self._spaces.get(before, " ")
        is_its_own = word not in "«‹" and (word not in UNITS or before[-1].isdigit())
        return self._spaces.get(word, " ") if is_its_own else " "

    def _glue(self, words: Sequence[str], position: int, origin: int | None, source: Sequence[Token]) -> Glue:
        word = words[position]
        if word[0].isalnum():
            return _ELIDED if word[-1] == "'" else _LOOSE
        if word[0] == "'" and (len(word) > 1 or origin is None):  # it's, the members' rights
            return Glue(True, False)
        if origin is not None and (word not in _FIXED or word in _TYPOGRAPHIC_QUOTES):
            return _glue_in_source(source, origin)
        if word in UNITS:
            return self._glue_to_number(words, position)
        if word in "([" and origin is not None and source[origin].glued:  # file(s)
            return Glue(source[origin - 1].word[-1].isalnum() and source[origin - 1].word.isascii(), True)
        return self._usual_glue(word)

    def _quote_glue(self, quote: str, opens: bool) -> Glue:
        is_glued = quote not in _SPACED_QUOTES or (self._right if opens else self._left).get(quote, True)
        return Glue(is_glued and not opens, is_glued and opens)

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
        if before == "«":
            return self._right.get(before) is False
        if word in UNITS and not before[-1].isdigit():
            return False
        return word in _FIXED - _OPENING and self._left.get(word) is False and word not in "“‘«"


def _is_mark(word: str) -> bool:
    return word == "..." or (len(word) == 1 and unicodedata.category(word)[0] in "PS")


def _with_twins_in_order(
    words: Sequence[str], origins: Sequence[int | None], source: Sequence[Token]
) -> Sequence[int | None]:
    """Links cannot tell the marks of @@ or *** apart, so such runs are matched by their order instead."""
    if not any(map(eq, words, words[1:])):
        return origins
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
