"""Visiting the Dask workers over and over, so that each has a client, and each shard a worker."""

import secrets
import threading
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from sinuhe.cluster.on_worker import Order, Report, end_job, follow_order
from sinuhe.cluster.shards import Shards, spread
from sinuhe.errors import SinuheError
from sinuhe.progress import log
from sinuhe.wire.endpoints import Endpoint
from sinuhe.wire.keys import Security

_SECONDS_BETWEEN_VISITS = 0.5


class Placement:
    def __init__(self, dask: Any, role: str, server: str, security: Security, shards: Shards) -> None:
        self.unplaced: Collection[int] = ()  # the shards that no worker can hold
        self._dask, self._order = dask, Order(secrets.token_hex(8), role, server, security, shards, {})
        self._failure: SinuheError | None = None
        self._warned: set[str] = set()
        self._unfit: set[str] = set()  # workers on which a shard has kept failing
        self._stopped = threading.Event()
        self._visitor = threading.Thread(target=self._visit, daemon=True)
        self._visitor.start()

    def failure(self) -> SinuheError | None:
        """Only once the clients have failed on every worker."""
        return self._failure

    def stop(self) -> None:
        self._stopped.set()
        self._visitor.join(5)  # a worker that hangs must not hold us; its processes end by themselves

    def _visit(self) -> None:
        while not self._stopped.is_set():
            try:
                outcomes = self._dask.run(follow_order, self._order, on_error="return")
            except Exception as error:
                if self._dask.status == "closed":
                    self._failure = SinuheError(f"The Dask scheduler is gone ({error}).")
            else:
                reports = {worker: it for worker, it in outcomes.items() if isinstance(it, Report)}
                self._check_clients(reports, len(outcomes))
                self._place_shards(reports, outcomes.keys() - reports.keys())
            self._stopped.wait(_SECONDS_BETWEEN_VISITS)
        with suppress(Exception):
            self._dask.run(end_job, self._order.job, on_error="ignore")

    def _check_clients(self, reports: dict[str, Report], workers: int) -> None:
        failures = {worker: it.client_failure for worker, it in reports.items() if it.client_failure}
        for worker in failures.keys() - self._warned:
            log.warning("The client on %s keeps failing: %s", worker, failures[worker])
            self._warned.add(worker)
        if failures and len(failures) == workers:
            self._failure = SinuheError(f"No Dask worker can run a client: {min(failures.values())}")

    def _place_shards(self, reports: dict[str, Report], silent: set[str]) -> None:
        """A silent worker keeps its shards for as long as the scheduler counts it as there."""
        order = self._order
        for worker, report in reports.items():
            for number, failure in report.shard_failures.items():
                log.warning("Moving shard %d from %s, where it keeps failing: %s", number, worker, failure)
                self._unfit.add(worker)
        fit = {worker for worker, it in reports.items() if it.can_serve} | silent & {*order.places.values()}
        # A shard that this machine has taken stays: a move would cost the work since the checkpoint.
        numbers = [number for number in order.shards.further if number not in self.unplaced]
        places = spread(numbers, order.places, fit - self._unfit, Endpoint.parse(order.server).host)
        self._order = order._replace(places=places)
        if len(places) < len(numbers):
            log.warning(
                "No Dask worker can hold a shard, so this machine holds them all. To spread them, give "
                "workers the server's keys: server.key_secret and authorized/."
            )
            self.unplaced = order.shards.further
