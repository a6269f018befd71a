"""Search, which goes step by step with padded batches, against the whole network on one pair at a time."""

from itertools import permutations, product

import numpy as np
import pytest
import torch

from sinuhe.arrays.ragged import pack
from sinuhe.transformer.menus import Duty, Menu, pack_menus
from sinuhe.transformer.network import Transformer
from sinuhe.transformer.recipe import Shape
from sinuhe.transformer.search import Steering, beam_search, encode, log_probabilities
from sinuhe.transformer.subwords import END, START

SOURCES = [[20, 21, 22, 27, 23], [25], [22, 20]]
OFFERED = [[17, 18, 19], [23, 19], [18, 21, 17, 19]]
MENUS = [Menu({(symbol,): 9 for symbol in own}) for own in OFFERED]
WRITABLE = 24


@pytest.fixture(scope="module", params=[False, True], ids=["current", "plain"])
def network(request):
    torch.manual_seed(1)
    network = Transformer(Shape(16, 32, 2, 1, 2, request.param), 30, WRITABLE).requires_grad_(False).eval()
    for matrix in (*network.encoder.parameters(), *network.decoder.parameters()):
        matrix.normal_(std=0.2)  # a new network's blocks do nothing
    return network


def plain_log_probability(network, sentence, target):
    encoded = network.encode(torch.tensor([[*SOURCES[sentence], END]]))
    logits = network.decode(encoded, torch.tensor([[START, *target]])).states[0] @ network.embeddings.T
    chosen = logits[range(len(target) + 1), [*target, END]] - logits[:, [END, *OFFERED[sentence]]].logsumexp(
        1
    )
    return float(chosen.clamp(max=0).sum())


def search(network, bonus, longest, width, menus=MENUS):
    packed = pack_menus(menus, WRITABLE)
    steering = Steering(packed, np.float32(bonus) * (packed.symbols != END), np.array(longest))
    return beam_search(network, encode(network, pack(SOURCES)), steering, width)


def all_targets(sentence, longest):
    return [each for length in range(longest + 1) for each in product(OFFERED[sentence], repeat=length)]


def test_a_wide_beam_finds_the_best_of_all_translations(network):
    longest, bonus = [3, 1, 2], 1.5
    for sentence, (best, *_) in enumerate(search(network, bonus, longest, 40)):
        targets = all_targets(sentence, longest[sentence])
        scores = {
            each: plain_log_probability(network, sentence, each) + bonus * len(each) for each in targets
        }
        assert tuple(best.symbols) == max(scores, key=scores.get)
        assert best.score == pytest.approx(max(scores.values()), abs=1e-4)
        assert best.links[:, : len(SOURCES[sentence]) + 1].sum(1) == pytest.approx(1)


def test_search_ends_however_much_a_symbol_earns(network):
    found = search(network, 100, [6, 0, 4], 2)
    assert [len(own[0].symbols) for own in found] == [6, 0, 4]
    for sentence, own in enumerate(found):
        for each in own:
            expected = plain_log_probability(network, sentence, each.symbols)
            assert each.log_probability == pytest.approx(expected, abs=1e-4)


def test_search_does_its_duties_and_uses_up_its_menu_or_finds_nothing(network):
    menus = [
        Menu({(17,): 1, (18,): 2}),
        Menu({(23,): 1}, [Duty([(23,)], 2)]),
        Menu({(18,): 1, (21,): 9}, [Duty([(18,)], 1)]),
    ]
    used_up, impossible, dutiful = search(network, 100, [9, 9, 3], 4, menus)
    assert sorted(used_up[0].symbols) == [17, 18, 18]
    assert impossible == []
    assert {tuple(sorted(each.symbols)) for each in dutiful[:3]} == {(18, 21, 21)}


def test_search_writes_whole_words_only(network):
    words = [(17, 20), (18,), (18, 21, 20)]
    menus = [Menu(dict.fromkeys(words, 1))] * 3
    texts = {sum(some, ()) for size in range(4) for some in permutations(words, size)}
    for own in search(network, 1.5, [9, 9, 9], 8, menus):
        assert len(own) > 3
        assert {tuple(each.symbols) for each in own} <= texts


def test_given_targets_get_the_probability_that_they_have_alone(network):
    targets, sentences = [[17, 18, 17, 19], [], [19, 20], [18, 18]], [2, 0, 1, 2]
    ended, encoded = pack([[*target, END] for target in targets]), encode(network, pack(SOURCES))
    expected = [plain_log_probability(network, *each) for each in zip(sentences, targets, strict=True)]
    found = log_probabilities(network, encoded, pack_menus(MENUS, WRITABLE), ended, np.array(sentences))
    assert found == pytest.approx(expected, abs=1e-4)
