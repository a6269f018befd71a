"""What the documents that can be filled have in common."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from sinuhe.errors import InputError
from sinuhe.progress import log
from sinuhe.text.findings import Finding
from sinuhe.text.languages import closeness


class Gap(NamedTuple):
    """An untranslated segment."""

    text: str
    context: str | None
    # Takes the translation, its origin and its findings, which become a note where the format has notes.
    # Gives the origin that it was marked with, or None if it is unfit.
    fill: Callable[[str, str, Sequence[Finding]], str | None]


class Document(Protocol):
    """Made as `Class(file: TextFile, source_language, target_language)`. A str is written as UTF-8."""

    gaps: list[Gap]
    kept: int  # segments that have a translation, or that must not get one

    def render(self) -> str | bytes: ...


def require_target(path: Path, declared: str, target_language: str) -> None:
    if declared and not closeness(declared, target_language):
        raise InputError(
            f"{path} is for translations into {declared}, but the model translates into {target_language}. "
            "Use another model, or correct the language that the file declares."
        )
    if declared and closeness(declared, target_language) == 1 and closeness(target_language, declared) == 1:
        log.warning("%s is for %s, and the model for %s.", path, declared, target_language)
