import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

import tasks_jobs as jobs
from sinuhe.errors import SinuheError
from sinuhe.tasks.open import open_tasks
from tasks_contract import CHUNKS, TABLE, RunnerContract

MEMORY = 1 << 30
SCRIPT_WITHOUT_GUARD = """
import sys
from pathlib import Path
import tasks_jobs
from sinuhe.tasks.open import open_tasks

def chunks():
    yield from range(2)
    if sys.argv[1] == "starting":
        print("starting", flush=True)

try:
    with open_tasks(2, 1 << 30, Path("scratch")) as tasks:
        list(tasks.map(tasks_jobs.announce_and_hold_the_gil, chunks()))
except KeyboardInterrupt:
    sys.exit(130)
"""


class TestPool(RunnerContract):
    @pytest.fixture(scope="class", params=[1, 2])
    @classmethod
    def tasks(cls, request, tmp_path_factory):
        with open_tasks(request.param, MEMORY, tmp_path_factory.mktemp("scratch")) as tasks:
            yield tasks


def test_workers_start_when_needed_and_can_be_let_go(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    with open_tasks(2, MEMORY, tmp_path / "new") as tasks:
        assert list(tasks.map(jobs.process_id, [0])) == [os.getpid()]
        first = set(tasks.map(jobs.process_id, range(4)))
        assert os.getpid() not in first
        assert set(tasks.map(jobs.blas_threads, range(2))) == {1}
        assert all(str(tmp_path) in path for path in tasks.map(jobs.mapped_file, range(2), TABLE.tokens))
        tasks.release()
        assert not any(map(psutil.pid_exists, first))
        second = set(tasks.map(jobs.process_id, range(4)))
    assert not any(map(psutil.pid_exists, second))
    assert not list((tmp_path / "new").iterdir())


def test_partitions_wait_on_disk_even_with_one_worker(tmp_path):
    with open_tasks(1, MEMORY, tmp_path) as tasks:
        results = tasks.shuffle(jobs.split_by_remainder, CHUNKS, jobs.join, 2, 1)
        next(results)
        on_disk = sum(path.stat().st_size for path in tmp_path.rglob("*.npy"))
        assert on_disk == pytest.approx(next(results).nbytes, rel=0.01)
        assert not list(tmp_path.rglob("*.npy"))


def test_partitions_do_not_pass_through_the_parent_of_several_workers(tmp_path):
    chunks = [np.arange(200_000)] * 30
    with open_tasks(2, MEMORY, tmp_path) as tasks:
        results = tasks.shuffle(jobs.split_by_remainder, chunks, jobs.pieces_are_plain, 20, 1)
        assert next(results)
        on_disk = 0
        for path in tmp_path.rglob("*.npy"):
            with suppress(FileNotFoundError):  # a worker has just taken it
                on_disk += path.stat().st_size
        assert on_disk > 0.7 * sum(chunk.nbytes for chunk in chunks)


def test_a_killed_worker_is_reported_and_replaced(tmp_path):
    with open_tasks(2, MEMORY, tmp_path) as tasks:
        with pytest.raises(SinuheError, match="lack of memory"):
            list(tasks.map(jobs.kill_own_worker, range(9), os.getpid()))
        assert len(list(tasks.map(jobs.process_id, range(3)))) == 3


def start_script(folder, source, *arguments):
    (folder / "script.py").write_text(source)
    return subprocess.Popen(
        [sys.executable, "script.py", *arguments],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def assert_all_end(processes):
    deadline = time.monotonic() + 20
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)
    survivors = [process for process in processes if is_alive(process)]
    for process in survivors:
        process.kill()
    assert processes and not survivors


@pytest.mark.parametrize("moment", ["starting", "working"])
def test_ctrl_c_is_silent_and_leaves_nothing(tmp_path, moment):
    with start_script(tmp_path, SCRIPT_WITHOUT_GUARD, moment) as script:
        assert script.stdout.readline() == f"{moment}\n"
        children = psutil.Process(script.pid).children()
        os.killpg(script.pid, signal.SIGINT)
        assert_all_end(children)
        assert (script.wait(20), script.stderr.read()) == (130, "")
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a worker that holds the GIL")
@pytest.mark.parametrize("moment", ["starting", "working"])
def test_workers_end_with_a_killed_parent_and_the_next_run_clears_up(tmp_path, moment):
    with start_script(tmp_path, SCRIPT_WITHOUT_GUARD, moment) as script:
        assert script.stdout.readline() == f"{moment}\n"
        children = psutil.Process(script.pid).children()
        script.kill()
        assert_all_end(children)
    assert list((tmp_path / "scratch").iterdir())
    with open_tasks(1, MEMORY, tmp_path / "scratch") as tasks:
        list(tasks.shuffle(jobs.split_by_remainder, CHUNKS, jobs.join, 2, 1))
    assert not list((tmp_path / "scratch").iterdir())


def test_exit_with_parent_waits_for_the_parent_to_end(tmp_path):
    watcher = """
import sys, time
from sinuhe.tasks.orphans import exit_with_parent
exit_with_parent(int(sys.argv[1]))
time.sleep(0.5)
print("alive", flush=True)
time.sleep(60)
"""
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent,
        start_script(tmp_path, watcher, str(parent.pid)) as child,
    ):
        assert child.stdout.readline() == "alive\n"
        parent.kill()  # and not waited for, so that it stays a zombie
        assert child.wait(20) == 1
