"""A file's text with changes spliced in, so that all else comes back byte for byte."""

import codecs
import re
from bisect import bisect_left
from typing import Self

from sinuhe.errors import InputError
from sinuhe.storage.lines import ENCODING_REMEDY, TextFile, damaged, open_bytes

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


def read_bytes(file: TextFile, most: int = -1) -> bytes:
    with open_bytes(file.path) as stream:
        try:
            return stream.read(most)
        except Exception as error:  # each decompressor has its own exception types
            raise damaged(file.name, error) from None


class Original:
    """Places are offsets in `text`, which has no byte order mark, and LF for every line end."""

    def __init__(self, name: str, content: bytes, encoding: str, remedy: str = ENCODING_REMEDY) -> None:
        """A byte order mark overrules `encoding`."""
        self.name = name
        encoding = next((codec for mark, codec in _MARKS.items() if content.startswith(mark)), encoding)
        try:
            self.encoding = codecs.lookup(encoding).name.removesuffix("-sig")
            written = content.decode(self.encoding)
        except LookupError:
            raise InputError(f"{name}: {encoding!r} is not an encoding. {remedy}") from None
        except UnicodeDecodeError as error:
            line = 1 + content.count(b"\n", 0, error.start)
            raise InputError(f"{name}, line {line}: not valid {self.encoding}. {remedy}") from None
        self.mark = "\ufeff" * written.startswith("\ufeff")
        self._written = written.removeprefix(self.mark)
        self.text = re.sub(r"\r\n?", "\n", self._written)
        self._newline = found[0] if (found := re.search(r"\r\n?|\n", written)) else "\n"
        self._shortened = [end.start() - n for n, end in enumerate(re.finditer("\r\n", self._written))]
        self._changes: dict[tuple[int, int], str] = {}
        self._preamble = ""
        if "\0" in self.text:
            raise self.error(self.text.index("\0"), f"a NUL byte is not text. {remedy}")

    @classmethod
    def read(cls, file: TextFile) -> Self:
        return cls(file.name, read_bytes(file), file.encoding)

    @property
    def is_unicode(self) -> bool:
        return self.encoding.startswith("utf")

    def error(self, at: int, cause_and_remedy: str) -> InputError:
        line = 1 + self.text.count("\n", 0, at)
        return InputError(f"{self.name}, line {line}: {cause_and_remedy}")

    def replace(self, start: int, end: int, text: str) -> None:
        """Stretches must not overlap. A later change of the same stretch undoes the earlier."""
        self._changes[start, end] = text

    def insert(self, at: int, text: str) -> None:
        self._changes[at, at] = self._changes.get((at, at), "") + text

    def prepend(self, text: str) -> None:
        """Before whatever else is put at the start."""
        self._preamble = text

    def space_before(self, at: int) -> str:
        """The white space before a place, from its last line break on."""
        start = at
        while start and self.text[start - 1] in " \t":
            start -= 1
        return self.text[start - (self.text[start - 1 : start] == "\n") : at]

    def margin(self, at: int) -> str | None:
        """The indentation of what starts a line. None if something else stands before it."""
        space = self.space_before(at)
        return space.lstrip("\n") if space.startswith("\n") or len(space) == at else None

    def changed(self) -> str:
        pieces, done = [self.mark, self._preamble.replace("\n", self._newline)], 0
        for (start, end), text in sorted(self._changes.items()):
            start, end = (at + bisect_left(self._shortened, at) for at in (start, end))
            assert start >= done, "changes overlap"
            pieces += [self._written[done:start], text.replace("\n", self._newline)]
            done = end
        return "".join([*pieces, self._written[done:]])

    def render(self) -> bytes:
        """In UTF-8 if it was in a code page, which may lack the new language's letters."""
        return self.changed().encode(self.encoding if self.is_unicode else "utf-8")
