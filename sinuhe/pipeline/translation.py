"""How to translate, and what comes back. Light to import, for programs that only talk to a server."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from sinuhe.errors import InputError

_MOST_BEAM, _MOST_NBEST = 100_000, 10_000


@dataclass(frozen=True)
class Options:
    mode: str = "beam"
    beam: int | None = None  # None: the default width
    nbest: int = 1

    def __post_init__(self) -> None:
        if self.mode not in ("beam", "vanilla"):
            raise InputError(f"There is no mode {self.mode!r}. Use beam or vanilla.")
        beam = 1 if self.beam is None else self.beam
        for name, value, most in (("beam", beam, _MOST_BEAM), ("nbest", self.nbest, _MOST_NBEST)):
            if not isinstance(value, int) or not 1 <= value <= most:
                raise InputError(f"--{name} is {value}. Use a whole number from 1 to {most:,}.")
        if self.mode == "vanilla" and (self.nbest > 1 or self.beam is not None):
            raise InputError(
                "The vanilla decoder finds the one best chain. --beam and --nbest need --mode beam."
            )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, content: Any) -> Self:
        try:
            return cls(**content)
        except TypeError:
            raise InputError(
                "The options are not this version's. Use one version of Sinuhe throughout."
            ) from None


@dataclass(frozen=True)
class Translation:
    text: str
    score: float  # the weighted sum of the features
    features: dict[str, float]

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text, "score": self.score, "features": self.features}

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        return cls(**content)
