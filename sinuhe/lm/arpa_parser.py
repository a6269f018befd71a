"""The text of an ARPA file, as one table of word ids and numbers for each order."""

import math
import re
import unicodedata
from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.vocabulary import UNKNOWN, Vocabulary
from sinuhe.errors import InputError
from sinuhe.formats.escaping import unescape
from sinuhe.lm.query import END, START, UNK

MARKER_NAMES = {START: "<s>", END: "</s>", UNK: "<unk>"}
LOG10_OF_ZERO = -99.0

_ROUNDING = 1e-3  # IRSTLM writes log probabilities slightly above 0
_COUNT = re.compile(r"ngram\s+(\d{1,3})\s*=\s*(\d{1,18})")
_REMEDY = "Copy the file again, or write it again with the tool that made it."


class Section(NamedTuple):
    """The n-grams of one order that have only vocabulary words and markers."""

    words: np.ndarray  # int32[n-grams, order]
    numbers: np.ndarray  # float32[n-grams, 2]: the probability and the backoff weight, as natural logs


class ArpaParser:
    def __init__(self, lines: Iterable[str], name: str, vocabulary: Vocabulary) -> None:
        self._lines = enumerate(lines, 1)
        self._name = name
        self._vocabulary = vocabulary
        self._markers = {text: len(vocabulary) + offset for offset, text in MARKER_NAMES.items()}
        self._markers["<UNK>"] = self._markers["<unk>"]
        self._ids: dict[str, int] = {}  # of the unigrams, as the file spells them
        self._number, self._line = 0, ""

    def sections(self) -> list[Section]:
        sections = []
        for order, count in enumerate(self._header(), 1):
            self._expect(f"\\{order}-grams:")
            sections.append(self._section(order, count))
        self._expect("\\end\\")
        for marker in ("<s>", "</s>"):
            if marker not in self._ids:
                raise InputError(f"{self._name} has no unigram {marker}. Estimate it with sentence markers.")
        return sections

    def _header(self) -> list[int]:
        if not any(line.strip() == "\\data\\" for _, line in self._lines):
            raise InputError(
                f"{self._name} is not an ARPA file: it has no \\data\\ line. "
                "To estimate a model from plain text, use --monolingual-target."
            )
        counts: list[int] = []
        while (match := _COUNT.fullmatch(self._advance())) and int(match[1]) == len(counts) + 1:
            counts.append(int(match[2]))
        if not counts or not self._line.startswith("\\"):
            raise self._unexpected(f"ngram {len(counts) + 1}=COUNT")
        return counts

    def _section(self, order: int, count: int) -> Section:
        words, numbers, found = array("i"), array("f"), 0
        look_up = self._add_unigram if order == 1 else self._ids.__getitem__
        while not self._advance().startswith("\\"):
            found += 1
            # Other white space, such as a no-break space, may be part of a word.
            fields = [field for field in self._line.replace("\t", " ").split(" ") if field]
            pair = self._numbers(fields, order)
            try:
                ids = list(map(look_up, fields[1 : order + 1]))
            except KeyError as error:
                raise self._error(f"the word {error} is not among the unigrams") from None
            if UNKNOWN not in ids:
                words.extend(ids)
                numbers.extend(pair)
        if found != count:
            raise self._error(f"the header promises {count:,} {order}-grams, and there are {found:,}")
        logs = np.maximum(np.array(numbers, np.float32), LOG10_OF_ZERO) * math.log(10)
        return Section(np.array(words, np.int32).reshape(-1, order), logs.reshape(-1, 2))

    def _numbers(self, fields: list[str], order: int) -> tuple[float, float]:
        try:
            logprob, backoff = float(fields[0]), float(fields[-1]) if len(fields) == order + 2 else 0.0
        except ValueError:
            logprob = backoff = math.nan
        if not (order < len(fields) <= order + 2 and logprob <= _ROUNDING and backoff <= -LOG10_OF_ZERO):
            raise self._unexpected(f"a log probability, a {order}-gram and perhaps a backoff weight")
        return logprob, backoff

    def _add_unigram(self, text: str) -> int:
        self._ids[text] = self._markers.get(text, self._vocabulary.ids.get(unescape(text), UNKNOWN))
        return self._ids[text]

    def _advance(self) -> str:
        """Move to the next line that is not blank."""
        for number, line in self._lines:
            self._number, self._line = number, unicodedata.normalize("NFC", line.strip(" \t\r"))
            if self._line:
                return self._line
        raise self._error("the file is truncated: it ends before \\end\\")

    def _expect(self, heading: str) -> None:
        if self._line != heading:
            raise self._unexpected(heading)

    def _unexpected(self, expected: str) -> InputError:
        return self._error(f'expected {expected}, and found "{self._line[:80]}"')

    def _error(self, cause: str) -> InputError:
        place = f"{self._name}, line {self._number}" if self._number else self._name
        return InputError(f"{place}: {cause}. {_REMEDY}")
