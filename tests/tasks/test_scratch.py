from collections import Counter

import numpy as np
import psutil
import pytest

from sinuhe.arrays.ragged import concatenate, pack
from sinuhe.tasks.base import Tasks
from sinuhe.tasks.counting import Sample, count_keys
from sinuhe.tasks.resources import memory_for_data, workers_within
from sinuhe.tasks.scratch import Column, Rows, Scratch, Shelf
from tasks_jobs import is_plain

RANDOM = np.random.default_rng(1)


@pytest.fixture(params=[0, 300, 10**9], ids=["on disk", "mixed", "in memory"])
def scratch(request, tmp_path):
    yield Scratch(tmp_path, request.param)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("sizes", [[], [0], [0, 2, 0, 500, 1]], ids=str)
def test_a_column_is_its_blocks_end_to_end(scratch, sizes):
    blocks, column = [RANDOM.integers(99, size=(size, 3)) for size in sizes], Column(scratch, np.int16, 3)
    for block in blocks:
        column.append(block)
    array = column.finish()
    assert is_plain(array) and array.dtype == np.int16 and array.shape == (sum(sizes), 3)
    assert array.tolist() == [row for block in blocks for row in block.tolist()]


def test_rows_are_joined(scratch):
    parts, rows = [pack([[1, 2], []]), pack([]), pack([[3] * 200, [4]])], Rows(scratch)
    for part in parts:
        rows.append(part)
    np.testing.assert_equal(rows.finish(), concatenate(parts))


def test_a_shelf_keeps_many_arrays_with_few_descriptors(scratch):
    values = [(RANDOM.random(size % 7), [np.full(size % 5, size, np.int16)], "x") for size in range(3000)]
    shelf, before = Shelf(scratch), psutil.Process().num_fds()
    kept = list(map(shelf.keep, values))
    assert psutil.Process().num_fds() - before < 30
    np.testing.assert_equal(kept, values)
    assert all(is_plain(value[0]) for value in kept)


@pytest.mark.parametrize("memory", [2000, 10**9])
@pytest.mark.parametrize("sampled", [0, 200])
def test_keys_are_counted_in_order_whatever_the_sample(memory, sampled):
    chunks = [RANDOM.zipf(1.3, size) - 5 for size in (900, 0, 40)]
    sample = Sample(chunks[0][:sampled], 0.2)
    keys, counts = zip(*count_keys(np.copy, chunks, sample, 2, Tasks(memory=memory)), strict=True)
    expected = sorted(item for item in Counter(np.concatenate(chunks).tolist()).items() if item[1] >= 2)
    assert list(zip(np.concatenate(keys), np.concatenate(counts), strict=True)) == expected
    assert (len(keys) > 1) == (memory == 2000 and sampled > 0)


@pytest.mark.parametrize(("megabytes", "workers"), [(64, 1), (899, 1), (900, 2), (4096, 8)])
def test_workers_are_limited_by_memory(megabytes, workers):
    assert workers_within(megabytes << 20, 8) == workers
    assert 0 < memory_for_data(megabytes << 20, workers) < megabytes << 20
