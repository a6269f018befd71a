import math

import numpy as np
import pytest

from lm_reference import NaiveKneserNey, advance, finish, knows, random_text, score_words, start_state
from sinuhe.arrays.ragged import pack
from sinuhe.lm.automaton import count_ngrams
from sinuhe.lm.estimate import estimate
from sinuhe.lm.query import EMPTY_STATE, check_language_model
from sinuhe.tasks.base import Tasks

WORDS = 150
TEXT = random_text(1, 300, WORDS)


@pytest.fixture(scope="module")
def lm():
    return estimate([pack(TEXT)], WORDS + 5, 4, Tasks())


@pytest.mark.parametrize("order", [1, 2, 3, 5, 9])
@pytest.mark.parametrize(
    "text",
    [TEXT, random_text(2, 4, WORDS), random_text(3, 200, 3), [[1, 2, 3]] * 5, [[], []], []],
    ids=["ordinary", "four lines", "three words", "no word seen once", "empty lines", "no lines"],
)
def test_equals_naive_kneser_ney(text, order):
    lm, naive = estimate([pack(text)], WORDS, order, Tasks()), NaiveKneserNey(text, order)
    assert check_language_model(lm)
    for sentence in text[:30] + random_text(4, 30, WORDS + 10):
        assert score_words(lm, sentence) == pytest.approx(naive.score_words(sentence), abs=1e-5)


@pytest.mark.parametrize("prune", [(0, 1), (0, 0, 1), (0, 0, 0, 2), (0, 1, 2, 3), (0, 999)], ids=str)
@pytest.mark.parametrize("text", [TEXT, random_text(3, 200, 3)], ids=["ordinary", "three words"])
def test_pruning_equals_the_naive_one_in_any_partitions(text, prune):
    lm, naive = estimate([pack(text)], WORDS, 5, Tasks(), prune=prune), NaiveKneserNey(text, 5, prune)
    assert check_language_model(lm)
    assert count_ngrams(lm)[1:] == np.bincount([len(ngram) for ngram in naive.kept])[2:].tolist()
    assert len(lm.states) - 1 == len({ngram[:-1] for ngram in naive.kept})
    for sentence in text[:30] + random_text(4, 30, WORDS + 10):
        assert score_words(lm, sentence) == pytest.approx(naive.score_words(sentence), abs=1e-5)
    parted = estimate([pack(text)], WORDS, 5, Tasks(memory=50_000), prune=prune)
    assert [array.tobytes() for array in parted] == [array.tobytes() for array in lm]


@pytest.mark.parametrize("prune", [(0,), (0, 0, 1)], ids=str)
def test_every_kind_of_state_sums_to_one(prune):
    lm = estimate([pack(TEXT)], WORDS + 5, 4, Tasks(), prune=prune)
    outcomes = [word for word in range(WORDS) if knows(lm, word)] + [-1]
    for state in [EMPTY_STATE, start_state(lm), *range(1, len(lm.states) - 1, 41)]:
        total = sum(math.exp(advance(lm, state, word)[0]) for word in outcomes)
        assert total + math.exp(finish(lm, state)) == pytest.approx(1, abs=1e-5)


def test_states_are_exactly_the_contexts_that_can_be_extended(lm):
    naive = NaiveKneserNey(TEXT, 4)
    assert len(lm.states) - 1 == len(naive.following)
    lengths = np.bincount([len(ngram) for ngram in naive.counts])[1:]
    assert count_ngrams(lm) == [lengths[0] + len(["<s>", "<unk>"]), *lengths[1:]]


@pytest.mark.parametrize("word", [-7, WORDS + 1, WORDS + 5, WORDS + 6, WORDS + 7, 2**31 - 1])
def test_unseen_and_foreign_ids_score_as_unknown(lm, word):
    assert knows(lm, TEXT[0][0]) and not knows(lm, word)
    assert advance(lm, start_state(lm), word) == advance(lm, start_state(lm), -1)
    assert advance(lm, start_state(lm), word)[1] == EMPTY_STATE


def test_unknown_ids_in_the_text_are_counted_as_unknown():
    lm = estimate([pack([[0, -1, 1], [0, 9, 1]])], 2, 3, Tasks())
    naive = NaiveKneserNey([[0, "<unk>", 1]] * 2, 3)
    assert score_words(lm, [0, 5, 1]) == pytest.approx(naive.score_words([0, "<unk>", 1]), abs=1e-5)


@pytest.mark.parametrize("memory", [3_000, 100_000])
def test_partitioning_changes_no_byte(lm, memory):
    parted = estimate([pack(TEXT[:100]), pack([]), pack(TEXT[100:])], WORDS + 5, 4, Tasks(memory=memory))
    assert [array.tobytes() for array in parted] == [array.tobytes() for array in lm]


def test_fallback_is_announced_only_when_it_happens(caplog):
    estimate([pack(TEXT)], WORDS, 2, Tasks())
    estimate([pack([[1, 2]] * 5)], WORDS, 2, Tasks(), quiet=True)
    assert not caplog.text
    estimate([pack([[1, 2]] * 5)], WORDS, 2, Tasks())
    assert "length 1, 2. They fall back" in caplog.text


@pytest.mark.parametrize(
    ("name", "field", "where", "value"),
    [
        ("unigrams", "next_state", 0, 10**6),
        ("unigrams", "word", 0, -1),
        ("arcs", "next_state", 0, -1),
        ("arcs", "logprob", 0, np.nan),
        ("states", "first_slot", 5, 10**6),
        ("states", "first_slot", -1, 10**6),
        ("states", "shorter", 5, 5),
        ("states", "shorter", 5, -1),
        ("states", "backoff", 5, np.inf),
    ],
)
def test_check_refuses_damaged_values(lm, name, field, where, value):
    damaged = getattr(lm, name).copy()
    damaged[field][where] = value
    assert not check_language_model(lm._replace(**{name: damaged}))


def test_check_refuses_wrong_shapes_and_types(lm):
    assert not check_language_model(lm._replace(arcs=lm.arcs[:0]))
    assert not check_language_model(lm._replace(arcs=lm.arcs.view(np.int32)))
    assert not check_language_model(lm._replace(states=lm.states[None]))
