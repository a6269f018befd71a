"""SRT and WebVTT subtitles. Numbers, times, settings and notes stay as they were written."""

import html
import re
from collections.abc import Iterator

from sinuhe.errors import InputError
from sinuhe.formats.prose.cues import Cue, Sentence, sentences_of
from sinuhe.formats.prose.passages import Item, Kind, Passage, text_item
from sinuhe.formats.prose.source import lines_of, read_text
from sinuhe.storage.lines import TextFile

_TIME = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[.,:]\d{1,3})?"
_TIMES = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})(?:\s.*)?")
_NEARLY_TIMES = re.compile(r"\s*-?\d+:\d+:\d+[.,]\d+\s*[-–—]+ ?>.*|\s*[\d:.,-]+\s*-->.*")
_TAG_NAME = re.compile(r"</?([A-Za-z]*)")


class _Subtitles:
    kept = 0
    _TAG: re.Pattern[str]

    def __init__(self, file: TextFile, source_language: str, target_language: str) -> None:
        self._name, self._target_language = file.name, target_language
        self._mark, text = read_text(file)
        self._lines, self._endings = lines_of(text)
        self._cues = {rows: self._cue(rows) for rows in self._cue_rows() if rows}
        self.sentences: list[Sentence] = sentences_of(list(self._cues.values()), source_language, self._write)
        self.gaps = [sentence.passage.gap for sentence in self.sentences]

    def render(self) -> str:
        for sentence in self.sentences:
            sentence.share_out(self._escaped)
        lines = [line + ending for line, ending in zip(self._lines, self._endings, strict=True)]
        for rows, cue in self._cues.items():
            new = cue.written_lines()
            endings = [*self._endings[rows.start : rows.start + len(new) - 1], self._endings[rows[-1]]]
            new = [line + ending for line, ending in zip(new, endings, strict=True)]
            lines[rows.start : rows.stop] = [*new, *[""] * (len(rows) - len(new))]
        return self._mark + "".join(lines)

    def _cue(self, rows: range) -> Cue:
        times = _TIMES.fullmatch(self._lines[rows.start - 1])
        assert times
        return Cue(
            _seconds(times[1]), _seconds(times[2]), [list(self._items(self._lines[row])) for row in rows]
        )

    def _items(self, line: str) -> Iterator[Item]:
        for number, piece in enumerate(self._TAG.split(line)):
            if number % 2:
                name = _TAG_NAME.match(piece)
                # A time is an opening that never closes, and so it keeps its place in the order.
                kind: Kind = "close" if piece.startswith("</") else "open"
                kind = "silent" if piece.startswith("<rt>") else kind
                yield Item(kind, piece, name=name[1].lower() if name else "")
            elif piece:
                yield self._text(piece)

    def _refusal(self, row: int, cause: str) -> InputError:
        return InputError(f"{self._name}, line {row + 1}: {cause}")

    def _cue_rows(self) -> Iterator[range]:
        """The rows of each cue's text."""
        raise NotImplementedError

    def _text(self, written: str) -> Item:
        return text_item(written)

    def _escaped(self, text: str) -> str:
        return text

    def _write(self, passage: Passage, items: list[Item]) -> list[Item] | None:
        return items


class SrtDocument(_Subtitles):
    _TAG = re.compile(r"(</?[A-Za-z][^<>]*>|\{\\[^{}]*\}|\{/?[biu]\})")

    def _cue_rows(self) -> Iterator[range]:
        """A cue lasts until the next one's number, since real files lack blank lines or have too many."""
        lines, timed = self._lines, []
        for row, line in enumerate(lines):
            if _TIMES.fullmatch(line):
                timed.append(row)
            elif _NEARLY_TIMES.fullmatch(line):
                raise self._refusal(row, "a cue's times must read like 00:00:01,000 --> 00:00:03,500.")
        heads = [row - 1 if row and lines[row - 1].strip("\ufeff \t").isdigit() else row for row in timed]
        heads.append(len(lines))
        if (stray := next((row for row in range(heads[0]) if lines[row].strip()), None)) is not None:
            raise self._refusal(stray, "this is not SRT, which begins with a cue's number and its times.")
        for row, stop in zip(timed, heads[1:], strict=True):
            while stop > row + 1 and not lines[stop - 1].strip():
                stop -= 1
            yield range(row + 1, stop)

    def _write(self, passage: Passage, items: list[Item]) -> list[Item] | None:
        """SRT has no escapes, so it cannot hold text that looks like a tag or like times."""
        text = "".join(item.text for item in items)
        is_arrow_new = "-->" in text and "-->" not in passage.text
        return None if self._TAG.search(text) or is_arrow_new else items


class VttDocument(_Subtitles):
    _TAG = re.compile(r"(<rt>[^<]*(?:</rt>)?|</?[A-Za-z\d][^<>]*>)")

    def _cue_rows(self) -> Iterator[range]:
        lines = self._lines
        if not lines or not re.fullmatch(r"WEBVTT(?:[ \t].*)?", lines[0]):
            raise self._refusal(0, "WebVTT begins with the line WEBVTT. Add it, or name the file .srt.")
        row = self._block_end(1)
        for header in range(1, row):
            lines[header] = re.sub(r"(?<=^Language: )\S+", self._target_language, lines[header])
        while row < len(lines):
            if not lines[row].strip():
                row += 1
            elif "-->" in lines[row]:
                if not _TIMES.fullmatch(lines[row]):
                    raise self._refusal(row, "a cue's times must read like 00:01.000 --> 00:03.500.")
                yield range(row + 1, row := self._block_end(row + 1))
            elif row + 1 < len(lines) and "-->" in lines[row + 1] and not lines[row].startswith("NOTE"):
                row += 1  # the cue's name
            elif re.match(r"(?:NOTE|STYLE|REGION)(?:\s|$)", lines[row]):
                row = next((end for end in range(row, len(lines)) if not lines[end]), len(lines))
            else:
                raise self._refusal(row, "this text is in no cue. Give it times, or remove the blank line.")

    def _block_end(self, row: int) -> int:
        while row < len(self._lines) and self._lines[row] and "-->" not in self._lines[row]:
            row += 1
        return row

    def _text(self, written: str) -> Item:
        return Item("text", written, html.unescape(written))

    def _escaped(self, text: str) -> str:
        return html.escape(text, quote=False)


def _seconds(time: str) -> float:
    clock, fraction = re.findall(r"((?:\d+:){1,2}\d+)[.,:]?(\d*)", time)[0]
    return sum(int(part) * 60**n for n, part in enumerate(clock.split(":")[::-1])) + float(f"0.{fraction}")
