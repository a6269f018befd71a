"""Train Multi30k on a Dask cluster in network namespaces: once undisturbed, and once under random faults."""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from cluster_common import each_batch_once, surviving_updates, untrained_copy, wait_for
from cluster_namespaces import Machine, isolate

from sinuhe.cluster.placement import Placement
from sinuhe.storage.directory import ModelDirectory
from sinuhe.tasks.cluster import connect
from sinuhe.wire.keys import Security, generate_keys

KINDS = ("kill a client", "pause a client", "kill the server", "kill the shard", "cut a link")
LONGEST_OUTAGE = 7.0  # longer than a lease
BATCH_SIZE = 64  # small, so that there are many updates for faults to fall between
KEYS = Path("keys")  # each machine has its own copy, in its own directory


class Cluster:
    def __init__(self, folder: Path) -> None:
        names = ("server", "shard", "scheduler", "worker1", "worker2")
        self.machines = [Machine(number, folder / name) for number, name in enumerate(names, 1)]
        self.head, self.second, scheduler, *workers = self.machines
        generate_keys(folder / KEYS)
        for machine in self.machines:
            secrets = ("server.key_secret",) if machine not in (self.head, self.second) else ()
            shutil.copytree(folder / KEYS, machine.home / KEYS, ignore=shutil.ignore_patterns(*secrets))
        self.address = f"tcp://{scheduler.host}:8786"
        scheduler.start("dask", "scheduler", "--host", scheduler.host, "--no-dashboard")
        options = ("--nthreads", 1, "--no-nanny", "--no-dashboard")
        self.workers = [
            worker.start("dask", "worker", self.address, "--host", worker.host, *options)
            for worker in workers
        ]
        for worker in workers:
            wait_for(lambda log=worker.home / "log": "Registered to" in log.read_text())  # type: ignore[misc]

    def train(self, model: Path, *options: object) -> None:
        # --insecure is for Dask, which runs without TLS here. Weights travel under CURVE all the same.
        self.head.run(
            "sinuhe", "train", model, "--cluster", self.address, "--keys", KEYS, "--insecure", *options
        )

    def clients(self) -> list[psutil.Process]:
        return [child for worker in self.workers for child in psutil.Process(worker.pid).children(True)]


class DisturbedRun:
    def __init__(self, cluster: Cluster, model: Path, seed: int) -> None:
        self.cluster, self.model, self.random = cluster, model, random.Random(seed)
        self.endpoint = f"tcp://{cluster.head.host}:5555"
        self.audits = [machine.home / "audit" for machine in (cluster.head, cluster.second)]
        self.servers = [self._start_server(index) for index in range(2)]
        self.injected: Counter[str] = Counter()

    def inject(self, faults: int, steps: int) -> None:
        """Each fault comes at a random point of training, so outages overlap."""
        for step in sorted(self.random.sample(range(1, steps * 85 // 100), faults)):
            wait_for(lambda step=step: len(surviving_updates(self.audits[0])) >= step, 900)  # type: ignore[misc]
            if ModelDirectory(self.model).has("weights"):
                sys.exit("Training ended before the last fault. Give more --epochs.")
            kind = self.random.choice(KINDS)
            self._cause(kind, self.random.random(), self.random.uniform(0.5, LONGEST_OUTAGE))
            self.injected[kind] += 1
            print(f"Step {step}: {kind}", file=sys.stderr)

    def _cause(self, kind: str, victim: float, seconds: float) -> None:
        if kind in ("kill the server", "kill the shard"):
            index = int(kind == "kill the shard")
            self.servers[index].kill()
            self.servers[index].wait()
            self.servers[index] = self._start_server(index)
        elif kind == "cut a link":
            machine = self.cluster.machines[int(victim * len(self.cluster.machines))]
            machine.cut_off()
            threading.Timer(seconds, machine.plug_in).start()
        else:
            living = wait_for(lambda: [it for it in self.cluster.clients() if _is_alive(it)])
            client = living[int(victim * len(living))]
            _unless_gone(client.kill if kind == "kill a client" else client.suspend)
            threading.Timer(seconds, _unless_gone, [client.resume]).start()

    def _start_server(self, index: int) -> subprocess.Popen[bytes]:
        options = ("--shard", f"{index + 1}/2", "--keys", KEYS, "--audit", self.audits[index])
        if index:
            return self.cluster.second.start(
                "sinuhe_server", "shard", *options, "--join", self.endpoint, "--wait", 60
            )
        first = ("--bind", self.endpoint, "--checkpoint-seconds", 0.2, "--min-gain", -1)
        return self.cluster.head.start("sinuhe_server", self.model, *options, *first)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def _unless_gone(action: Callable[[], None]) -> None:
    with suppress(psutil.NoSuchProcess):
        action()


def measure(data: Path, folder: Path, faults: int, epochs: int, seed: int) -> bool:
    cluster = Cluster(folder)
    calm, files = cluster.head.home / "calm", {"source": "train.tok.de", "target": "train.tok.en"}
    inputs = [
        f"--{name}={data / file}.gz" for name, file in (files | {"alignments": "train.de-en.align"}).items()
    ]
    settings = ("--from=de", "--to=en", "--tokenized", "--no-embeddings", f"--epochs={epochs}")
    cluster.train(calm, *inputs, *settings, f"--batch-size={BATCH_SIZE}", "--until=weights")
    undisturbed = ModelDirectory(calm).report("weights")
    epochs, pairs = (
        undisturbed["epochs"],
        len(ModelDirectory(calm).load_array("prepare/train.source.offsets")),
    )

    started = time.monotonic()
    run = DisturbedRun(cluster, untrained_copy(calm, cluster.head.home / "disturbed", epochs=epochs), seed)
    with connect(cluster.address, insecure=True) as dask:
        clients = Placement(dask, "train", run.endpoint, Security(KEYS))
        run.inject(faults, epochs * pairs // BATCH_SIZE)
        wait_for(lambda: ModelDirectory(run.model).has("weights"), 900)
        clients.stop()
    once = all(each_batch_once(surviving_updates(audit), epochs) for audit in run.audits)
    before = undisturbed["held_out_log_likelihoods"][-1]
    after = ModelDirectory(run.model).report("weights")["held_out_log_likelihoods"][-1]
    print(f"{faults} faults in {epochs} epochs and {time.monotonic() - started:.0f} s: {dict(run.injected)}")
    print(f"Each batch was applied once an epoch on both shards: {once}")
    print(f"Held-out log-likelihood: {after:.4f}, and {before:.4f} undisturbed ({after / before - 1:+.2%})")
    return once and abs(after / before - 1) <= 0.01


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("multi30k", type=Path)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    isolate()
    folder = Path(tempfile.mkdtemp(prefix="sinuhe-faults-"))
    print(f"Logs are in {folder}, which is kept if the run fails.", file=sys.stderr)
    if not measure(options.multi30k.absolute(), folder, options.faults, options.epochs, options.seed):
        sys.exit(1)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
