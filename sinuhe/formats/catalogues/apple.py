"""Apple's .strings and .stringsdict files."""

import re
from collections.abc import Iterator
from functools import partial

from sinuhe.formats.catalogues.catalogue import Catalogue, Message, Plural, is_locked, line_note
from sinuhe.formats.catalogues.escapes import unescaped, utf16_escape
from sinuhe.formats.catalogues.plural_forms import Form
from sinuhe.formats.catalogues.xml_catalogue import XmlCatalogue
from sinuhe.formats.stand_ins import Masked
from sinuhe.formats.xml import Element, local_name
from sinuhe.text.messages.patterns import CATEGORIES

_BLANK = r"(?:\s+|//[^\n]*|/\*.*?\*/)*+"
_STRING = r"""(?:"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[\w$/:.-]++)"""
_SPACE = re.compile(_BLANK, re.DOTALL)
_ENTRY = re.compile(
    rf"(?P<key>{_STRING}){_BLANK}(?:={_BLANK}(?P<value>{_STRING}){_BLANK})?;"
    r"(?P<remark>[ \t]*(?://[^\n]*|/\*[^\n]*?\*/(?=[ \t]*\n)))?",
    re.DOTALL,
)
_ESCAPES = {"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r", "\t": r"\t"}
_TYPE_KEYS = ("NSStringFormatSpecTypeKey", "NSStringFormatValueTypeKey")


class StringsCatalogue(Catalogue):
    format_language = "objc"

    def _parse(self) -> Iterator[Message]:
        text, done = self.original.text, 0
        while (blank := _SPACE.match(text, done)) and blank.end() < len(text):
            if not (entry := _ENTRY.match(text, blank.end())):
                raise self.original.error(
                    blank.end(),
                    'expected "key" = "text"; here. Look for a missing semicolon or an unescaped quote.',
                )
            key, done = _text_of(entry["key"]), entry.end()
            content = Masked.of_text(_text_of(entry["value"]) if entry["value"] else key)
            span = entry.span("value") if entry["value"] else (entry.end("key"),) * 2
            write = partial(_write, content, "" if entry["value"] else " = ")
            comment = blank[0].strip(" \t").rpartition("\n\n")[2] + (entry["remark"] or "")
            yield Message(
                key, content, span, write, line_note(self.original, entry.start(), "/* {} */"), comment
            )


def _text_of(written: str) -> str:
    return unescaped(written[1:-1], "abfnrtv", octal=True) if written[0] in "\"'" else written


def _write(content: Masked, before: str, translation: str) -> str | None:
    if (text := content.restored(translation)) is None:
        return None
    letters = (_ESCAPES.get(it) or (utf16_escape(it, "U") if it < " " else it) for it in text)
    return f'{before}"{"".join(letters)}"'


class StringsdictCatalogue(XmlCatalogue):
    kind, root, format_language = "a property list", "plist", "objc"

    def _parse(self) -> Iterator[Message | Plural]:
        for dictionary in self.original.root.iterfind("dict"):
            yield from self._entries(dictionary, "")

    def _entries(self, dictionary: Element, path: str) -> Iterator[Message | Plural]:
        children = list(filter(local_name, dictionary))
        pairs = list(zip(children[::2], children[1::2], strict=False))
        is_plural = any(value.text == "NSStringPluralRuleType" for _, value in pairs)
        forms, spans = [], self.original.spans
        for key, value in pairs:
            name = f"{path}/{key.text}".lstrip("/")
            if is_locked(self.original.comment_above(key)):
                self.kept += 1
            elif value.tag == "dict":
                yield from self._entries(value, name)
            elif value.tag == "string" and key.text not in _TYPE_KEYS:
                message = self._plain_message(name, value)
                if is_plural and key.text in CATEGORIES:
                    message.note = partial(self.original.add_comment, dictionary)
                    forms.append(
                        Form(key.text, message, (spans[key].start, spans[value].end), spans[key][1:3])
                    )
                else:
                    message.note = partial(self.original.add_comment, key)
                    yield message
        if forms:
            yield Plural(path, forms)
