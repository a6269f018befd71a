"""Throughput with one worker and with two, and with a slow link. Wall-clock figures need a quiet machine."""

import argparse
import asyncio
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

from cluster_common import untrained_copy, wait_for

import sinuhe
from sinuhe.cluster.processes import ServerProcess, start_clients
from sinuhe.storage.lines import read_lines
from sinuhe.storage.metrics import read_epochs
from sinuhe.wire.connection import Connection
from sinuhe.wire.endpoints import ANY_LOOPBACK_PORT, Endpoint
from sinuhe.wire.keys import Security

OPEN = Security()
ROUND_TRIP_SECONDS = 0.005


class Relay(asyncio.Protocol):
    """Passes bytes on after a delay, as a long link does. Many kernels lack netem, which would do this."""

    def __init__(self, delay: float, other: "Relay | None" = None, target: Endpoint | None = None) -> None:
        self.delay, self.other, self.target = delay, other, target

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self.transport = transport
        if self.target:
            transport.pause_reading()
            self.joining = asyncio.create_task(self._join(self.target))

    def data_received(self, data: bytes) -> None:
        assert self.other
        asyncio.get_running_loop().call_later(self.delay, self.other.transport.write, data)

    async def _join(self, target: Endpoint) -> None:
        loop = asyncio.get_running_loop()
        _, self.other = await loop.create_connection(lambda: Relay(self.delay, self), *target)
        self.transport.resume_reading()


def relayed(target: Endpoint, round_trip: float) -> Endpoint:
    port: Future[int] = Future()

    async def serve() -> None:
        loop = asyncio.get_running_loop()
        server = await loop.create_server(lambda: Relay(round_trip / 2, target=target), "127.0.0.1")
        port.set_result(server.sockets[0].getsockname()[1])
        await server.serve_forever()

    threading.Thread(target=asyncio.run, args=(serve(),), daemon=True).start()
    return Endpoint("127.0.0.1", port.result())


def training_speed(model: Path, epochs: int, workers: int, round_trip: float | None = None) -> float:
    """Sentences a second, in the median epoch after the first, which includes the start."""
    with tempfile.TemporaryDirectory() as folder:
        root = untrained_copy(model, Path(folder, "model"), epochs=epochs)
        with ServerProcess(root, ANY_LOOPBACK_PORT, OPEN, "--min-gain=-1", f"--workers={workers}") as server:
            address = server.endpoint if round_trip is None else relayed(server.endpoint, round_trip)
            with start_clients(
                "train", str(address), workers, OPEN, "--cache", folder, "--wait=60"
            ) as client:
                client.process.wait()
                if failure := client.failure():
                    raise failure
        later = read_epochs(root)[1:]
    speed, by_client, by_server = (
        median(epoch["sentences"] / epoch[name] for epoch in later)
        for name in ("seconds", "client_cpu_seconds", "server_cpu_seconds")
    )
    print(
        f"Workers: {workers}. Sentences: {speed:,.0f} a second, {by_client:,.0f} a client CPU second, "
        f"{by_server:,.0f} a server CPU second. Mean staleness: {later[-1]['mean_staleness']:.1f}"
    )
    return speed


def translation_speed(model: Path, lines: list[str], workers: int) -> float:
    options = sinuhe.Options(memory=False)
    with (
        ServerProcess(model, ANY_LOOPBACK_PORT, OPEN) as server,
        start_clients(
            "predict", address := str(server.endpoint), workers, OPEN, f"--model={model}", "--wait=60"
        ),
        sinuhe.RemoteTranslator(address, wait=60) as remote,
        Connection(address, OPEN) as observer,
    ):
        observer.greet(60)
        wait_for(lambda: len(observer.ask("status").field("status", dict)["clients"]) == workers)
        remote.translate_batch(lines[:500], options)

        def seconds_for(lines: list[str]) -> float:
            started = time.perf_counter()
            remote.translate_batch(lines, options)
            return time.perf_counter() - started

        speed, alone = len(lines) / seconds_for(lines), median(seconds_for([line]) for line in lines[:200])
    print(f"Workers: {workers}. Sentences: {speed:,.0f} a second; one alone takes {alone * 1000:.1f} ms")
    return speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["train", "latency", "translate"])
    parser.add_argument("model", type=Path, help="a finished one; it is left as it is")
    parser.add_argument("source", type=Path, nargs="?", help="the text to translate")
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--lines", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=5, help="the two take turns, and the median counts")
    options = parser.parse_args()

    def ratio(speed: Callable[[Any], float], first: float, second: float) -> float:
        return median(speed(second) / speed(first) for _ in range(options.rounds))

    if options.what == "latency":
        kept = ratio(partial(training_speed, options.model, options.epochs, 1), 0.0, ROUND_TRIP_SECONDS)
        print(f"With {ROUND_TRIP_SECONDS * 1000:.0f} ms more a round trip, a client keeps {kept:.0%}")
        return
    if options.what == "train":
        gain = ratio(partial(training_speed, options.model, options.epochs), 1, 2)
    else:
        text = read_lines(options.source or parser.error("translate needs a source text"))
        lines = list(islice(cycle(text), options.lines))
        gain = ratio(partial(translation_speed, options.model, lines), 1, 2)
    print(f"Two workers are {gain:.2f} times as fast as one")


if __name__ == "__main__":
    main()
