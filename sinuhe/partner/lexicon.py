"""The target words that the corpus gives for a source word, or for the parts of a rare one."""

from bisect import bisect_left
from functools import cached_property, lru_cache

import numpy as np

from sinuhe.biphrases.lexical import LexicalTable
from sinuhe.decode.decoder import Decoder
from sinuhe.decode.roles import COMMA_MARKS, CONTENT, LETTERS, NO_CODE, QUANTITY, Roles
from sinuhe.transformer.subwords import Subwords

MEANINGFUL = CONTENT | QUANTITY  # the roles of a word that something in the source must stand for
_LEAST_SHARE = 0.02  # of a word's links
_USUAL_SHARE = 0.25  # with which even a function word translates a content word
_RARE = 5  # links
_SHORTEST_PART, _SHORTEST_STEM, _ENDING, _MOST_FORMS, _LONGEST_WORD = 4, 5, 2, 8, 40
_NEWS = 3  # times the links that training had. Beside a background, own pairs already count twice.
_PART_SHARE = 0.15  # of the links of a part


class Lexicon:
    def __init__(self, decoder: Decoder, subwords: Subwords, trained: LexicalTable) -> None:
        """`trained` has the links of the pairs that the network learnt from."""
        self._source, self._target, self.subwords = decoder.source, decoder.target, subwords
        self._roles, self._table, self._trained = decoder.roles, decoder.roles.lexical, trained
        self.translations = lru_cache(maxsize=50_000)(self._translations)
        roles = decoder.roles.target
        is_free = (roles["role"] & (MEANINGFUL | LETTERS) == LETTERS) & (roles["code"] == NO_CODE)
        self.commas = [self._target.ids[mark] for mark in COMMA_MARKS if mark in self._target.ids]
        self.free = frozenset({*np.flatnonzero(is_free).tolist(), *self.commas})  # these need no source word
        self.free_spellings = {self.spell(self._target.words[word]) for word in self.free} - {()}

    def spell(self, word: str) -> tuple[int, ...]:
        """A target word. Empty if the network cannot write it."""
        symbols = self.subwords.spell(word)
        return symbols if max(symbols, default=0) < self.subwords.writable else ()

    def needs_slot(self, source: str, target: str, is_copy: bool) -> bool:
        """The network cannot spell this pair, or it is a copy for which the corpus has nothing better."""
        is_spelt = bool(self.spell(target))
        if not is_spelt and not self.subwords.spell(source):
            return True
        return is_copy and (not is_spelt or source.isalpha()) and not self.translations(source)

    def is_news(self, source: int, target: int, roles: Roles) -> bool:
        """Most links of these words, by `roles`, came after the network was trained."""
        is_meaningful = target < len(roles.target) and roles.target["role"].item(target) & MEANINGFUL
        return bool(is_meaningful) and (
            _links(roles.lexical, source, target) > _NEWS * _links(self._trained, source, target)
        )

    def _translations(self, word: str) -> frozenset[int]:
        number = self._source.ids.get(word)
        words = set() if number is None else self._linked(number, _LEAST_SHARE)
        if number is None or self._table.source_totals[number] <= _RARE:
            words = words.union(*(self._linked(each, _PART_SHARE) for each in self._relatives(word)))
        return frozenset(words)

    def _linked(self, word: int, least: float) -> set[int]:
        table = self._table
        row = slice(*table.offsets[word : word + 2])
        targets, counts = table.targets[row], table.counts[row]
        is_word = targets < len(self._roles.target)
        targets, counts = targets[is_word], counts[is_word]
        forward, backward = counts / table.source_totals[word], counts / table.target_totals[targets]
        roles = self._roles.target["role"][targets]
        if self._roles.source["role"][word] & CONTENT:  # also one of the many ways to say a frequent word
            forward = np.maximum(forward, backward * (roles & CONTENT != 0))
        is_likely = forward >= np.where(roles & MEANINGFUL, least, _USUAL_SHARE)
        return set(targets[is_likely & (roles & LETTERS != 0)].tolist())

    def _relatives(self, word: str) -> set[int]:
        """The content words that it is a compound of, or another form of."""
        if (not word.isalpha() and "-" not in word) or len(word) > _LONGEST_WORD:
            return set()
        folded, (names, numbers) = word.lower(), self._content_words
        relatives, covered = set(), set[int]()
        for start in range(len(folded) - _SHORTEST_PART + 1):
            rest = folded[start:]
            for size in range(_SHORTEST_PART, len(rest) + 1):
                at = bisect_left(names, rest[:size])
                if at == len(names) or not names[at].startswith(rest[:size]):
                    break
                is_stem = size == max(_SHORTEST_STEM, len(rest) - _ENDING)
                for other in range(at, min(at + _MOST_FORMS, len(names))):
                    extra = len(names[other]) - size
                    if names[other].startswith(rest[:size]) and extra <= (_ENDING + 1) * is_stem:
                        relatives.add(numbers[other])
                        covered.update(range(start, start + size))
        return relatives if 2 * len(covered) > len(folded) else set()

    @cached_property
    def _content_words(self) -> tuple[list[str], list[int]]:
        """In lower case and sorted, with their ids."""
        is_wanted = (self._roles.source["role"] & CONTENT != 0) & (self._table.source_totals[:-1] > 0)
        pairs = sorted(
            (self._source.words[number].lower(), number) for number in np.flatnonzero(is_wanted).tolist()
        )
        return [name for name, _ in pairs], [number for _, number in pairs]


def _links(table: LexicalTable, source: int, target: int) -> float:
    if source >= len(table.source_totals) - 1 or target >= len(table.target_totals) - 1:
        return 0.0
    row = slice(*table.offsets[source : source + 2])
    return float(table.counts[row][table.targets[row] == target].sum())
