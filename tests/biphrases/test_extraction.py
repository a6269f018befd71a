from collections import Counter
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

import model_reference as reference
from sinuhe.arrays.links import LINK_SHIFT
from sinuhe.arrays.ragged import Ragged, pack
from sinuhe.biphrases import chunks, packing
from sinuhe.biphrases import table as layout
from sinuhe.biphrases.assembly import assemble
from sinuhe.biphrases.completion import WORD, AlignedPairs, complete
from sinuhe.biphrases.extraction import extract
from sinuhe.biphrases.packing import read_inventory, write_inventory
from sinuhe.biphrases.table import SILENT
from sinuhe.settings import Settings
from sinuhe.tasks.base import Tasks
from sinuhe.tasks.scratch import Scratch

PAIRS = reference.random_pairs(seed=1, count=150, longest=11, words=3)
DIRECTIONS = {"straight": layout.STRAIGHT, "inverted": layout.INVERTED, None: layout.NO_DIRECTION}


def aligned(pairs):
    sources, targets, links = zip(*pairs, strict=True)
    return AlignedPairs(
        pack(sources), pack(targets), pack([[i << LINK_SHIFT | j for i, j in row] for row in links])
    )


def extracted(pairs, pruning, tasks):
    settings = Settings(source_language="de", target_language="en", **pruning)
    found = extract(aligned(pairs), (10, 10), settings, tasks)
    return SimpleNamespace(**found._asdict(), **assemble(found.inventory, tasks)._asdict())


@pytest.fixture(scope="module", params=[(2, 20, 4), (2, 2, 0), (3, 3, 3), (1, 1000, 0)], ids=str)
def pruning(request):
    return dict(zip(("min_count", "max_translations", "singleton_length"), request.param, strict=True))


@pytest.fixture(scope="module")
def extraction(pruning):
    return extracted(PAIRS, pruning, Tasks())


@pytest.mark.parametrize(
    ("links", "target", "sources"),
    [
        ([(0, 0), (1, 2), (2, 2)], [5, 6, 7], [{0}, {1, 2}, {1, 2}]),
        ([(0, 0), (1, 0), (2, 1)], [5, 6, 7], [{0, 1}, {2}, {2}]),
        ([(0, 2), (2, 1)], [SILENT, 5, 6, 7], [{1}, {2}, {2}, {0}]),
        ([(0, 1), (0, 2), (1, 0)], [5, SILENT, 6, 7], [{1}, {2}, {0}, {0}]),
    ],
)
def test_completion_of_made_cases(links, target, sources):
    pair = ([0, 1, 2], [5, 6, 7], links)
    assert reference.completed(*pair)[1:] == (tuple(target), tuple(sources))
    assert complete(aligned([pair])).target[:, WORD].tolist() == target


def test_the_table_and_its_counts_equal_a_naive_extractors(extraction, pruning):
    table = reference.biphrases_of(extraction.phrases)
    assert len(set(table)) == len(table)
    counts = dict(zip(table, extraction.table.counts.tolist(), strict=True))
    unpruned = extracted(PAIRS, {"min_count": 1, "max_translations": 1000}, Tasks())
    assert counts == reference.naive_table(PAIRS, reference.biphrases_of(unpruned.phrases), **pruning)


def test_source_phrases_are_counted_wherever_they_occur(extraction):
    table = reference.biphrases_of(extraction.phrases)
    seen = Counter(
        tuple(source[start:end])
        for source, _, _ in PAIRS
        for end in range(len(source) + 1)
        for start in range(end)
    )
    expected = [seen[table[first].source] for first in extraction.table.first_biphrase[:-1]]
    assert extraction.table.source_counts.tolist() == expected


def test_every_part_is_in_the_table_with_its_offset_and_direction(extraction):
    table = reference.biphrases_of(extraction.phrases)
    parts = Ragged(extraction.table.parts, extraction.table.part_offsets)
    for number, biphrase in list(enumerate(table))[:: 1 + len(table) // 200]:
        whole, offsets = reference.Occurrence(0, biphrase), {}
        for code in parts.row(number):
            part = reference.ranked_at(table, biphrase.source, layout.part_span(code), layout.part_rank(code))
            offsets[part] = layout.part_target_offset(code)
            entering = reference.direction(part, whole, False) if part.start == 0 else None
            leaving = reference.direction(part, whole, True) if part.end == whole.end else None
            assert layout.entering_direction(code) == DIRECTIONS[entering]
            assert layout.leaving_direction(code) == DIRECTIONS[leaving]
        assert offsets | {whole: 0} == reference.with_parts(whole)
        assert len(offsets) == len(parts.row(number))


def test_every_training_pair_is_feasible(extraction):
    table, kinds = reference.biphrases_of(extraction.phrases), Counter()
    kept = set(table)
    for row, pair in enumerate(PAIRS):
        observed = reference.observed_in(table, pair[0], extraction.observed.row(row))
        present = reference.biphrases_in(reference.completed(*pair))
        assert observed == {occurrence for occurrence in present if occurrence.biphrase in kept}
        inner = {part for whole in observed for part in reference.with_parts(whole) if part != whole}
        chain = sorted(observed - inner, key=lambda occurrence: occurrence.start)
        assert all(reference.joint(*neighbours) for neighbours in pairwise(chain))
        assert reference.marked(chain) == observed
        kinds.update(reference.kinds_of(chain))
    assert kinds["straight"] and kinds["inverted"]


def test_chunks_partitions_and_scratch_files_change_nothing(extraction, pruning, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "_BLOCK_TOKENS", 30)
    divided = extracted(PAIRS, pruning, Tasks(2, 150_000, Scratch(tmp_path, small_bytes=100)))
    for name in ("table", "phrases", "contexts", "lexical", "observed", "reordering", "context_counts"):
        np.testing.assert_equal(getattr(divided, name), getattr(extraction, name))


@pytest.mark.parametrize("block_size", [40, 10**6])
def test_packing_loses_nothing(extraction, tmp_path, monkeypatch, block_size):
    monkeypatch.setattr(packing, "_BLOCK_SIZE", block_size)
    write_inventory(extraction.inventory, tmp_path / "table.npz", Tasks())
    tables = assemble(read_inventory(tmp_path / "table.npz", Scratch(tmp_path, small_bytes=100)), Tasks())
    assert len(tables.contexts.ranks)
    for name, arrays in tables._asdict().items():
        for unpacked, original in zip(arrays, getattr(extraction, name), strict=True):
            np.testing.assert_array_equal(unpacked, original, strict=True)
