"""How many shards training needs, where they go, and starting one."""

import json
import math
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sinuhe.cluster.processes import Child
from sinuhe.model.optimiser import RECORD
from sinuhe.storage.directory import CHECKPOINTS, ModelDirectory
from sinuhe.wire.endpoints import Endpoint
from sinuhe.wire.keys import Security

PROGRESS = "progress.json"  # of the checkpoint

_WORKERS_A_SHARD = 12  # a worker's changes take about this much longer to make than to apply
_MOST_SHARDS_FOR_SPEED = 16  # more would break up the runs of ids, and cost each worker a message more
_BYTES_A_WEIGHT = 1.5 * RECORD.itemsize  # with room for a snapshot and for messages


class Shards(NamedTuple):
    """The first is the server itself. They are numbered from 1."""

    total: int = 1
    audit: Path | None = None  # shard K appends its updates to this path with `.K` added

    @property
    def further(self) -> range:
        return range(2, self.total + 1)

    def options(self, number: int) -> list[str]:
        audit = ["--audit", f"{self.audit}.{number}"] if self.audit else []
        return ["--shard", f"{number}/{self.total}", *audit]

    def start(self, number: int, folder: Path, server: str, security: Security, *options: str) -> Child:
        """`folder` may be lost with its machine: the first server has a copy of each checkpoint."""
        home = str(folder.absolute() / f"shard-{number}")
        arguments = [home, *self.options(number), "--join", server, *security.arguments(), *options]
        return Child(f"Shard {number}/{self.total}", "sinuhe_server", arguments)


def shards_for(weights: int, workers: int, memory: int) -> int:
    """Enough to keep up with the workers, and for each to fit in `memory`."""
    for_speed = min(math.ceil(workers / _WORKERS_A_SHARD), _MOST_SHARDS_FOR_SPEED)
    return max(for_speed, math.ceil(weights * _BYTES_A_WEIGHT / memory), 1)


def saved_shards(directory: ModelDirectory) -> int | None:
    """Only as many can resume a checkpoint. What is wrong with a damaged one is the server's to say."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return len(json.loads((directory.root / CHECKPOINTS / PROGRESS).read_bytes())["checksums"])
    return None


def spread(
    numbers: Collection[int], before: dict[int, str], workers: Collection[str], own_host: str
) -> dict[int, str]:
    """A Dask worker for each shard. A shard stays while its worker does; the others go to the hosts,
    and then the workers, that have the fewest, since a host's network link is the first limit."""
    places = {number: worker for number, worker in before.items() if worker in workers}
    for number in numbers if workers else ():
        if number not in places:
            on_host, on_worker = Counter([own_host, *map(host_of, places.values())]), Counter(places.values())
            places[number] = min((on_host[host_of(it)], on_worker[it], it) for it in workers)[2]
    return places


def host_of(dask_address: str) -> str:
    return Endpoint.parse(dask_address.rpartition("://")[2]).host
