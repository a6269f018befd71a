"""How long a file allows a translation to be."""

from typing import NamedTuple

from sinuhe.text.findings import Finding


class Limit(NamedTuple):
    size: int
    encoding: str | None = None  # if it counts bytes, and not characters

    def overrun(self, text: str) -> Finding | None:
        size = len(text.encode(self.encoding, "replace") if self.encoding else text)
        if size <= self.size:
            return None
        unit = "bytes" if self.encoding else "characters"
        return Finding("length", f"The translation has {size} {unit}, but the limit is {self.size}.")
