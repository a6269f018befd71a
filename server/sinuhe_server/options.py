"""How a server is run. None of it is part of the model."""

from dataclasses import dataclass
from pathlib import Path

from sinuhe.wire.keys import Security


@dataclass(frozen=True, kw_only=True)
class ServerOptions:
    security: Security = Security()  # noqa: RUF009 (immutable)
    shards: int = 1
    workers: int = 2  # how many are expected to train
    epochs: int | None = None  # None: as the model's settings say
    min_gain: float = 0.015
    max_staleness: int = 2000
    checkpoint_seconds: float = 60.0
    lease_seconds: float = 5.0
    exit_when_trained: bool = False
    audit: Path | None = None
