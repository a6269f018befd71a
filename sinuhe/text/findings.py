"""What a reviewer should look at in a translation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    kind: str  # one word, for programs to count by: number, placeholder, untranslated, length, ...
    message: str  # one sentence, for a person
