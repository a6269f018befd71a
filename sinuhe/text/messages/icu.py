"""Reading and writing ICU MessageFormat."""

import re
from functools import partial
from typing import Any

from sinuhe.text.messages.patterns import CATEGORIES, Atom, Parsed, Part, Pattern, Selector, joined

SIGN = re.compile(r"\{\s*[^\s{},]+\s*,\s*(?:plural|selectordinal|select)(?:\s*[,}]|\s+[^\s{}]+\s*\{)")

_KINDS: dict[str, Any] = {"plural": "cardinal", "selectordinal": "ordinal", "select": "select"}
_PLURAL_KEY = re.compile(rf"=-?\d+(?:\.\d+)?|{'|'.join(CATEGORIES)}")
_HEAD = re.compile(r"(\{[^,]*,[^,]*,(?:\s*offset:\s*-?\d+)?)(\s*)[^\s{]*(\s*)")
_LITERAL_BRACES = re.compile(r"(\{[^\s{}]*\}|[{}])")


def read(text: str) -> Parsed:
    """Raises SyntaxError."""
    from pyicumessageformat import Parser

    pattern = _pattern(Parser({"include_indices": True}).parse(text), text, None)
    # A lone apostrophe is as good as a doubled one to ICU, but not to all its imitators: follow the source.
    return Parsed(pattern, partial(_write, parent=None, doubling="''" in text))


def _pattern(nodes: list[Any], text: str, parent: dict[str, Any] | None) -> Pattern:
    parts: list[Part] = []
    for node in nodes:
        if isinstance(node, str):
            pieces = _LITERAL_BRACES.split(node)
            parts += [Atom("", piece) if i % 2 else piece for i, piece in enumerate(pieces)]
        elif parent and node.get("hash"):
            parts.append(_number_sign(parent))
        elif "options" not in node:
            written = text[node["start"] : node["end"]]
            is_plain = node.get("type", "number") == "number" and "format" not in node
            parts.append(Atom(written, f"{{{node['name']}}}" if is_plain else written))
        else:
            selector = _selector(node, text)
            is_number_sign = (
                parent and selector.offset and selector.branches == {"other": (_number_sign(node),)}
            )
            parts.append(_number_sign(node) if is_number_sign else selector)
    return joined(tuple(parts))


def _number_sign(plural: dict[str, Any]) -> Atom:
    """`#`, with a spelling for when it has moved into another selector, where `#` means something else."""
    name, offset = plural["name"], plural["offset"]
    written = f"{{{name}, plural, offset:{offset} other {{#}}}}" if offset else f"{{{name}, number}}"
    return Atom(written, f"{{{name}}}", offset)


def _selector(node: dict[str, Any], text: str) -> Selector:
    kind = _KINDS[node["type"]]
    if kind != "select" and not all(map(_PLURAL_KEY.fullmatch, node["options"])):
        raise SyntaxError("a plural's key is neither a category nor a number")
    inside = text[node["start"] : node["end"] - 1]
    head = _HEAD.match(inside)
    assert head is not None
    branches = {key: _pattern(nodes, text, node) for key, nodes in node["options"].items()}
    layout = (*head.groups(), inside[len(inside.rstrip()) :])
    return Selector(kind, node["name"], branches, offset=node.get("offset", 0), layout=layout)


def _write(pattern: Pattern, parent: Selector | None, doubling: bool) -> str:
    plural = parent if parent and parent.kind != "select" else None
    written = []
    for part in joined(tuple(p.shown if isinstance(p, Atom) and not p.written else p for p in pattern)):
        if isinstance(part, str):
            written.append(_quoted(part, "{}#" if plural else "{}", doubling))
        elif isinstance(part, Atom):
            is_own = plural and (part.shown, part.offset) == (f"{{{plural.argument}}}", plural.offset)
            written.append("#" if is_own else part.written)
        else:
            head, before_key, after_key, tail = part.layout
            branches = (
                f"{key}{after_key}{{{_write(p, part, doubling)}}}" for key, p in part.branches.items()
            )
            written.append(f"{head}{before_key}{(before_key or ' ').join(branches)}{tail}}}")
    return "".join(written)


def _quoted(text: str, special: str, doubling: bool) -> str:
    def quote(run: re.Match[str]) -> str:
        doubled = run[0].replace("'", "''")
        if run[0].strip("'"):
            return f"'{doubled}'"
        # FormatJS also starts a quotation before a tag, and messageformat.js before any `#`.
        is_harmless = run[0] == "'" and text[run.end() : run.end() + 1] not in ("", "<", ">", "#")
        return run[0] if is_harmless and not doubling else doubled

    return re.sub(f"[{special}']+", quote, text)
