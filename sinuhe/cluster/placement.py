"""Starting a server with its clients: on this machine, or on the workers of a Dask cluster."""

import os
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from sinuhe.cluster.processes import Child, ServerProcess, start_clients
from sinuhe.errors import InputError, SinuheError
from sinuhe.progress import log
from sinuhe.wire.connection import Connection
from sinuhe.wire.endpoints import ANY_LOOPBACK_PORT, Endpoint, own_host_towards
from sinuhe.wire.keys import Security

_SECONDS_BETWEEN_VISITS = 1.0
_PLACED_PATIENCE = 20  # a placed client ends this soon after its server, however that ended
_MOST_FAILED_STARTS = 3
_LOCAL_WAIT = 60  # our own server is there, however slow the machine


class Deployment(NamedTuple):
    server: ServerProcess
    clients: "Child | Placement | None"
    security: Security

    def connect(self, patience: float) -> Connection:
        return Connection(str(self.server.endpoint.from_this_machine()), self.security, patience=patience)

    def check_clients(self) -> None:
        if self.clients and (failure := self.clients.failure()):
            raise failure


def choose_bind(bind: str | None, cluster: str | None) -> str:
    """By default loopback, or the address by which this machine reaches the cluster; any free port."""
    if bind or not cluster:
        return bind or ANY_LOOPBACK_PORT
    return str(Endpoint(own_host_towards(_scheduler(cluster)), 0))


@contextmanager
def deploy(
    root: Path,
    role: str,
    *server_options: str,
    workers: int,
    bind: str | None,
    security: Security,
    cluster: str | None,
) -> Iterator[Deployment]:
    """On a cluster there is a client for each thread of each Dask worker, and none here."""
    if not (workers or bind or cluster):
        raise InputError(
            "With --workers 0 the clients come from outside. Give --bind, for them to connect to."
        )
    with ExitStack() as stack:
        dask = None
        if cluster:
            from sinuhe.tasks.cluster import connect

            dask = stack.enter_context(connect(cluster, security.insecure))
        if expected := sum(dask.nthreads().values()) if dask else workers:
            server_options += ("--workers", str(expected))
        server = stack.enter_context(
            ServerProcess(root, choose_bind(bind, cluster), security, *server_options)
        )
        clients: Child | Placement | None = None
        if cluster:
            endpoint = server.endpoint
            if endpoint.is_wildcard:
                endpoint = endpoint._replace(host=own_host_towards(_scheduler(cluster)))
            clients = Placement(dask, role, str(endpoint), security)
        elif workers:
            address, options = str(server.endpoint.from_this_machine()), ["--wait", str(_LOCAL_WAIT)]
            clients = start_clients(
                role, address, workers, security, "--model", str(root.absolute()), *options
            )
        if clients:
            stack.callback(clients.stop)
        if bind:
            log.info("Clients can join with: sinuhe-client %s --server %s", role, server.endpoint)
        yield Deployment(server, clients, security)


def _scheduler(cluster: str) -> Endpoint:
    return Endpoint.parse(cluster.rpartition("://")[2])


class _Order(NamedTuple):
    """All that is sent to a Dask worker. `security` holds the path of the keys, never a key."""

    job: str
    role: str
    server: str
    security: Security


class Placement:
    """Visits the Dask workers over and over, so that new and restarted ones get a client too."""

    def __init__(self, dask: Any, role: str, server: str, security: Security) -> None:
        self._dask, self._order = dask, _Order(secrets.token_hex(8), role, server, security)
        self._failure: SinuheError | None = None
        self._stopped = threading.Event()
        self._visitor = threading.Thread(target=self._visit, daemon=True)
        self._visitor.start()

    def failure(self) -> SinuheError | None:
        """Only once the clients have failed on every worker."""
        return self._failure

    def stop(self) -> None:
        self._stopped.set()
        self._visitor.join(5)  # a worker that hangs must not hold us; its client ends by itself

    def _visit(self) -> None:
        warned: set[str] = set()
        while not self._stopped.is_set():
            try:
                outcomes = self._dask.run(_ensure_client, self._order, on_error="return")
            except Exception as error:
                outcomes = {}
                if self._dask.status == "closed":
                    self._failure = SinuheError(f"The Dask scheduler is gone ({error}).")
            failures = {worker: text for worker, text in outcomes.items() if isinstance(text, str)}
            for worker in failures.keys() - warned:
                log.warning("The client on %s keeps failing: %s", worker, failures[worker])
                warned.add(worker)
            if failures and len(failures) == len(outcomes):
                self._failure = SinuheError(f"No Dask worker can run a client: {min(failures.values())}")
            self._stopped.wait(_SECONDS_BETWEEN_VISITS)
        with suppress(Exception):
            self._dask.run(_stop_client, self._order.job, on_error="ignore")


class _Placed(NamedTuple):
    client: Child
    started: float
    failures: tuple[str, ...]  # of the clients before it that never got going


_placed: dict[str, _Placed] = {}  # on a Dask worker, by job


def _ensure_client(order: _Order, dask_worker: Any) -> str | None:
    """Returns the reason while this worker's client fails again and again. It goes on trying."""
    for job, other in list(_placed.items()):
        if job != order.job:
            other.client.process.poll()  # collects the client of a job whose owner was killed
    client, started, failures = _placed.get(order.job, (None, 0.0, ()))
    if time.monotonic() - started > 2 * _PLACED_PATIENCE:
        failures = ()
    if client and (failure := client.failure()):
        failures = (*failures[-_MOST_FAILED_STARTS:], str(failure)) if client.process.returncode > 0 else ()
        client.stop()
        client = None
    if client is None:
        _placed[order.job] = _Placed(
            _start_placed(order, dask_worker.state.nthreads), time.monotonic(), failures
        )
    return failures[-1] if len(failures) >= _MOST_FAILED_STARTS else None


def _start_placed(order: _Order, workers: int) -> Child:
    security, seconds = order.security, str(_PLACED_PATIENCE)
    if security.keys and "SINUHE_KEYS" in os.environ:
        security = security._replace(keys=Path(os.environ["SINUHE_KEYS"]))
    return start_clients(
        order.role, order.server, workers, security, "--wait", seconds, "--patience", seconds
    )


def _stop_client(job: str) -> None:
    if job in _placed:
        _placed.pop(job).client.stop()
