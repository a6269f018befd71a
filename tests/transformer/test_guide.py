import random
from collections import Counter

import numpy as np
import pytest

from sinuhe.arrays.ragged import pack
from sinuhe.transformer.guide import ORDERS, Guide
from sinuhe.transformer.subwords import END, START

SYMBOLS = 9
PLACES = np.arange(SYMBOLS, dtype=np.int32)[None, ::-1].copy()


def ngrams(target, order):
    padded = [START] * (order - 1) + list(target)
    return [tuple(padded[at : at + order]) for at in range(len(target))]


def earned(target, order, sentence, listed):
    own = [(ngrams(other, order), p) for other, whose, p in listed if whose == sentence]
    counts = Counter(ngrams(target, order))
    return sum(min(count, sum(p * theirs.count(each) for theirs, p in own)) for each, count in counts.items())


def random_targets(generator, count):
    for _ in range(count):
        symbols = generator.choices(range(5, SYMBOLS), k=generator.randint(0, 7))
        yield [*symbols, END], generator.randrange(3), generator.random()


@pytest.mark.parametrize("seed", range(3))
def test_an_ngram_earns_up_to_its_expected_count(seed):
    generator = random.Random(seed)
    listed, asked = list(random_targets(generator, 20)), list(random_targets(generator, 15))
    targets, sentences, probabilities = zip(*listed, strict=True)
    guide, weights = (
        Guide(pack(targets), np.array(sentences), np.array(probabilities)),
        np.array([1, 2, 3, 4.0]),
    )
    for target, sentence, _ in asked + listed:
        sums = [earned(target, order + 1, sentence, listed) for order in range(ORDERS)]
        assert guide.totals(pack([target]), np.array([sentence]))[0] == pytest.approx(sums)
        stepwise = 0
        for at, symbol in enumerate(target):
            scores = np.zeros((1, SYMBOLS), np.float32)
            guide.add_to(scores, np.array([sentence]), np.array([[START, *target[:at]]]), PLACES, weights)
            stepwise += scores[0, PLACES[0, symbol]]
        assert stepwise == pytest.approx(weights @ sums, abs=1e-4)
