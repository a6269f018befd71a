import math

import numpy as np
import pytest

from sinuhe.model.optimiser import Optimiser, Values
from sinuhe.settings import Settings
from sinuhe_server.pacing import choose_batches, has_seen_enough, least_gain
from sinuhe_server.snapshot import Snapshot

SIZE, BATCHES = 30, 7
ALL = np.arange(SIZE, dtype=np.int32)


def settings_with(**values):
    return Settings(source_language="de", target_language="en", **values)


def sparse_gradients(count):
    chance = np.random.default_rng(1)
    for _ in range(count):
        ids = ALL[chance.random(SIZE) < np.linspace(0.03, 1, SIZE)]
        yield ids, chance.normal(-0.5, 1, len(ids)).astype(np.float32)


def change_of(optimiser, ids, gradient):
    """As a client's one local step makes it."""
    rate = optimiser.rule.rate_at(optimiser.steps + 1)
    if optimiser.rule.adagrad:
        rate /= np.sqrt(1 + optimiser.read(ids).squares + gradient**2)
    return Values(-rate * gradient, gradient**2)


def decay(step):
    """The mean over one step of the factor min(1, 2 / epochs)."""
    return np.minimum(1, 2 * BATCHES / (step - 1 + (np.arange(1000) + 0.5) / 1000)).mean()


def eager_steps(settings, counts, gradients):
    """Every weight gets its share of the prior at every step."""
    weights, squares = np.zeros(SIZE), np.zeros(SIZE)
    adagrad = settings.schedule == "adagrad"
    for step, (ids, gradient) in enumerate(gradients, 1):
        slopes = dict(zip(ids.tolist(), gradient.tolist(), strict=True))
        for at in range(SIZE):
            rate = 0.3 / math.sqrt(1 + squares[at]) if adagrad else 0.1 * decay(step)
            if settings.prior == "l1":
                weights[at] -= np.clip(
                    weights[at], *np.array([-1, 1]) * settings.l1_strength * rate / BATCHES
                )
            elif settings.prior != "none":
                scale = math.sqrt(counts[at]) if settings.prior == "scaled-gaussian" else 1
                weights[at] *= math.exp(-rate / BATCHES * scale / settings.prior_variance)
            squares[at] += slopes.get(at, 0) ** 2
            weights[at] -= (0.3 / math.sqrt(1 + squares[at]) if adagrad else rate) * slopes.get(at, 0)
        yield weights


@pytest.mark.parametrize("schedule", ["adagrad", "inverse-time"])
@pytest.mark.parametrize("prior", ["gaussian", "scaled-gaussian", "l1", "none"])
def test_lazy_equals_eager(prior, schedule):
    settings = settings_with(prior=prior, schedule=schedule, prior_variance=0.5, l1_strength=0.8)
    counts, gradients = np.arange(1, SIZE + 1, dtype=np.float32), list(sparse_gradients(6 * BATCHES))
    lazy = Optimiser(settings, SIZE, BATCHES)
    if prior == "scaled-gaussian":
        lazy.scale_prior(0, counts)
    for (ids, gradient), eager in zip(gradients, eager_steps(settings, counts, gradients), strict=True):
        lazy.update(ids, change_of(lazy, ids, gradient))
        np.testing.assert_allclose(lazy.read(ALL).weights, eager, atol=1e-5)
    assert np.abs(eager).max() > 0.3


def test_stale_gradients_do_not_make_a_frequent_weight_oscillate():
    """A feature that has 50 chances to fire in each batch, and takes about 40."""
    optimiser = Optimiser(settings_with(prior="none"), 1, 1000)
    chance, delay, history = np.random.default_rng(1), 300, [0.0]
    for step in range(4000):
        staleness = min(step, delay)
        gradient = 50 / (1 + math.exp(-history[step - staleness])) - chance.binomial(50, 0.8)
        optimiser.update(ALL[:1], change_of(optimiser, ALL[:1], np.float32([gradient])), staleness)
        history.append(optimiser.read(ALL[:1]).weights[0])
    assert max(history) < 2
    assert history[-1] == pytest.approx(math.log(4), abs=0.4)


def test_stale_changes_are_averaged_for_a_frequent_weight_and_added_for_a_rare_one():
    optimiser = Optimiser(settings_with(prior="none"), 2, 1000)
    for _ in range(10):
        optimiser.update(ALL[:2], Values(np.ones(2), np.array([1e4, 1e-3])), staleness=9)
    np.testing.assert_allclose(optimiser.read(ALL[:2]).weights, [1, 10], rtol=1e-4)


def test_training_is_more_patient_only_when_much_of_an_epoch_is_in_flight():
    assert least_gain(0.015, staleness=2, batches=32) == 0.015
    assert least_gain(0.015, staleness=200, batches=100_000) > 0.013
    assert least_gain(0.015, staleness=200, batches=400) < 0.002


@pytest.mark.parametrize(
    ("sentences", "workers", "batches"),
    [(4, 2, 1), (1000, 2, 16), (98_000, 2, 32), (98_000, 8, 128), (22_000_000, 200, 5372)],
)
def test_batches_grow_with_the_corpus_and_shrink_with_the_workers(sentences, workers, batches):
    assert choose_batches(sentences, settings_with(), workers) == batches


def test_a_large_corpus_needs_fewer_passes_unless_many_clients_share_them():
    assert not has_seen_enough(10, 98_000, 32, 1) and not has_seen_enough(1, 990_000, 242, 1)
    assert has_seen_enough(2, 990_000, 242, 1) and has_seen_enough(1, 22_000_000, 5372, 7)
    assert not has_seen_enough(3, 22_000_000, 5372, 199) and has_seen_enough(4, 22_000_000, 5372, 199)


def test_a_snapshot_is_of_one_step_though_updates_go_on():
    optimiser, gradients = Optimiser(settings_with(), SIZE, BATCHES), sparse_gradients(100)
    optimiser.update(ALL, Values(*np.ones((2, SIZE))))
    expected, snapshot, blocks = optimiser.records.copy(), Snapshot(optimiser), []
    for block in snapshot.blocks(4):
        blocks.append(block)
        for _ in range(3):
            ids, gradient = next(gradients)
            snapshot.preserve(ids)
            optimiser.update(ids, change_of(optimiser, ids, gradient))
    assert np.concatenate(blocks).tobytes() == expected.tobytes() != optimiser.records.tobytes()
