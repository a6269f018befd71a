"""A Word paragraph as items.

A text's payload is its run, which has its format. Markup's payload is its *nodes*, or for an element that
holds runs, such as a link or a tracked insertion, a `Container`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sinuhe.formats.prose.passages import Item, Kind
from sinuhe.formats.xml import Element, local_name

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
CHARACTERS = {"noBreakHyphen": "\u2011", "softHyphen": "\u00ad"}
PROPERTIES = ("pPr", "rPr", "smartTagPr", "customXmlPr")
_DROPPED = ("proofErr", "lastRenderedPageBreak")  # Word works them out again
_CONTAINERS = ("hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo", "sdt")
_SILENT = ("del", "moveFrom", "commentReference", "annotationRef", "")
_BLOCKS = ("tab", "ptab", "footnoteRef", "endnoteRef", "separator", "continuationSeparator")
# Word fills these content controls itself, or their values are data.
_FIXED_CONTROLS = ("dataBinding", "dropDownList", "comboBox", "date", "checkbox", "citation", "picture")
_RANGE = re.compile(r"(bookmark|perm|\w+Range)(Start|End)")


class Node(NamedTuple):
    element: Element
    run: Element | None = None  # that held it, if one did


class Container(NamedTuple):
    element: Element
    content: Element  # the same, but for a content control


def value_of(element: Element | None, attribute: str = "val") -> str | None:
    return None if element is None else element.get(sibling_name(element, attribute))


def sibling_name(element: Element, name: str) -> str:
    """In the element's namespace, which differs between transitional and strict documents."""
    return f"{str(element.tag).rpartition('}')[0]}}}{name}"


class ParagraphReader:
    def __init__(self, kept_styles: set[str]) -> None:
        self._kept_styles = kept_styles
        self.kept = 0  # paragraphs in such a style

    def items(self, paragraph: Element) -> list[Item]:
        if value_of(paragraph.find("{*}pPr/{*}pStyle")) in self._kept_styles:
            self.kept += 1
            return []
        return list(self._content(paragraph))

    def _content(self, parent: Element) -> Iterator[Item]:
        nodes = list(_nodes(parent))
        position = 0
        while position < len(nodes):
            if _field_mark(nodes[position]) == "begin":
                items, position = self._field(nodes, position)
                yield from items
            else:
                yield from self._node(nodes[position])
                position += 1

    def _field(self, nodes: list[Node], start: int) -> tuple[list[Item], int]:
        """The items of the field that begins here, and where they stop. Only a link's result is text."""
        depth, result, end = 0, None, None
        for position in range(start, len(nodes)):
            mark = _field_mark(nodes[position])
            depth += (mark == "begin") - (mark == "end")
            if mark == "separate" and depth == 1:
                result = position + 1
            elif not depth:
                end = position
                break
        if end is None:  # its result, such as a table of contents, goes on in other paragraphs
            return [Item("block", payload=nodes[start:result])], result or len(nodes)
        code = "".join(node.element.text or "" for node in nodes[start : result or end])
        if result is None:  # such as an entry for the index
            return [Item("single" if "FORM" in code else "silent", payload=nodes[start : end + 1])], end + 1
        if not code.lstrip().startswith("HYPERLINK") or any(map(_field_mark, nodes[result:end])):
            return [Item("single", payload=nodes[start : end + 1])], end + 1
        inside = [item for node in nodes[result:end] for item in self._node(node)]
        opening = Item("open", name="field", payload=nodes[start:result])
        return [opening, *inside, Item("close", name="field", payload=[nodes[end]])], end + 1

    def _node(self, node: Node) -> Iterator[Item]:
        element, name = node.element, local_name(node.element)
        if node.run is None and (content := _content_of(element)) is not None:
            container = Container(element, content)
            yield Item("open", name=name, payload=container)
            yield from self._content(content)
            yield Item("close", name=name, payload=container)
        elif node.run is not None and (name == "t" or name in CHARACTERS):
            if _is_hidden(node.run):
                yield Item("silent", payload=[node])
            elif value_of(node.run.find("{*}rPr/{*}rStyle")) in self._kept_styles:
                yield Item("single", name="kept", payload=[node])
            elif text := CHARACTERS.get(name) or element.text:
                yield Item("text", text, text, payload=node.run)
        elif mark := _RANGE.fullmatch(name):
            kind: Kind = "open" if mark[2] == "Start" else "close"
            yield Item(kind, name=f"range {mark[1]} {value_of(element, 'id')}", payload=[node])
        else:
            yield Item(_kind(element), name=name, payload=[node])


def _nodes(parent: Element) -> Iterator[Node]:
    for child in parent:
        nodes = [Node(each, child) for each in child] if local_name(child) == "r" else [Node(child)]
        yield from (node for node in nodes if local_name(node.element) not in (*PROPERTIES, *_DROPPED))


def _content_of(element: Element) -> Element | None:
    name = local_name(element)
    if name == "sdt":
        is_fixed = any(local_name(each) in _FIXED_CONTROLS for each in element.iterfind("{*}sdtPr/*"))
        return None if is_fixed else element.find("{*}sdtContent")
    is_link = name == "fldSimple" and (value_of(element, "instr") or "").lstrip().startswith("HYPERLINK")
    return element if is_link or name in _CONTAINERS else None


def _field_mark(node: Node) -> str | None:
    return value_of(node.element, "fldCharType") if local_name(node.element) == "fldChar" else None


def _is_hidden(run: Element) -> bool:
    vanish = run.find("{*}rPr/{*}vanish")
    return vanish is not None and value_of(vanish) not in ("0", "false", "off")


def _kind(element: Element) -> Kind:
    name = local_name(element)
    if name in ("br", "cr"):
        return "block" if value_of(element, "type") in ("page", "column") else "break"
    if name in _BLOCKS or name in ("fldChar", "instrText"):  # of a field that began elsewhere
        return "block"
    is_floating = name in ("drawing", "AlternateContent") and element.find(".//{*}anchor") is not None
    return "silent" if name in _SILENT or is_floating else "single"
