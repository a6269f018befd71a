"""The syntax of PO files, as msgfmt reads it, with the place of each part."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sinuhe.formats.original import Original, read_bytes
from sinuhe.storage.lines import TextFile

_STRING = r'"(?:[^"\\\n]++|\\[\s\S])*+"'
_STRINGS = rf"(?:\s*+{_STRING})++"
_ABOVE = re.compile(rf"(?:\s++|#[^\n]*+|domain{_STRINGS})*+")
_FIELD = re.compile(rf"\s*+(msgctxt|msgid_plural|msgid|msgstr)(?:\s*\[\s*(\d+)\s*\])?({_STRINGS})")
_ORDER = re.compile(r"(msgctxt )?msgid (msgstr|msgid_plural( msgstr\[\d+\])+)")
_OBSOLETE = re.compile(r"(?s:.*)^#~[^|\n].*\n", re.MULTILINE)
_CHARSET = re.compile(rb'^[^#\n]*"[^"\n]*Content-Type:[^"\n]*charset=\s*([\w.:-]+)', re.MULTILINE | re.I)
_ESCAPE = re.compile(r"((?:\\[0-7]{1,3}|\\x[0-9a-fA-F]+)+)|\\([\s\S])")
_LETTERS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", '"': '"', "\\": "\\"}
_SPELLINGS = {character: f"\\{letter}" for letter, character in _LETTERS.items()}
_REMEDY = "Mend it; `msgfmt --check` lists what is wrong."


class Places(NamedTuple):
    comments: int = 0  # after any obsolete messages
    key: int = 0
    translation: int = 0
    end: int = 0


@dataclass(eq=False)
class Entry:
    msgid: str
    msgstrs: dict[int, str]  # only number 0, unless there is a plural
    msgid_plural: str | None = None
    msgctxt: str | None = None
    comments: str = ""
    places: Places = field(default_factory=Places)

    @property
    def is_header(self) -> bool:
        return not self.msgid and self.msgctxt is None

    @property
    def flags(self) -> list[str]:
        return [
            it for line in re.findall(r"(?m)^\s*#,(.*)", self.comments) for it in re.split(r"[,\s]+", line)
        ]

    @property
    def languages(self) -> list[str]:
        """Those whose format string it is."""
        return [
            flag.removeprefix("possible-").removesuffix("-format")
            for flag in self.flags
            if flag.endswith("-format")
        ]


def metadata_of(entries: list[Entry]) -> dict[str, str]:
    header = next((entry.msgstrs.get(0, "") for entry in entries if entry.is_header), "")
    return {name.strip(): value.strip() for name, value in re.findall(r"(?m)^([^:\n]+):(.*)", header)}


def open_po(file: TextFile) -> Original:
    content = read_bytes(file)
    charset = found[1].decode() if (found := _CHARSET.search(content)) else "UTF-8"
    charset = "UTF-8" if charset == "CHARSET" else charset  # a template's
    remedy = f"It declares {charset}: save it as UTF-8, with charset=UTF-8 in its Content-Type."
    return Original(file.name, content, charset, remedy)


def entries_in(original: Original) -> Iterator[Entry]:
    text, done = original.text, 0
    while (above := _ABOVE.match(text, done)) and above.end() < len(text):
        fields: dict[str, re.Match[str]] = {}
        done = above.end()
        while found := _FIELD.match(text, done):
            name = found[1] + (f"[{int(found[2])}]" if found[2] else "")
            if name in fields or (found[1] != "msgstr" and any(it.startswith("msgstr") for it in fields)):
                break
            fields[name], done = found, found.end()
        if not _ORDER.fullmatch(" ".join(fields)):
            at = len(text[:done]) + len(text[done:]) - len(text[done:].lstrip())
            raise original.error(at, f"not valid PO. {_REMEDY}")
        values = {name: _value(found[3], original.encoding) for name, found in fields.items()}
        msgstrs = {name: found for name, found in fields.items() if found[1] == "msgstr"}
        obsolete = _OBSOLETE.match(above[0]) if "#~" in above[0] else None
        comments = above[0][obsolete.end() if obsolete else 0 :].lstrip()
        translation = next(iter(msgstrs.values())).start(1)
        yield Entry(
            values["msgid"],
            {int(found[2] or 0): values[name] for name, found in msgstrs.items()},
            values.get("msgid_plural"),
            values.get("msgctxt"),
            comments,
            Places(above.end() - len(comments), above.end(), translation, done),
        )


def unescaped(text: str, encoding: str = "utf-8") -> str:
    def characters(escape: re.Match[str]) -> str:
        if escape[2]:
            return "" if escape[2] == "\n" else _LETTERS.get(escape[2], escape[0])
        codes = (int(it[1:], 16) if it[0] == "x" else int(it, 8) for it in escape[1].split("\\")[1:])
        return bytes(code & 0xFF for code in codes).decode(encoding, "replace")

    return _ESCAPE.sub(characters, text)


def written_field(keyword: str, text: str, source: str = "") -> str:
    """A control character is spelt as in `source`, which is written PO, unless a digit would then join it."""
    own = {unescaped(it): it for it in re.findall(r"\\(?:[0-7]{1,3}|x[0-9a-fA-F]{2}|.)", source)}

    def spelt(found: re.Match[str]) -> str:
        usual = _SPELLINGS.get(found[0]) or f"\\{ord(found[0]):03o}"
        return usual if re.match("[0-9a-fA-F]", found.string[found.end() :]) else own.get(found[0], usual)

    lines = [re.sub(r'[\x00-\x1f\x7f"\\]', spelt, line) for line in re.findall(r"[^\n]*\n|[^\n]+", text)]
    return f"{keyword} " + "\n".join(f'"{line}"' for line in (lines if len(lines) == 1 else ["", *lines]))


def _value(strings: str, encoding: str) -> str:
    return "".join(unescaped(string[1:-1], encoding) for string in re.findall(_STRING, strings))
