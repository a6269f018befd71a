"""A message with selectors is translated as whole sentences, and put together again for the target language.

A *selector* is an ICU `plural`, `selectordinal` or `select` argument, or a Fluent select expression.
A *stand-in* is the `{0}`, `{1}`, ... that holds the place of an argument while a sentence is translated.
"""

import re
from collections.abc import Sequence
from functools import partial
from itertools import count

from sinuhe.text.messages import fluent, icu
from sinuhe.text.messages.categories import adapted, width_in
from sinuhe.text.messages.patterns import (
    Atom,
    Parsed,
    Part,
    Pattern,
    Selector,
    selectors_of,
    whole_sentences,
    with_paths,
)

MOST_SENTENCES = 64  # past this, selectors that stand side by side are translated apart from their sentence
_MOST_COMPARED = 4096
_STAND_IN = re.compile(r"(\{\d+\})")


class Message:
    """`sentences` are distinct and stripped. Each has a letter, and may have line breaks."""

    def __init__(self, text: str, parsed: Parsed) -> None:
        self._text, self._parsed = text, parsed
        sentences = (_sentence(pattern).strip() for _, pattern in with_paths(parsed.pattern))
        self.sentences = [s for s in dict.fromkeys(sentences) if any(map(str.isalpha, s))]

    def assemble(self, translations: Sequence[str]) -> str:
        """The message in the target language, from a translation of each of `sentences`."""
        translation_of = dict(zip(self.sentences, translations, strict=True))

        def translated(pattern: Pattern) -> Pattern:
            sentence = _sentence(pattern)
            if sentence.strip() in translation_of:
                sentence = _with_edges_of(sentence, translation_of[sentence.strip()].strip())
            held = [p.with_patterns(translated) if isinstance(p, Selector) else p for p in pattern]
            parts: dict[str, Part] = {
                f"{{{i}}}": part for i, part in enumerate(p for p in held if not isinstance(p, str))
            }
            return tuple(parts.get(piece, piece) for piece in _STAND_IN.split(sentence))

        return _with_edges_of(self._text, self._parsed.write(translated(self._parsed.pattern)))


def expand(text: str, source_language: str, target_language: str) -> Message | None:
    """None unless the text is a well-formed message with a selector."""
    parsed = _read_selectors(text)
    if parsed is None:
        return None
    pattern = whole_sentences(parsed.pattern, MOST_SENTENCES, partial(width_in, target_language))
    return Message(text, parsed._replace(pattern=adapted(pattern, source_language, target_language)))


def branches(text: str) -> list[tuple[tuple[str, ...], str]] | None:
    """Each whole sentence with its real placeholders, after the keys that choose it. None as for `expand`.

    So that two messages can be compared, an exact key is `=1` in Fluent too, ICU's `#` and `{n, number}` are
    `{n}`, placeables are spaced as `{ $n }`, and quoted text is bare.
    """
    parsed = _read_selectors(text)
    if parsed is None:
        return None
    whole = whole_sentences(parsed.pattern, _MOST_COMPARED, lambda selector: len(selector.branches))
    return [
        (path, "".join(map(_shown, pattern)))
        for path, pattern in with_paths(whole)
        if not (len(pattern) == 1 and selectors_of(pattern))
    ]


def is_malformed(text: str) -> bool:
    """Whether the text looks like a message with a selector, but does not parse."""
    try:
        _read(text)
    except SyntaxError:
        return True
    return False


def _read(text: str) -> Parsed | None:
    if "{" not in text:
        return None
    if "->" in text and fluent.SIGN.search(text):
        try:
            return fluent.read(text.strip())
        except RecursionError:
            raise SyntaxError("nested too deeply") from None
    return icu.read(text.strip()) if icu.SIGN.search(text) else None


def _read_selectors(text: str) -> Parsed | None:
    try:
        parsed = _read(text)
    except SyntaxError:
        return None
    return parsed if parsed and selectors_of(parsed.pattern) else None


def _sentence(pattern: Pattern) -> str:
    numbers = count()
    return "".join(part if isinstance(part, str) else f"{{{next(numbers)}}}" for part in pattern)


def _shown(part: Part) -> str:
    if isinstance(part, str):
        return part
    return part.shown if isinstance(part, Atom) else f"{{{part.argument}}}"


def _with_edges_of(original: str, text: str) -> str:
    return original[: len(original) - len(original.lstrip())] + text + original[len(original.rstrip()) :]
