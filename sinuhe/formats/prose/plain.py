"""A text with no format, as the server gets it."""

from collections.abc import Sequence
from functools import partial

from sinuhe.formats.documents import Gap
from sinuhe.text.findings import Finding

LONG_TEXT = 5000  # characters


class PlainDocument:
    """One segment, as the memory may hold it. A long text goes line by line, so that it can take turns."""

    kept = 0

    def __init__(self, segments: list[str]) -> None:
        self._segments = segments
        self.gaps = [Gap(text, None, partial(self._fill, number)) for number, text in enumerate(segments)]

    @classmethod
    def of_text(cls, text: str) -> "PlainDocument":
        return cls(text.split("\n") if len(text) > LONG_TEXT else [text])

    def render(self) -> str:
        return "\n".join(self._segments)

    def _fill(self, number: int, translation: str, origin: str, findings: Sequence[Finding] = ()) -> str:
        self._segments[number] = translation
        return origin
