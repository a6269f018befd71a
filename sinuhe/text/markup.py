"""What in raw text is not language: tags, placeholders, and the frame around lines.

A tag that encloses text is *formatting*. The model never sees it, and it is put back by the word
alignment. Other tags, placeholders and URLs are *kept*: words that the decoder must copy.
"""

from collections.abc import Container, Iterator, Sequence

import regex

TAG = r"</?\p{L}[\w:.-]{0,60}(?:\s[^<>=]{0,60}=[^<>]{0,2000}|\s?/)?>|</?\d{1,3}/?>"
_NOT_A_PERCENTAGE = r"(?<!(?<!%\d?)\d)"
_PRINTF_CONVERSION = r"[-+#]?(?:\d{0,3}|\*)(?:\.(?:\d{1,3}|\*))?(?:(?:hh?|ll?|z|L)?[A-Za-z@]|<PRI\w{1,12}>)"
PLACEHOLDER = "|".join(
    [
        r"%(?:\d{1,2}\$)?#@\w{1,60}@",
        rf"{_NOT_A_PERCENTAGE}%(?:\d{{1,2}}\$|\([\w.-]{{1,60}}\))?{_PRINTF_CONVERSION}",
        rf"{_NOT_A_PERCENTAGE}%\d{{1,2}}|%%",
        r"\{\{ ?[\w.-]{1,60} ?\}\}",
        r"[$%]?\{[\w.:/!,<>#+%^=\[\]-]{0,80}\}",
        r"\{\d{1,2}, ?(?:number|date|time)[^{}]{0,60}\}",
        r"\$[A-Za-z_]\w*|\$\(\w{1,60}\)",
    ]
)
_BLOCKS = "p|div|br|hr|li|ul|ol|dl|dt|dd|table|thead|tbody|tr|td|th|h[1-6]|blockquote|pre|html|body|title"

_TAG = regex.compile(TAG)
_TAG_NAME = regex.compile(r"</?([\w:.-]+)")
_CLOSED_NAME = regex.compile(r"</([\w:.-]{1,61})>")
_BLOCK = regex.compile(rf"</?(?i:{_BLOCKS})[\s/>]")
_BREAK = regex.compile(rf"\n|{TAG}")
_KEPT = regex.compile(rf"(?:{TAG}|{PLACEHOLDER})$|[A-Za-z]{{2,10}}://.|www\..")
_MAY_BE_KEPT = regex.compile(r"[<%{}$]|://|www\.")
_UNNAMED = regex.compile(rf"%{_PRINTF_CONVERSION}|\{{(?:[:!].*)?\}}|<.*")
_SHORTCUT = regex.compile(r"\t(?:(?i:ctrl|alt|shift|cmd)[+-]\S{1,30}|F\d{1,2})$")
_SYNTAX = frozenset("%{}")


def tag_name(tag: str) -> str:
    return _TAG_NAME.findall(tag)[0]


def closed_names(text: str) -> frozenset[str]:
    """The names of the closing tags."""
    return frozenset(_CLOSED_NAME.findall(text)) if "</" in text else frozenset()


def is_formatting(text: str, closed: Container[str]) -> bool:
    if text[0] != "<" or not _TAG.fullmatch(text):
        return False
    return bool(_BLOCK.match(text)) or (not text.endswith("/>") and tag_name(text) in closed)


def is_kept(text: str) -> bool:
    return _KEPT.match(text) is not None


def kept_positions(texts: Sequence[str], with_syntax: bool = False) -> list[int]:
    """Beside placeholders, a lone % or brace is part of a format string too."""
    if not _MAY_BE_KEPT.search(" ".join(texts)):
        return []
    kept = [is_kept(text) for text in texts]
    syntax = _SYNTAX if with_syntax or any(kept) else ()
    return [position for position, text in enumerate(texts) if kept[position] or text in syntax]


def must_stay_in_order(text: str) -> bool:
    """Of kept words: those like %s and {}, which are told apart only by their order."""
    return text in _SYNTAX or _UNNAMED.fullmatch(text) is not None


def line_spans(text: str) -> Iterator[tuple[int, int]]:
    """What lies between line breaks and HTML's block tags, without its margins."""
    start = 0
    if "\n" in text or "<" in text:
        for match in _BREAK.finditer(text):
            if match[0] == "\n" or _BLOCK.match(match[0]):
                yield from _without_margins(text, start, match.start())
                start = match.end()
    yield from _without_margins(text, start, len(text))


def _without_margins(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Margins are white space, a menu item's shortcut, and empty tags that cling to the outside."""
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
    if first < stop:
        yield start + first, start + stop
