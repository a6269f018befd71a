"""Raw text to tokens, by one regular expression. Every look ahead is bounded, so time is linear."""

import unicodedata
from functools import cache
from typing import NamedTuple

import regex

from sinuhe.corpus.languages import Conventions, conventions_of

# No token holds white space, so this stands for a space inside a tag.
SPACE_IN_TAG = "␣"

TAG = r"</?\p{L}[\w:.-]{0,60}(?: [^<>=]{0,60}=[^<>]{0,500}| ?/)?>|</?\d{1,3}/?>"
PLACEHOLDER = "|".join(
    [
        r"(?<!\d)%(?:\d{1,2}\$|\([\w.]{1,60}\))?[-+#]?\d{0,3}(?:\.\d{1,3})?(?:hh?|ll?|z)?[A-Za-z@]",
        r"(?<!\d)%\d{1,2}|%%",
        r"\{\{ ?[\w.-]{1,60} ?\}\}",
        r"\$?\{[\w.:/!,<>#+-]{0,80}\}",
        r"\$[A-Za-z_]\w*",
    ]
)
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
    word: str  # what the model sees, before truecasing
    text: str  # as it was written
    glued: bool  # no space came before it


def split_on_spaces(line: str) -> list[str]:
    """All that is done to text that is tokenised already."""
    return unicodedata.normalize("NFC", line).split()


class Tokenizer:
    def __init__(self, language: str) -> None:
        self._pattern = _pattern(conventions_of(language))

    def words(self, line: str) -> list[str]:
        """The `word` of each of `tokens(line)`, several times faster."""
        text = _plain_apostrophes(_normalise(line))
        words = self._pattern.findall(text)
        if "<" in text or "{" in text:
            return [word.replace(" ", SPACE_IN_TAG) for word in words]
        return words

    def tokens(self, line: str) -> list[Token]:
        text = _normalise(line)
        tokens, previous_end = [], -1
        for match in self._pattern.finditer(_plain_apostrophes(text)):
            start, end = match.span()
            tokens.append(Token(match[0].replace(" ", SPACE_IN_TAG), text[start:end], start == previous_end))
            previous_end = end
        return tokens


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
    if conventions.elision:
        alternatives.append(r"(?i:\p{L}{1,4}|\p{L}{2,5}qu|quell|quest)'(?=[\w%${<«\"“])")
        alternatives.append(r"(?<!')(?i:[cdjlmnst]|\p{L}{0,5}qu)'(?= \p{L})")  # with a stray space
    if conventions.clitics:
        clitic = r"'(?i:s|t|d|m|re|ve|ll)\b"
        alternatives.append(rf"(?<=[\w.}}>]){clitic}")
        joiners.append(rf"(?!{clitic})'")
    else:
        joiners.append("'")
    alternatives += [rf"(?![\p{{M}}\u200d]){letter}+(?:(?:{'|'.join(joiners)}){letter}+)*", _SYMBOL]
    return regex.compile("|".join(alternatives), regex.VERSION1)
