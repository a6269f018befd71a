"""Search, which goes step by step with padded batches, against the whole network on one pair at a time."""

from itertools import product

import numpy as np
import pytest
import torch

from sinuhe.arrays.ragged import pack
from sinuhe.transformer.network import Transformer
from sinuhe.transformer.recipe import Shape
from sinuhe.transformer.search import FORBIDDEN, Steering, beam_search, encode, log_probabilities
from sinuhe.transformer.subwords import END, START

SOURCES = [[20, 21, 22, 27, 23], [25], [22, 20]]
WRITTEN, WRITABLE = (17, 18, 19), 24


@pytest.fixture(scope="module", params=[False, True], ids=["current", "plain"])
def network(request):
    torch.manual_seed(1)
    network = Transformer(Shape(16, 32, 2, 1, 2, request.param), 30, WRITABLE).requires_grad_(False).eval()
    for matrix in (*network.encoder.parameters(), *network.decoder.parameters()):
        matrix.normal_(std=0.2)  # a new network's blocks do nothing
    return network


def plain_log_probability(network, source, target):
    encoded = network.encode(torch.tensor([[*source, END]]))
    logits = network.logits(network.decode(encoded, torch.tensor([[START, *target]])).states[0])
    return float(logits.log_softmax(-1)[range(len(target) + 1), [*target, END]].sum())


def steering(bonus, longest):
    bonuses = np.full((len(SOURCES), WRITABLE), FORBIDDEN, np.float32)
    bonuses[:, WRITTEN], bonuses[:, END] = bonus, 0
    return Steering(bonuses, np.array(longest))


def test_a_wide_beam_finds_the_best_of_all_translations(network):
    longest, bonus = [3, 1, 2], 3.5
    found = beam_search(network, encode(network, pack(SOURCES)), steering(bonus, longest), 40)
    for source, most, (best, *_) in zip(SOURCES, longest, found, strict=True):
        targets = [each for length in range(most + 1) for each in product(WRITTEN, repeat=length)]
        scores = {each: plain_log_probability(network, source, each) + bonus * len(each) for each in targets}
        assert tuple(best.symbols) == max(scores, key=scores.get)
        assert best.score == pytest.approx(max(scores.values()), abs=1e-4)
        assert best.links[:, : len(source) + 1].sum(1) == pytest.approx(1)


def test_search_ends_however_much_a_symbol_earns(network):
    found = beam_search(network, encode(network, pack(SOURCES)), steering(100, [6, 0, 4]), 2)
    assert [len(own[0].symbols) for own in found] == [6, 0, 4]
    for source, own in zip(SOURCES, found, strict=True):
        for each in own:
            assert each.log_probability == pytest.approx(
                plain_log_probability(network, source, each.symbols), abs=1e-4
            )


def test_given_targets_get_the_probability_that_they_have_alone(network):
    targets, sentences = [[17, 18, 17, 19], [], [19], [18, 18]], [2, 0, 1, 2]
    ended = pack([[*target, END] for target in targets])
    assert log_probabilities(
        network, encode(network, pack(SOURCES)), ended, np.array(sentences)
    ) == pytest.approx(
        [
            plain_log_probability(network, SOURCES[at], target)
            for at, target in zip(sentences, targets, strict=True)
        ],
        abs=1e-4,
    )
