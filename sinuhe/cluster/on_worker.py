"""What runs inside a Dask worker: keeping one job's client and shards alive there."""

import os
import shutil
import time
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sinuhe.cluster.processes import Kept, start_clients
from sinuhe.cluster.shards import Shards
from sinuhe.wire.keys import Security, can_serve

_PATIENCE = 20  # a placed process ends this soon after its server, however that ended
_WAITING = ("--wait", str(_PATIENCE), "--patience", str(_PATIENCE))
_ABANDONED_SECONDS = 600


class Order(NamedTuple):
    """All that is sent to a Dask worker. `security` holds the path of the keys, never a key."""

    job: str
    role: str
    server: str
    security: Security
    shards: Shards
    places: dict[int, str]  # the worker of each further shard that has one


class Report(NamedTuple):
    """A failure is the reason why a process fails again and again."""

    can_serve: bool  # it has the keys that a shard needs
    client_failure: str | None
    shard_failures: dict[int, str]


class _Job:
    def __init__(self, order: Order, dask_worker: Any) -> None:
        security = order.security
        if security.keys and "SINUHE_KEYS" in os.environ:
            security = security._replace(keys=Path(os.environ["SINUHE_KEYS"]))
        self.security, self.folder = security, Path(dask_worker.local_directory, f"sinuhe-{order.job}")
        threads = dask_worker.state.nthreads
        self.client = Kept(partial(start_clients, order.role, order.server, threads, security, *_WAITING))
        self.shards: dict[int, Kept] = {}
        self.visited = time.monotonic()

    def follow(self, order: Order, address: str) -> Report:
        self.visited = time.monotonic()
        for number in order.shards.further:
            if order.places.get(number) == address and number not in self.shards:
                start = partial(
                    order.shards.start, number, self.folder, order.server, self.security, *_WAITING
                )
                self.shards[number] = Kept(start)
            elif order.places.get(number) != address and number in self.shards:
                self.shards.pop(number).stop()
        failures = {number: str(failure) for number, kept in self.shards.items() if (failure := kept.tend())}
        failure = self.client.tend()
        return Report(can_serve(self.security), str(failure) if failure else None, failures)

    def is_abandoned(self) -> bool:
        ended = [kept.child.process.poll() is not None for kept in (self.client, *self.shards.values())]
        return all(ended) and time.monotonic() - self.visited > _ABANDONED_SECONDS

    def stop(self) -> None:
        for kept in (self.client, *self.shards.values()):
            kept.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


_jobs: dict[str, _Job] = {}


def follow_order(order: Order, dask_worker: Any) -> Report:
    for name in [name for name, job in _jobs.items() if name != order.job and job.is_abandoned()]:
        end_job(name)  # its owner was killed
    if order.job not in _jobs:
        _jobs[order.job] = _Job(order, dask_worker)
    return _jobs[order.job].follow(order, dask_worker.address)


def end_job(name: str) -> None:
    if name in _jobs:
        _jobs.pop(name).stop()
