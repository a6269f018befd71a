"""Train on a Dask cluster in network namespaces: once undisturbed, and once under random faults.

The weights stage of `sinuhe train` places and restarts every process. As on Debian, the head resolves its
own name, by which it is given the scheduler, to 127.0.1.1.
"""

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
from cluster_common import each_batch_once, last_step, surviving_updates, untrained_copy, wait_for
from cluster_namespaces import Machine, isolate

from sinuhe.storage.directory import ModelDirectory
from sinuhe.train.stages.weights import train_weights
from sinuhe.wire.keys import generate_keys

KINDS = {  # with their odds
    "kill a client": 4,
    "pause a client": 5,
    "kill a shard": 7,
    "pause a shard": 4,
    "kill the server": 4,
    "cut a link": 4,
    "lose a Dask worker and its disk": 1,
    "kill train": 1,
}
SHARDS, WORKERS = 3, 3
FAULTS_A_BURST = 6  # so that faults also meet the recovery from others
LONGEST_OUTAGE = 7.0  # longer than a lease
KEYS = Path("keys")  # each machine has its own copy, in its own directory


class Cluster:
    def __init__(self, folder: Path) -> None:
        names = ("head", *(f"worker{number}" for number in range(1, WORKERS + 1)))
        self.machines = [Machine(number, folder / name) for number, name in enumerate(names, 1)]
        self.head = self.machines[0]
        generate_keys(folder / KEYS)
        for machine in self.machines:
            shutil.copytree(folder / KEYS, machine.home / KEYS)
        (folder / "hosts").write_text("127.0.0.1 localhost\n127.0.1.1 head\n")
        subprocess.run(["mount", "--bind", folder / "hosts", "/etc/hosts"], check=True)  # seen only in here
        self.head.start("dask", "scheduler", "--host", "0.0.0.0", "--no-dashboard")
        self.workers = {machine: self._start_worker(machine) for machine in self.machines[1:]}
        for machine in self.workers:
            wait_for(lambda log=machine.home / "log": "Registered to" in log.read_text())  # type: ignore[misc]

    def replace_worker(self, machine: Machine) -> None:
        self.workers[machine].kill()
        self.workers[machine].wait()
        shutil.rmtree(machine.home / "dask", ignore_errors=True)
        self.workers[machine] = self._start_worker(machine)

    def _start_worker(self, machine: Machine) -> subprocess.Popen[bytes]:
        options = ("--nthreads", 1, "--no-nanny", "--no-dashboard", "--local-directory", "dask")
        return machine.start("dask", "worker", f"{self.head.host}:8786", "--host", machine.host, *options)


def train_on_head(model: Path) -> None:
    """Dask runs without TLS here. Weights travel under CURVE all the same."""
    train_weights(
        ModelDirectory(model),
        workers=0,
        cluster="tcp://head:8786",
        keys=KEYS,
        insecure=True,
        shards=SHARDS,
        audit=model.with_suffix(".audit"),
        server_options=("--checkpoint-seconds", "0.2", "--min-gain", "-1"),
    )


class Run:
    def __init__(self, cluster: Cluster, model: Path, seed: int) -> None:
        self.cluster, self.model, self.random = cluster, model, random.Random(seed)
        self.audits = [model.with_suffix(f".audit.{number}") for number in range(1, SHARDS + 1)]
        self.injected: Counter[str] = Counter()
        self._start()

    def inject(self, faults: int, steps: int) -> None:
        """Each burst comes at a random point of training."""
        for step in sorted(self.random.sample(range(1, steps * 85 // 100), -(-faults // FAULTS_A_BURST))):
            wait_for(lambda step=step: self._has_ended() or last_step(self.audits[0]) >= step)  # type: ignore[misc]
            for _ in range(min(FAULTS_A_BURST, faults - self.injected.total())):
                if self._has_ended():
                    sys.exit("Training ended before the last fault. Give more --epochs.")
                (kind,) = self.random.choices(list(KINDS), list(KINDS.values()))
                self._cause(kind, self.random.random(), LONGEST_OUTAGE * self.random.random() ** 3)
                self.injected[kind] += 1
                print(f"Fault {self.injected.total()}, at step {step}: {kind}", file=sys.stderr)
                time.sleep(self.random.uniform(0, 0.3))

    def finish(self) -> float:
        wait_for(self._has_ended, 1800)
        return float(ModelDirectory(self.model).report("weights")["held_out_log_likelihoods"][-1])

    def _start(self) -> None:
        self.train = self.cluster.head.start("cluster_faults", self.model, "--on-head")

    def _has_ended(self) -> bool:
        if self.train.poll():
            log = (self.cluster.head.home / "log").read_text()
            if "SinuheError: The server was ended by signal" not in log[-2000:]:
                sys.exit(log[-5000:])
            print("train gave up on a server that was killed again and again.", file=sys.stderr)
            self._start()
        return self.train.returncode == 0

    def _cause(self, kind: str, victim: float, seconds: float) -> None:
        machines = self.cluster.machines
        if kind == "kill train":
            self.train.kill()
            self.train.wait()
            self._start()
        elif kind == "lose a Dask worker and its disk":
            self.cluster.replace_worker(machines[1 + int(victim * WORKERS)])
        elif kind == "cut a link":
            machine = machines[int(victim * len(machines))]
            machine.cut_off()
            threading.Timer(seconds, machine.plug_in).start()
        else:
            verb, _, whom = kind.split()
            living = wait_for(lambda: [] if self._has_ended() else _living(whom), pause=0.2)
            process = living[int(victim * len(living))]
            _unless_gone(process.kill if verb == "kill" else process.suspend)
            threading.Timer(seconds, _unless_gone, [process.resume]).start()


def _living(whom: str) -> list[psutil.Process]:
    """Among this script's own descendants. A dead process has no command line."""
    mark = {"client": "sinuhe_clients", "shard": "--join", "server": "--exit-when-trained"}[whom]
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [process] * any(word.startswith(mark) for word in process.cmdline())
    return found


def _unless_gone(action: Callable[[], None]) -> None:
    with suppress(psutil.NoSuchProcess):
        action()


def measure(model: Path, folder: Path, faults: int, epochs: int, seed: int) -> bool:
    cluster = Cluster(folder)
    calm = Run(cluster, untrained_copy(model, cluster.head.home / "calm", epochs=epochs), seed)
    before, started = calm.finish(), time.monotonic()
    run = Run(cluster, untrained_copy(model, cluster.head.home / "disturbed", epochs=epochs), seed)
    run.inject(faults, last_step(calm.audits[0]))
    after = run.finish()
    once = all(each_batch_once(surviving_updates(audit), epochs) for audit in run.audits)
    print(f"{faults} faults in {epochs} epochs and {time.monotonic() - started:.0f} s: {dict(run.injected)}")
    print(f"Each batch was applied once an epoch on all {SHARDS} shards: {once}")
    print(f"Held-out log-likelihood: {after:.4f}, and {before:.4f} undisturbed ({after / before - 1:+.2%})")
    return once and abs(after / before - 1) <= 0.01


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "model", type=Path, help="of Multi30k, trained at least until lm; it is left as it is"
    )
    parser.add_argument("--faults", type=int, default=300)
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--on-head", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.on_head:
        train_on_head(options.model)
        return
    isolate()
    folder = Path(tempfile.mkdtemp(prefix="sinuhe-faults-"))
    print(f"Logs are in {folder}, which is kept if the run fails.", file=sys.stderr)
    if not measure(options.model.absolute(), folder, options.faults, options.epochs, options.seed):
        sys.exit(1)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
