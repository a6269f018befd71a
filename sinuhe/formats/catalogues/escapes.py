"""The backslash escapes that Java, Android and Apple took from C."""

import re

_LETTERS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_ESCAPE = re.compile(r"\\(?:[uU]([0-9a-fA-F]{4})|([0-7]{3})|(.))", re.DOTALL)


def unescaped(text: str, letters: str, octal: bool = False) -> str:
    """`letters` are those that stand for control characters. Before any other, the backslash is dropped."""

    def character(escape: re.Match[str]) -> str:
        if escape[1]:
            return chr(int(escape[1], 16))
        if escape[2]:
            return chr(int(escape[2], 8)) if octal else escape[2]
        return _LETTERS[escape[3]] if escape[3] in letters else escape[3]

    return with_pairs_joined(_ESCAPE.sub(character, text))


def with_pairs_joined(text: str) -> str:
    """An emoji is escaped as two halves. A half alone is no text."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def utf16_escape(character: str, letter: str = "u") -> str:
    units = character.encode("utf-16-be").hex(" ", 2).upper().split()
    return "".join(f"\\{letter}{unit}" for unit in units)
