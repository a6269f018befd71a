"""The marks of access keys in menus and labels: &Copy, E&xit, _File."""

from collections.abc import Sequence

import regex

from sinuhe.text.casing import is_plain_word

_REST = r"[\p{L}\p{M}\p{N}'‐‑-]*"
# Not R&D, b&w, file_name or en_US.
_MARKED = regex.compile(
    rf"[&_]\p{{L}}{_REST}(?:&{_REST})?"
    rf"|(?!\p{{Ll}}&\p{{Ll}}$)\p{{L}}{_REST}(?:&\p{{Ll}}|(?<=[-'])&\p{{L}}){_REST}"
    r"|\p{Lu}[\p{Ll}-]*_\p{Ll}+|\p{Ll}_\p{Ll}{3,}"
)
_HAS_NO_KEY = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")


def without_marks(words: list[str]) -> list[str]:
    """A label has one access key, so underscores in several words are something else."""
    marked = [at for at, word in enumerate(words) if ("&" in word or "_" in word) and _MARKED.fullmatch(word)]
    underscores = sum("_" in words[at] for at in marked) + sum(word[-1] == "_" for word in words)
    words = list(words)
    for at in marked:
        words[at] = words[at].replace("&", "")
        if underscores == 1:
            words[at] = words[at].replace("_", "")
    return words


def put_mark(original: str, texts: list[str], aligned: Sequence[int], others: Sequence[int]) -> None:
    """Mark one of `texts` as `original` is marked: an aligned one, or failing that one of the others."""
    place = max(original.find("&"), original.find("_"))
    mark, key = original[place], original[place + 1]
    for candidates in (aligned, others):
        hosts = [at for at in candidates if is_plain_word(texts[at]) and not _HAS_NO_KEY.match(texts[at])]
        if hosts:
            host = max(hosts, key=lambda at: len(texts[at]))
            text = texts[host]
            same = [at for at, letter in enumerate(text) if place and letter.lower() == key.lower()]
            at = same[0] if same else int(text[0] == "'")
            texts[host] = text[:at] + mark + text[at:]
            return
    texts[(aligned or others)[-1]] += f"({mark}{key.upper()})"  # as Chinese and Japanese menus have it
