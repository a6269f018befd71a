"""Raw text to tokens, by one regular expression. Every look ahead is bounded, so time is linear."""

import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import repeat
from typing import NamedTuple

import regex

from sinuhe.text.accelerators import without_marks
from sinuhe.text.languages import Conventions, conventions_of
from sinuhe.text.markup import PLACEHOLDER, TAG, closed_names, is_formatting

# No token holds white space, so this stands for a space inside a tag.
SPACE_IN_TAG = "␣"

_URL_CHARACTER = r"""[^ <>"“”„«»()\[\]\p{Han}\u3000-\u30ff\uff00-\uffef]"""
_URL = (
    rf"(?:[A-Za-z]{{2,10}}://|www\.|mailto:)(?:{_URL_CHARACTER}|\({_URL_CHARACTER}{{0,100}}\))+"
    r"(?<![.,;:!?'’…])"
)
_EMAIL = r"\w[\w.+-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63})+"
_ENTITY = r"&(?:[A-Za-z]{2,10}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});"
_UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_SYMBOL = r"\.{2,}|-{2,}|\p{RI}{1,2}|[^ ](?:[\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f]|\u200d[^ \w]?)*"

_INVISIBLE = regex.compile("[\ufeff\u00ad\u200b]")


class Token(NamedTuple):
    word: str  # what the model sees, before truecasing: without the mark of an access key
    text: str  # as it was written
    glued: bool  # no space came before it


def split_on_spaces(line: str) -> list[str]:
    """All that is done to text that is tokenised already."""
    return unicodedata.normalize("NFC", line).split()


class Tokenizer:
    def __init__(self, language: str) -> None:
        self._pattern = _pattern(conventions_of(language))

    def words(self, line: str) -> list[str]:
        """What the model sees: the `word` of each of `tokens(line)` that is not formatting, and faster."""
        text = _plain_apostrophes(_normalise(line))
        found = self._pattern.findall(text)
        if "<" in text:
            closed = closed_names(text)
            found = [word for word in found if not is_formatting(word, closed)]
        return _as_words(found, text)

    def tokens(self, line: str) -> list[Token]:
        text = _normalise(line)
        plain = _plain_apostrophes(text)
        found = self._pattern.findall(plain)
        # Tokens tile the text, but for single spaces.
        starts, glued, end = [], [], 0
        for word in found:
            spaced = plain[end] == " "
            glued.append(end > 0 and not spaced)
            starts.append(end + spaced)
            end += spaced + len(word)
        texts = found
        if plain != text:
            texts = [text[start : start + len(word)] for start, word in zip(starts, found, strict=True)]
        columns = zip(_as_words(found, plain), texts, glued, strict=True)
        return list(map(tuple.__new__, repeat(Token), columns))


def locate(line: str, texts: Iterable[str]) -> list[tuple[int, int]]:
    """The spans, in `line` as it was given, of the texts of all its tokens."""
    if line.isascii():
        characters = [(at, at + 1) for at, character in enumerate(line) if not character.isspace()]
    else:
        # Normalising changes the number of characters only inside a grapheme.
        characters = [match.span() for match in regex.finditer(r"\X", line) for _ in _visible(match[0])]
    spans: list[tuple[int, int]] = []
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


def _as_words(found: list[str], text: str) -> list[str]:
    if "<" in text or "{" in text:
        found = [word.replace(" ", SPACE_IN_TAG) for word in found]
    return without_marks(found) if "&" in text or "_" in text else found


def _normalise(line: str) -> str:
    if not line.isascii():
        line = _INVISIBLE.sub(lambda match: " " if match[0] == "\u200b" else "", line)
    return " ".join(split_on_spaces(line))


def _plain_apostrophes(text: str) -> str:
    """l’eau and l'eau are the same words. A ’ that does not stand between letters is a quote."""
    return regex.sub(r"(?<=\w)’(?=\w)", "'", text) if "’" in text else text


@cache
def _pattern(conventions: Conventions) -> "regex.Pattern[str]":
    letter = rf"[\w--[{_UNSPACED_SCRIPTS}]]" if conventions.unspaced else r"\w"
    access_key = rf"(?!{_ENTITY})&(?=\p{{L}})(?!\w{{1,60}}=)"
    alternatives = [
        rf"{letter}++(?= |$|, )",  # most tokens; the rest of the list would find the same
        _URL,
        _EMAIL,
        TAG,
        PLACEHOLDER,
        _ENTITY,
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
    opening = rf"(?:(?<![\w&]){access_key})?(?![\p{{M}}\u200d])"
    alternatives += [rf"{opening}{letter}+(?:(?:{'|'.join(joiners)}){letter}+)*", _SYMBOL]
    return regex.compile("|".join(alternatives), regex.VERSION1)
