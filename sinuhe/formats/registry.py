"""The file formats. A new one is a module and a row here, and every command and the server then know it."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from sinuhe.errors import InputError
from sinuhe.formats.documents import Document
from sinuhe.formats.names import format_suffix
from sinuhe.formats.pairs import TextPair
from sinuhe.storage.lines import TextFile

if TYPE_CHECKING:
    from sinuhe.formats.catalogues.catalogue import Catalogue


class Format(NamedTuple):
    """Code is named as `module:attribute` within this package, and imported on first use."""

    name: str
    suffixes: str
    document: str = ""  # (file, source language, target language) -> Document
    pairs: str = ""  # (file, source language, target language, skipped) -> TextPairs
    roots: str = ""  # the root elements by which a file named .xml is known
    of_text: str = ""  # (text) -> Document

    @property
    def is_keyed(self) -> bool:
        """Whether two such files are a corpus, matched by key."""
        return self.document.startswith("catalogues.")


FORMATS = (
    Format("PO", ".po .pot", "po.document:PoDocument", "po.messages:read_messages"),
    Format(
        "XLIFF",
        ".xliff .xlf .sdlxliff .mqxliff .mxliff",
        "xliff.document:XliffDocument",
        "xliff.entries:read_xliff",
        roots="xliff",
    ),
    Format("Qt", ".ts", "qt:QtDocument", "qt:read_qt", roots="TS"),
    Format("MO", ".mo .gmo", pairs="po.messages:read_mo"),
    Format("TBX", ".tbx", pairs="tbx:read_tbx", roots="martif tbx"),
    Format("TMX", ".tmx", pairs="tmx:read_tmx", roots="tmx"),
    Format("table", ".tsv .csv", pairs="tables:read_table"),
    Format("Android", "", "catalogues.android:AndroidCatalogue", roots="resources"),
    Format("Apple strings", ".strings", "catalogues.apple:StringsCatalogue"),
    Format("Apple stringsdict", ".stringsdict", "catalogues.apple:StringsdictCatalogue"),
    Format("JSON", ".json .jsonc .arb", "catalogues.json:JsonCatalogue"),
    Format("YAML", ".yml .yaml", "catalogues.yaml:YamlCatalogue"),
    Format("Java properties", ".properties", "catalogues.properties:PropertiesCatalogue"),
    Format("RESX", ".resx .resw", "catalogues.resx:ResxCatalogue"),
    Format("Fluent", ".ftl", "catalogues.fluent:FluentCatalogue"),
    Format("HTML", ".html .htm .xhtml", "prose.html:HtmlDocument", of_text="prose.html:HtmlDocument.of_text"),
    Format("Markdown", ".md .markdown", "prose.markdown:MarkdownDocument"),
    Format("SRT", ".srt", "prose.subtitles:SrtDocument"),
    Format("WebVTT", ".vtt", "prose.subtitles:VttDocument"),
    Format("DOCX", ".docx", "prose.docx:DocxDocument"),
    Format("text", "", pairs="tables:read_table", of_text="prose.plain:PlainDocument.of_text"),
)
_BY_NAME = {row.name.lower(): row for row in FORMATS}
_BY_SUFFIX = {suffix: row for row in FORMATS for suffix in row.suffixes.split()}
_BY_ROOT = {root: row for row in FORMATS for root in row.roots.split()}
TEXT, TABLE = _BY_NAME["text"], _BY_NAME["table"]

# No suffix of two letters is here: train.pl and train.cs are Polish and Czech.
_REFUSED = {
    ".xlsx .xlsm .xls .ods .numbers": ("a workbook", "Save its sheet as CSV UTF-8, and give that file."),
    ".doc .docm .dotx .odt .fodt .rtf .pages .pdf .epub .idml": ("a document", "Save it as DOCX or HTML."),
    ".pptx .ppt .odp .odg": ("a presentation", "Extract its text as XLIFF."),
    ".rst .tex .latex .adoc .asciidoc .texi .typ .mdx .rmd .qmd .ipynb .dita .svg": (
        "text with markup",
        "Convert it to Markdown or HTML, or extract its text as PO or XLIFF.",
    ),
    ".ass .ssa .sbv .ttml .dfxp": ("a file of subtitles", "Convert it to SRT or WebVTT."),
    ".ini .cfg .conf .toml .json5 .jsonl .ndjson .plist .xcstrings .xib .storyboard .xaml .dtd .desktop .wxl "
    ".php .vue .jsx .tsx .java .css": ("structured data or code", "Extract its text as PO, XLIFF or JSON."),
    ".zip .tar .tgz .jar .apk .sdltm .sdlppx .png .jpg .jpeg": ("not text", "Take the text out of it."),
}
_IF_PLAIN = "If it is plain text after all, name it .txt."
_ALSO_LANGUAGES = (".ts", ".arb", ".mo")  # Tsonga, Arabic and Moldavian


def format_of(path: Path | str) -> Format:
    """TEXT, unless the name says otherwise. A structured file of another kind is refused."""
    suffix = format_suffix(path)
    for suffixes, (kind, remedy) in _REFUSED.items():
        if suffix in suffixes.split():
            raise InputError(
                f"{path} is {kind} ({suffix}), of a format that is not read. {remedy} {_IF_PLAIN}"
            )
    if suffix != ".xml":
        return _BY_SUFFIX.get(suffix, TEXT)
    return _by_root(Path(path)) if Path(path).is_file() else _BY_ROOT["xliff"]  # a pipe is read once


def is_document(path: Path | str) -> bool:
    """Whether the file must not be translated line by line."""
    return format_of(path) is not TEXT


def require_document(path: Path | str, output: Path | str = "-") -> Format:
    """The format of a file that can be translated, into an output whose name does not promise another."""
    row = format_of(path)
    if not row.document:
        raise InputError(
            f"{path} cannot be filled: a {row.name} file is for `sinuhe train --corpus`. "
            f"These can: {', '.join(row.name for row in FORMATS if row.document)}. {_IF_PLAIN}"
        )
    if (promised := _BY_SUFFIX.get(format_suffix(output), row)) is not row:
        raise InputError(
            f"{output} is named as {promised.name}, but the translation of {path} is {row.name}. "
            "Give the output the input's suffix."
        )
    return row


def open_document(file: TextFile, source_language: str, target_language: str) -> Document:
    return _load(require_document(file.path).document)(file, source_language, target_language)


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
    if row.roots and file.path.is_file():  # tools give each other's suffixes to their exports
        row = _by_root(file.path)
    if not row.pairs:
        remedy = (
            "Give it as --source, and its translation as --target."
            if row.is_keyed
            else "Give a file of pairs."
        )
        raise InputError(f"{file.name} is {row.name}, which holds one language. {remedy}")
    return _load(row.pairs)(file, source_language, target_language, skipped)


def open_catalogues(source: TextFile, target: TextFile) -> "tuple[Catalogue, Catalogue] | None":
    """None if the two sides of a corpus are files of lines."""
    files = source, target
    rows = [format_of(file.path) for file in files]
    if all(row.is_keyed for row in rows):
        return _load(rows[0].document)(source), _load(rows[1].document)(target)
    for file, row in zip(files, rows, strict=True):
        if row in (TEXT, TABLE) or (format_suffix(file.path) in _ALSO_LANGUAGES and TEXT in rows):
            continue
        if row.is_keyed:
            raise InputError(f"{file.name} is a catalogue ({row.name}), so the other side must be one too.")
        if row.pairs:
            raise InputError(f"{file.name} is {row.name}, which holds both languages. Give it as --corpus.")
        raise InputError(f"{file.name} is {row.name}, whose lines are not segments. {_IF_PLAIN}")
    return None


def _by_root(path: Path) -> Format:
    from sinuhe.formats.xml import root_name

    root = root_name(path)
    if root not in _BY_ROOT:
        known = ", ".join(row.name for row in FORMATS if row.roots)
        raise InputError(
            f"{path} is XML of a kind that is not read: its root is <{root}>. These are: {known}."
        )
    return _BY_ROOT[root]


def _load(name: str) -> Any:
    return resolve_name(f"{__package__}.{name}")
