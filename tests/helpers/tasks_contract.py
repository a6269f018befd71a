"""What every runner must do. A subclass gives the `tasks` fixture."""

import errno

import numpy as np
import pytest

import tasks_jobs as jobs
from lm_reference import random_text
from sinuhe.arrays.ragged import Ragged, pack
from sinuhe.errors import InputError
from sinuhe.lm.estimate import estimate
from sinuhe.tasks.base import Tasks

TABLE = Ragged(np.arange(100_000, dtype=np.int32)[::-1].copy(), np.array([0, 100_000]))
CHUNKS = [np.random.default_rng(size).integers(0, 100_000, size) for size in (50_000, 3, 900, 1, 70_000, 20)]


class RunnerContract:
    @pytest.mark.parametrize("count", [0, 1, 6])
    def test_map_equals_the_in_process_one(self, tasks, count):
        results = list(tasks.map(jobs.look_up, iter(CHUNKS[:count]), TABLE, "label"))
        np.testing.assert_equal(results, list(Tasks().map(jobs.look_up, CHUNKS[:count], TABLE, "label")))
        assert all(type(sentences) is Ragged and type(rest) is list for sentences, rest in results)

    @pytest.mark.parametrize(("count", "partitions"), [(1, 1), (1, 3), (6, 1), (6, 7)])
    def test_shuffle_equals_the_in_process_one(self, tasks, count, partitions):
        job = (jobs.split_by_remainder, CHUNKS[:count], jobs.join, partitions, 3)
        np.testing.assert_equal(list(tasks.shuffle(*job)), list(Tasks().shuffle(*job)))

    def test_chunks_are_drawn_as_results_are_taken(self, tasks):
        chunks = iter(range(1000))
        results = tasks.map(jobs.process_id, chunks)
        for _ in range(3):
            next(results)
        assert next(chunks) <= 3 + 2 * tasks.workers
        results.close()

    def test_tasks_get_ordinary_writable_arrays(self, tasks):
        assert list(tasks.map(jobs.are_plain, CHUNKS, TABLE)) == [True] * 6
        assert list(tasks.shuffle(jobs.split_by_remainder, CHUNKS, jobs.pieces_are_plain, 2, 1)) == [True] * 2

    @pytest.mark.parametrize("error", [InputError("a.txt, line 3: bad"), OSError(errno.ENOSPC, "Full", "b")])
    def test_errors_pass_through_and_the_runner_goes_on(self, tasks, error):
        for job in (
            tasks.map(jobs.fail, CHUNKS, error),
            tasks.shuffle(jobs.fail, CHUNKS, jobs.join, 2, error),
        ):
            with pytest.raises(type(error)) as raised:
                list(job)
            assert str(raised.value) == str(error)
        assert len(list(tasks.map(jobs.process_id, CHUNKS))) == 6

    def test_language_model_is_the_same(self, tasks, monkeypatch):
        texts = [pack(random_text(1, 300, 100))]
        monkeypatch.setattr(tasks, "memory", 200_000 * tasks.workers)
        here, there = estimate(texts, 100, 4, Tasks()), estimate(texts, 100, 4, tasks)
        assert [array.tobytes() for array in here] == [array.tobytes() for array in there]
