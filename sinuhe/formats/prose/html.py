"""HTML pages and fragments. Only the source's own markup comes out."""

import codecs
import html
import re

from sinuhe.formats.prose.html_items import HtmlReader, Languages, write_html
from sinuhe.formats.prose.passages import SPACE, Item, Passage, cut
from sinuhe.formats.prose.source import decoded, gaps_of, read_document, written
from sinuhe.storage.lines import TextFile

_COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)
_DECLARATION = re.compile(
    rb"""(?:<meta\s(?:[^<>]*?[\s;"'])?charset|\A<\?xml\s[^<>]*?encoding)\s*=\s*["']?\s*([\w:.-]+)""", re.I
)
_HEAD_BYTES = 8192
# What browsers take these names to mean.
_READ_AS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "gb2312": "gbk",
    "shift_jis": "cp932",
    "utf-16": "utf-8",  # a declaration that can be read as ASCII is not in UTF-16
}


class HtmlDocument:
    """A page is written in the charset that it declares, with character references for what that lacks."""

    def __init__(self, file: TextFile, source_language: str, target_language: str) -> None:
        content = read_document(file)
        if charset := _declared_charset(content):
            remedy = f"The page declares the charset {charset}: correct that, or save it so."
            self._mark, text = decoded(content, file.name, charset, remedy)
        else:
            self._mark, text = decoded(content, file.name, file.encoding)
            if _declared_charset(text[:_HEAD_BYTES].encode()):  # in UTF-16, which the mark overrules
                self._mark = "\ufeff"
        self._charset = charset or "utf-8"
        reader = HtmlReader(Languages(source_language, target_language))
        self._parts = cut(reader.items(text), write_html)
        self.gaps, self.kept = list(gaps_of(self._parts)), reader.kept

    @staticmethod
    def of_text(text: str) -> "HtmlFragment":
        return HtmlFragment(text)

    def render(self) -> bytes:
        return (self._mark + written(self._parts)).encode(self._charset, "xmlcharrefreplace")


class HtmlFragment:
    """The server's HTML: only the text between the tags changes."""

    def __init__(self, text: str) -> None:
        reader = HtmlReader()
        self._parts = cut(reader.items(text), _escaped, peel=False)
        self.gaps, self.kept = list(gaps_of(self._parts)), reader.kept

    def render(self) -> str:
        return written(self._parts)


def _escaped(_: Passage, items: list[Item]) -> list[Item]:
    return [
        item._replace(written=html.escape(item.text, quote=False)) if item.text.strip(SPACE) else item
        for item in items
    ]


def _declared_charset(content: bytes) -> str | None:
    if content.startswith(codecs.BOM_UTF8):
        return "utf-8"
    match = _DECLARATION.search(_COMMENT.sub(b"", content[:_HEAD_BYTES]))
    if not match:
        return None
    try:
        name = codecs.lookup(match[1].decode()).name
    except LookupError:
        return match[1].decode()
    return _READ_AS.get(name, name)
