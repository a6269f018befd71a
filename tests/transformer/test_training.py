import numpy as np
import pytest
import torch

from sinuhe.arrays.links import LINK_SHIFT
from sinuhe.arrays.ragged import pack
from sinuhe.biphrases.completion import AlignedPairs
from sinuhe.transformer.batches import Speller
from sinuhe.transformer.learner import Learner, Pace, sampled_softmax
from sinuhe.transformer.muon import orthogonalised
from sinuhe.transformer.recipe import Recipe, Shape, recipe_for
from sinuhe.transformer.subwords import END, FIRST_SLOT, FIRST_SUBWORD, learn_subwords
from sinuhe.transformer.training import (
    Course,
    Position,
    dev_perplexity,
    own_repeats,
    pace_at,
    round_of,
    train,
)

WORDS = [["eins", "zwei", "drei", "vier", "%d", "2024"], ["one", "two", "three", "four", "%d", "2024"]]
TINY = Recipe(Shape(32, 64, 2, 1, 1), 30, safe_epochs=4, batch_tokens=128, epochs=6, matrix_rate=0.03)


@pytest.fixture(scope="module")
def subwords():
    torch.set_num_threads(1)
    return learn_subwords(WORDS, [np.full(6, 50)] * 2, TINY.subwords)


def word_for_word(rows):
    return AlignedPairs(
        pack(rows), pack(rows), pack([[at << LINK_SHIFT | at for at in range(len(row))] for row in rows])
    )


def course_of(subwords, recipe=TINY, identity="one"):
    random = np.random.default_rng(1)
    pairs = word_for_word([random.integers(4, size=3).tolist() for _ in range(300)])
    return Course(pairs, 300, pairs, Speller(subwords, *WORDS, 1), recipe, 1, identity)


def new_learner(subwords):
    torch.manual_seed(1)
    return Learner(TINY, subwords, torch.device("cpu"))


def test_what_cannot_be_learnt_gets_one_slot_on_both_sides(subwords):
    pairs = word_for_word([[4, 0, 5]])
    (batch,) = Speller(subwords, *WORDS, 1).batches(pairs, 100, np.random.default_rng(1), vary=False)
    (source,), (target,), (links,) = batch
    assert FIRST_SLOT <= source[0] == target[0] < FIRST_SUBWORD
    assert source[0] != source[-2] == target[-2] < FIRST_SUBWORD
    assert subwords.word(target[1:-2]) == "one"
    assert [source[row].tolist() for row in links[[0, 1, -1]]] == [
        [source[0]],
        list(subwords.spell("eins")),
        [END],
    ]


def test_training_learns_and_goes_on_from_its_checkpoint(subwords, tmp_path, monkeypatch, caplog):
    course, checkpoint, learn, steps = course_of(subwords), tmp_path / "checkpoint.npz", Learner.learn, []

    def counted(self, batch, pace):
        if len(steps) == 30 and self is first:
            raise KeyboardInterrupt
        steps.append(pace)
        learn(self, batch, pace)

    monkeypatch.setattr(Learner, "learn", counted)
    first, second = new_learner(subwords), new_learner(subwords)
    untrained = dev_perplexity(first, course)
    with pytest.raises(KeyboardInterrupt):
        train(first, course, checkpoint)
    position = train(second, course, checkpoint)
    assert position.epochs == pytest.approx(TINY.epochs, abs=0.2)
    assert (
        0 <= len(steps) - position.steps <= position.steps / 10 + 1
    )  # only those since the checkpoint were lost
    assert dev_perplexity(second, course) < 1.5 < 10 < untrained

    brief = TINY._replace(epochs=0.1)
    assert train(second, course_of(subwords, brief, "another"), checkpoint).steps < 3
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    assert train(second, course_of(subwords, brief, "another"), checkpoint).steps < 3
    assert caplog.text.count("is damaged, or of another model") == 2


def test_training_ends_when_its_time_is_spent(subwords, tmp_path):
    course = course_of(subwords, TINY._replace(epochs=1e9, minutes=1e-9))
    assert train(new_learner(subwords), course, tmp_path / "checkpoint.npz").steps == 1


def test_an_epoch_has_each_background_pair_once_and_own_pairs_ever_more_often():
    rows = np.concatenate([round_of(100, 10, number, 3, 4) for number in range(3)])
    assert np.bincount(rows).tolist() == [4] * 10 + [1] * 90
    assert [own_repeats(60, 10, share) for share in (0, 1)] == [1, 5]
    assert own_repeats(10, 10, 1) == 1


@pytest.mark.parametrize("shape", [(2, 8, 24), (2, 24, 8)])
def test_a_step_has_singular_values_near_one(shape):
    torch.manual_seed(1)
    values = torch.linalg.svdvals(orthogonalised(100 * torch.randn(shape)))
    assert 0.6 < values.min() <= values.max() < 1.25


def test_a_larger_corpus_gets_a_wider_network_with_less_dropout_and_more_time():
    small, usual, large = (recipe_for(tokens, None, False) for tokens in (15_000, 740_000, 5_600_000))
    assert small.shape.width < usual.shape.width < large.shape.width
    assert small.dropout(10) > usual.dropout(10) > large.dropout(10)
    assert small.weight_decay > usual.weight_decay > large.weight_decay
    assert usual.minutes < large.minutes
    hurried = recipe_for(740_000, 5, False)
    assert (hurried.minutes, hurried.by_the_clock) == (5, False)
    assert hurried.shape.width < usual.shape.width and hurried.dropout(10) < usual.dropout(10)


def test_dropout_follows_the_epochs_done_and_training_ends_on_the_whole_softmax():
    recipe = Recipe(minutes=1)
    first, slow, quick = (
        pace_at(Position(1000, seconds, epochs), recipe) for seconds, epochs in ((5, 0.5), (57, 5), (57, 50))
    )
    assert first.dropout == 0 < slow.dropout < quick.dropout == 0.3
    assert first.rivals < slow.rivals == 1
    assert first.rate > slow.rate == quick.rate


def test_a_sampled_softmax_has_the_wanted_symbols_and_on_average_counts_each_symbol_once():
    torch.manual_seed(1)
    wanted, counts = torch.tensor([7, 0, 7, 3]), torch.zeros(20)
    for _ in range(2000):
        symbols, biases = sampled_softmax(wanted, 20, 0.4)
        counts[symbols] += biases.exp() / 2000
    assert counts[wanted].tolist() == pytest.approx([1] * 4, abs=1e-3)
    assert counts.tolist() == pytest.approx([1] * 20, abs=0.1)
    symbols, biases = sampled_softmax(wanted, 20, 1)
    assert (symbols.tolist(), biases.tolist()) == (list(range(20)), [0] * 20)


def test_bfloat16_learns_as_float32_does(subwords, monkeypatch):
    """One step, as a CPU that lacks it emulates it slowly."""
    course, perplexities = course_of(subwords), []
    batch = next(course.speller.batches(course.pairs, 32, np.random.default_rng(1)))
    for is_cast in (False, True):
        monkeypatch.setattr("sinuhe.transformer.learner.has_bfloat16", lambda _, answer=is_cast: answer)
        learner = new_learner(subwords)
        before = learner.perplexity([batch])
        learner.learn(batch, Pace(1.0, 0.0, 0.5))
        perplexities.append((before, learner.perplexity([batch])))
    assert perplexities[1] == pytest.approx(perplexities[0], rel=0.05)
    assert perplexities[1][1] < 0.9 * perplexities[1][0]
