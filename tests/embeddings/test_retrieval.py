import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from embeddings_data import diagonal, planted
from sinuhe.embeddings import Retrieval, Vectors, evaluate, neighbours, retrieve, tune_inverse_temperature
from sinuhe.embeddings.retrieval import first_right_ranks
from sinuhe.embeddings.vectors import unit_length

RETRIEVALS = [
    Retrieval("nn"),
    Retrieval("invnn"),
    Retrieval("invsoftmax", 1),
    Retrieval("invsoftmax", 12),
    Retrieval("invsoftmax", 80),
    Retrieval("csls"),
    Retrieval("csls", neighbourhood=3),
]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(neighbours, "TILE_ROWS", 37)
    monkeypatch.setattr(neighbours, "TILE_COLUMNS", 150)
    monkeypatch.setattr(neighbours, "_RANKED_CELLS", 5000)


def naive_scores(source, target, retrieval):
    cosines = source.astype(float) @ target.T
    if retrieval.name == "invnn":
        return cosines / 4 - np.array([(cosines > row).sum(axis=0) for row in cosines])
    if retrieval.name == "invsoftmax":
        scaled = retrieval.inverse_temperature * cosines
        return scaled - logsumexp(scaled, axis=0)
    if retrieval.name == "csls":
        of_sources = np.sort(cosines, axis=1)[:, -retrieval.neighbourhood :].mean(axis=1)
        of_targets = np.sort(cosines, axis=0)[-retrieval.neighbourhood :].mean(axis=0)
        return 2 * cosines - of_sources[:, None] - of_targets
    return cosines


@pytest.mark.parametrize("retrieval", RETRIEVALS, ids=str)
@pytest.mark.parametrize(
    ("sources", "targets", "queries", "count"),
    [(200, 700, 20, 5), (300, 900, 100, 1), (150, 170, 150, 10), (3, 2, 3, 10), (1, 40, 1, 2)],
)
def test_blocked_retrieval_equals_the_naive_one(retrieval, sources, targets, queries, count):
    random = np.random.default_rng(sources)
    source, target = (
        unit_length((random.normal(size=(size, 8)) + 0.4).astype(np.float32)) for size in (sources, targets)
    )
    rows = random.permutation(sources)[:queries]
    expected = naive_scores(source, target, retrieval)[rows]
    found = retrieve(source, target, rows, count, retrieval)
    assert_allclose(found.scores, -np.sort(-expected)[:, :count], atol=1e-4)
    assert_allclose(np.take_along_axis(expected, found.rows, axis=1), found.scores, atol=1e-4)
    assert all(len(set(row)) == len(row) for row in found.rows.tolist())


@pytest.mark.parametrize("retrieval", [it for it in RETRIEVALS if it.inverse_temperature < 80], ids=str)
def test_the_first_right_rank_equals_the_naive_one(retrieval):
    """At the highest inverse temperature, the best scores are too close for float32 to rank."""
    random = np.random.default_rng(3)
    source, target = (unit_length((random.normal(size=(size, 8)) + 0.4).astype("f4")) for size in (200, 900))
    queries, is_right = np.arange(0, 200, 5), random.random((200, 900)) < 0.12
    ranked = np.argsort(-naive_scores(source, target, retrieval)[queries], kind="stable")
    expected = np.minimum(is_right[queries[:, None], ranked].argmax(axis=1), 10)
    found = first_right_ranks(
        source, target, queries, 10, retrieval, lambda own, rows: is_right[own[:, None], rows]
    )
    assert found.tolist() == expected.tolist() and {0, 10} < set(expected)


@pytest.mark.parametrize("retrieval", RETRIEVALS, ids=str)
def test_zero_and_repeated_vectors_give_finite_scores(retrieval):
    matrix = planted(60)[0]
    matrix[:2], matrix[2] = 0, matrix[3]
    matrix = unit_length(matrix)
    found = retrieve(matrix, matrix, np.arange(5), 3, retrieval)
    assert np.isfinite(found.scores).all()
    assert found.rows[3, :2].tolist() == [2, 3]


def test_accuracy_counts_covered_words_and_takes_any_translation():
    angles = np.arange(12) / 10
    circle = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    source, target = Vectors(list("abcd"), circle[[0] * 4]), Vectors([str(row) for row in range(12)], circle)
    dictionary = [("a", "11"), ("a", "0"), ("b", "4"), ("b", "absent"), ("c", "5"), ("d", "10"), ("e", "0")]
    assert evaluate(source, target, dictionary, Retrieval()) == (25, 50, 75, 80)


def test_the_tuned_temperature_is_the_most_accurate():
    random = np.random.default_rng(2)
    common = random.normal(size=(300, 10)) + 1
    source, target = (unit_length(np.float32(common + 0.4 * random.normal(size=(300, 10)))) for _ in range(2))

    def hits(inverse_temperature):
        scores = naive_scores(source, target, Retrieval("invsoftmax", inverse_temperature))
        return (scores.argmax(axis=1) == np.arange(300)).sum()

    tuned = hits(tune_inverse_temperature(source, target, diagonal(300)))
    assert tuned > hits(1)
    assert tuned >= max(map(hits, (5, 10, 20, 40)))
