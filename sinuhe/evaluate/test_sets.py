"""Reading sources, translations and references, in plain text or WMT SGML, and matching their segments."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sinuhe.errors import InputError
from sinuhe.evaluate.scoring import Scores, score
from sinuhe.formats.sgml import SegmentId, is_sgml, parse_sgml
from sinuhe.storage.lines import TextFile, is_standard_stream


class _Text(NamedTuple):
    name: str
    segments: list[str]
    ids: list[SegmentId] | None  # only SGML has them


def read_segments(file: TextFile) -> list[str]:
    """The lines of plain text, or the segments of WMT SGML in the file's order."""
    return _read_one(file).segments


def read_test_set(file: TextFile, references: Sequence[TextFile]) -> tuple[list[str], list[list[str]]]:
    """The segments of a source or a translation, and each reference to them in the same order.

    SGML files are matched by document and segment id, and one of them may hold several references.
    """
    _refuse_shared_input([file, *references])
    text = _read_one(file)
    return text.segments, _matched(text, [other for each in references for other in _read(each)])


def score_files(
    file: TextFile,
    references: Sequence[TextFile],
    *,
    baseline: TextFile | None = None,
    **options: Any,
) -> Scores:
    """`score` for files, with its `options`."""
    _refuse_shared_input([file, *references, *filter(None, [baseline])])
    others = [other for each in references for other in _read(each)]
    if baseline is not None:
        others.append(_read_one(baseline))
    text = _read_one(file)
    matched = _matched(text, others)
    baseline_segments = None if baseline is None else matched.pop()
    return score(text.segments, matched, baseline=baseline_segments, **options)


def _refuse_shared_input(files: Sequence[TextFile]) -> None:
    if sum(is_standard_stream(file.path) for file in files) > 1:
        raise InputError("Only one input can be standard input (-). Give the others as files.")


def _read(file: TextFile) -> list[_Text]:
    lines, name = list(file.lines()), file.name
    if not is_sgml(lines):
        return [_Text(name, lines, None)]
    return [_Text(name, list(system.values()), list(system)) for system in parse_sgml(lines, name)]


def _read_one(file: TextFile) -> _Text:
    texts = _read(file)
    if len(texts) > 1:
        raise InputError(f"{file.name} holds {len(texts)} systems (sysid). Give a file with only one.")
    return texts[0]


def _matched(text: _Text, others: Sequence[_Text]) -> list[list[str]]:
    """Each of the others in the order of the first file that has ids."""
    leader = next((candidate for candidate in (text, *others) if candidate.ids is not None), text)
    matched = []
    for other in others:
        if len(other.segments) != len(text.segments):
            raise InputError(
                f"{text.name} has {len(text.segments)} segments, but {other.name} has {len(other.segments)}. "
                "Give one for each segment, empty ones too."
            )
        matched.append(_in_order_of(leader, other))
    return matched


def _in_order_of(leader: _Text, other: _Text) -> list[str]:
    if leader.ids is None or other.ids is None:
        return other.segments
    by_id = dict(zip(other.ids, other.segments, strict=True))
    for key in leader.ids:
        if key not in by_id:
            raise InputError(
                f"{other.name} lacks segment {key.segment} of document {key.document!r}, which {leader.name} "
                "has. Give files of the same test set."
            )
    return [by_id[key] for key in leader.ids]
