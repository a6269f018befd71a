"""Filling a PO or POT file. Only the lines that change are written anew, so a diff shows just those."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import polib

from sinuhe.errors import InputError
from sinuhe.formats.documents import Gap, require_target
from sinuhe.formats.plurals import PluralRule
from sinuhe.formats.po.directives import made_safe
from sinuhe.formats.po.messages import Form, forms_of, load_catalogue
from sinuhe.progress import log
from sinuhe.storage.lines import TextFile
from sinuhe.text.findings import Finding
from sinuhe.text.languages import base_language

_STRINGS = r'[ \t]*".*(?:\n\s*".*)*'
_MESSAGE = re.compile(
    rf"^(?P<key>(?:[ \t]*msgctxt{_STRINGS}\s*)?[ \t]*msgid{_STRINGS}\s*(?:msgid_plural{_STRINGS}\s*)?)"
    rf"(?P<translation>msgstr(?:\[\d+\])?{_STRINGS}(?:\s*msgstr\[\d+\]{_STRINGS})*)",
    re.MULTILINE,
)
_HEADER_KEY = re.compile(r'\s*msgid(\s*"")+\s*')
_OBSOLETE = re.compile(r"(?s:.*)^#~[^|].*\n", re.MULTILINE)
_COMMENTS = {"memory": "# Sinuhe: from the translation memory\n", "taught": "# Sinuhe: as taught\n"}


@dataclass
class _Block:
    """The text of one message. Together, the blocks are the file."""

    before: str  # blank lines and obsolete messages
    comments: str
    key: str
    translation: str

    def __str__(self) -> str:
        return self.before + self.comments + self.key + self.translation


class PoDocument:
    def __init__(self, file: TextFile, source_language: str, target_language: str) -> None:
        path = file.path
        catalogue, text = load_catalogue(path)
        self._metadata = catalogue.metadata
        require_target(path, self._metadata.get("Language", ""), target_language)
        self._language = self._metadata.get("Language") or _locale_name(target_language)
        self._declared_rule = PluralRule.parse(self._metadata.get("Plural-Forms", ""))
        self._rule = self._declared_rule or PluralRule.of_language(self._language)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._blocks, self._end = _split(re.sub(r"\r\n?", "\n", text))
        self._origins: dict[int, set[str]] = {}  # by block

        entries = [entry for entry in catalogue if not entry.obsolete]
        blocks = [block for block in self._blocks if not _HEADER_KEY.fullmatch(block.key)]
        if len(entries) != len(blocks):
            raise InputError(f"{path}: a msgid lacks its msgstr. Mend it; `msgfmt --check` gives the line.")
        self._has_plurals = any(entry.msgid_plural for entry in entries)
        forms = [
            (block, entry, form)
            for block, entry in zip(blocks, entries, strict=True)
            for form in forms_of(entry, self._rule)
        ]
        self.gaps = [
            Gap(form.source, form.context, partial(self._fill, block, entry, form))
            for block, entry, form in forms
            if form.source.strip() and not form.translation
        ]
        self.kept = len(forms) - len(self.gaps)

    def render(self) -> str:
        self._complete_header()
        for block in self._blocks:
            if origins := self._origins.pop(id(block), None):
                comment = "" if "model" in origins else _COMMENTS[min(origins)]
                block.comments = comment + _with_fuzzy(block.comments.replace(comment, ""))
        return ("".join(map(str, self._blocks)) + self._end).replace("\n", self._newline)

    def _fill(
        self,
        block: _Block,
        entry: polib.POEntry,
        form: Form,
        text: str,
        origin: str,
        findings: Sequence[Finding],
    ) -> str | None:
        may_omit = form.plural_index is not None and self._rule.is_for_one_number(form.plural_index)
        safe = made_safe(_with_outer_breaks(text, entry.msgid), form.source, entry.flags, may_omit)
        if not safe:
            return None
        if safe.strip() != text.strip():
            origin = "model"  # once mended, it is no longer what the user wrote
        if form.plural_index is None:
            block.translation = _field("msgstr", safe)
        else:
            entry.msgstr_plural[form.plural_index] = safe
            count = max([self._rule.size, *(at + 1 for at, it in entry.msgstr_plural.items() if it)])
            fields = (_field(f"msgstr[{at}]", entry.msgstr_plural.get(at, "")) for at in range(count))
            block.translation = "\n".join(fields)
        self._origins.setdefault(id(block), set()).add(origin)
        return origin

    def _complete_header(self) -> None:
        changes = dict(self._header_changes())
        if not changes:
            return
        header = next((block for block in self._blocks if _HEADER_KEY.fullmatch(block.key)), None)
        if header is None:
            header = _Block("", "", 'msgid ""\n', 'msgstr ""')
            self._blocks[:0] = [header, _Block("\n\n", "", "", "")]
        text = polib.unescape("".join(re.findall(r'"(.*)"', header.translation)))
        lines = [line for line in text.split("\n") if line]
        for name, value in changes.items():
            at = next((at for at, line in enumerate(lines) if line.startswith(f"{name}:")), len(lines))
            lines[at : at + 1] = [f"{name}: {value}"]
        header.translation = _field("msgstr", "".join(line + "\n" for line in lines))
        if "Language" in changes:  # a template's header is fuzzy until it is filled in
            header.comments = re.sub(r"(?m)^#, *fuzzy *\n", "", header.comments)

    def _header_changes(self) -> Iterator[tuple[str, str]]:
        is_template = not self._metadata.get("Language")
        if is_template:
            yield "Language", self._language
        if "charset=utf-8" not in self._metadata.get("Content-Type", "").lower():
            yield "Content-Type", "text/plain; charset=UTF-8"
        if not self._declared_rule and (is_template or (self._has_plurals and self._origins)):
            log.info("Plural-Forms is set to %s", self._rule.header)
            yield "Plural-Forms", self._rule.header


def _split(text: str) -> tuple[list[_Block], str]:
    blocks, position = [], 0
    for match in _MESSAGE.finditer(text):
        above = text[position : match.start()]
        obsolete = _OBSOLETE.match(above)
        comments = above[obsolete.end() if obsolete else 0 :].lstrip()
        blocks.append(_Block(above.removesuffix(comments), comments, match["key"], match["translation"]))
        position = match.end()
    return blocks, text[position:]


def _with_fuzzy(comments: str) -> str:
    """Flags stand after the other comments, but before the previous msgid."""
    lines = comments.split("\n")
    flags = [at for at, line in enumerate(lines) if line.startswith("#,")]
    if not flags:
        lines.insert(next((at for at, line in enumerate(lines) if line.startswith("#|")), -1), "#, fuzzy")
    elif "fuzzy" not in lines[flags[-1]]:
        lines[flags[-1]] = "#, fuzzy," + lines[flags[-1]].removeprefix("#,")
    return "\n".join(lines)


def _with_outer_breaks(text: str, msgid: str) -> str:
    """gettext wants a line break at either end of both, or of neither."""
    if text.startswith("\n") != msgid.startswith("\n"):
        text = "\n" * msgid.startswith("\n") + text.lstrip("\n")
    if text.endswith("\n") != msgid.endswith("\n"):
        text = text.rstrip("\n") + "\n" * msgid.endswith("\n")
    return text


def _field(keyword: str, text: str) -> str:
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    quoted = (f'"{polib.escape(line)}"' for line in (lines if len(lines) == 1 else ["", *lines]))
    return f"{keyword} " + "\n".join(quoted)


def _locale_name(code: str) -> str:
    """pt-br is pt_BR."""
    region = re.fullmatch(r"\w{2,3}[-_]([A-Za-z]{2})", code)
    return f"{base_language(code)}_{region[1].upper()}" if region else code.replace("-", "_")
