"""Java's properties files."""

import re
from collections.abc import Iterator
from functools import partial

from sinuhe.formats.catalogues.catalogue import Catalogue, Message, comment_above, line_note
from sinuhe.formats.catalogues.escapes import unescaped, utf16_escape
from sinuhe.formats.directives import is_java_message, java_quoted, java_unquoted
from sinuhe.formats.stand_ins import Masked

_BLANK = r"(?:[ \t\f]|\\\n)*+"
_LINE = re.compile(
    r"[ \t\f]*+(?:[#!][^\n]*|(?P<key>(?:[^\\ \t\f\n:=]|\\\n[ \t\f]*|\\.)*+)"
    rf"{_BLANK}(?P<separator>[:=]?){_BLANK}(?P<value>(?:[^\\\n]++|\\.)*+)\\?)(?:\n|\Z)",
    re.DOTALL,
)
_CONTINUATION = re.compile(r"\\\n[ \t\f]*|(\\.)")
_ESCAPES = {"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\f": r"\f"}


class PropertiesCatalogue(Catalogue):
    def _parse(self) -> Iterator[Message]:
        original = self.original
        # Java reads these files as Latin-1 or as UTF-8, and escapes mean the same in both.
        self._is_ascii = not original.is_unicode or original.text.isascii()
        for line in _LINE.finditer(original.text):
            if line["key"] or line["value"]:
                text, start = _text_of(line["value"]), line.start("key")
                is_quoted = is_java_message(text)
                content = Masked.of_text(java_unquoted(text) if is_quoted else text)
                write = partial(self._write, content, is_quoted, bool(line["separator"]))
                note = partial(self._note, start)
                comment = comment_above(original, start, "#!")
                yield Message(_text_of(line["key"]), content, line.span("value"), write, note, comment)

    def _write(self, content: Masked, is_quoted: bool, has_separator: bool, translation: str) -> str | None:
        if (text := content.restored(translation)) is None:
            return None
        text = self._spelt("".join(_ESCAPES.get(it, it) for it in (java_quoted(text) if is_quoted else text)))
        return "\\" * text.startswith(" " if has_separator else (" ", ":", "=")) + text

    def _note(self, at: int, text: str) -> None:
        if note := line_note(self.original, at):
            note(self._spelt(text))

    def _spelt(self, text: str) -> str:
        return re.sub("[^ -~]" if self._is_ascii else r"[\x00-\x1f]", lambda it: utf16_escape(it[0]), text)

    def _encoded(self) -> bytes:
        return self.original.changed().encode(self.original.encoding)


def _text_of(written: str) -> str:
    return unescaped(_CONTINUATION.sub(r"\1", written), "fnrt")
