"""Chunks of lines to translate, without a reading thread where no line has to be waited for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sinuhe.pipeline.read_ahead import ReadAhead

_CHARACTERS_A_LINE = 250  # a chunk of longer lines has fewer


@dataclass(frozen=True)
class AtHand:
    """Lines that are all there, as those of a file are and those of a pipe are not."""

    lines: Iterable[str]

    def __iter__(self) -> Iterator[str]:
        return iter(self.lines)


class _Chunks:
    """Like `ReadAhead`, it holds a failure back until the lines before it are taken."""

    def __init__(self, lines: Iterable[str], size: int) -> None:
        self.ended = False
        self.failure: Exception | None = None
        self._lines, self._size = iter(lines), size

    def take(self, block: bool) -> list[str]:
        chunk, room = [], self._size * _CHARACTERS_A_LINE
        try:
            for line in self._lines:
                chunk.append(line)
                room -= len(line)
                if len(chunk) == self._size or room < 0:
                    return chunk
        except Exception as error:
            self.failure = error
        self.ended = True
        return chunk

    def stop(self) -> None:
        self.ended = True


def open_chunks(lines: Iterable[str], size: int) -> ReadAhead | _Chunks:
    return _Chunks(lines, size) if isinstance(lines, Sequence | AtHand) else ReadAhead(lines)
