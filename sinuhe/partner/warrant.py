"""What the network may write for one sentence, so that it loses nothing, invents nothing and never loops."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from sinuhe.decode.admission import is_admissible
from sinuhe.decode.constraints import LONGEST_LABEL, rules_of
from sinuhe.decode.fallbacks import TargetWords
from sinuhe.decode.roles import COMMA, CONTENT, LETTERS, NEGATION, NO_CODE, OPTIONAL
from sinuhe.partner.lexicon import MEANINGFUL, Lexicon
from sinuhe.partner.lists import Lists, Step, Word, leeway
from sinuhe.partner.reading import Reading

_LONGEST_STAMMER = 4  # words
_WORDS_FOR_A_SPARE_ONE = 5


class Warrant:
    """A source word *warrants* its translations in the lexicon, and those that the list has for it."""

    def __init__(self, lists: Lists, sentence: int, reading: Reading, lexicon: Lexicon) -> None:
        problem = lists.problem
        self.roles, self._free, self.lead = lists.roles, lexicon.free, lists.lead(sentence)
        self.rules = rules_of.py_func(problem.constraints, problem.source.offsets, sentence)  # type: ignore[attr-defined]
        self._tokens, rows = problem.sentences[sentence], lists.guiding_rows(sentence)
        listed = lists.words.between(rows.start, rows.stop).tokens
        pairs = np.unique(listed["word"].astype(np.int64) << 16 | listed["source"])
        self._listed = set((pairs >> 16).tolist())
        self.copies = set(listed[listed["copied"]][["word", "source"]].tolist())

        slotted = reading.slotted
        known = [
            () if at in slotted else lexicon.translations(token) for at, token in enumerate(self._tokens)
        ]
        self._warranted = list(map(set, known))
        for word, source in zip((pairs >> 16).tolist(), (pairs & 0xFFFF).tolist(), strict=True):
            if self.role(word) & MEANINGFUL:
                self._warranted[source].add(word)
        self._sources = Counter(chain.from_iterable(self._warranted))  # the number of them, for each word
        self._marks = {at for at, token in enumerate(self._tokens) if not any(map(str.isalpha, token))}
        self._lead_counts = Counter(each.word for each in self.lead)
        self.wanted = self._find_wanted(problem.source.row(sentence), lists.lead_steps(sentence), slotted)
        self.wanted += self._find_signs(problem.target_words, slotted)
        self.spare = 1 + len(self.lead) // _WORDS_FOR_A_SPARE_ONE  # of each free word
        self._lead_stammers = _stammers([each.word for each in self.lead])

    def role(self, word: int) -> int:
        return self.roles.target["role"].item(word) if word < len(self.roles.target) else CONTENT | LETTERS

    @property
    def words(self) -> set[int]:
        """All that may be written, but for the free words that the list lacks."""
        return self._listed.union(self._sources)

    def sources_of(self, word: int) -> list[int]:
        return [at for at, words in enumerate(self._warranted) if word in words]

    def _find_wanted(
        self, source: np.ndarray, steps: Sequence[Step], slotted: set[int]
    ) -> list[tuple[set[int], int]]:
        """For each content word: the words that would translate it, and how many of them there must be."""
        roles = np.where(source < 0, CONTENT, self.roles.source["role"][source]).tolist()
        times, wanted = Counter(self._tokens), []
        for at, (token, role) in enumerate(zip(self._tokens, roles, strict=True)):
            if at in slotted or not role & CONTENT or (role & OPTIONAL and len(roles) > LONGEST_LABEL):
                continue
            words = self._warranted[at]
            if words.isdisjoint(self._lead_counts):  # the lead says it with a neighbour, or in small words
                beside = {each.word for each in self.lead if at in steps[each.step].span}
                words = words | ({word for word in beside if self.role(word) & CONTENT} or beside)
            wanted.append((words, min(times[token], _among(words, self._lead_counts))))
        return wanted

    def _find_signs(self, target_words: TargetWords, slotted: set[int]) -> list[tuple[set[int], int]]:
        """Those that are no atoms, such as a dash, if the lead takes them over. Commas are free."""
        texts = target_words.words_of([each.word for each in self.lead])
        marks = self._marks - slotted
        signs = Counter(
            word
            for (word, source, _, _), text in zip(self.lead, texts, strict=True)
            if source in marks and text == self._tokens[source]
            if not self.role(word) & COMMA and self.rules.demands["code"][source] == NO_CODE
        )
        return [({word}, times) for word, times in signs.items()]

    def is_as_whole(self, words: Sequence[int]) -> bool:
        """As the lead. The network likes what is short and common, so this binds the list's rivals too."""
        counts = Counter(words)
        return (
            all(_among(own, counts) >= least for own, least in self.wanted)
            and _stammers(words) <= self._lead_stammers
        )

    def allows(self, output: Sequence[Word]) -> bool:
        words, sources, _, copied = zip(*output, strict=True)
        counts = Counter(words)
        return bool(
            abs(len(words) - len(self.lead)) <= leeway(len(self.lead))
            and self._ends_alike(words[-1], self.lead[-1].word)
            and all(count <= self.most(word) for word, count in counts.items())
            and self._negations(counts) == self._negations(self._lead_counts)
            and self.is_as_whole(words)
            and is_admissible(self.rules, self.roles, words, sources, copied, self._marks)
        )

    def _ends_alike(self, word: int, other: int) -> bool:
        return word == other or bool(self.role(word) & self.role(other) & LETTERS)

    def most(self, word: int) -> int:
        """How often it may be written."""
        in_lead = self._lead_counts[word]
        if word in self._free:
            return in_lead + self.spare
        return max(in_lead, self._sources[word], word in self._listed)

    def _negations(self, counts: Counter[int]) -> int:
        return sum(count for word, count in counts.items() if self.role(word) & NEGATION)


def _among(words: set[int], counts: Counter[int]) -> int:
    return sum(counts[word] for word in words.intersection(counts))


def _stammers(words: Sequence[int]) -> int:
    """How often some words are repeated at once."""
    return sum(
        words[at : at + size] == words[at + size : at + 2 * size]
        for size in range(1, _LONGEST_STAMMER + 1)
        for at in range(len(words) - 2 * size + 1)
        if words[at] == words[at + size]
    )
