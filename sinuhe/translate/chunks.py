"""Chunks of lines to translate, without a reading thread where no line has to be waited for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sinuhe.translate.read_ahead import CHARACTERS_A_LINE, ReadAhead


@dataclass(frozen=True)
class AtHand:
    """Lines that are all there, as those of a file are and those of a pipe are not."""

    lines: Iterable[str]

    def __iter__(self) -> Iterator[str]:
        return iter(self.lines)


class _Chunks:
    """Like `ReadAhead`, it holds a failure back until the lines before it are taken."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.ended = False
        self.failure: Exception | None = None
        self._lines = iter(lines)

    def take(self, size: int, block: bool) -> list[str]:
        chunk, room = [], size * CHARACTERS_A_LINE
        try:
            for line in self._lines:
                chunk.append(line)
                room -= len(line)
                if len(chunk) == size or room < 0:
                    return chunk
        except Exception as error:
            self.failure = error
        self.ended = True
        return chunk

    def stop(self) -> None:
        self.ended = True


ChunkReader = ReadAhead | _Chunks


def open_chunks(lines: Iterable[str]) -> ChunkReader:
    return _Chunks(lines) if isinstance(lines, Sequence | AtHand) else ReadAhead(lines)
