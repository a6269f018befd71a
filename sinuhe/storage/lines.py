"""Streaming the lines of a plain, possibly compressed, text file. The path "-" is a standard stream."""

import codecs
import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, TextIO

from sinuhe.errors import InputError
from sinuhe.storage.atomic import replacing

MAX_LINE_BYTES = 1 << 20
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
ENCODING_REMEDY = "Save the file as UTF-8, or name its encoding with --encoding (such as cp1252 or utf-16)."


class TextFile(NamedTuple):
    """A user's file, with the encoding to read it in unless its format declares one."""

    path: Path
    encoding: str = "utf-8-sig"

    @property
    def name(self) -> str:
        return name_of(self.path)

    def lines(self) -> Iterator[str]:
        return read_lines(self.path, self.encoding)


class Segments(TextFile):
    """Text that a program gave as a list, in the place of a file. A segment may hold line breaks."""

    _segments: list[str]

    @classmethod
    def of(cls, name: str, segments: Iterable[object]) -> "Segments":
        text = cls(Path(f"the list `{name}`"))
        text._segments = [_as_line(item, text.name, number) for number, item in enumerate(segments)]
        return text

    def lines(self) -> Iterator[str]:
        return iter(self._segments)


def _as_line(segment: object, name: str, number: int) -> str:
    if not isinstance(segment, str):
        raise InputError(f"{name}, item {number}: {segment!r:.60} is not a string. Give each segment as one.")
    if _NOT_TEXT.search(segment):
        raise InputError(f"{name}, item {number}: a NUL or a lone surrogate is not text. Remove it.")
    if len(segment) > MAX_LINE_BYTES // 4 and len(segment.encode()) > MAX_LINE_BYTES:
        raise InputError(f"{name}, item {number}: the segment is over the limit of 1 MB. Split it.")
    return str(segment).removesuffix("\n").removesuffix("\r")  # as `readlines` leaves them


def is_standard_stream(path: Path | str) -> bool:
    return str(path) == "-"


def name_of(path: Path | str) -> str:
    """What messages call an input."""
    return "standard input" if is_standard_stream(path) else str(path)


def require_file(path: Path | str) -> None:
    """Refuse a path that cannot be an input, without opening it: it may be a pipe."""
    if is_standard_stream(path):
        return
    if not Path(path).exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if Path(path).is_dir():
        raise InputError(f"{path} is a directory. Give a file.")


def read_lines(path: Path | str, encoding: str = "utf-8-sig") -> Iterator[str]:
    """Yield each line, without its ending, as soon as it arrives. Only LF ends a line."""
    name, number = name_of(path), 1
    with open_bytes(path) as stream:
        file = io.TextIOWrapper(stream, _codec(encoding), newline="\n")
        try:
            while line := file.readline(MAX_LINE_BYTES + len("\r\n")):
                if number == 1 and not line.endswith("\n") and "\r" in line[:-1]:
                    raise InputError(
                        f"{name}, line 1: its lines end with CR alone, as on old Macs, so it would be read "
                        "as one line. Save it with LF or CRLF line endings."
                    )
                line = line.removesuffix("\n").removesuffix("\r")
                if len(line) > MAX_LINE_BYTES // 4 and len(line.encode()) > MAX_LINE_BYTES:
                    raise InputError(
                        f"{name}, line {number}: the line is over the limit of 1 MB. "
                        "Put one sentence or paragraph on a line, and end lines with LF or CRLF."
                    )
                if "\0" in line:
                    raise InputError(f"{name}, line {number}: a NUL byte is not text. {ENCODING_REMEDY}")
                yield line
                number += 1
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):  # decoding runs a block ahead of the lines
                number += error.object[: error.start].count(b"\n")
            codec = encoding.removesuffix("-sig")
            raise InputError(f"{name}, line {number}: not valid {codec}. {ENCODING_REMEDY}") from None
        except Exception as error:
            if isinstance(error, InputError | MemoryError):
                raise
            # Each decompressor has its own exception types.
            raise damaged(f"{name}, line {number}", error) from None


def open_bytes(path: Path | str) -> IO[bytes]:
    """The file's bytes, decompressed."""
    from xopen import xopen

    require_file(path)
    try:
        return xopen(str(path), "rb", threads=0)
    except OSError as error:
        raise InputError(f"{name_of(path)} cannot be read: {error.strerror or error}.") from None


def damaged(place: str, error: Exception) -> InputError:
    return InputError(f"{place}: the file is truncated or damaged ({error}). Copy or compress it again.")


@contextmanager
def writing_lines(path: Path | str) -> Iterator[TextIO]:
    """A UTF-8 file, compressed as its suffix says, that replaces `path` only if the block succeeds."""
    if is_standard_stream(path):
        sys.stdout.flush()
        output = io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="\n", line_buffering=True)
        try:
            yield output
        finally:
            output.detach()
        return

    from xopen import xopen

    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a directory. Give a file name.")
    if not path.parent.is_dir():
        raise InputError(f"{path} cannot be written: there is no directory {path.parent}. Make it first.")
    with replacing(path) as temporary, xopen(temporary, "wt", newline="\n", threads=0) as file:
        yield file


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)  # unlike a look-up, this also refuses codecs that are not for text
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Use one like utf-8, cp1252 or utf-16.") from None
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
