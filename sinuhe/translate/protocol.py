"""What a model on this machine and a server's model have in common."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from sinuhe.settings import Settings
from sinuhe.translate.options import Options
from sinuhe.translate.results import Translation


class Translating(Protocol):
    """Both methods give each segment's translations, best first."""

    settings: Settings

    def translate_batch(self, lines: Sequence[str], options: Options) -> list[list[Translation]]: ...

    def translate_stream(self, lines: Iterable[str], options: Options) -> Iterator[list[Translation]]: ...
