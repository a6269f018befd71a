"""Starting a server with its shards and clients: on this machine, or on the workers of a Dask cluster."""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from sinuhe.cluster.processes import Child, Kept, ServerProcess, start_clients
from sinuhe.cluster.shards import Shards, host_of
from sinuhe.cluster.visits import Placement
from sinuhe.errors import InputError
from sinuhe.progress import log
from sinuhe.storage.directory import CHECKPOINTS
from sinuhe.wire.connection import Connection
from sinuhe.wire.endpoints import ANY_LOOPBACK_PORT, Endpoint, own_host_towards
from sinuhe.wire.keys import Security

_LOCAL_WAIT = ("--wait", "60")  # our own server is there, however slow the machine


class Deployment:
    def __init__(self, root: Path, server: ServerProcess, security: Security, shards: Shards) -> None:
        self.root, self.server, self.security, self.shards = root, server, security, shards
        self.clients: Child | Placement | None = None
        self._own_shards: dict[int, Kept] = {}

    @property
    def address(self) -> str:
        return str(self.server.endpoint.from_this_machine())

    def connect(self, patience: float) -> Connection:
        return Connection(self.address, self.security, patience=patience)

    def check_clients(self) -> None:
        if self.clients and (failure := self.clients.failure()):
            raise failure

    def keep_shards(self) -> None:
        """Start, and start again, the further shards that no Dask worker holds."""
        for number in self.clients.unplaced if isinstance(self.clients, Placement) else self.shards.further:
            if number not in self._own_shards:
                bind = ("--bind", str(self.server.endpoint._replace(port=0)))
                place = (self.root / CHECKPOINTS, self.address, self.security)
                self._own_shards[number] = Kept(
                    partial(self.shards.start, number, *place, *bind, *_LOCAL_WAIT)
                )
            if failure := self._own_shards[number].tend():
                raise failure

    def stop(self) -> None:
        for process in (self.clients, *self._own_shards.values()):
            if process:
                process.stop()


def choose_bind(bind: str | None, dask_hosts: Collection[str]) -> str:
    """By default loopback, or this machine's address on the way to the cluster; any free port.

    Debian resolves a machine's own name to 127.0.1.1, so no name is trusted to be an address for others.
    """
    asked, remote = Endpoint.parse(bind or ANY_LOOPBACK_PORT), _first_remote(dask_hosts)
    if not remote or not asked.resolved().is_loopback:
        return str(asked)
    if bind and asked.is_loopback:
        raise InputError(
            f"The Dask cluster has a machine at {remote.host}, which cannot reach --bind {bind}. "
            "Leave --bind out, or give an address that it can reach."
        )
    return str(asked._replace(host=own_host_towards(remote)))


def _first_remote(hosts: Collection[str]) -> Endpoint | None:
    endpoints = (Endpoint(host, 1).resolved() for host in hosts)
    return next((endpoint for endpoint in endpoints if not endpoint.is_loopback), None)


@contextmanager
def deploy(
    root: Path,
    role: str,
    *server_options: str,
    workers: int,
    bind: str | None,
    security: Security,
    cluster: str | None,
    plan_shards: Callable[[int], Shards] = lambda _: Shards(),
) -> Iterator[Deployment]:
    """On a cluster there is a client for each thread of each Dask worker, and none here.
    `plan_shards` is given their number."""
    if not (workers or bind or cluster):
        raise InputError(
            "With --workers 0 the clients come from outside. Give --bind, for them to connect to."
        )
    with ExitStack() as stack:
        hosts: list[str] = []
        if cluster:
            from sinuhe.tasks.cluster import connect

            dask = stack.enter_context(connect(cluster, security.insecure))
            threads = dask.nthreads()
            workers, hosts = sum(threads.values()), [*map(host_of, sorted(threads)), host_of(cluster)]
        shards = plan_shards(workers)
        options = [*server_options, *shards.options(1), *(["--workers", str(workers)] if workers else [])]
        server = stack.enter_context(ServerProcess(root, choose_bind(bind, hosts), security, *options))
        deployment = Deployment(root, server, security, shards)
        stack.callback(deployment.stop)
        if cluster:
            endpoint = server.endpoint
            if endpoint.is_wildcard:
                endpoint = Endpoint.parse(choose_bind(None, hosts))._replace(port=endpoint.port)
            deployment.clients = Placement(dask, role, str(endpoint), security, shards)
        elif workers:
            options = ["--model", str(root.absolute()), *_LOCAL_WAIT]
            deployment.clients = start_clients(role, deployment.address, workers, security, *options)
        if bind:
            log.info("Clients can join with: sinuhe-client %s --server %s", role, server.endpoint)
        yield deployment
