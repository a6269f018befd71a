"""Each kernel of the aligner, against a slow and obvious twin."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from sinuhe.align.cells import Pairs, cell_keys, chunk_spans
from sinuhe.align.hmm import JUMPS, LONGEST, NO_JUMP, TENSION, posteriors
from sinuhe.align.learning import DOUBT, VOTES, agreed_votes
from sinuhe.align.linking import FALL, Thresholds, select_links, thresholds_for
from sinuhe.align.pair_counts import Tally, look_up, records, summed, table_of
from sinuhe.align.parallelism import UNEXPLAINED, parallelism
from sinuhe.align.tables import CLASSES, cell_counts, estimate, pack_tables, unpack_tables
from sinuhe.arrays.links import LINK_MASK, LINK_SHIFT
from sinuhe.arrays.ragged import Ragged, offsets_of, pack

STEMS = 12


def random_pairs(random, size=40, longest=4):
    def side():
        return pack([random.integers(0, STEMS, random.integers(1, longest + 1)) for _ in range(size)])

    return Pairs(side(), side())


def random_tables(random):
    keys = random.integers(0, STEMS, 60) << 32 | random.integers(0, STEMS, 60)
    counted = summed(records(keys, 0.1 + random.exponential(3, (2, 60))))
    return estimate(
        counted, random.integers(1, 60, (2, STEMS + 1)), random.exponential(1, (2, CLASSES, JUMPS)) ** 3
    )


def matrices(pairs, cells):
    """For each pair, its cells with a row for each source word."""
    blocks = np.split(cells, np.cumsum(pairs.cells())[:-1], axis=-1)
    return [block.reshape(*cells.shape[:-1], len(pairs.source.row(n)), -1) for n, block in enumerate(blocks)]


def lexical_weights(pairs, tables, number):
    """For each pair, [given, generated]; and the generated words."""
    for row, counts in enumerate(matrices(pairs, cell_counts(tables, cell_keys(pairs))[number])):
        given, generated = pairs[number].row(row), pairs[1 - number].row(row)
        counts = counts.T if number else counts
        yield (counts + tables.smoothing[number, generated]) * tables.scale[number, given, None], generated


def every_path(lexical, unlinked, classes, jumps):
    expected, jump_counts, total = np.zeros(lexical.shape), np.zeros(jumps.shape), 0.0
    for path in product(range(len(lexical) + 1), repeat=len(unlinked)):
        links = [(state - 1, word) for word, state in enumerate(path) if state]
        distances = np.diff([0, *(state for state in path if state), len(lexical) + 1])
        steps = [*(classes[word] for _, word in links), 0], NO_JUMP + distances
        weight = np.prod([lexical[link] for link in links], dtype=float) * jumps[steps].prod(dtype=float)
        weight *= unlinked[np.equal(path, 0)].prod(dtype=float)
        total += weight
        np.add.at(jump_counts, steps, weight)
        for link in links:
            expected[link] += weight
    return expected / total, jump_counts / total


@pytest.mark.parametrize("number", [0, 1])
def test_the_hmm_sums_over_every_path(number):
    random = np.random.default_rng(number)
    pairs, tables = random_pairs(random), random_tables(random)
    counts = cell_counts(tables, cell_keys(pairs))[number]
    cells, jump_counts = posteriors(tables.direction(pairs, number), counts, True)
    weights = lexical_weights(pairs, tables, number)
    for found, (lexical, generated) in zip(matrices(pairs, cells), weights, strict=True):
        unlinked, classes = tables.unlinked[number, generated], tables.classes[number, generated]
        expected, jumps = every_path(lexical, unlinked, classes, tables.jumps[number])
        assert (found.T if number else found) == pytest.approx(expected, abs=2e-3)
        jump_counts -= jumps
    assert np.abs(jump_counts).max() < 0.02


def test_model_1_weighs_each_word_by_its_distance_from_the_diagonal():
    random = np.random.default_rng(2)
    pairs, tables = random_pairs(random, longest=9), random_tables(random)
    cells, _ = posteriors(tables.direction(pairs, 0), cell_counts(tables, cell_keys(pairs))[0], False)
    weights = lexical_weights(pairs, tables, 0)
    for found, (lexical, generated) in zip(matrices(pairs, cells), weights, strict=True):
        rows, columns = ((np.arange(size) + 0.5) / size for size in lexical.shape)
        prior = 1 / (1 + TENSION * np.abs(rows[:, None] - columns)) ** 2
        linked = lexical * prior / prior.sum(axis=0)
        assert found == pytest.approx(linked / (linked.sum(axis=0) + tables.unlinked[0, generated]), rel=1e-4)


def test_the_longest_pair_neither_underflows_nor_overflows():
    random = np.random.default_rng(3)
    tables, words = random_tables(random), random.integers(0, STEMS + 9, LONGEST)
    pairs = Pairs(pack([words, words, [1]]), pack([words[::-1], [2], words]))
    cells, _ = posteriors(tables.direction(pairs, 0), cell_counts(tables, cell_keys(pairs))[0], True)
    assert all(found.sum() > 0 and found.sum(axis=0).max() < 1.001 for found in matrices(pairs, cells))


def random_posteriors(random, pairs):
    return (random.random((2, pairs.cells().sum())) ** 4).astype(np.float32)


def test_votes_are_the_product_of_both_directions_within_each_words_count():
    random = np.random.default_rng(4)
    pairs = random_pairs(random, longest=7)
    both = random_posteriors(random, pairs)
    for votes, found in zip(matrices(pairs, agreed_votes(pairs, both)), matrices(pairs, both), strict=True):
        for number in range(2):
            agreed = found[number] * (found[1 - number] + DOUBT)
            count = np.minimum(found[number].sum(axis=number, keepdims=True), 1)
            expected = VOTES * count * agreed / agreed.sum(axis=number, keepdims=True)
            assert votes[number] == pytest.approx(expected, abs=0.51)


def grown(forward, backward, thresholds):
    cells = list(np.ndindex(forward.shape))
    links = {cell for cell in cells if forward[cell] * backward[cell] > thresholds.agreed}

    def is_free(cell, side):
        return all(link[side] != cell[side] for link in links)

    size = -1
    while size < (size := len(links)):
        for cell in cells:
            wanted = [
                it[cell] > thresholds.grown and is_free(cell, n) for n, it in enumerate((backward, forward))
            ]
            if any(wanted) and any(np.abs(np.subtract(cell, link)).max() <= 1 for link in links):
                links.add(cell)
    for bar, cell in product(np.maximum(FALL ** np.arange(1, 9), thresholds.final), cells):
        if max(forward[cell], backward[cell]) > bar and is_free(cell, 0) and is_free(cell, 1):
            links.add(cell)
    return sorted(links)


def test_links_grow_from_those_that_both_directions_agree_on():
    random, thresholds = np.random.default_rng(5), Thresholds(0.3, 0.5, 0.2)
    pairs = random_pairs(random, 100, 7)
    both = random_posteriors(random, pairs)
    links = select_links(pairs, both, thresholds)
    for row, (forward, backward) in enumerate(matrices(pairs, both)):
        found = [(link >> LINK_SHIFT, link & LINK_MASK) for link in links.row(row)]
        assert found == grown(forward, backward, thresholds)


def test_a_larger_corpus_is_linked_more_strictly():
    small, middle, large, huge = map(np.array, map(thresholds_for, (2, 2 * 10**6, 10**7, 10**9)))
    assert (small < middle).all() and (middle < large).all() and (large == huge).all()


def test_parallelism_is_a_mean_log_likelihood_ratio():
    random = np.random.default_rng(6)
    pairs, tables = random_pairs(random, longest=7), random_tables(random)
    totals = np.zeros(pairs.size)
    for number in range(2):
        for row, (lexical, generated) in enumerate(lexical_weights(pairs, tables, number)):
            share = np.clip(tables.scale[1 - number, generated], UNEXPLAINED, 0.999)
            ratios = lexical.mean(axis=0) / tables.smoothing[number, generated]
            totals[row] += np.log(share + (1 - share) * ratios).sum()
    words = np.diff(pairs.source.offsets) + np.diff(pairs.target.offsets)
    assert parallelism(pairs, tables) == pytest.approx(totals / words, abs=1e-5)


def test_a_tally_adds_up_like_a_counter():
    random, tally, expected = np.random.default_rng(7), Tally(10_000), Counter()
    for size in (0, 1, 300, 5, 2000):
        keys = random.integers(0, 40, size) << 32 | random.integers(0, 40, size)
        tally.add(records(keys, np.array([[1], [2]])))
        expected.update(keys.tolist())
    counted, keys = tally.take(), np.arange(50)[:, None] << 32 | np.arange(50)
    assert len(counted) == len(expected)
    found = look_up(table_of(counted, len(counted)), keys.ravel())
    assert found.T.tolist() == [[expected[key], 2 * expected[key]] for key in keys.ravel().tolist()]


def test_a_full_tally_keeps_the_frequent_pairs_and_its_size():
    tally, frequent = Tally(500), np.arange(20)
    for chunk in range(1, 60):
        tally.add(records(np.append(frequent, 100 * chunk + np.arange(80)), np.ones((2, 100))))
    counted = tally.take()
    assert len(counted) <= 500
    assert look_up(table_of(counted, 500), frequent).tolist() == [[59] * 20] * 2


def test_packing_keeps_even_a_huge_count():
    counted = records(np.array([3 << 32 | 1, 2, 3 << 32]), np.array([[4e7, 0.5, 0.01], [9, 0, 0.01]]))
    tables = unpack_tables(
        pack_tables(estimate(counted, np.ones((2, 5), int), np.zeros((2, CLASSES, JUMPS))))
    )
    expected = np.array([[4e7, 0.5, 0], [9, 0, 0]])
    assert look_up(tables.counts, counted["key"].copy()) == pytest.approx(expected, rel=2e-3)


def test_chunks_tile_the_corpus_and_are_bounded():
    lengths = np.append(np.ones(150_000, int), np.full(900, 100))
    side = Ragged(np.zeros(lengths.sum(), np.int32), offsets_of(lengths))
    spans = chunk_spans(Pairs(side, side))
    assert [0, *(stop for _, stop in spans)] == [*(first for first, _ in spans), len(lengths)]
    assert max((lengths[first:stop] ** 2).sum() for first, stop in spans) <= 2_010_000
