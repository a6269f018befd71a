"""Keeping a translated format string safe to call with the arguments of its source."""

import re
from collections.abc import Sequence

import regex

from sinuhe.text.tokenizer import PLACEHOLDER

_PRINTF_FLAGS = {
    f"{language}-format" for language in ("c", "objc", "python", "php", "perl", "javascript", "awk", "lua")
}
_DIRECTIVE = re.compile(
    r"%%|%(?:(?P<number>\d+)\$|\((?P<name>[^()]*)\))?[-+ #0']*(?:\*|\d+)?(?:\.(?:\*|\d*))?"
    r"(?P<type>(?:hh?|ll?|[Lqjzt])?[A-Za-z@]|<PRI\w+>)|%"
)


def made_safe(translation: str, source: str, flags: Sequence[str], may_omit: bool) -> str | None:
    """The translation, mended if need be, or None if it cannot take the source's arguments."""
    if _PRINTF_FLAGS.isdisjoint(flags):
        if not any(flag.endswith("-format") and not flag.startswith("no-") for flag in flags):
            return translation
        found, wanted = (set(regex.findall(PLACEHOLDER, text)) for text in (translation, source))
        return translation if found == wanted or (may_omit and found < wanted) else None
    for candidate in (translation, _mended(translation, source)):
        found, wanted = _arguments(candidate), _arguments(source)
        if found == wanted or (may_omit and not found):
            return candidate
    return None


def _arguments(text: str) -> set[tuple[str, str]]:
    """The number or name of each argument, with its type. A stray % has no type."""
    arguments, count = set(), 0
    for match in _DIRECTIVE.finditer(text):
        if match[0] != "%%":
            count += not (match["number"] or match["name"])
            arguments.add((match["number"] or match["name"] or str(count), match["type"] or ""))
    return arguments


def _mended(translation: str, source: str) -> str:
    """Unnumbered directives go back into the source's order, and any other % is doubled."""
    directives = [match for match in _DIRECTIVE.finditer(source) if match["type"]]
    unnumbered = [match[0] for match in directives if not (match["number"] or match["name"])]
    in_order = iter(unnumbered)

    def mend(match: re.Match[str]) -> str:
        if match[0] in unnumbered:
            return next(in_order, match[0])
        return "%%" if match[0] == "%" else match[0]

    return re.sub("|".join(["%%", *(re.escape(match[0]) for match in directives), "%"]), mend, translation)
