"""The inline elements of TMX and XLIFF as tags in plain text, and back.

Whatever the format, a pair becomes <g id="1">…</g> and anything else <x id="2"/>, numbered in source order.
So a segment from a TMX memory matches the same segment in an XLIFF file.
"""

import re
from collections.abc import Container, Iterator
from copy import deepcopy
from itertools import chain
from typing import NamedTuple, TypeAlias

from lxml import etree

from sinuhe.formats.xml import NOT_IN_XML, Element, local_name

_TAG = re.compile(r'(<g id="\d+">|</g>|<x id="\d+"/>)')
_CLOSE = "</g>"
_CONTAINERS = ("g", "pc", "hi", "mrk")
_OPENER_OF = {"ept": "bpt", "ex": "bx", "ec": "sc", "em": "sm"}
_INDENTATION = re.compile(r"(?<=\S)[ \t]*\n[ \t]+(?=\S)")

Node: TypeAlias = Element | str
Run: TypeAlias = tuple[Element, str]  # an element's "text" or "tail"


class _Protected(str):
    """Text that is not translated."""


class _Code(NamedTuple):
    """What one number stands for."""

    nodes: list[Node]  # all that is not translated; for a pair, a container, or its start and its end
    content: "list[_Code | str] | None" = None  # only for a pair


class Segment:
    """The content of an element. With `unwrap`, a line break before indentation is only a space.

    `protected` are runs of text that marks outside the element keep from translation.
    """

    def __init__(self, element: Element, unwrap: bool = False, protected: Container[Run] = ()) -> None:
        self._unwrap, self._protected = unwrap, protected
        self._content = _content_of(element, protected)
        self._codes = list(_codes_in(self._content))
        self.text = self._render(self._content, {id(code): n for n, code in enumerate(self._codes, 1)})

    def text_of(self, translation: Element) -> str:
        """Its text under this segment's numbers. A code that only the translation has is left out."""
        content = _content_of(translation, self._protected)
        unused, numbers = dict(enumerate(self._codes, 1)), {}
        for describe in (_identity, _is_pair):
            waiting: dict[object, list[int]] = {}
            for number in reversed(unused):
                waiting.setdefault(describe(unused[number]), []).append(number)
            for code in _codes_in(content):
                if id(code) not in numbers and (same := waiting.get(describe(code))):
                    numbers[id(code)] = same.pop()
                    del unused[numbers[id(code)]]
        return self._render(content, numbers)

    def fits(self, text: str) -> bool:
        """Whether the text has each of this segment's tags once, well nested."""
        tags, depth = _TAG.findall(text), 0
        for tag in tags:
            depth += tag.startswith("<g") - (tag == _CLOSE)
            if depth < 0:
                return False
        return sorted(tags) == sorted(_TAG.findall(self.text))

    def keeps_order(self, text: str) -> bool:
        """Whether each sequence of codes with canReorder="no" is still in one piece, and in its order."""
        sequences: list[list[int]] = []
        for number, code in enumerate(self._codes, 1):
            rule = None if isinstance(code.nodes[0], str) else code.nodes[0].get("canReorder")
            if rule == "firstNo" or (rule == "no" and not sequences):
                sequences.append([])
            if rule in ("firstNo", "no"):
                sequences[-1].append(number)
        tags, own = _TAG.findall(text), _TAG.findall(self.text)
        for numbers in sequences:
            first, last = (
                next(at for at, tag in enumerate(own) if f'"{n}"' in tag) for n in (numbers[0], numbers[-1])
            )
            if "".join(own[first : last + 1]) not in "".join(tags):
                return False
        return True

    def write(self, text: str, into: Element) -> None:
        """Replace the element's content. Text that does not fit takes the place of the longest run."""
        if self.fits(text) and not self.keeps_order(text):
            pieces = _TAG.split(text)
            pieces[1::2] = _TAG.findall(self.text)
            text = "".join(pieces)
        if not self.fits(text):
            pieces = _TAG.split(self.text)
            longest = max(range(0, len(pieces), 2), key=lambda at: len(pieces[at].strip()))
            pieces[::2] = [""] * len(pieces[::2])
            pieces[longest] = _TAG.sub("", text)
            text = "".join(pieces)
        into.text, into[:] = None, []
        self._build(iter(_TAG.split(NOT_IN_XML.sub("", text))), into)

    def _build(self, pieces: Iterator[str], parent: Element) -> None:
        """Use up the pieces as far as the end of the current pair."""
        for piece in pieces:
            if piece == _CLOSE:
                return
            if not _TAG.fullmatch(piece):
                _append(parent, piece)
                continue
            code = self._codes[int(piece.split('"')[1]) - 1]
            if code.content is None:
                for node in code.nodes:
                    _append(parent, node)
            elif len(code.nodes) == 1 and not isinstance(container := code.nodes[0], str):
                self._build(pieces, etree.SubElement(parent, container.tag, container.attrib))
            else:
                _append(parent, code.nodes[0])
                self._build(pieces, parent)
                _append(parent, code.nodes[1])

    def _render(self, content: list[_Code | str], numbers: dict[int, int]) -> str:
        text = "".join(_pieces(content, numbers))
        return _INDENTATION.sub(" ", text) if self._unwrap else text


def _pieces(content: list[_Code | str], numbers: dict[int, int]) -> Iterator[str]:
    for item in content:
        if isinstance(item, str):
            yield item
        elif id(item) not in numbers:
            yield from _pieces(item.content or [], numbers)
        elif item.content is None:
            yield f'<x id="{numbers[id(item)]}"/>'
        else:
            yield from (f'<g id="{numbers[id(item)]}">', *_pieces(item.content, numbers), _CLOSE)


def without_tags(text: str) -> str:
    return _TAG.sub("", text)


def _content_of(element: Element, protected: Container[Run]) -> list[_Code | str]:
    nodes = _run(element, "text", protected)
    for child in element:
        nodes += [child] * bool(local_name(child)) + _run(child, "tail", protected)
    return _grouped(nodes, protected)


def _run(element: Element, side: str, protected: Container[Run]) -> list[Node]:
    text = getattr(element, side) or ""
    if not text.strip() or (element, side) not in protected:
        return [text]
    before, core, after = text.partition(text.strip())
    return [before, _Protected(core), after]


def _grouped(nodes: list[Node], protected: Container[Run]) -> list[_Code | str]:
    """A start and an end that are not both here, or that cross another pair, stay two separate codes."""
    content: list[_Code | str] = []
    position = 0
    while position < len(nodes):
        node, last = nodes[position], position
        if isinstance(node, _Protected):
            content.append(_Code([str(node)]))
        elif isinstance(node, str):
            # Text that looks like our tags is carried like a code, and so comes back as text.
            content += [_Code([piece]) if at % 2 else piece for at, piece in enumerate(_TAG.split(node))]
        else:
            last = _end_of(nodes, position)
            is_off = node.get("translate") == "no" or node.get("mtype") == "protected"
            if is_off and not any(map(_opts_in, nodes[position : last + 1])):
                content.append(_Code(nodes[position : last + 1]))
            elif last > position:
                content.append(_Code([node, nodes[last]], _grouped(nodes[position + 1 : last], protected)))
            else:
                content.append(
                    _Code([node], _content_of(node, protected) if local_name(node) in _CONTAINERS else None)
                )
        position = last + 1
    return content


def _opts_in(node: Node) -> bool:
    return not isinstance(node, str) and any(it.get("translate") == "yes" for it in node.iter(etree.Element))


def _end_of(nodes: list[Node], position: int) -> int:
    """Where the code that starts at this position ends."""
    start = nodes[position]
    if isinstance(start, str) or local_name(start) not in _OPENER_OF.values():
        return position
    for last in range(position + 1, len(nodes)):
        end = nodes[last]
        is_closer = not isinstance(end, str) and _OPENER_OF.get(local_name(end)) == local_name(start)
        if is_closer and _first_of(end, "startRef", "i", "rid", "id") == _first_of(start, "i", "rid", "id"):
            return last
    return position


def _first_of(node: Node, *attributes: str) -> str | None:
    if isinstance(node, str):
        return node
    return next((node.get(name) for name in attributes if name in node.attrib), node.text)


def _identity(code: _Code) -> object:
    """Equal for a code of the source and its counterpart in the target."""
    first = code.nodes[0]
    name = "" if isinstance(first, str) else local_name(first)
    return _is_pair(code), name, _first_of(first, "x", "id", "startRef", "mid")


def _is_pair(code: _Code) -> bool:
    return code.content is not None


def _codes_in(content: list[_Code | str]) -> Iterator[_Code]:
    for item in content:
        if isinstance(item, _Code):
            yield from chain([item], _codes_in(item.content or []))


def _append(parent: Element, node: Node) -> None:
    if not isinstance(node, str):
        parent.append(deepcopy(node))
        parent[-1].tail = None
    elif len(parent):
        parent[-1].tail = (parent[-1].tail or "") + node
    else:
        parent.text = (parent.text or "") + node
