"""A request's text, cut into the segments to translate and the rest, which is kept as it was written."""

import html
import re
from collections.abc import Iterator, Sequence
from html.parser import HTMLParser
from itertools import accumulate, groupby
from typing import NamedTuple, Protocol

LONG_TEXT = 5000  # characters

_INLINE = frozenset(
    [
        "a",
        "abbr",
        "b",
        "bdi",
        "bdo",
        "big",
        "cite",
        "code",
        "data",
        "del",
        "dfn",
        "em",
        "font",
        "i",
        "img",
        "ins",
        "kbd",
        "mark",
        "q",
        "s",
        "samp",
        "small",
        "span",
        "strike",
        "strong",
        "sub",
        "sup",
        "time",
        "tt",
        "u",
        "var",
        "wbr",
    ]
)
_VOID = frozenset(
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"]
)
_VERBATIM = frozenset(["code", "kbd", "math", "pre", "samp", "script", "style", "svg", "textarea", "var"])
_STAND_IN = re.compile(r"(</?\d+/?>)")
_MOST_STAND_INS = 999  # the tokeniser knows numbered tags of up to three digits
_SPACE = " \t\r\n\f"


class Document(Protocol):
    segments: list[str]

    def filled(self, translations: Sequence[str]) -> str: ...


class PlainText:
    """One segment, as the memory may hold it. A long text goes line by line, so that it can take turns."""

    def __init__(self, text: str) -> None:
        self.segments = text.split("\n") if len(text) > LONG_TEXT else [text]

    def filled(self, translations: Sequence[str]) -> str:
        return "\n".join(translations)


class Html:
    """One segment for each run of text and inline elements. Only the source's own markup comes out."""

    def __init__(self, source: str) -> None:
        self._parts: list[str | _Run] = []
        for is_block, items in groupby(_Scanner(source).items(), lambda item: item.kind == "block"):
            if is_block:
                self._parts += (item.written for item in items)
            else:
                self._parts += _runs(list(items))
        self.segments = [part.segment for part in self._parts if isinstance(part, _Run)]

    def filled(self, translations: Sequence[str]) -> str:
        texts = iter(translations)
        return "".join(part.filled(next(texts)) if isinstance(part, _Run) else part for part in self._parts)


class _Item(NamedTuple):
    kind: str  # "text", "block", or inline: "open", "close" and "single"
    written: str
    name: str = ""


class _Run:
    """Inline tags are replaced by numbered ones, since real ones can be any length and hold anything."""

    def __init__(self, items: list[_Item]) -> None:
        self._markup: dict[str, str] = {}
        partners, texts = _partners(items), []
        for position, item in enumerate(items):
            if item.kind == "text":
                texts.append(html.unescape(item.written))
                continue
            partner = partners.get(position, position)
            form = "<{}/>" if partner == position else "<{}>" if item.kind == "open" else "</{}>"
            texts.append(form.format(min(position, partner) + 1))
            self._markup[texts[-1]] = item.written
        self.segment = re.sub(f"[{_SPACE}]+", " ", "".join(texts))

    def filled(self, translation: str) -> str:
        parts = _STAND_IN.split(translation)
        return "".join(self._markup.get(part) or html.escape(part, quote=False) for part in parts)


def _runs(items: list[_Item]) -> Iterator[str | _Run]:
    for first in range(0, len(items), _MOST_STAND_INS):
        run = items[first : first + _MOST_STAND_INS]
        if not any(item.kind == "text" and html.unescape(item.written).strip() for item in run):
            yield from (item.written for item in run)
            continue
        written = "".join(item.written for item in run)
        run[0] = run[0]._replace(written=run[0].written.lstrip(_SPACE))
        run[-1] = run[-1]._replace(written=run[-1].written.rstrip(_SPACE))
        yield written[: len(written) - len(written.lstrip(_SPACE))]
        yield _Run(run)
        yield written[len(written.rstrip(_SPACE)) :]


def _partners(items: list[_Item]) -> dict[int, int]:
    """The positions of the opening and closing tags that are well nested, each leading to the other."""
    partners: dict[int, int] = {}
    unclosed: list[int] = []
    for position, item in enumerate(items):
        if item.kind == "open":
            unclosed.append(position)
        elif item.kind == "close" and unclosed and items[unclosed[-1]].name == item.name:
            opening = unclosed.pop()
            partners |= {opening: position, position: opening}
    return partners


class _Scanner(HTMLParser):
    """Notes where each item begins. An element that is not to be translated is one item."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self._source = source
        self._line_starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
        self._starts: list[tuple[int, str, str]] = []
        self._verbatim, self._depth = "", 0

    def items(self) -> Iterator[_Item]:
        self.feed(self._source)
        self.close()
        starts = [(0, "block", ""), *self._starts]
        ends = [*(start for start, _, _ in self._starts), len(self._source)]
        for (start, kind, name), end in zip(starts, ends, strict=True):
            written = self._source[start:end]
            if kind == "text" and len(texts := _STAND_IN.split(html.unescape(written))) > 1:
                # Text that would be mistaken for a stand-in gets one of its own.
                for number, text in enumerate(texts):
                    yield _Item("single" if number % 2 else "text", html.escape(text, quote=False))
            else:
                yield _Item(kind, written, name)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._depth:
            self._depth += tag == self._verbatim
        elif tag in _VOID:
            self._begin("single", tag)
        elif tag in _VERBATIM or _opts_out(dict(attrs)):
            self._begin("single", tag)
            self._verbatim, self._depth = tag, 1
        else:
            self._begin("open", tag)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._begin("single", tag)

    def handle_endtag(self, tag: str) -> None:
        if self._depth:
            self._depth -= tag == self._verbatim
        else:
            self._begin("close", tag)

    def handle_data(self, data: str) -> None:
        if not self._starts or self._starts[-1][1] != "text":
            self._begin("text")

    def handle_comment(self, data: str) -> None:
        self._begin("single")

    def handle_decl(self, decl: str) -> None:
        self._begin("block")

    def handle_pi(self, data: str) -> None:
        self._begin("block")

    def unknown_decl(self, data: str) -> None:
        self._begin("block")

    def _begin(self, kind: str, tag: str = "") -> None:
        if not self._depth:
            line, column = self.getpos()
            kind = "block" if tag and tag not in _INLINE else kind
            self._starts.append((self._line_starts[line - 1] + column, kind, tag))


def _opts_out(attributes: dict[str, str | None]) -> bool:
    classes = (attributes.get("class") or "").split()
    return (attributes.get("translate") or "").lower() == "no" or "notranslate" in classes
