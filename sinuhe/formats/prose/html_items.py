"""HTML as items, each exactly as it was written."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from html.parser import HTMLParser
from itertools import accumulate
from typing import Literal, NamedTuple

from sinuhe.formats.prose.passages import SPACE, Item, Kind, Part, Passage, cut, text_item
from sinuhe.formats.prose.source import markup
from sinuhe.text.html import BLOCK, INLINE, VERBATIM, VOID
from sinuhe.text.languages import closeness

TEMPLATE = r"\{\{(?:(?!\{\{)[\s\S]){0,500}?\}\}|\{%(?:(?!\{%)[\s\S]){0,500}?%\}"  # Jinja, Liquid, Hugo, Vue
_TEMPLATE = re.compile(f"({TEMPLATE})")
_ENTITY = re.compile(r"&#?\w{1,32};")
_ATTRIBUTE = re.compile(r"""(?<=[\s"'/])([^\s"'<>/=]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""")
_TEXT_ATTRIBUTES = ("alt", "title", "placeholder", "aria-label", "aria-description", "aria-placeholder")
_TEXT_METAS = ("description", "og:title", "og:description", "twitter:title", "twitter:description")
# A start tag ends these elements, whose end tags may be left out.
_ENDED_BY = {name: {"p"} for name in BLOCK - {"br"}} | {
    "li": {"p", "li"},
    "option": {"option"},
    "tr": {"p", "td", "th", "tr"},
    **{name: {"p", "dt", "dd"} for name in ("dt", "dd")},
    **{name: {"p", "td", "th"} for name in ("td", "th")},
}


class Languages(NamedTuple):
    source: str
    target: str


class _Token(NamedTuple):
    kind: Literal["text", "start", "empty", "end", "comment", "other"]
    name: str
    attributes: dict[str, str]


class _Element(NamedTuple):
    name: str
    is_kept: bool


class HtmlReader:
    """It remembers the open elements from one call to the next. An element that is kept is one item.

    Without `languages`, it reads only the text between the tags, and leaves every attribute alone.
    """

    def __init__(self, languages: Languages | None = None) -> None:
        self._languages = languages
        self._open = [_Element("", False)]
        self._names: Counter[str] = Counter()
        self.kept = 0  # elements that opt out

    @property
    def is_keeping(self) -> bool:
        return self._open[-1].is_kept

    def end_paragraph(self) -> None:
        """For Markdown, where an inline element cannot outlast its paragraph."""
        while self._open[-1].name in INLINE:
            self._names[self._open.pop().name] -= 1

    def items(self, source: str) -> list[Item]:
        items: list[Item] = []
        rest: list[str] = []  # of the kept element that the last item begins
        is_continued = False
        for token, written in _Scanner(source).tokens():
            if token.kind == "start":
                while self._open[-1].name in _ENDED_BY.get(token.name, ()):
                    self._names[self._open.pop().name] -= 1
            was_keeping, new = self.is_keeping, self._read(token, written)
            if new is None and is_continued and was_keeping:
                rest.append(written)
                continue
            _extend_last(items, rest)
            is_continued = self.is_keeping and (new is None or token.kind == "start")
            items += new or [Item("single" if token.name in INLINE or not token.name else "block", written)]
        _extend_last(items, rest)
        return items

    def _read(self, token: _Token, written: str) -> list[Item] | None:
        """None inside an element that is kept."""
        if token.kind in ("start", "empty"):
            return self._start(token, written)
        is_kept = self.is_keeping
        if token.kind == "end" and self._names[token.name]:
            element = _Element("", False)
            while element.name != token.name:
                element = self._open.pop()
                self._names[element.name] -= 1
            is_kept = element.is_kept
        if is_kept:
            return None
        if token.kind == "text":
            return list(self._texts(written))
        kind: Kind = "single" if token.kind == "comment" else "close" if token.name in INLINE else "block"
        return [Item(kind, written, name=token.name)]

    def _start(self, token: _Token, written: str) -> list[Item] | None:
        name, was_keeping = token.name, self.is_keeping
        in_verbatim = any(self._names[each] for each in VERBATIM)
        opts_in = token.attributes.get("translate", "no").lower() in ("yes", "") and not in_verbatim
        opts_out = self._opts_out(token)
        is_kept = opts_out or (was_keeping and not opts_in)
        self.kept += opts_out and not was_keeping
        is_empty = token.kind == "empty" or name in VOID
        if not is_empty:
            self._open.append(_Element(name, is_kept or name in VERBATIM))
            self._names[name] += 1
        if is_kept and was_keeping:
            return None
        kind: Kind = "block" if name not in INLINE else "single" if is_empty or self.is_keeping else "open"
        item = Item("break" if name == "br" and self._languages else kind, written, name=name)
        if is_kept or not self._languages or not token.attributes:
            return [item]
        return [markup(item, list(self._attributes(token, written, self._languages)))]

    def _opts_out(self, token: _Token) -> bool:
        get = token.attributes.get
        if get("translate", "").lower() == "no" or "notranslate" in get("class", "").split():
            return True
        # A quotation in another language. The page's own `lang` is too often a template's to be trusted.
        language = "" if token.name in ("html", "body") else get("lang") or get("xml:lang")
        return bool(language and self._languages and not closeness(language, self._languages.source))

    def _texts(self, written: str, is_attribute: bool = False) -> Iterator[Item]:
        for number, piece in enumerate(_TEMPLATE.split(written) if self._languages else [written]):
            if number % 2:
                yield Item("single" if is_attribute or piece.startswith("{{") else "block", piece)
            elif piece:
                yield Item("text", piece, html.unescape(piece))

    def _attributes(self, token: _Token, tag: str, languages: Languages) -> Iterator[Part]:
        done = 0
        for match in _ATTRIBUTE.finditer(tag):
            name, quote = match[1].lower(), match[2][0] if match[2][0] in "\"'" else ""
            start, end = match.start(2) + len(quote), match.end(2) - len(quote)
            if name in ("lang", "xml:lang") and start < end:
                value: list[Part] = [text_item(languages.target.replace("_", "-"))]
            elif _holds_text(name, token):
                value = cut(self._texts(tag[start:end], True), partial(_write_attribute, quote))
            else:
                continue
            yield from (text_item(tag[done:start]), *value)
            done = end
        yield text_item(tag[done:])


def write_html(passage: Passage, items: list[Item], quotes: str = "") -> list[Item]:
    """A sign that the source wrote as an entity, such as &nbsp;, is written so again."""
    entities = (entity for item in passage.source if item.text for entity in _ENTITY.findall(item.written))
    signs = {html.unescape(entity): entity for entity in entities}
    spellings = {sign: entity for sign, entity in signs.items() if len(sign) == 1 and not sign.isalnum()}
    spellings |= {sign: html.escape(sign) for sign in quotes + "&<>"}
    table = str.maketrans(spellings)
    return [
        item._replace(written=item.text.translate(table)) if item.text.strip(SPACE) else item
        for item in items
    ]


def _write_attribute(quote: str, passage: Passage, items: list[Item]) -> list[Item]:
    added = [] if quote else [text_item('"')]
    return [*added, *write_html(passage, items, quote or '"'), *added]


def _holds_text(attribute: str, token: _Token) -> bool:
    get = token.attributes.get
    if attribute == "content":
        return token.name == "meta" and (get("name") or get("property", "")).lower() in _TEXT_METAS
    if attribute == "value":  # a button's label, unless the form sends it
        is_button = token.name == "input" and get("type", "").lower() in ("submit", "button", "reset")
        return is_button and "name" not in token.attributes
    return attribute in _TEXT_ATTRIBUTES or (attribute == "label" and token.name in ("option", "optgroup"))


def _extend_last(items: list[Item], rest: list[str]) -> None:
    if rest:
        items[-1] = markup(items[-1], [items[-1], text_item("".join(rest))])
        rest.clear()


class _Scanner(HTMLParser):
    """Notes where each token begins, so that together they are the source."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self._source = source
        self._line_starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
        self._starts = [0]
        self._tokens = [_Token("other", "", {})]

    def tokens(self) -> Iterator[tuple[_Token, str]]:
        self.feed(self._source)
        self.close()
        ends = [*self._starts[1:], len(self._source)]
        for token, start, end in zip(self._tokens, self._starts, ends, strict=True):
            if start < end:
                yield token, self._source[start:end]

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Python raises on an unknown `<![`, which browsers take for a comment."""
        if self.rawdata.startswith("<![CDATA[", i):
            return super().parse_marked_section(i, report)
        return self.parse_bogus_comment(i, report)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._begin(_Token("start", tag, {name: value or "" for name, value in attrs}))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._begin(_Token("empty", tag, {name: value or "" for name, value in attrs}))

    def handle_endtag(self, tag: str) -> None:
        self._begin(_Token("end", tag, {}))

    def handle_data(self, data: str) -> None:
        if self._tokens[-1].kind != "text":
            self._begin(_Token("text", "", {}))

    def handle_comment(self, data: str) -> None:
        self._begin(_Token("comment", "", {}))

    def handle_decl(self, decl: str) -> None:
        self._begin(_Token("other", "", {}))

    handle_pi = unknown_decl = handle_decl  # type: ignore[assignment]

    def _begin(self, token: _Token) -> None:
        line, column = self.getpos()
        self._starts.append(self._line_starts[line - 1] + column)
        self._tokens.append(token)
