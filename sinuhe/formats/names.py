"""The part of a file's name that tells its format."""

from pathlib import Path

_ARCHIVES = (".gz", ".bz2", ".xz", ".zst")


def format_suffix(path: Path | str) -> str:
    """Both a.PO and a.po.gz give .po."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in _ARCHIVES else name.suffix
