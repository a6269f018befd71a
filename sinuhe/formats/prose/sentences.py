"""Whether a sentence goes on across a line's end, and where a line may end."""

import regex

from sinuhe.text.languages import conventions_of

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー、。，！？]"
_MARKS = r"[\p{Sentence_Terminal}…]+[\p{Pe}\p{Pf}\p{Pi}\"']*"
_END = regex.compile(rf"(?r)(?P<word>\w{{0,30}})(?P<marks>{_MARKS})\s*\Z")
_LOWER_START = regex.compile(r"[^\p{L}\p{N}]*\p{Ll}")
_UNSPACED_PAIR = regex.compile(UNSPACED * 2)


def starts_in_lower_case(text: str) -> bool:
    return _LOWER_START.match(text) is not None


def ends_sentence(text: str, language: str = "") -> bool:
    """Not by the full stop of an abbreviation, an initial or an ordinal number."""
    end = _END.search(text[-80:])
    if not end or end["marks"] != ".":
        return bool(end)
    word, conventions = end["word"], conventions_of(language)
    if word.isdigit():
        return not (conventions.ordinal_dot and len(word) <= 2)
    return len(word) != 1 and word not in conventions.abbreviations.split()


def runs_on(line: str, following: str) -> bool:
    """Whether a break that the author forced lies inside a sentence, unlike one in an address or a list."""
    return bool(line.strip()) and starts_in_lower_case(following) and not ends_sentence(line)


def joint(line: str, following: str) -> str:
    """What a line's end stands for: a space, but nothing in a script that has none."""
    return "" if _UNSPACED_PAIR.fullmatch(line[-1:] + following[:1]) else " "
