import numpy as np
import pytest

from model_cases import Case
from sinuhe.model.exponential import exponentiate
from sinuhe.model.lattice import DENSE_FEATURES
from sinuhe.model.local_steps import DENSE_PACE, Schedule, take_steps
from sinuhe.model.objective import Objective
from sinuhe.model.optimiser import Values
from sinuhe.model.training_set import TrainingSet


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    return Case(tmp_path_factory.mktemp("steps"), 4)


@pytest.mark.parametrize("adagrad", [True, False])
@pytest.mark.parametrize(("sentences", "steps"), [(60, 1), (100, 7), (2, 3)])
def test_local_steps_equal_a_gradient_and_a_step_for_each_minibatch(case, adagrad, sentences, steps):
    objective, corpus = Objective(case.directory), TrainingSet(case.directory)
    start = Values(*np.float32([case.weights, case.weights**2]))
    weights, squares, expected = start.weights.copy(), start.squares.copy(), 0.0
    for step in range(steps):
        rows = np.arange(sentences * step // steps, sentences * (step + 1) // steps)
        minibatch = objective.prepare(corpus.examples(rows))
        ids = minibatch.ids
        log_likelihood, gradient = objective.evaluate(minibatch, weights[ids])
        expected += log_likelihood
        squares[ids] += gradient**2
        pace = np.where(ids < DENSE_FEATURES, DENSE_PACE, 1) / np.sqrt(1 + squares[ids]) if adagrad else 1
        weights[ids] -= 0.05 * pace * gradient

    batch = objective.prepare(corpus.examples(np.arange(sentences)))
    cached = Values(start.weights[batch.ids], start.squares[batch.ids])
    log_likelihood, change = take_steps(objective, batch, cached, Schedule(steps, 0.05, adagrad))
    assert log_likelihood == pytest.approx(expected, rel=1e-5) and np.abs(change.weights).max() > 0.01
    np.testing.assert_allclose(cached.weights + change.weights, weights[batch.ids], atol=1e-4)
    np.testing.assert_allclose(cached.squares + change.squares, squares[batch.ids], rtol=1e-3, atol=1e-4)


def test_exponentiate_equals_exp():
    exponents = np.r_[np.random.default_rng(1).uniform(-700, 700, 500), 0, 1e-9, -800, -np.inf]
    powers = np.empty_like(exponents)
    exponentiate(exponents, powers)
    np.testing.assert_allclose(powers, np.exp(exponents), rtol=1e-13)
