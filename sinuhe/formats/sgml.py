"""Test sets in WMT's SGML, which is not XML: its text may hold a bare & or <."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sinuhe.errors import InputError

_OPENING = re.compile(r"\s*(?:<\?xml[^>]*>\s*|<!doctype[^>]*>\s*|<mteval>\s*)*<(?:ref|tst|src)set\b", re.I)
_ELEMENT = re.compile(r"<(refset|tstset|srcset|doc|seg)\b([^<>]*)>", re.I)
_SEGMENT_END = re.compile(r"</seg\s*>|<seg\s+id\b", re.I)
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}
_ENTITY = re.compile("|".join(_ENTITIES))


class SegmentId(NamedTuple):
    document: str
    segment: str


def is_sgml(lines: Sequence[str]) -> bool:
    return _OPENING.match("\n".join(lines[:10])) is not None


def parse_sgml(lines: Sequence[str], name: str) -> list[dict[SegmentId, str]]:
    """The segments of each system or reference in the file, in the file's order."""
    text = "\n".join(lines)
    systems: dict[tuple[str | None, ...], dict[SegmentId, str]] = {}
    collection: dict[str, str] = {}
    document: dict[str, str] = {}
    position = 0
    while element := _ELEMENT.search(text, position):
        position = element.end()
        attributes = {key.lower(): "".join(value) for key, *value in _ATTRIBUTE.findall(element[2])}
        if element[1].lower() == "doc":
            document = attributes
        elif element[1].lower() != "seg":
            collection = attributes
        else:
            system = (collection.get("refid"), collection.get("sysid"), document.get("sysid"))
            segments = systems.setdefault(system, {})
            key = SegmentId(document.get("docid", ""), attributes.get("id", str(len(segments) + 1)))
            end = _SEGMENT_END.search(text, position)
            if end is None or not end[0].startswith("</") or key in segments:
                line = text.count("\n", 0, position) + 1
                cause = "repeats an id of its document" if key in segments else "has no </seg>"
                raise InputError(
                    f"{name}, line {line}: this <seg> {cause}. Mend the file, or fetch it again."
                )
            content = _ENTITY.sub(lambda entity: _ENTITIES[entity[0]], text[position : end.start()])
            segments[key] = " ".join(content.split())
            position = end.end()
    if not systems:
        raise InputError(f"{name} is SGML with no <seg> in it. Give a WMT test set, or plain text.")
    return list(systems.values())
