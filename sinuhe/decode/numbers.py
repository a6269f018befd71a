"""Keeping numbers whole: a wrong link in training must not drop one or change its value."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.hashing import ABSENT
from sinuhe.arrays.ragged import Ragged, offsets_of
from sinuhe.biphrases.lookup import find_source_phrases
from sinuhe.biphrases.table import SPAN_STRIDE, SPOKEN_TOKENS, Phrases, Table

_LEAST_COUNT_OF_A_NUMBER_WORD = 3  # as of 2 → two
_NOT_A_DIGIT = re.compile(r"\D")


class Unfaithful(NamedTuple):
    biphrases: np.ndarray  # one-word biphrases of a number, to be ruled out
    words: np.ndarray  # the numbers that have no other


def _numbers(words: Sequence[str], codes: dict[str, int]) -> np.ndarray:
    """One code for all words with the same digits, such as 1,5 and 1.5; 0 for the others, and for SILENT."""
    coded = np.zeros(len(words) + 2, np.int64)
    for number in [number for number, word in enumerate(words) if word[0].isdigit()]:
        coded[number] = codes.setdefault(_NOT_A_DIGIT.sub("", words[number]), len(codes) + 1)
    return coded


def find_unfaithful(
    table: Table, phrases: Phrases, source: Sequence[str], target: Sequence[str]
) -> Unfaithful:
    codes: dict[str, int] = {}
    source_codes, target_codes = _numbers(source, codes), _numbers(target, codes)
    words = np.flatnonzero(source_codes).astype(np.int32)
    found = find_source_phrases(table.index, Ragged(words, np.arange(len(words) + 1)))[1::SPAN_STRIDE]
    words, found = words[found != ABSENT], found[found != ABSENT]
    sizes = table.first_biphrase[found + 1] - table.first_biphrase[found]
    owners = np.repeat(np.arange(len(words)), sizes)
    biphrases = (table.first_biphrase[found] - offsets_of(sizes)[:-1])[owners] + np.arange(len(owners))
    tokens, offsets = Ragged(phrases.target_tokens, phrases.target_offsets).take(biphrases)
    rows, written = np.repeat(np.arange(len(owners)), np.diff(offsets)), target_codes[tokens]
    same, any_number = (
        np.bincount(rows, marks, len(owners)) > 0
        for marks in (written == source_codes[words[owners[rows]]], written > 0)
    )
    is_spelled = (table.counts[biphrases] >= _LEAST_COUNT_OF_A_NUMBER_WORD) & (
        table.statistics[biphrases, SPOKEN_TOKENS] > 0
    )
    faithful = same | (is_spelled & ~any_number)
    return Unfaithful(biphrases[~faithful], words[np.bincount(owners, faithful, len(words)) == 0])
