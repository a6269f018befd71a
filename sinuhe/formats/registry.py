"""Choosing the reader for a file that holds both languages."""

from collections import Counter
from collections.abc import Iterator

from sinuhe.errors import InputError
from sinuhe.formats.names import PO_SUFFIXES, XLIFF_SUFFIXES, format_suffix
from sinuhe.formats.pairs import TextPair
from sinuhe.formats.po.messages import read_messages
from sinuhe.formats.tables import read_pairs
from sinuhe.formats.tmx import read_tmx
from sinuhe.formats.xliff.entries import read_xliff
from sinuhe.formats.xml import root_name
from sinuhe.storage.lines import TextFile

_XML_READERS = {"tmx": read_tmx, "xliff": read_xliff}


def read_corpus(
    file: TextFile, source_language: str, target_language: str, skipped: Counter[str]
) -> Iterator[TextPair]:
    """`skipped` counts the units that are left out, by reason. XML and PO declare their own encoding."""
    path, suffix = file.path, format_suffix(file.path)
    if suffix in PO_SUFFIXES:
        return read_messages(path, source_language, target_language, skipped)
    if suffix not in (".tmx", ".xml", *XLIFF_SUFFIXES):
        return (TextPair(*pair) for pair in read_pairs(file, source_language, target_language, skipped))
    root = (
        root_name(path) if path.is_file() else "tmx" if suffix == ".tmx" else "xliff"
    )  # a pipe is read once
    if root not in _XML_READERS:
        raise InputError(f"{path} is neither TMX nor XLIFF: its root is <{root}>. Export it as one of those.")
    return _XML_READERS[root](path, source_language, target_language, skipped)
