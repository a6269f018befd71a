"""Fluent's .ftl files. The engine is given each pattern in Fluent's syntax."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from fluent.syntax import ast, parse

from sinuhe.formats.catalogues.catalogue import Catalogue, Message, line_note
from sinuhe.formats.stand_ins import Masked

_INDENT = "    "
_NOT_TEXT = re.compile(r"(?i)(?:.*access|command|shortcut)?-?key|keycode|modifiers|style|.*(?:width|height)")
_SYNTAX_AT_START = re.compile(r"(?m)^( *)([.*\[])")


class FluentCatalogue(Catalogue):
    def _parse(self) -> Iterator[Message]:
        for entry in parse(self.original.text).body:
            if isinstance(entry, ast.Junk):
                error: Any = entry.annotations[0]
                raise self.original.error(error.span.start, f"not valid Fluent ({error.message}). Mend it.")
            if not isinstance(entry, ast.Message | ast.Term):
                continue
            key = "-" * isinstance(entry, ast.Term) + entry.id.name
            if entry.value:
                yield self._message(key, entry, entry)
            for attribute in entry.attributes:
                # A term's attributes are grammar, such as its gender, for selectors to match.
                if isinstance(entry, ast.Term) or _NOT_TEXT.fullmatch(attribute.id.name):
                    self.kept += 1
                else:
                    yield self._message(f"{key}.{attribute.id.name}", attribute, entry)

    def _message(self, key: str, holder: Any, entry: Any) -> Message:
        text = self.original.text
        written = text[holder.value.span.start : holder.value.span.end]
        start = holder.value.span.start + len(written) - len(written.lstrip(" \n"))
        written = written.strip(" \n")
        lines = (self.original.margin(start) or "") + written
        usual = (self.original.margin(holder.span.start) or "") + _INDENT
        margin = min(re.findall(r"(?:\A +|\n *)(?=\S)", lines), key=lambda it: it.count(" "), default=usual)
        margin = margin.lstrip("\n")
        pattern = written.replace("\n" + margin, "\n")
        note = line_note(self.original, text.rfind("\n", 0, entry.id.span.start) + 1)
        comment = entry.comment.content if entry.comment else ""
        span = start, start + len(written)
        return Message(key, Masked([pattern]), span, partial(_write, margin), note, comment)


def _write(margin: str, translation: str) -> str | None:
    """None unless it is one pattern. A line of text must not start like an attribute or a variant."""
    translation = re.sub(r"\r\n?", "\n", translation).strip(" \n")
    for pattern in (translation, _SYNTAX_AT_START.sub(r'\1{"\2"}', translation)):
        value = re.sub(r"\n(?!\n)", "\n" + margin, pattern)
        value = re.sub(r"\n(?=[^\s}])", "\n" + _INDENT, value)  # only a closing brace may start its line
        match parse(f"key =\n{margin or _INDENT}{value}", with_spans=False).body:
            case [ast.Message(value=ast.Pattern(), attributes=[])]:
                return value
    return None
