"""YAML catalogues, as Rails and Symfony have them. A string keeps its style if its translation can."""

import json
import re
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

from ruamel.yaml import YAML, MappingNode, ScalarNode, YAMLError

from sinuhe.formats.catalogues.catalogue import Message, Plural
from sinuhe.formats.catalogues.escapes import with_pairs_joined
from sinuhe.formats.catalogues.tree import Node, TreeCatalogue

_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")  # an anchor and a tag
# What version 1.1, which Ruby and Python read, takes for something else than a string; and Ruby's symbols.
_NOT_A_STRING = re.compile(r"(?i:y|n|yes|no|on|off|true|false|null|~|=|<<)|[-+.]?\d[\d_.:,eE+-]*|:\w+")
_NOT_PLAIN = re.compile(r"""\A[-?:,\[\]{}#&*!|>'"%@`\s.+\d]|[\s:]\Z|:\s|\s#""")
_NEEDS_ESCAPE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_BLOCK = re.compile(r"(?P<header>[|>][-+]?(?:[ \t][^\n]*)?\n)\n*(?P<margin> +)")


class YamlCatalogue(TreeCatalogue):
    has_comments = True

    def _parse(self) -> Iterator[Message | Plural]:
        try:
            with warnings.catch_warnings(action="ignore"):  # of anchors that are used twice
                documents = list(YAML(typ="safe", pure=True).compose_all(self.original.text))
        except (YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            cause = getattr(error, "problem", None) or getattr(error, "reason", "nested too deep")
            at = mark.index if mark else getattr(error, "position", 0)
            raise self.original.error(at, f"not valid YAML ({cause}). Mend it.") from None
        self._seen: set[int] = set()
        for document in documents:
            yield from self._entries(self._below_language(self._node(document, False)))

    def _node(self, node: Any, in_flow: bool, is_key: bool = False) -> Node:
        start, end = node.start_mark.index, node.end_mark.index
        if id(node) in self._seen:  # an alias, which is translated at its anchor
            return Node((start, end))
        self._seen.add(id(node))
        if isinstance(node, ScalarNode):
            return self._scalar(node, in_flow, is_key)
        parent, in_flow = Node((start, end), comma="," * bool(node.flow_style)), bool(node.flow_style)
        for key, value in node.value if isinstance(node, MappingNode) else ((None, it) for it in node.value):
            key_node = None if key is None else self._node(key, in_flow, is_key=True)
            parent.children.append(self._node(value, in_flow))
            parent.children[-1].key = key_node
        return parent

    def _scalar(self, node: Any, in_flow: bool, is_key: bool) -> Node:
        text, end = self.original.text, node.end_mark.index
        properties = _PROPERTIES.match(text, node.start_mark.index, end)
        assert properties
        written = text[properties.end() : end].rstrip(" \n")
        span = properties.end(), properties.end() + len(written)
        is_string = str(node.tag).endswith(":str") and (node.style or not _NOT_A_STRING.fullmatch(node.value))
        if not is_string and not is_key:
            return Node(span)
        if node.style not in ("|", ">"):
            return Node(span, with_pairs_joined(node.value), partial(_inline, node.style, in_flow))
        return Node(span, node.value.replace("\a", ""), partial(_block, written, node.value))


def _inline(style: str | None, in_flow: bool, text: str) -> str:
    if style == '"' or "\n" in text or _NEEDS_ESCAPE.search(text):
        return _NEEDS_ESCAPE.sub(lambda it: f"\\u{ord(it[0]):04X}", json.dumps(text, ensure_ascii=False))
    if style == "'":
        return "'" + text.replace("'", "''") + "'"
    is_odd = (
        _NOT_PLAIN.search(text)
        or _NOT_A_STRING.fullmatch(text)
        or (in_flow and re.search(r"[,\[\]{}:?]", text))
    )
    return _inline('"', in_flow, text) if is_odd else text


def _block(written: str, source: str, text: str) -> str:
    """The line breaks at its end are the source's."""
    block, body = _BLOCK.match(written), text.rstrip("\n")
    is_folded = written.startswith(">")
    if not block or _NEEDS_ESCAPE.search(body) or re.search(r"\A\s" + r"|\n " * is_folded, body):
        return _inline('"', False, body + source[len(source.rstrip("\n")) :])
    if is_folded:
        body = re.sub(r"\n+", "\\g<0>\n", body)
    return block["header"] + re.sub(r"(?m)^(?=.)", block["margin"], body)
