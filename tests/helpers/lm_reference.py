"""Kneser-Ney and backoff over dictionaries, written from their definitions, and text to try them on."""

import math
import random
from collections import Counter, defaultdict

from numba import njit

from sinuhe.lm import query

# These have no compiled entry of their own.
advance, finish, knows, start_state = (
    njit(helper) for helper in (query.advance, query.finish, query.knows, query.start_state)
)


def random_text(seed, sentences, words, longest=12):
    """Zipfian words, in which a word often decides the next, so that long n-grams repeat."""
    chance = random.Random(seed)
    weights = [1 / rank for rank in range(1, words + 1)]
    text = []
    for _ in range(sentences):
        sentence = chance.choices(range(words), weights, k=chance.randint(0, longest))
        for position in range(1, len(sentence)):
            if chance.random() < 0.4:
                sentence[position] = (sentence[position - 1] * 3 + 1) % words
        text.append(sentence)
    return text


def score_words(lm, sentence):
    state, scores = start_state(lm), []
    for word in sentence:
        logprob, state = advance(lm, state, word)
        scores.append(logprob)
    return [*scores, finish(lm, state)]


class NaiveKneserNey:
    def __init__(self, text, order, prune=(0,)):
        self.order = order
        seen = Counter()
        for sentence in text:
            padded = ("<s>", *sentence, "</s>")
            for stop in range(2, len(padded) + 1):
                seen.update(padded[first:stop] for first in range(max(0, stop - order), stop))
        preceding = Counter(ngram[1:] for ngram in seen)
        self.counts = {
            ngram: count if len(ngram) == order or ngram[0] == "<s>" else preceding[ngram]
            for ngram, count in seen.items()
        }
        self.kept = {ngram for ngram, count in seen.items() if count > prune[: len(ngram)][-1]}
        self.following = defaultdict(list)
        for ngram in self.counts:
            self.following[ngram[:-1]].append(ngram)
        self.discounts = {length: self._discounts(length) for length in range(1, order + 1)}
        self.uniform = 1 / len({"</s>", "<unk>"}.union(*text))

    def _discounts(self, length):
        n = Counter(count for ngram, count in self.counts.items() if len(ngram) == length)
        if n[1] and n[2] and n[3]:
            y = n[1] / (n[1] + 2 * n[2])
            found = [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
            if min(found) > 0:
                return [0, *found]
        return [0, 0.5, 1, 1.5]

    def probability(self, context, word):
        lower = self.probability(context[1:], word) if context else self.uniform
        following = self.following.get(context)
        if not following:
            return lower
        total = sum(self.counts[ngram] for ngram in following)
        reserved = total - sum(map(self._discounted, following))
        return (self._discounted((*context, word)) + reserved * lower) / total

    def _discounted(self, ngram):
        if ngram not in self.kept:
            return 0
        return self.counts[ngram] - self.discounts[len(ngram)][min(self.counts[ngram], 3)]

    def score_words(self, sentence):
        padded = ("<s>", *sentence, "</s>")
        return [
            math.log(self.probability(padded[max(0, at - self.order + 1) : at], padded[at]))
            for at in range(1, len(padded))
        ]


def backoff_score(entries, context, word):
    """log10 P(word | context), from an ARPA file's {n-gram: (logprob, backoff)}."""
    if (*context, word) in entries:
        return entries[(*context, word)][0]
    return entries.get(context, (0, 0))[1] + backoff_score(entries, context[1:], word)
