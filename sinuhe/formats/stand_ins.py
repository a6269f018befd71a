"""Markup that the engine cannot know, as numbered tags: `<1>…</1>` for a pair, and `<2/>` for all else."""

import re
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, Self

_TAG = re.compile(r"(</?\d+/?>)")
_CONTROLS = r"\x1b\[[\d;?]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]"  # with a terminal's colours


class Markup(NamedTuple):
    written: str
    role: Literal["single", "open", "close", "text"] = "single"  # text is escaped when it is written
    name: str = ""  # what it shares with its counterpart in a translation, if not its spelling


class Masked:
    """A message. `text` is what the engine sees."""

    def __init__(self, pieces: Iterable[str | Markup]) -> None:
        self._pieces: list[str | Markup] = []
        for piece in pieces:
            if isinstance(piece, str) and self._pieces and isinstance(self._pieces[-1], str):
                self._pieces[-1] += piece
            else:
                self._pieces.append(piece)
        if any(isinstance(piece, Markup) for piece in self._pieces):
            self._pieces = [part for piece in self._pieces for part in _split(piece, _TAG)]
        self._starts = [
            at for at, it in enumerate(self._pieces) if isinstance(it, Markup) and it.role != "close"
        ]
        tags = self._tags({at: number for number, at in enumerate(self._starts, 1)})
        self.text = "".join(tags)
        self._markup = {tag: it for tag, it in zip(tags, self._pieces, strict=True) if isinstance(it, Markup)}

    @classmethod
    def of_text(cls, text: str, *kept: str) -> Self:
        """Control characters, and whatever matches a pattern of `kept`, stay as they are."""
        return cls(_split(text, re.compile(f"({'|'.join([*kept, _CONTROLS])})")))

    def restored(self, translation: str, escape: Callable[[str], str] = str) -> str | None:
        """None unless it has each stand-in once, well nested."""
        if not self._markup:
            return escape(translation)
        pieces, unclosed = _TAG.split(translation), []
        if sorted(pieces[1::2]) != sorted(self._markup):
            return None
        written, text = [], pieces[0]
        for tag, following in zip(pieces[1::2], pieces[2::2], strict=True):
            markup = self._markup[tag]
            if markup.role == "text":
                text += markup.written + following
                continue
            if markup.role == "open":
                unclosed.append(tag.replace("<", "</"))
            elif markup.role == "close" and (not unclosed or unclosed.pop() != tag):
                return None
            written += [escape(text), markup.written]
            text = following
        return "".join([*written, escape(text)])

    def text_of(self, translation: "Masked") -> str:
        """Its text under this message's numbers. Markup that only the translation has is left out."""
        unused, numbers = dict(enumerate(self._starts, 1)), {}
        for detail in (2, 1):
            for at in translation._starts:
                wanted = translation._identity(at)[:detail]
                same = (number for number, own in unused.items() if self._identity(own)[:detail] == wanted)
                if at not in numbers and (number := next(same, 0)):
                    numbers[at] = number
                    del unused[number]
        return "".join(translation._tags(numbers))

    def _identity(self, at: int) -> tuple[str, str]:
        markup = self._pieces[at]
        assert isinstance(markup, Markup)
        return markup.role, markup.name or markup.written

    def _tags(self, numbers: dict[int, int]) -> list[str]:
        """What stands for each piece."""
        tags: list[str] = []
        unclosed: list[str] = []
        for at, piece in enumerate(self._pieces):
            if isinstance(piece, str):
                tags.append(piece)
            elif piece.role == "close":
                tags.append(unclosed.pop())
            elif piece.role == "open":
                tags.append(f"<{numbers[at]}>" if at in numbers else "")
                unclosed.append(tags[-1].replace("<", "</"))
            else:
                tags.append(f"<{numbers[at]}/>" if at in numbers else "")
        return tags


def _split(piece: str | Markup, kept: re.Pattern[str]) -> list[str | Markup]:
    if isinstance(piece, Markup):
        return [piece]
    return [Markup(part, "text") if at % 2 else part for at, part in enumerate(kept.split(piece))]
