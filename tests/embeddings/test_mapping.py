from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import eigh, orthogonal_procrustes

from embeddings_data import diagonal, planted, share_recovered
from sinuhe.embeddings import METHODS, Recipe, fit, normalize, self_learn, tune_dimensions
from sinuhe.errors import InputError

PAIRS = diagonal(200)


def mapped(method, noise=0.7, target_dimensions=None, **changes):
    """The dictionary's normalised vectors, and the same in the shared space."""
    recipe = replace(METHODS[method], **changes)
    matrices = planted(noise=noise, target_dimensions=target_dimensions)
    source, target = (normalize(matrix, recipe.normalization)[:200] for matrix in matrices)
    mapping = fit(source, target, PAIRS, recipe)
    return source.astype(float), target.astype(float), source @ mapping.source, target @ mapping.target


def assert_same_space(left, right, expected_left, expected_right):
    """Equal up to a rotation: every dot product, within and across the languages, agrees."""
    both, expected = np.vstack([left, right]), np.vstack([expected_left, expected_right])
    assert_allclose(both @ both.T, expected @ expected.T, atol=2e-4)


@pytest.mark.parametrize("target_dimensions", [12, 17])
def test_mikolov_is_least_squares_into_the_target(target_dimensions):
    source, target, *shared = mapped("mikolov", target_dimensions=target_dimensions)
    assert_same_space(*shared, source @ np.linalg.lstsq(source, target)[0], target)


@pytest.mark.parametrize("target_dimensions", [12, 17])
def test_shigeto_is_least_squares_into_the_source(target_dimensions):
    source, target, *shared = mapped("shigeto", target_dimensions=target_dimensions)
    assert_same_space(*shared, source, target @ np.linalg.lstsq(target, source)[0])


def test_a_ridge_makes_it_ridge_regression():
    source, target, *shared = mapped("mikolov", ridge=0.5)
    covariance = source.T @ source
    weights = np.linalg.solve(covariance + 0.5 * np.trace(covariance) / 12 * np.eye(12), source.T @ target)
    assert_same_space(*shared, source @ weights, target)


def test_faruqui_is_canonical_correlation_analysis():
    source, target, left, right = mapped("faruqui")
    cross = source.T @ target
    squares, directions = eigh(cross @ np.linalg.solve(target.T @ target, cross.T), source.T @ source)
    assert_allclose(left.T @ right, np.diag(np.sqrt(squares[::-1])), atol=1e-4)
    assert_allclose(right.T @ right, np.eye(12), atol=1e-4)
    assert_allclose(np.abs(left), np.abs(source @ directions[:, ::-1]), atol=1e-4)


@pytest.mark.parametrize("method", ["xing", "zhang", "orthogonal", "smith"])
def test_orthogonal_methods_are_procrustes_and_preserve_dot_products(method):
    source, target, left, right = mapped(method)
    assert_same_space(left, right, source @ orthogonal_procrustes(source, target)[0], target)
    assert_allclose(left @ left.T, source @ source.T, atol=2e-4)


def test_whitening_strength_is_a_power_of_the_covariance():
    source, _, left, _ = mapped("faruqui", whitening=0.5)
    assert_allclose(np.linalg.eigvalsh(left.T @ left) ** 2, np.linalg.eigvalsh(source.T @ source), rtol=1e-4)


def test_reweighting_scales_each_component_by_a_power_of_its_correlation():
    _, _, left, right = mapped("faruqui")
    _, _, weighted_left, weighted_right = mapped("faruqui", source_reweighting=0.5, target_reweighting=2)
    correlations = np.diag(left.T @ right)
    assert_allclose(weighted_left, left * correlations**0.5, atol=1e-5)
    assert_allclose(weighted_right, right * correlations**2, atol=1e-5)


def test_dewhitening_restores_a_language_that_is_not_reweighted():
    source, _, left, _ = mapped("proposed", whitening=0.7, ridge=0.1)
    assert_allclose(left @ left.T, source @ source.T, atol=1e-4)


def test_normalisation_steps_apply_in_order_and_leave_zero_rows():
    matrix = np.array([[3, 4], [0, 0], [0, 2]], np.float32)
    assert_allclose(normalize(matrix, ("unit", "center")), [[0.3, -0.1], [0, 0], [-0.3, 0.1]], atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", ["equal", "wider target", "wider source"])
def test_a_planted_mapping_is_recovered(method, shape):
    matrices = planted(noise=0.02 * (shape == "equal"), target_dimensions=None if shape == "equal" else 15)
    source, target = (normalize(matrix, METHODS[method].normalization) for matrix in matrices)
    if shape == "wider source":
        source, target = target, source
    assert share_recovered(source, target, fit(source, target, PAIRS, METHODS[method])) == 1


def test_fewer_pairs_than_dimensions_are_regularised_with_a_warning(caplog):
    source, target = planted()
    mapping = fit(source, target, diagonal(9), METHODS["proposed"])
    assert "9 pairs do not span the 12 dimensions" in caplog.text
    assert share_recovered(source, target, mapping) > 0.5


def test_tuned_reduction_drops_components_that_are_noise():
    random = np.random.default_rng(1)
    source, target = (
        np.hstack([matrix, random.normal(size=(2000, 12))]).astype(np.float32) for matrix in planted(2000, 6)
    )
    mapping = fit(source, target, diagonal(2000), METHODS["faruqui"])
    assert tune_dimensions(source, target, diagonal(2000), mapping) == 6
    assert share_recovered(source, target, mapping) < 0.2
    assert share_recovered(source, target, mapping.reduced(6)) > 0.99


def test_self_learning_grows_a_seed_that_is_too_small_by_itself():
    source, target = planted(600, 30, noise=0.1)
    seed = diagonal(12)
    assert share_recovered(source, target, fit(source, target, seed, Recipe())) < 0.5
    assert (
        share_recovered(source, target, fit(source, target, self_learn(source, target, seed), Recipe())) == 1
    )


@pytest.mark.parametrize("settings", [{"whitening": 2}, {"ridge": float("nan")}, {"normalization": ("up",)}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError, match="Use "):
        Recipe(**settings)
