"""The file formats. A new one is a module and a row here, and every command and the server then know it."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from sinuhe.errors import InputError
from sinuhe.formats.documents import Document
from sinuhe.formats.names import format_suffix
from sinuhe.formats.pairs import TextPair
from sinuhe.storage.lines import TextFile


class Format(NamedTuple):
    """Code is named as `module:attribute` within this package, and imported on first use."""

    name: str
    suffixes: str
    document: str = ""  # (file, source language, target language) -> Document
    pairs: str = ""  # (file, source language, target language, skipped) -> TextPairs
    root: str = ""  # the root element, by which a file named .xml is known
    of_text: str = ""  # (text) -> Document


FORMATS = (
    Format("PO", ".po .pot", "po.document:PoDocument", "po.messages:read_messages"),
    Format(
        "XLIFF",
        ".xliff .xlf .sdlxliff .mqxliff .mxliff",
        "xliff.document:XliffDocument",
        "xliff.entries:read_xliff",
        root="xliff",
    ),
    Format("TMX", ".tmx", pairs="tmx:read_tmx", root="tmx"),
    Format("table", ".tsv .csv", pairs="tables:read_table"),
    Format("HTML", ".html .htm .xhtml", "prose.html:HtmlDocument", of_text="prose.html:HtmlDocument.of_text"),
    Format("Markdown", ".md .markdown", "prose.markdown:MarkdownDocument"),
    Format("SRT", ".srt", "prose.subtitles:SrtDocument"),
    Format("WebVTT", ".vtt", "prose.subtitles:VttDocument"),
    Format("DOCX", ".docx", "prose.docx:DocxDocument"),
    Format("text", "", pairs="tables:read_table", of_text="prose.plain:PlainDocument.of_text"),
)
_BY_NAME = {row.name.lower(): row for row in FORMATS}
_BY_SUFFIX = {suffix: row for row in FORMATS for suffix in row.suffixes.split()}
_BY_ROOT = {row.root: row for row in FORMATS if row.root}
TEXT = _BY_NAME["text"]


def format_of(path: Path | str) -> Format:
    """TEXT, unless the name says otherwise."""
    suffix = format_suffix(path)
    if suffix != ".xml":
        return _BY_SUFFIX.get(suffix, TEXT)
    return _by_root(Path(path)) if Path(path).is_file() else _BY_ROOT["xliff"]  # a pipe is read once


def _by_root(path: Path) -> Format:
    from sinuhe.formats.xml import root_name

    root = root_name(path)
    if root not in _BY_ROOT:
        raise InputError(f"{path} is neither TMX nor XLIFF: its root is <{root}>. Export it as one of those.")
    return _BY_ROOT[root]


def is_document(path: Path | str) -> bool:
    """Whether the file must not be translated line by line."""
    return format_of(path) is not TEXT


def open_document(file: TextFile, source_language: str, target_language: str) -> Document:
    row = format_of(file.path)
    if not row.document:
        raise InputError(
            f"{file.name} cannot be filled: a {row.name} file is for `sinuhe train --corpus`. "
            f"These can: {', '.join(row.name for row in FORMATS if row.document)}."
        )
    return _load(row.document)(file, source_language, target_language)


def document_of_text(text: str, format_name: str) -> Document:
    """For a text that is in no file. The name is one of `text_formats()`."""
    if format_name not in text_formats():
        raise InputError(f"There is no format {format_name!r}. Use {' or '.join(text_formats())}.")
    return _load(_BY_NAME[format_name].of_text)(text)


def text_formats() -> list[str]:
    return [name for name, row in _BY_NAME.items() if row.of_text]


def read_corpus(
    file: TextFile, source_language: str, target_language: str, skipped: Counter[str]
) -> Iterator[TextPair]:
    """The pairs of a file that holds both languages. `skipped` counts the units left out, by reason."""
    row = format_of(file.path)
    if row.root and file.path.is_file():  # tools give each other's suffixes to their exports
        row = _by_root(file.path)
    if not row.pairs:
        raise InputError(f"{file.name} is {row.name}, which holds one language. Give a file of pairs.")
    return _load(row.pairs)(file, source_language, target_language, skipped)


def _load(name: str) -> Any:
    return resolve_name(f"{__package__}.{name}")
