"""What is known only from the text around it: Markdown's pairs, roles, and a project's own placeholders."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from sinuhe.errors import InputError
from sinuhe.text.atoms import CODE_SPAN, ESCAPE, PLACEHOLDER, TAG

ATOM, ACCESS_KEY, ROLE = "atom", "access key", "a role"
_SECONDS_FOR_A_PATTERN = 2.0


class Mark(NamedTuple):
    start: int
    end: int
    name: str  # ATOM, ACCESS_KEY, or what the two marks of a pair share
    closes: bool = False


_HINT = regex.compile(r"[*_~`&]|\][(\[]|\[/")
_ACCESS_KEY = regex.compile(r"(?<=\S ?)[(（][_&~][A-Za-z\d][)）]")
_OPAQUE = regex.compile("|".join([CODE_SPAN, f"(?P<tag>{TAG})", PLACEHOLDER, ESCAPE]), regex.VERSION1)
_ROLE = regex.compile(
    r"((?::[a-z:]{1,20}:)`)[^`<]{0,300}[^`< ]( <[^`<>]{1,300}>`)|(`)[^`<]{0,300}[^`< ]( <[^`<>]{1,300}>`__?)"
)
_TARGET = r"\((?:[^() ]|\([^() ]{0,100}\)){0,2000}(?: \"[^\"]{0,200}\")?\)"
_OUTSIDE = r"[\p{L}\p{N}--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"


def _emphasis(mark: str) -> str:
    """Not 2 * 3, *.txt, snake_case or __init__."""
    edge, mark = rf"{_OUTSIDE}|\{mark[0]}", regex.escape(mark)
    content = r"(?![a-z]+__)(?=[\w\x01\"'“„«(*¿¡$€£#@+-]).{1,500}?(?<! )"
    return rf"(?<!{edge})({mark}){content}({mark})(?!{edge})"


_PAIRS = [
    regex.compile(pattern, regex.VERSION1)
    for pattern in (
        rf"(!\[)[^\[\]]{{1,500}}(\]{_TARGET})",
        rf"(?<![\w\]])(\[)[^\[\]]{{1,500}}(\](?:{_TARGET}|\[[\w -]{{0,60}}\]))",
        *(rf"(\[{name}(?:=[^\]]{{1,300}})?\]).{{1,500}}?(\[/{name}\])" for name in ("[bius]", "[a-z]{2,8}")),
        *(_emphasis(mark) for mark in ("***", "**", "__", "~~", "*", "_")),
    )
]


def find_marks(text: str, placeholders: Sequence[str] = ()) -> list[Mark]:
    """In order. They do not overlap, and an earlier rule wins."""
    if not placeholders and not _HINT.search(text):
        return []
    marks: list[Mark] = []

    def take(found: list[Mark]) -> str:
        marks.extend(found)
        return _masked(text, found)

    for pattern in placeholders:
        taken = {at for mark in marks for at in range(mark.start, mark.end)}
        marks += (mark for mark in own_placeholders(text, pattern) if taken.isdisjoint(range(*mark[:2])))
    text = _masked(text, sorted(marks))
    text = take([Mark(match.start(), match.end(), ACCESS_KEY) for match in _ACCESS_KEY.finditer(text)][-1:])
    if "`" in text:
        text = take(list(_pairs(_ROLE, text, ROLE)))
    if "*" in text or "]" in text or text.count("_") > 1 or "~~" in text:
        text = _OPAQUE.sub(lambda match: ("\x01" if match["tag"] else "X") * len(match[0]), text)
        for number, pair in enumerate(_PAIRS):
            text = take(list(_pairs(pair, text, f"pair {number}")))
    return sorted(marks)


def own_placeholders(text: str, pattern: str) -> Iterator[Mark]:
    try:
        for match in regex.finditer(pattern, text, timeout=_SECONDS_FOR_A_PATTERN):
            if core := match[0].strip():
                start = text.index(core, match.start())
                yield Mark(start, start + len(core), ATOM)
    except TimeoutError:
        raise InputError(f"--placeholder {pattern!r} takes too long to match. Make it simpler.") from None


def _pairs(pattern: "regex.Pattern[str]", text: str, name: str) -> Iterator[Mark]:
    for match in pattern.finditer(text):
        opening, closing = (match.span(group) for group in range(1, pattern.groups + 1) if match[group])
        if text[opening[1] : closing[0]].strip():
            yield from (Mark(opening[0], opening[1], name), Mark(closing[0], closing[1], name, closes=True))


def _masked(text: str, marks: Sequence[Mark]) -> str:
    """An atom then counts as a word, and the mark of a pair as neither a word nor a space."""
    parts, done = [], 0
    for start, end, name, _ in marks:
        parts += [text[done:start], ("X" if name == ATOM else "\x01") * (end - start)]
        done = end
    return "".join(parts) + text[done:]
