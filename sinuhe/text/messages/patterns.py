"""A message as a tree that is the same for ICU and Fluent, and its expansion into whole sentences."""

from collections.abc import Callable, Iterator
from itertools import groupby
from math import prod
from typing import Literal, NamedTuple

CATEGORIES = ("zero", "one", "two", "few", "many", "other")


class Atom(NamedTuple):
    """A part of a sentence that is copied."""

    written: str  # in the message's syntax; empty for literal text, which the writer escapes
    shown: str  # the same for all spellings of one thing, such as `#` and `{n, number}`
    offset: int | None = None  # of the plural whose `#` this is


class Selector(NamedTuple):
    kind: Literal["cardinal", "ordinal", "select"]
    argument: str
    branches: dict[str, "Pattern"]  # an exact number's key is `=1` in both syntaxes
    default: str = "other"
    offset: int = 0
    layout: tuple[str, ...] = ()  # white space, for the writer of the syntax that it was read from

    def with_patterns(self, change: Callable[["Pattern"], "Pattern"]) -> "Selector":
        return self._replace(branches={key: change(pattern) for key, pattern in self.branches.items()})

    def chooses_like(self, other: "Selector") -> bool:
        mine, theirs = ((s.kind, s.argument, s.offset, s.default, s.branches.keys()) for s in (self, other))
        return mine == theirs


Part = str | Atom | Selector
Pattern = tuple[Part, ...]


class Parsed(NamedTuple):
    pattern: Pattern
    write: Callable[[Pattern], str]  # any pattern, in the syntax and style of the text that was read


def selectors_of(pattern: Pattern) -> list[Selector]:
    return [part for part in pattern if isinstance(part, Selector)]


def joined(pattern: Pattern) -> Pattern:
    """With neighbouring texts as one, and no empty one."""
    parts: list[Part] = []
    for is_text, run in groupby(filter(None, pattern), lambda part: isinstance(part, str)):
        items = list(run)
        parts += ["".join(map(str, items))] if is_text else items
    return tuple(parts)


def with_paths(pattern: Pattern, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Pattern]]:
    """The pattern and all those inside it, each with the keys that lead to it."""
    yield path, pattern
    for selector in selectors_of(pattern):
        for key, branch in selector.branches.items():
            yield from with_paths(branch, (*path, key))


def atoms_of(pattern: Pattern) -> set[str]:
    return {part.shown for _, inner in with_paths(pattern) for part in inner if isinstance(part, Atom)}


def whole_sentences(pattern: Pattern, limit: int, width: Callable[[Selector], int]) -> Pattern:
    """An equivalent pattern with all its text inside its innermost branches.

    Selectors that stand side by side multiply. Where that would give more than `limit` sentences, counting
    `width` branches for a selector, they stay where they are.
    """

    def expanded(inner: Pattern) -> Pattern:
        return whole_sentences(inner, limit, width)

    selectors = selectors_of(pattern)
    if not selectors or (len(selectors) > 1 and _sentence_count(pattern, width) > limit):
        parts = (part.with_patterns(expanded) if isinstance(part, Selector) else part for part in pattern)
        return joined(tuple(parts))
    first = selectors[0]
    return (first._replace(branches={key: expanded(_chosen(pattern, first, key)) for key in first.branches}),)


def _chosen(pattern: Pattern, selector: Selector, key: str) -> Pattern:
    """What is left once `key` is chosen, also by the selectors that must choose alike ("is", "a dog")."""
    parts: list[Part] = []
    for part in pattern:
        if not isinstance(part, Selector):
            parts.append(part)
        elif part.chooses_like(selector):
            parts += _chosen(part.branches[key], selector, key)
        else:
            parts.append(part.with_patterns(lambda branch: _chosen(branch, selector, key)))
    return tuple(parts)


def _sentence_count(pattern: Pattern, width: Callable[[Selector], int]) -> int:
    """At most."""
    return prod(
        width(selector) * max(_sentence_count(branch, width) for branch in selector.branches.values())
        for selector in selectors_of(pattern)
    )
