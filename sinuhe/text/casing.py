"""Truecasing: a word whose case is owed to its place gets the form that it has elsewhere."""

from collections.abc import Container, Sequence

import numpy as np
import regex

from sinuhe.text.pieces import SENTENCE_ENDS

_PLAIN_WORD = regex.compile(r"'?\p{L}[\p{L}\p{M}\p{N}'‐‑-]*")
_LONGEST_ACRONYM = 3
_LONGEST_MINOR_WORD = 3


def is_plain_word(word: str) -> bool:
    """Only these ever change case: URLs, file names, tags and placeholders do not."""
    return word.isalpha() or _PLAIN_WORD.fullmatch(word) is not None


def is_capitalised(word: str) -> bool:
    return word[0].isupper() and word[1:] == word[1:].lower()


def is_shouted(words: Sequence[str]) -> bool:
    """Whether there are several words, all in capitals."""
    count = 0
    for word in words:
        if is_plain_word(word):
            if not word.isupper():
                return False
            count += len(word) > 1
    return count > 1


def first_word(words: Sequence[str], start: int = 0) -> int | None:
    """The first word, number or placeholder of the sentence at `start`: marks and tags are passed over."""
    for position in range(start, len(words)):
        word = words[position]
        if word[0].isalnum() or (len(word) > 1 and word[0] in "%${"):
            return position
        if word in SENTENCE_ENDS:
            break
    return None


def forced_capitals(words: Sequence[str]) -> list[int]:
    """The positions of words whose capitals say nothing: first in a sentence, or in a shouted line."""
    if is_shouted(words):
        return [position for position, word in enumerate(words) if is_plain_word(word)]
    starts = [0]
    if not SENTENCE_ENDS.isdisjoint(words[:-1]):
        starts += [position + 1 for position, word in enumerate(words) if word in SENTENCE_ENDS]
    firsts = (first_word(words, start) for start in starts)
    return [at for at in firsts if at is not None and is_capitalised(words[at]) and is_plain_word(words[at])]


def usual_forms(words: Sequence[str], free_counts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each word, the id of its most frequent form where case was free, or failing that, anywhere."""
    best: dict[str, int] = {}
    for number in np.lexsort((-counts, -free_counts)).tolist():
        best.setdefault(words[number].lower(), number)
    return np.array([best[word.lower()] for word in words], np.int32)


class Truecaser:
    """`known` are the truecased words of the corpus. `capitals` are the usual forms not in lower case."""

    def __init__(self, known: Container[str], capitals: Sequence[str]) -> None:
        self._known = known
        self._capitals = {word.lower(): word for word in capitals}

    def __call__(self, words: Sequence[str]) -> list[str]:
        """A line of the training corpus comes out as it was trained on."""
        result = list(words)
        unknown = [position for position, word in enumerate(words) if word not in self._known]
        if unknown:
            in_heading = _is_heading(words)
            unknown = [position for position in unknown if not _is_name(words[position], in_heading)]
        for position in forced_capitals(words) + unknown:
            if is_plain_word(words[position]):
                result[position] = self._usual_form(words[position])
        return result

    def _usual_form(self, word: str) -> str:
        lower = word.lower()
        return self._capitals.get(lower) or (lower if lower in self._known else word)


def _is_name(word: str, in_heading: bool) -> bool:
    """An unknown form with capitals is taken for an acronym (WHO), or in running text a name (Baker)."""
    if word.isupper():
        return len(word) <= _LONGEST_ACRONYM
    return word[0].isupper() and not in_heading


def _is_heading(words: Sequence[str]) -> bool:
    """Whether It Is Written Like This, with no full stop."""
    major = (word for word in words if len(word) > _LONGEST_MINOR_WORD and word.isalpha())
    return words[-1] != "." and all(word[0].isupper() for word in major)
