"""BLEU's statistics against sacreBLEU's, and tuning on lists whose best weights are known."""

import random

import numpy as np
import pytest
from sacrebleu import BLEU

from sinuhe.arrays.ragged import pack
from sinuhe.storage.directory import ModelDirectory
from sinuhe.tune.bleu import MATCHES, TOTALS, bleu, bleu_statistics, log_bleu
from sinuhe.tune.pool import Pool, chosen, match_count, maximise_expected_bleu, merge


def test_statistics_equal_those_of_sacrebleu():
    generator = random.Random(1)
    texts = [
        [generator.choices(range(3), k=generator.randint(0, most)) for _ in range(200)] for most in (12, 15)
    ]
    statistics = bleu_statistics(pack(texts[0]), np.arange(201), pack(texts[1]))
    hypotheses, references = ([" ".join(map(str, words)) for words in text] for text in texts)
    expected = BLEU(tokenize="none").corpus_score(hypotheses, [references])
    assert statistics[:, MATCHES].sum(axis=0).tolist() == expected.counts
    assert statistics[:, TOTALS].sum(axis=0).tolist() == expected.totals
    assert bleu(statistics) == pytest.approx(expected.score, abs=0.05)


@pytest.mark.parametrize("reference_length", [90, 100, 120])
def test_the_gradient_of_bleu_equals_finite_differences(reference_length):
    totals = np.array([70, 40, 25, 10, 100, 90, 80, 70, reference_length], float)
    steps = np.eye(9)[:8] * 1e-5
    differences = [log_bleu(totals + step, 0.05)[0] - log_bleu(totals - step, 0.05)[0] for step in steps]
    np.testing.assert_allclose(log_bleu(totals, 0.05)[1][:8], np.array(differences) / 2e-5, atol=1e-7)


def planted_pool(weights):
    features = np.random.default_rng(2).normal(size=(3000, len(weights))).astype(np.float32)
    matches = 10 / (1 + np.exp(-features @ weights))
    statistics = np.column_stack([matches] * 4 + [np.full(3000, 10)] * 5).astype(np.float32)
    return Pool(np.arange(0, 3001, 20), features, statistics)


def test_tuning_finds_the_planted_weights():
    planted, start = np.array([0.6, -0.8, 0.0]), np.array([0.0, 1.0, 1.0])
    pool = planted_pool(planted)
    tuned = maximise_expected_bleu(pool, start, start, 0.01, 1.0)
    assert tuned @ planted / np.linalg.norm(tuned) > 0.99
    assert bleu(chosen(pool, tuned)) > bleu(chosen(pool, start)) + 30


def test_merging_drops_only_repeats():
    pool = planted_pool(np.ones(3))
    merged = merge([pool, pool._replace(features=pool.features + 1), pool])
    assert np.diff(merged.first).tolist() == [40] * 150


def test_a_trained_model_is_tuned_for_both_modes(toy_model):
    assert (
        min(ModelDirectory(toy_model).report("tune")["dev_bleu"][mode] for mode in ("beam", "vanilla")) > 60
    )


@pytest.mark.parametrize("wanted", [0, 2, 3])
def test_a_weight_is_raised_just_until_its_count_is_met(wanted):
    # Each sentence can have a comma, at a price of its own.
    features = np.array([row for price in (0.4, 1.1, 2.2, 2.9) for row in ([0, 0], [-price, 1])], np.float32)
    pool = Pool(np.arange(0, 9, 2), features, features)
    assert chosen(pool, match_count(pool, np.array([1.0, 0.0]), 1, wanted, 3))[:, 1].sum() == wanted
