"""What a file's name says about its format."""

from pathlib import Path

PO_SUFFIXES = (".po", ".pot")
XLIFF_SUFFIXES = (".xliff", ".xlf", ".sdlxliff", ".mqxliff", ".mxliff")
_ARCHIVES = (".gz", ".bz2", ".xz", ".zst")


def format_suffix(path: Path | str) -> str:
    """Both a.PO and a.po.gz give .po."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in _ARCHIVES else name.suffix
