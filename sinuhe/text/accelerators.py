"""The marks of access keys in menus and labels: &Copy, E&xit, _File, ~Open, and 開く(_O)."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import regex

from sinuhe.text.casing import is_plain_word

_MARKS = "&_~"
_REST = r"[\p{L}\p{M}\p{N}'‐‑-]*"
# Not R&D, b&w, file_name or en_US. An identifier is in ASCII.
_MARKED = regex.compile(
    rf"[&_]\p{{L}}{_REST}(?:&{_REST})?|~\p{{L}}{{2}}{_REST}"
    rf"|(?!\p{{Ll}}&\p{{Ll}}$)\p{{L}}{_REST}(?:[&~]\p{{Ll}}|(?<=[-'])[&~_]\p{{L}}){_REST}"
    rf"|\p{{Lu}}[\p{{Ll}}-]*_\p{{Ll}}[\p{{Ll}}-]*|\p{{Ll}}_\p{{Ll}}{{3,}}|(?=.*[^\x00-\x7f]){_REST}_\p{{L}}{_REST}"
)
_ONE_MARK = regex.compile(rf"{_REST}[{_MARKS}]\p{{L}}{_REST}")
_HAS_NO_KEY = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]")
_AFTER_THE_KEY = frozenset([":", "：", "...", "…", ".", "。", "?", "？", "!", "！"])
_WITHOUT = str.maketrans("", "", _MARKS)


class AccessKey(NamedTuple):
    mark: str
    letter: str
    position: int | None  # of the source word that holds it; None if it stood apart, as in (_O)
    is_initial: bool = True


def without_marks(words: list[str], fixed: Container[int] = ()) -> list[str]:
    """A label has one access key, so underscores in several words are something else."""
    free = [(at, word) for at, word in enumerate(words) if not word.isalpha() and at not in fixed]
    marked = [at for at, word in free if _MARKED.fullmatch(word)]
    underscores = sum("_" in words[at] for at in marked) + sum(word[-1] == "_" for _, word in free)
    words = list(words)
    for at in marked:
        if underscores == 1 or "_" not in words[at]:
            words[at] = words[at].translate(_WITHOUT)
    return words


def without_own_marks(target: list[str], source: str) -> list[str]:
    """In a translation, a word like vor_schau that its source does not have is no identifier."""
    return [
        word.translate(_WITHOUT)
        if word not in source and _ONE_MARK.fullmatch(word) and word[1:].islower()
        else word
        for word in target
    ]


def key_in(text: str, position: int | None) -> AccessKey:
    place = next(at for at, character in enumerate(text) if character in _MARKS)
    return AccessKey(text[place], text[place + 1], position, place == 0)


def put_key(key: AccessKey, texts: list[str], aligned: Sequence[int], others: Sequence[int]) -> None:
    """Mark one of `texts`: an aligned one, or failing that any plain word of the label."""
    takes_letters = not any(_HAS_NO_KEY.match(texts[at]) for at in others)
    for candidates in (aligned, others) if takes_letters else ():
        if hosts := [at for at in candidates if is_plain_word(texts[at])]:
            letter = key.letter.lower()
            holders = [at for at in hosts if key.position is None and letter in texts[at].lower()]
            host = holders[0] if holders else max(hosts, key=lambda at: len(texts[at]))
            text = texts[host]
            same = [at for at, each in enumerate(text) if not key.is_initial and each.lower() == letter]
            # Only where it is read as a key again, and not as in file_name.
            marked = [text[:at] + key.mark + text[at:] for at in (*same, int(text[0] == "'"))]
            texts[host] = next((each for each in marked if _MARKED.fullmatch(each)), marked[-1])
            return
    # As Chinese, Japanese and Korean menus have it.
    last = next((at for at in reversed(others) if texts[at] not in _AFTER_THE_KEY), others[0])
    texts[last] += f"({key.mark}{key.letter.upper()})"
