"""Truecasing: a word whose case is owed to its place gets the form that it has elsewhere."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import regex

from sinuhe.text.languages import base_language
from sinuhe.text.pieces import SENTENCE_ENDS
from sinuhe.text.word_classes import CONTRACTED, NAMES

_PLAIN_WORD = regex.compile(r"'?\p{L}[\p{L}\p{M}\p{N}'‐‑-]*")
_LONGEST_ACRONYM = 3
_LONGEST_MINOR_WORD = 3
_LONGEST_UNIT = 3
_STRAY_CAPITALS = regex.compile(r"\p{Lu}{2}\p{Ll}{2,}|\p{Ll}\p{Lu}{2,}|\p{L}\p{Ll}+\p{Lu}+\p{Ll}?")
_GREEK_ACCENT = regex.compile(r"(?<=\p{Greek}\p{M}?)[\u0301\u0342]")
_DOTLESS_I = ("tr", "az", "crh")
# So short a word in capitals is taken for an acronym, unless it is among the commonest in the corpus.
_COMMONEST_SHARE = 0.01


def upper(word: str, language: str = "") -> str:
    if base_language(language) in _DOTLESS_I:
        word = word.replace("i", "İ")
    if word.isascii():
        return word.upper()
    return unicodedata.normalize("NFC", _GREEK_ACCENT.sub("", unicodedata.normalize("NFD", word)).upper())


def lower(word: str, language: str = "") -> str:
    return (
        (word.replace("I", "ı") if base_language(language) in _DOTLESS_I else word).replace("İ", "i").lower()
    )


def capitalised(word: str, language: str = "") -> str:
    if word.startswith("ij") and base_language(language) == "nl":
        return "IJ" + word[2:]
    return (upper(word[0], language) if word[0] == "i" else word[0].title()) + word[1:]


def is_plain_word(word: str) -> bool:
    """Only these ever change case: URLs, file names, tags and placeholders do not."""
    return word.isalpha() or _PLAIN_WORD.fullmatch(word) is not None


def is_capitalised(word: str) -> bool:
    return word[0].isupper() and word[1:] == word[1:].lower()


def is_shouted(words: Sequence[str]) -> bool:
    """Whether there are several words, all in capitals but for units, as in 5 kg."""
    if len(words) > 1 and words[0].isalpha() and words[0][-1].islower() and words[0][-1] != "ß":
        return False
    count, before = 0, ""
    for word in words:
        if is_plain_word(word):
            if is_in_capitals(word):
                count += len(word) > 1
            elif not (before[-1:].isdigit() and len(word) <= _LONGEST_UNIT):
                return False
        before = word
    return count > 1


def is_in_capitals(word: str) -> bool:
    return word.isupper() or ("ß" in word and word.replace("ß", "").isupper())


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
        return [
            position for position, word in enumerate(words) if is_in_capitals(word) and is_plain_word(word)
        ]
    starts = [0]
    if not SENTENCE_ENDS.isdisjoint(words[:-1]):
        starts += [position + 1 for position, word in enumerate(words) if word in SENTENCE_ENDS]
    firsts = (first_word(words, start) for start in starts)
    if words and words[0][0] in "%${" and words[-1] in SENTENCE_ENDS:  # {1} The dog sleeps.
        firsts = (first_word(words, start or 1) for start in starts)
    return [at for at in firsts if at is not None and is_capitalised(words[at]) and is_plain_word(words[at])]


def usual_forms(words: Sequence[str], free_counts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each word, the id of its most frequent form where case was free, or failing that, anywhere."""
    best: dict[str, int] = {}
    for number in np.lexsort((-counts, -free_counts)).tolist():
        best.setdefault(lower(words[number]), number)
    # Capitals hide differences: of ss and ß, of i and ı, of Greek accents.
    hidden = _by_capitals([words[number] for number in best.values() if free_counts[number]], "")
    usual = np.array([best[lower(word)] for word in words], np.int32)
    for number in np.flatnonzero(free_counts[usual] == 0).tolist() if hidden else ():
        if form := hidden.get(upper(words[number])):
            usual[number] = best[lower(form)] if words[number].isupper() or "ı" in form else usual[number]
    return usual


def _by_capitals(words: Sequence[str], language: str) -> dict[str, str]:
    """The first of the words that `lower` would not bring back from each form in capitals."""
    forms = ((upper(word, language), word) for word in reversed(words) if not word.isascii())
    return {form: word for form, word in forms if lower(form, language) != lower(word, language)}


class Truecaser:
    """`known` ranks the truecased words of the corpus. `capitals` are the usual forms not in lower case."""

    def __init__(self, known: Mapping[str, int], capitals: Sequence[str], language: str = "") -> None:
        self._known, self._language = known, language
        self._capitals = {lower(word, language): word for word in capitals}

    @cached_property
    def _hidden(self) -> dict[str, str]:
        return _by_capitals(list(self._known), self._language)

    def __call__(self, words: Sequence[str]) -> list[str]:
        """A line of the training corpus comes out as it was trained on."""
        result = list(words)
        unknown = [position for position, word in enumerate(words) if word not in self._known]
        if unknown:
            in_heading = _is_heading(words)
            unknown = [
                at for at in unknown if not _is_name(words[at], in_heading) or self._is_stray(words, at)
            ]
        for position in forced_capitals(words) + unknown:
            if is_plain_word(words[position]):
                result[position] = self._usual_form(words[position])
        if "'t" in result:  # a small corpus may have "is not" and never "isn't"
            result = [word if word in self._known else CONTRACTED.get(word.lower(), word) for word in result]
        return result

    def _usual_form(self, word: str) -> str:
        small = lower(word, self._language)
        usual = self._capitals.get(small) or (small if small in self._known else word)
        if not is_in_capitals(word):
            return usual
        hidden = self._hidden.get(upper(word, self._language))
        is_commoner = hidden and self._known[hidden] < self._known.get(usual, len(self._known))
        return self._capitals.get(lower(hidden, self._language), hidden) if hidden and is_commoner else usual

    def _is_stray(self, words: Sequence[str], position: int) -> bool:
        """A slip of the shift key, or a short word that is stressed."""
        word = words[position]
        if not word.isupper():
            return is_in_capitals(word) or _STRAY_CAPITALS.fullmatch(word) is not None
        neighbours = words[max(position - 1, 0) : position + 2]
        if any(each.isupper() and len(each) > _LONGEST_ACRONYM for each in neighbours):
            return True
        rank = self._known.get(self._usual_form(word), len(self._known))
        return len(word) > 1 and word not in NAMES and rank < max(_COMMONEST_SHARE * len(self._known), 50)


def _is_name(word: str, in_heading: bool) -> bool:
    """An unknown form with capitals is taken for an acronym (WHO), or in running text a name (Baker)."""
    if word.isupper():
        return len(word) <= _LONGEST_ACRONYM
    return word[0].isupper() and not in_heading


def _is_heading(words: Sequence[str]) -> bool:
    """Whether It Is Written Like This, with no full stop."""
    major = (word for word in words if len(word) > _LONGEST_MINOR_WORD and word.isalpha())
    return words[-1] != "." and all(word[0].isupper() for word in major)
