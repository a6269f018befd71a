"""The network's translations of a batch: found by guided search, and then held to the guarantees."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.ragged import pack
from sinuhe.biphrases.lookup import hash_rows
from sinuhe.decode.features import SHARED_NGRAMS, TRANSFORMER, WORDS
from sinuhe.partner.lexicon import Lexicon
from sinuhe.partner.linking import Derivation, Linker
from sinuhe.partner.lists import Lists, shares
from sinuhe.partner.reading import read, spell_lists
from sinuhe.partner.warrant import Warrant
from sinuhe.transformer.guide import ORDERS, Guide
from sinuhe.transformer.menus import Duty, Menu, Menus, pack_menus
from sinuhe.transformer.network import Transformer
from sinuhe.transformer.search import Found, Steering, beam_search, encode, log_probabilities
from sinuhe.transformer.subwords import Subwords

_SENTENCES_AT_ONCE = 48
SHARED = slice(SHARED_NGRAMS, SHARED_NGRAMS + ORDERS)


class Network(NamedTuple):
    transformer: Transformer
    subwords: Subwords
    lexicon: Lexicon


class Proposal(NamedTuple):
    sentence: int
    found: Found
    derivation: Derivation


class Proposed(NamedTuple):
    new: list[Proposal]  # those that the lists lack
    log_probabilities: np.ndarray  # for each row of the lists
    was_found: np.ndarray  # likewise: whether search found it too
    falls_short: np.ndarray  # likewise: whether it is less whole than the lead


class Proposer:
    def __init__(self, network: Network, lists: Lists) -> None:
        self._network, self._lists = network, lists
        sentences = range(lists.problem.source.size)
        self._readings = [read(lists, each, network.lexicon) for each in sentences]
        self._is_whole = np.array([reading.is_whole for reading in self._readings])
        self.spelt = spell_lists(lists, self._readings, network.lexicon)
        rows = np.flatnonzero(lists.is_guiding)
        owners = lists.owners[rows]
        self.guide = Guide(self.spelt.take(rows), owners, shares(lists.log_odds[rows], owners))
        self._sources = pack([reading.symbols for reading in self._readings])

    def can_judge(self) -> np.ndarray:
        """For each row of the lists. Of those that differ only inside slots, only the first counts."""
        owners = self._lists.owners
        is_first = np.zeros(len(owners), bool)
        is_first[np.unique(hash_rows(self.spelt) + owners, return_index=True)[1]] = True
        return is_first & self._is_whole[owners]

    def _groups(self) -> list[np.ndarray]:
        """Of sentences of like lengths."""
        order = np.argsort(np.diff(self._sources.offsets), kind="stable")
        order = order[self._is_whole[order]]
        return np.array_split(order, -(-len(order) // _SENTENCES_AT_ONCE)) if len(order) else []

    def propose(self, weights: np.ndarray, width: int, wanted: np.ndarray) -> Proposed:
        """`wanted` marks the rows of the lists that need a probability, even if search does not find them."""
        (transformer, subwords, lexicon), lists = self._network, self._lists
        proposed = Proposed([], np.zeros(len(wanted)), *np.zeros((2, len(wanted)), bool))
        for group in self._groups():
            warrants = [Warrant(lists, each, self._readings[each], lexicon) for each in group.tolist()]
            menus = pack_menus(list(map(self._menu, group.tolist(), warrants)), subwords.writable)
            encoded = encode(transformer, self._sources.take(group))
            found = beam_search(transformer, encoded, self._steering(group, menus, weights), width)
            for sentence, warrant, own in zip(group.tolist(), warrants, found, strict=True):
                self._enter(sentence, warrant, own, proposed)
                self._check_rivals(sentence, warrant, proposed)
            places = np.full(len(self._readings), -1)
            places[group] = np.arange(len(group))
            rows = np.flatnonzero(wanted & ~proposed.was_found & (places[lists.owners] >= 0))
            proposed.log_probabilities[rows] = log_probabilities(
                transformer, encoded, menus, self.spelt.take(rows), places[lists.owners[rows]]
            )
        return proposed

    def _enter(self, sentence: int, warrant: Warrant, found: list[Found], proposed: Proposed) -> None:
        rows = reversed(self._lists.guiding_rows(sentence))
        listed, new = {self.spelt.row(row)[:-1].tobytes(): row for row in rows}, []
        for each in found:
            if (row := listed.get(each.symbols.astype(np.int32).tobytes())) is None:
                new.append(each)
            else:
                proposed.log_probabilities[row], proposed.was_found[row] = each.log_probability, True
        if new:
            linker = Linker(self._readings[sentence], warrant, self._network.subwords)
            for each in new:
                if derivation := linker.derivation(each, self._lists.problem.target_words):
                    proposed.new.append(Proposal(sentence, each, derivation))

    def _check_rivals(self, sentence: int, warrant: Warrant, proposed: Proposed) -> None:
        lists = self._lists
        for row in lists.guiding_rows(sentence)[1:]:
            if lists.competes[row] or proposed.was_found[row]:
                proposed.falls_short[row] = not warrant.is_as_whole(lists.words.row(row)["word"].tolist())

    def _menu(self, sentence: int, warrant: Warrant) -> Menu:
        """The warrant's rules for words."""
        lexicon, slots, words = self._network.lexicon, self._readings[sentence].slots, list(warrant.words)
        texts = self._lists.problem.target_words.words_of(words)
        spellings = dict(zip(words, map(lexicon.spell, texts), strict=True))
        most = dict.fromkeys(lexicon.free_spellings, warrant.spare) | {(slot,): 1 for slot in slots}
        most |= {spelling: warrant.most(word) for word, spelling in spellings.items() if spelling}
        in_slots = {each.word for slot in slots.values() for each in slot.words}
        duties = [
            Duty({spellings[word] for word in own}, times)
            for own, times in warrant.wanted
            if times and own.isdisjoint(in_slots)
        ]
        return Menu(most, [Duty([(slot,)], 1) for slot in slots] + duties)

    def _steering(self, group: np.ndarray, menus: Menus, weights: np.ndarray) -> Steering:
        lists, weights = self._lists, weights / weights[TRANSFORMER]
        bonuses = weights[WORDS] * self._network.subwords.starts_word[menus.symbols]
        lengths = np.diff(self.spelt.offsets)[lists.results.first[group]]
        longest = np.where(lists.is_settled[group], 0, lengths + lengths // 2 + 2)
        return Steering(menus, bonuses.astype(np.float32), longest, self.guide, group, weights[SHARED])
