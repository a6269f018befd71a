"""Relating a word that has no vector to one that has: another ending, or the head of a compound.

No language is built in. A rule is kept if the known words that it relates tend to translate alike,
which is also what keeps most names from being taken for inflections.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, permutations
from typing import NamedTuple

_SHORTEST_STEM = 4
_LONGEST_ENDING = 3
_SHORTEST_MODIFIER = 3
_SHORTEST_UNCHECKED_PART = 5
_LONGEST_WORD = 60
_STUDIED_WORDS = 30_000
_LARGEST_FAMILY = 30  # more words than this share a stem only by chance
_LEAST_AGREEING = 3
_LEAST_AGREEMENT = 0.16


class KnownWords(dict[str, int]):
    """Words and their rows."""

    @cached_property
    def _sorted(self) -> list[str]:
        return [*sorted(self), ""]

    def has_prefix(self, stem: str) -> bool:
        return self._sorted[bisect_left(self._sorted, stem, hi=len(self))].startswith(stem)


class Analysis(NamedTuple):
    head: str
    agreement: float  # how often words so related translate alike
    head_start: int = 0  # in a compound


class Morphology(NamedTuple):
    endings: dict[str, dict[str, float]]  # an ending, what may replace it, and how often the two agree
    compounding: float  # how often a compound agrees with its head; 0 if too seldom

    def analyse(self, word: str, known: KnownWords) -> Analysis | None:
        """The known word most likely to translate like `word`, or like its last part."""
        if word in known:
            return Analysis(word, 1.0)
        if len(word) > _LONGEST_WORD:
            return None
        if relative := self._inflected(word, known):
            return Analysis(*relative)
        for head in _heads(word, known) if self.compounding else ():
            if found := (head, 1.0) if head in known else self._inflected(head, known):
                return Analysis(found[0], found[1] * self.compounding, len(word) - len(head))
        return None

    def modifier(self, start: str, known: KnownWords) -> str | None:
        """The known word that a compound starts with, give or take a linking letter or an ending."""
        for form in (start, start[:-1]):
            if len(form) >= _SHORTEST_MODIFIER and form in known:
                return form
        found = self._inflected(start, known)
        return found[0] if found else None

    def _inflected(self, word: str, known: KnownWords) -> tuple[str, float] | None:
        best = None
        for stem, ending in _splits(word):
            if not known.has_prefix(stem):
                break
            for replacement, agreement in self.endings.get(ending, {}).items():
                if stem + replacement in known and (best is None or agreement > best[1]):
                    best = stem + replacement, agreement
        return best


def learn_morphology(translations: Mapping[str, Sequence[str]]) -> Morphology:
    """`translations` has the best few of each word, in lower case. The most frequent words come first."""
    studied = list(islice(translations, _STUDIED_WORDS))

    def agree(word: str, other: str) -> bool:
        best = translations[other][0][:_SHORTEST_STEM]
        return any(translation[:_SHORTEST_STEM] == best for translation in translations[word])

    families = defaultdict(list)
    for word in studied:
        for stem, ending in _splits(word):
            families[stem].append(ending)
    tried: Counter[tuple[str, str]] = Counter()
    agreeing: Counter[tuple[str, str]] = Counter()
    for stem, family in families.items():
        for ending, other in permutations(family if len(family) <= _LARGEST_FAMILY else (), 2):
            if ending[:1] != other[:1]:  # or a longer stem has the same pair
                tried[ending, other] += 1
                agreeing[ending, other] += agree(stem + ending, stem + other)
    endings: dict[str, dict[str, float]] = {}
    for (ending, other), count in tried.items():
        if agreement := _agreement(agreeing[ending, other], count):
            endings.setdefault(ending, {})[other] = agreement

    heads = {
        word: next(filter(translations.__contains__, _heads(word, translations)), None) for word in studied
    }
    outcomes = [agree(word, head) for word, head in heads.items() if head is not None]
    return Morphology(endings, _agreement(sum(outcomes), len(outcomes)))


def _agreement(agreeing: int, tried: int) -> float:
    share = agreeing / (tried + 2)  # smoothed, so that a rare rule ranks below a proven one
    return round(share, 3) if agreeing >= _LEAST_AGREEING and share >= _LEAST_AGREEMENT else 0.0


def _splits(word: str) -> Iterator[tuple[str, str]]:
    """A longer ending needs a longer stem, or Müller would be a form of Müll."""
    for length in range(max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING), len(word) + 1):
        if length - _SHORTEST_STEM >= len(word) - length - 1:
            yield word[:length], word[length:]


def _heads(word: str, known: Container[str]) -> Iterator[str]:
    """Possible heads, the longest first. Short parts need a known modifier, give or take a letter."""
    for start in range(_SHORTEST_MODIFIER, len(word) - _SHORTEST_STEM + 1):
        if (
            min(start, len(word) - start) >= _SHORTEST_UNCHECKED_PART
            or word[start - 1] == "-"
            or word[:start] in known
            or (start > _SHORTEST_MODIFIER and word[: start - 1] in known)
        ):
            yield word[start:]
