"""Tags, and the frame around the lines of a text: what is put back as it was, and never decoded.

A tag that encloses text is *formatting*. The model never sees it, and it is put back by the word
alignment. A tag that stands alone is an atom.
"""

from collections.abc import Container, Iterator

import regex

from sinuhe.text.atoms import EMOTICON, PLACEHOLDER, TAG
from sinuhe.text.html import BLOCK
from sinuhe.text.spans import Span

_TAG = regex.compile(TAG)
_TAG_NAME = regex.compile(r"</?([\w:.-]+)")
_CLOSED_NAME = regex.compile(r"</([\w:.-]{1,61})>")
_BLOCK = regex.compile(rf"</?(?i:{'|'.join(sorted(BLOCK))})[\s/>]")
_BREAK = regex.compile(rf"\n|(?<=[.!?])(?:\\r|\\n)+|{TAG}")
_SHORTCUT = regex.compile(r"\t(?:(?i:ctrl|alt|shift|cmd)[+-]\S{1,30}|F\d{1,2})$")

_PICTURE = rf"(?:(?=[\p{{Extended_Pictographic}}\p{{RI}}])\X|{EMOTICON})"
_LIST_MARKER = (
    r"(?:[-–—*+•‣◦▪●○■□►▶→·>]|#{1,6}|\[[ xX]\]|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})\)"
    r"|\d{1,3}(?:\.\d{1,3}){0,4}\.)\s+"
    r"|--?\w\S{0,60}(?: \S{1,60}){0,3}?\s{2,}|\d{1,2}(?:\.\d{1,2}){2,4} +"  # a line of help; a section
    r"|[•・]|[-–—](?=\p{Lu}(?:\p{Ll}|[ '’]\p{Ll}))"
)
_LEADING = regex.compile(
    rf"(?:{_LIST_MARKER}|{_PICTURE}\s*|(?:{PLACEHOLDER}){{1,9}}(?=\p{{Lu}}\p{{Ll}})){{1,9}}", regex.VERSION1
)
_TRAILING = regex.compile(rf"(?<=[.!?…。！？])(?:\s*(?:{PLACEHOLDER}|{_PICTURE})){{1,9}}$", regex.VERSION1)
# A long line that stops in the middle of a sentence.
_WRAPPED = regex.compile(r"(?<=[^\n<>\t]{35}[\p{L},] ?)\r?\n(?=\p{Ll})")


def tag_name(tag: str) -> str:
    return _TAG_NAME.findall(tag)[0]


def closed_names(text: str) -> frozenset[str]:
    """The names of the closing tags."""
    return frozenset(_CLOSED_NAME.findall(text)) if "</" in text else frozenset()


def is_formatting(text: str, closed: Container[str]) -> bool:
    if text[0] != "<" or not _TAG.fullmatch(text):
        return False
    return bool(_BLOCK.match(text)) or (not text.endswith("/>") and tag_name(text) in closed)


def line_spans(text: str) -> Iterator[Span]:
    """What lies between line breaks and HTML's block tags, without its margins. Wrapped lines are one."""
    start = 0
    if "\n" in text or "<" in text or "\\" in text:
        wrapped = {match.end() for match in _WRAPPED.finditer(text)}
        for match in _BREAK.finditer(text):
            if match.end() not in wrapped and (match[0][0] != "<" or _BLOCK.match(match[0])):
                yield from _without_margins(text, start, match.start())
                start = match.end()
    yield from _without_margins(text, start, len(text))


def _without_margins(text: str, start: int, end: int) -> Iterator[Span]:
    """Margins are white space, list markers, a menu item's shortcut, and atoms that cling to the outside."""
    line = text[start:end].lstrip()
    start, line = end - len(line), line.rstrip()
    if "\t" in line:
        line = _SHORTCUT.sub("", line).rstrip()
    first, stop = 0, len(line)
    if "/>" in line:
        empty = [match.span() for match in _TAG.finditer(line) if match[0].endswith("/>")]
        for begin, after in empty:
            if begin == first and not line[after : after + 1].isspace():
                first = after
        for begin, after in reversed(empty):
            if after == stop and not line[begin - 1].isspace():
                stop = begin
    if not line[first : first + 2].isalpha() or ")" in line[first : first + 5]:
        leading = _LEADING.match(line, first, max(first, stop))
        first = leading.end() if leading else first
    if first < stop and line[stop - 1] not in ".?!" and (trailing := _TRAILING.search(line, first, stop)):
        stop = trailing.start()
    if first < stop:
        yield start + first, start + stop
