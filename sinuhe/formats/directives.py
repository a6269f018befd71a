"""Keeping a translated format string safe to call with the arguments of its source."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple


class _Syntax(NamedTuple):
    """A directive without the group `name` is known only by its place among the others."""

    directive: str
    literal: str = "%%"  # what looks like a directive, but takes no argument
    special: str = "%"  # characters that mean something when they stand alone
    doubles: bool = True  # whether doubling such a character makes it text


_PRINTF = _Syntax(
    r"%(?P<name>\d+\$|\([^()]*\))?[-+ #0']*(?P<width>\*(?:\d+\$)?|\d+)?(?:\.(?P<precision>\*(?:\d+\$)?|\d*))?"
    r"(?P<type>(?:hh?|ll?|[Lqjzt])(?=[diouxXeEfgGcsn])[A-Za-z]|[A-Za-z@]|<PRI\w+>)"
)
_NUMBERED = _Syntax(r"%(?P<name>\d)")
_QT = _Syntax(r"%L?(?P<name>\d\d?|n)", "(?!)", "")
_BRACES = _Syntax(r"\{(?P<name>[\w.\[\]]+)?(?:[^{}]|\{[^{}]*\})*\}", r"\{\{|\}\}", "{}")
_TILDE = _Syntax(r"~(?:[-+\d,vV#:@]|'.)*(?:/[^/]*/|[^\s\d])", "~~", "~")
_JAVA_ARGUMENT = r"\{(?P<name>\d+)(?:,(?:[^{}]|\{[^{}]*\})*)?\}"
_JAVA_QUOTED = r"'[{}](?:[^']|'')*'"
_SYNTAXES = {
    **dict.fromkeys(
        [
            "c",
            "objc",
            "python",
            "php",
            "perl",
            "javascript",
            "awk",
            "lua",
            "tcl",
            "elisp",
            "librep",
            "go",
            "d",
        ],
        _PRINTF,
    ),
    **dict.fromkeys(["python-brace", "csharp", "c++", "rust"], _BRACES),
    **dict.fromkeys(["qt", "qt-plural", "kde", "kde-kuit"], _QT),
    **dict.fromkeys(["lisp", "scheme"], _TILDE),
    **dict.fromkeys(["smalltalk", "ycp"], _NUMBERED),
    **dict.fromkeys(
        ["gcc-internal", "gfc-internal"],
        _Syntax(r"%(?P<name>\d+\$)?[q+#]*(?P<type>(?:\.(?:\*(?:\d+\$)?|\d+))?[lw]*[A-Za-z])", "%[%<>']"),
    ),
    "java": _Syntax(_JAVA_ARGUMENT, f"''|{_JAVA_QUOTED}", "{}", doubles=False),
    "java-printf": _Syntax(r"%(?P<name>\d+\$)?[-#+ 0,(<]*\d*(?:\.\d+)?(?P<type>[tT]?[A-Za-z])", "%[%n]"),
    "ruby": _Syntax(r"%(?P<name>\d+\$|<\w+>|(?=\{))?[-+ #0]*[\d*]*(?:\.[\d*]*)?(?P<type>\{\w+\}|[A-Za-z])"),
    "boost": _Syntax(r"%(?P<name>\d+[%$]|\|\d+\$)?(?P<type>(?<=\d%)|[^%|\s]*\||[-+ #0'=_]*[\d.]*l*[A-Za-z])"),
    "object-pascal": _Syntax(r"%(?P<name>\d+:)?-?[\d*]*(?:\.[\d*]+)?(?P<type>[A-Za-z])"),
    "sh": _Syntax(r"\$\{?(?P<name>[A-Za-z_][A-Za-z_\d]*)\}?", "(?!)", "$", doubles=False),
    "perl-brace": _Syntax(r"\{(?P<name>[A-Za-z_]\w*)\}", "(?!)", ""),
}
_JAVA_SYNTAX = re.compile(rf"(?P<quoted>{_JAVA_QUOTED})|{_JAVA_ARGUMENT}|''?")


def made_safe(translation: str, source: str, languages: Iterable[str], may_omit: bool) -> str | None:
    """The translation, mended if need be, or None if it cannot take the source's arguments.

    `languages` are named as in gettext's flags: c for c-format.
    """
    for syntax in (_SYNTAXES[language] for language in languages if language in _SYNTAXES):
        wanted = _arguments(source, syntax)
        for candidate in (translation, _mended(translation, source, syntax)):
            found = _arguments(candidate, syntax)
            if found == wanted or (may_omit and not found):
                translation = candidate
                break
        else:
            return None
    return translation


def is_format_string(text: str, language: str) -> bool:
    """For files that do not flag them. "50% off" is none."""
    tokens = list(_pattern(_SYNTAXES[language]).finditer(text))
    return bool(tokens) and not any(token["stray"] or " " in token[0] for token in tokens)


def is_java_message(text: str) -> bool:
    """Whether it has an argument of Java's MessageFormat, and its apostrophes are written for that."""
    tokens = list(_JAVA_SYNTAX.finditer(text))
    return any(token["name"] for token in tokens) and not any(token[0] == "'" for token in tokens)


def java_unquoted(text: str) -> str:
    return _JAVA_SYNTAX.sub(lambda token: "'" if token[0] == "''" else token[0], text)


def java_quoted(text: str) -> str:
    """MessageFormat takes a single apostrophe as the start of a quotation."""
    return _JAVA_SYNTAX.sub(lambda token: "''" if token[0] == "'" else token[0], text)


@cache
def _pattern(syntax: _Syntax) -> re.Pattern[str]:
    stray = f"[{re.escape(syntax.special)}]" if syntax.special else "(?!)"
    return re.compile(f"(?P<literal>{syntax.literal})|{syntax.directive}|(?P<stray>{stray})")


def _arguments(text: str, syntax: _Syntax) -> set[tuple[str, str]]:
    """The number or name of each argument, with its type. A stray character is one without a type."""
    arguments, count = set(), 0
    for token in _pattern(syntax).finditer(text):
        if not token["literal"]:
            parts = token.groupdict("")
            name = parts.get("name", "").rstrip("$")
            count += not name
            stars = "*" * token[0].count("*")
            arguments.add((name or str(count), stars + parts.get("type", "" if name else token[0])))
    return arguments


def _mended(translation: str, source: str, syntax: _Syntax) -> str:
    """Unnumbered directives go back into the source's order, and any other special character is doubled."""
    directives = [it for it in _pattern(syntax).finditer(source) if not (it["literal"] or it["stray"])]
    unnumbered = [token[0] for token in directives if token.groupdict().get("name") is None]
    in_order = iter(unnumbered)

    def mend(token: re.Match[str]) -> str:
        if token[0] in unnumbered:
            return next(in_order, token[0])
        return token[0] * 2 if syntax.doubles and token[0] in list(syntax.special) else token[0]

    known = sorted({token[0] for token in directives}, key=len, reverse=True)
    return re.sub("|".join([syntax.literal, *map(re.escape, [*known, *syntax.special])]), mend, translation)
