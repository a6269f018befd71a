"""Raw text to tokens, by one regular expression. Every look ahead is bounded, so time is linear."""

import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache
from itertools import repeat
from typing import NamedTuple

import regex

from sinuhe.text.accelerators import without_marks
from sinuhe.text.atoms import (
    CODE,
    DICTIONARY_SCRIPTS,
    ENTITY,
    PLACEHOLDER,
    SIGN,
    SPACE_IN_ATOM,
    TAG,
    UNSPACED_SCRIPTS,
)
from sinuhe.text.languages import Conventions, conventions_of
from sinuhe.text.marks import ATOM, Mark, find_marks
from sinuhe.text.markup import closed_names, is_formatting
from sinuhe.text.spans import Span

_SYMBOL = r"\.{2,}|-{2,}|\p{RI}{1,2}|[^ ](?:[\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f]|\u200d[^ \w]?)*"
_INVISIBLE = regex.compile("[\ufeff\u00ad\u200b]")
_WRITTEN_SOFT_HYPHEN = regex.compile(r"(?<=\w)&(?:shy|#0*173|#[xX]0*[aA][dD]);(?=\w)")
_NEEDS_A_DICTIONARY = regex.compile(rf"[{DICTIONARY_SCRIPTS}]")


class Token(NamedTuple):
    word: str  # what the model sees, before truecasing: without the mark of an access key
    text: str  # as it was written
    glued: bool  # no space came before it


def split_on_spaces(line: str) -> list[str]:
    """All that is done to text that is tokenised already."""
    return unicodedata.normalize("NFC", line).split()


class Tokenizer:
    def __init__(self, language: str, known: Container[str] = ()) -> None:
        """Words that are `known` are never cut by a dictionary, whose editions differ."""
        self._pattern, self._known = _pattern(conventions_of(language)), known

    def words(self, line: str) -> list[str]:
        """What the model sees: the `word` of each of `tokens(line)` that is not formatting, and faster."""
        text = _plain_apostrophes(_normalise(line))
        found, marks = self._find(text, ())
        if marks:
            found = [word for at, word in enumerate(found) if at not in marks or marks[at].name == ATOM]
        if "<" in text:
            closed = closed_names(text)
            found = [word for word in found if not is_formatting(word, closed)]
        return _as_words(found, text)

    def tokens(self, line: str) -> list[Token]:
        return self.parse(line)[0]

    def parse(self, line: str, placeholders: Sequence[str] = ()) -> tuple[list[Token], dict[int, Mark]]:
        """The tokens, and by position those that are marks."""
        text = _normalise(line)
        plain = _plain_apostrophes(text)
        found, marks = self._find(plain, placeholders)
        # Tokens tile the text, but for single spaces.
        ends, end = [], 0
        glued = [False] * len(found)
        for at, word in enumerate(found):
            if plain[end] == " ":
                end += 1
            elif at:
                glued[at] = True
            ends.append(end := end + len(word))
        texts = found
        if plain != text:
            texts = [text[end - len(word) : end] for end, word in zip(ends, found, strict=True)]
        columns = zip(_as_words(found, plain, marks), texts, glued, strict=True)
        return list(map(tuple.__new__, repeat(Token), columns)), marks

    def _find(self, text: str, placeholders: Sequence[str]) -> tuple[list[str], dict[int, Mark]]:
        found: list[str] = []
        marks, done = {}, 0
        for mark in find_marks(text, placeholders):
            found += self._between(text[done : mark.start])
            marks[len(found)], done = mark, mark.end
            found.append(text[mark.start : mark.end].lstrip())
        return found + self._between(text[done:]), marks

    def _between(self, text: str) -> list[str]:
        found = self._pattern.findall(text, concurrent=False)
        if not text.isascii() and _NEEDS_A_DICTIONARY.search(text):
            return [word for run in found for word in self._by_dictionary(run)]
        return found

    def _by_dictionary(self, run: str) -> Iterator[str]:
        if run in self._known or not _NEEDS_A_DICTIONARY.match(run):
            return iter([run])
        from icu4py.breakers import WordBreaker

        return iter(WordBreaker(run, "und"))


def locate(line: str, texts: Iterable[str]) -> list[Span]:
    """The spans, in `line` as it was given, of the texts of all its tokens."""
    line = _with_soft_hyphens(line)
    if line.isascii():
        characters = [(at, at + 1) for at, character in enumerate(line) if not character.isspace()]
    else:
        # Normalising changes the number of characters only inside a grapheme.
        characters = [match.span() for match in regex.finditer(r"\X", line) for _ in _visible(match[0])]
    spans: list[Span] = []
    done, last = 0, len(characters) - 1
    for text in texts:
        first, done = done, done + len(text) - text.count(" ")
        start, end = characters[min(first, last)][0], characters[min(done - 1, last)][1]
        # A token may be only a part of a grapheme, as the > of a tag is if an accent follows it.
        exact = line.find(text, max(start, spans[-1][1] if spans else 0), end)
        spans.append((start, end) if exact < 0 else (exact, exact + len(text)))
    return spans


def _visible(grapheme: str) -> str:
    if grapheme.isalnum() and len(grapheme) == 1 and unicodedata.is_normalized("NFC", grapheme):
        return grapheme
    return "".join(split_on_spaces(_INVISIBLE.sub("", grapheme)))


def _as_words(found: list[str], text: str, marks: Container[int] = ()) -> list[str]:
    if " " in "".join(found):
        found = [word.replace(" ", SPACE_IN_ATOM) for word in found]
    return without_marks(found, marks) if "&" in text or "_" in text or "~" in text else found


def _with_soft_hyphens(line: str) -> str:
    """Of the same length, so that positions hold."""
    return _WRITTEN_SOFT_HYPHEN.sub(lambda match: "\u00ad" * len(match[0]), line) if "&" in line else line


def _normalise(line: str) -> str:
    line = _with_soft_hyphens(line)
    if not line.isascii():
        line = _INVISIBLE.sub(lambda match: " " if match[0] == "\u200b" else "", line)
    return " ".join(split_on_spaces(line))


def _plain_apostrophes(text: str) -> str:
    """l’eau and l'eau are the same words. A ’ that does not stand between letters is a quote."""
    return regex.sub(r"(?<=\w)’(?=\w)", "'", text) if "’" in text else text


@cache
def _pattern(conventions: Conventions) -> "regex.Pattern[str]":
    apart = DICTIONARY_SCRIPTS + UNSPACED_SCRIPTS * conventions.unspaced
    letter = rf"[\w--[{apart}]]"
    access_key = rf"(?!{ENTITY})[&~](?=\p{{L}})(?!\w{{1,60}}=)"
    alternatives = [
        # Most tokens; the rest of the list would find the same.
        rf"{letter}++(?= |$|, |\.$)|[.,](?= |$)",
        rf"(?!\p{{L}}(?:[\p{{L}}']|-\p{{Ll}})*+[.,;:!?]?(?: |$))(?:{CODE}|{TAG}|{PLACEHOLDER})",
        rf"[\w&&[{DICTIONARY_SCRIPTS}]]+",
        rf"(?:{'|'.join(conventions.abbreviations.split())})\.(?= )",
        r"(?:\p{L}\.){2,8}(?![\w.])",  # U.S., z.B.
        r"\p{Lu}\.(?= )|\p{Ll}\.(?= \p{L}\.)",  # an initial; z. B.
        r"\p{L}{1,10}\+\+(?!\w)|\p{Lu}#(?!\w)",  # C++, C#
    ]
    if conventions.ordinal_dot:
        alternatives.append(r"\d{1,2}\.(?= \p{L})")
    joiners = [r"[-‐‑.·]", r"(?<=\d)[,:/](?=\d)", r"(?<=\p{Lu})&(?=\p{Lu})"]
    joiners += [rf"(?<=\p{{L}}){access_key}(?=\p{{Ll}})", rf"-{access_key}"]
    if conventions.elision:
        alternatives.append(r"[&_]?(?i:\p{L}{1,4}|\p{L}{2,5}qu|quell|quest)'(?=[\w%${<&«\"“])")
        alternatives.append(r"(?<!')(?i:[cdjlmnst]|\p{L}{0,5}qu)'(?= \p{L})")  # with a stray space
    if conventions.clitics:
        clitic = r"'(?i:s|t|d|m|re|ve|ll)\b"
        alternatives.append(rf"(?<=[\w.}}>]){clitic}")
        joiners.append(rf"(?!{clitic})'")
    else:
        joiners.append("'")
    opening = rf"(?:(?<![\w&]){access_key}|{SIGN})?(?![\p{{M}}\u200d])"
    alternatives += [rf"{opening}{letter}+(?:(?:{'|'.join(joiners)}){letter}+)*", _SYMBOL]
    return regex.compile(f"(?! )(?:{'|'.join(alternatives)})", regex.VERSION1)
