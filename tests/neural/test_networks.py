"""The networks, their examples and their training, held against plain versions."""

import random

import numpy as np
import pytest

from sinuhe.arrays.ragged import pack
from sinuhe.neural.examples import AFTER, BEFORE, EXAMPLES, FIRST_WORD, NO_JUMP, SLOTS, Aligned
from sinuhe.neural.gradients import Candidates, Masks, Recipe, gradients, new_network
from sinuhe.neural.network import Examples, Network, last_layer, score_examples
from sinuhe.neural.training import Course, train_network

WORDS = range(FIRST_WORD, FIRST_WORD + 12)
SMALL = Recipe(dimensions=4, first_units=8, second_units=5)


def aligned(triples):
    sources, targets, affiliations = zip(*triples, strict=True)
    return Aligned(pack(sources), pack(targets), pack(affiliations).tokens)


def random_triples(seed, count):
    generator = random.Random(seed)
    for _ in range(count):
        source, target = (generator.choices(WORDS, k=generator.randint(least, 14)) for least in (1, 0))
        yield source, target, generator.choices(range(len(source)), k=len(target))


def naive_examples(kind, source, target, centres):
    if kind.startswith("backward"):
        source, target, centres = source[::-1], target[::-1], [len(source) - 1 - at for at in centres[::-1]]
    if kind.startswith("reverse"):
        last = {centre: position for position, centre in enumerate(centres)}
        size = len(source)
        centres = [
            next((last[at] for at in range(own, size) if at in last), len(target)) for own in range(size)
        ]
        source, target = target, source

    def jump(distance):
        return NO_JUMP + max(-7, min(7, distance))

    words, centres = [*[BEFORE] * 3, *target, AFTER], [-1, -1, -1, *centres, len(source)]
    padded = [BEFORE] * 5 + source + [AFTER] * 6
    for at in range(3, len(words)):
        seen = at - kind.endswith("jumps")
        context = padded[max(centres[seen], 0) :][:11] + words[at - 3 : at][::-1]
        context += [jump(centres[seen] - centres[seen - 1]), jump(max(centres[:at]) - centres[seen])]
        yield context, words[at] if seen == at else jump(centres[at] - centres[at - 1])


@pytest.mark.parametrize("kind", EXAMPLES)
def test_examples_equal_those_of_one_pair_at_a_time(kind):
    triples = list(random_triples(1, 40))
    (contexts, outcomes), owners = EXAMPLES[kind].examples(aligned(triples))
    assert list(zip(owners.tolist(), contexts.tolist(), outcomes.tolist(), strict=True)) == [
        (number, *example)
        for number, triple in enumerate(triples)
        for example in naive_examples(kind, *triple)
    ]


def random_network(generator):
    shapes = new_network(np.zeros((WORDS.stop, 0)), SLOTS, np.ones(WORDS.stop), SMALL, generator)
    return Network._make(generator.normal(0, 0.4, array.shape).astype(np.float32) for array in shapes)


def test_scores_equal_a_plain_forward_pass():
    network = random_network(np.random.default_rng(2))
    examples, _ = EXAMPLES["forward"].examples(aligned(list(random_triples(2, 5)) * 2))
    expected = []
    for context, outcome in zip(*examples, strict=True):
        first = np.maximum(network.embeddings[context].ravel() @ network.first + network.first_bias, 0)
        second = np.maximum(first @ network.second + network.second_bias, 0)
        expected.append(second @ network.outcomes[outcome] + network.outcome_bias[outcome])
    np.testing.assert_allclose(score_examples(network, examples), expected, atol=1e-5)


def test_the_gradient_equals_finite_differences():
    generator = np.random.default_rng(3)
    network = Network._make(array.astype(float) for array in random_network(generator))
    examples = Examples(generator.integers(WORDS.stop, size=(6, SLOTS)), np.array([3, 5, 5, 9, 20, 3]))
    candidates = Candidates(np.array([1, 3, 5, 9, 11, 20]), -generator.random(6))
    masks = Masks(
        *(generator.choice([0, 1.5, 1.5], (6, len(layer))) for layer in (network.first, network.second))
    )
    _, slopes = gradients(network, examples, candidates, masks, 0.3)
    rows = {
        "embeddings": examples.contexts.ravel(),
        "outcomes": candidates.outcomes,
        "outcome_bias": candidates.outcomes,
    }
    for name, array in network._asdict().items():
        change = generator.normal(0, 1e-6, array.shape)
        up, down = (
            gradients(network._replace(**{name: array + way}), examples, candidates, masks, 0.3)[0]
            for way in (change, -change)
        )
        expected = (getattr(slopes, name) * change[rows.get(name, slice(None))]).sum()
        assert (up - down) / 2 == pytest.approx(expected, rel=1e-4), name


def test_training_learns_a_word_for_word_code_and_normalises_itself():
    def coded(seed, count):
        triples = random_triples(seed, count)
        return aligned(
            [(source, [word + 12 for word in source], range(len(source))) for source, _, _ in triples]
        )

    recipe = Recipe(dimensions=16, first_units=48, second_units=32, batch=32, samples=8)
    network = train_network("forward", Course(coded(4, 600), np.zeros((WORDS.stop + 12, 0)), 10, 1, recipe))
    examples, _ = EXAMPLES["forward"].examples(coded(5, 50))
    logits = last_layer(network, examples.contexts) @ network.outcomes.T + network.outcome_bias
    assert (logits.argmax(axis=1) == examples.outcomes).mean() > 0.98
    assert np.abs(np.log(np.exp(logits).sum(axis=1))).mean() < 0.6
