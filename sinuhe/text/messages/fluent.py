"""Reading and writing a Fluent pattern: the value of a message or of an attribute."""

import re
from typing import Any

from sinuhe.text.messages.patterns import CATEGORIES, Atom, Parsed, Part, Pattern, Selector, atoms_of, joined

SIGN = re.compile(r"\{\s*(?:[$\"\d-]|[A-Z][\w-]*\s*\()[^{}]*->\s*\*?\[")

_INDENT = "    "
_NAME = re.compile(r"-?[a-zA-Z][\w-]* *=\s*")
_KEY = r"\[ *[\w.-]+ *\]"
_ONE_LINE_TOKEN = re.compile(rf'\{{ *"(?:[^"\\]|\\.)*" *\}}|->(?= *\*?\[)|\*?{_KEY}|[{{}}]')
_ORDINAL = re.compile(r'type: "ordinal"')
_VARIABLE = re.compile(r"\$[\w-]+")


def read(text: str) -> Parsed:
    """Raises SyntaxError. A selector on one line is not strictly Fluent, but is read, and written so."""
    from fluent.syntax import ast, parse

    name = found[0] if (found := _NAME.match(text)) else ""
    value = text[len(name) :].replace("\r\n", "\n")
    is_one_line = "\n" not in value
    source = "m = " + (_on_lines(value) if is_one_line else value).replace("\n", "\n" + _INDENT)
    match parse(source).body:
        case [ast.Message(value=ast.Pattern() as node, attributes=[])]:
            pattern = _pattern(node, source)
        case _:
            raise SyntaxError("not a Fluent pattern")
    margin = None if is_one_line else min(re.findall(r"\n( *)[^ \n]", value), key=len, default="")
    if name and margin == "":  # in a file, only a closing brace may start its line
        margin = _INDENT
    line_end = "\r\n" if "\r\n" in text else "\n"
    return Parsed(pattern, lambda new: name + _write(new, margin).replace("\n", line_end))


def _on_lines(text: str) -> str:
    is_select: list[bool] = []  # for each open brace

    def broken(token: re.Match[str]) -> str:
        starts_line = False
        if token[0] == "{":
            is_select.append(False)
        elif is_select and token[0] == "->":
            is_select[-1] = True
        elif is_select and token[0] == "}":
            starts_line = is_select.pop()
        elif is_select and token[0].endswith("]"):
            starts_line = is_select[-1]
        return "\n" * starts_line + token[0]

    return _ONE_LINE_TOKEN.sub(broken, text)


def _pattern(node: Any, source: str) -> Pattern:
    return joined(tuple(_part(element, source) for element in node.elements))


def _part(element: Any, source: str) -> Part:
    from fluent.syntax import ast, serializer

    if isinstance(element, ast.TextElement):
        return element.value
    expression = element.expression
    if isinstance(expression, ast.Placeable):
        return _part(expression, source)
    if isinstance(expression, ast.SelectExpression):
        return _selector(expression, source)
    shown = serializer.serialize_placeable(element)
    if isinstance(expression, ast.StringLiteral):
        shown = expression.parse()["value"]
        if not shown.strip(" [*."):  # text that cannot stand bare at the edge of a line
            return shown
    written = source[element.span.start : element.span.end]
    return Atom(serializer.serialize_placeable(element) if "\n" in written else written, shown)


def _selector(node: Any, source: str) -> Selector:
    from fluent.syntax import ast, serializer

    argument = serializer.serialize_expression(node.selector)
    branches: dict[str, Pattern] = {}
    for variant in node.variants:
        key = f"={variant.key.value}" if isinstance(variant.key, ast.NumberLiteral) else variant.key.name
        branches.setdefault(key, _pattern(variant.value, source))
        if variant.default:
            default = key
    selector = Selector("select", argument, branches, default)
    if not _counts(selector):
        return selector
    return selector._replace(kind="ordinal" if _ORDINAL.search(argument) else "cardinal")


def _counts(selector: Selector) -> bool:
    """Fluent does not say whether a selector is a number, so this goes by its keys."""
    if list(selector.branches) == ["other"]:
        shown = _VARIABLE.findall(" ".join(atoms_of(selector.branches["other"])))
        return selector.argument.startswith("NUMBER(") or selector.argument in shown
    names = {key for key in selector.branches if not key.startswith("=")}
    return bool(names) and names <= set(CATEGORIES)


def _write(pattern: Pattern, margin: str | None) -> str:
    """`margin` starts each line but the first. None keeps to one line."""
    parts = joined(pattern)
    written = ""
    for i, part in enumerate(parts):
        if isinstance(part, str):
            written += _escaped(part, margin, is_first=i == 0, is_last=i == len(parts) - 1)
        else:
            written += part.written if isinstance(part, Atom) else _write_selector(part, margin)
    return written or '{""}'


def _write_selector(selector: Selector, margin: str | None) -> str:
    written = f"{{ {selector.argument} ->"
    for key, pattern in selector.branches.items():
        label = f"{'*' * (key == selector.default)}[{key.removeprefix('=')}]"
        if margin is None:
            written += f" {label} {_write(pattern, None)}"
        else:
            inner = margin + 2 * _INDENT
            value = _write(pattern, inner)
            before_label = margin + _INDENT[label.startswith("*") :]
            before_value = f"\n{inner}" if "\n" in value else " "
            written += f"\n{before_label}{label}{before_value}{value}"
    return written + (" }" if margin is None else f"\n{margin}}}")


def _escaped(text: str, margin: str | None, is_first: bool, is_last: bool) -> str:
    if margin is None:
        special = [r"[{}]", rf"(?={_KEY})\["]
    else:
        special = [r"[{}]", r"(?<=\n) *[\[*.]", r"(?<=\n) +(?=\n)"]
    special += [r"\A +", r"\A[\[*.]"] * is_first + [r" +\Z"] * is_last
    text = re.sub("|".join(special), r'{"\g<0>"}', text)
    if margin is None:
        return text.replace("\n", r'{"\u000A"}')
    # Fluent trims a pattern, unless an empty literal guards the edge.
    before = '{""}' * (is_first and text.startswith("\n"))
    after = '{""}' * (is_last and text.endswith("\n"))
    return re.sub(r"\n(?!\n)", "\n" + margin, before + text + after)
