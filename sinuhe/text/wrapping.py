"""Breaking a translation into lines about where its source is broken."""

from collections.abc import Sequence
from itertools import accumulate

import regex

_LINE_BREAK = regex.compile(r"[ \t]*(?:\r?\n[ \t]*)+")
_GAP = regex.compile(r"( |(?<=[\p{Han}\p{Hiragana}\p{Katakana}、。])(?=[\p{Han}\p{Katakana}]))")


def wrap(source: str, texts: Sequence[str], gaps: list[str]) -> None:
    """Put the source's line breaks into some of the `gaps`, which stand before each of the `texts`."""
    ends = list(accumulate(len(gap) + len(text) for gap, text in zip(gaps, texts, strict=False)))
    free = [at for at in range(1, len(texts)) if gaps[at] == " " or not (gaps[at] or texts[at].isascii())]
    done = 0
    for match in _LINE_BREAK.finditer(source):
        wanted, after_mark = match.start() / len(source) * ends[-1], not source[match.start() - 1].isalnum()
        places = [at for at in free if at > done]
        alike = [at for at in places if texts[at - 1][-1:].isalnum() != after_mark]
        if places:
            done = min((abs(ends[at - 1] - wanted), at) for at in alike or places)[1]
            gaps[done] = match[0]


def with_breaks_of(source: str, translation: str) -> str:
    """A stored translation, for a source that may be broken otherwise than the stored one."""
    breaks = _LINE_BREAK.findall(source)
    if len(breaks) == len(_LINE_BREAK.findall(translation)):
        own = iter(breaks)
        return _LINE_BREAK.sub(lambda _: next(own), translation)
    parts = _GAP.split(_LINE_BREAK.sub(" ", translation))
    texts, gaps = parts[::2], ["", *parts[1::2]]
    wrap(source, texts, gaps)
    return "".join(gap + text for gap, text in zip(gaps, texts, strict=True))
