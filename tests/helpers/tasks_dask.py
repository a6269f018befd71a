"""A real Dask scheduler and workers on loopback, each a process with its own directory."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace


def _start(folder, arguments, environment):
    folder.mkdir()
    search_path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    with (folder / "log").open("w") as log:
        return subprocess.Popen(
            [
                sys.executable,
                "-m",
                "dask",
                *arguments,
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            ],
            cwd=folder,
            env={
                **os.environ,
                "PYTHONPATH": search_path,
                "DASK_TEMPORARY_DIRECTORY": str(folder),
                **environment,
            },
            stdout=log,
            stderr=log,
        )


def _wait_for(condition, process, folder):
    deadline = time.monotonic() + 90
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
        time.sleep(0.1)


@contextmanager
def dask_cluster(folder, workers=2, protocol="tcp", environment=None):
    """Yield the scheduler's `address`, and the `scheduler` and `workers` processes."""
    place, environment = ["--host", "127.0.0.1", "--protocol", protocol], environment or {}
    contact = folder / "scheduler.json"
    options = ["--port", "0", "--scheduler-file", str(contact)]
    processes = [_start(folder / "scheduler", ["scheduler", *place, *options], environment)]
    try:
        _wait_for(
            lambda: contact.exists() and contact.read_text().endswith("}"), processes[0], folder / "scheduler"
        )
        address = json.loads(contact.read_text())["address"]
        homes = [folder / f"worker{number}" for number in range(workers)]
        for home in homes:
            options = ["--no-nanny", "--nthreads", "1", "--memory-limit", "2GiB"]
            processes.append(_start(home, ["worker", address, *place, *options], environment))
        for home, process in zip(homes, processes[1:], strict=True):
            _wait_for(lambda home=home: "Registered to" in (home / "log").read_text(), process, home)
        yield SimpleNamespace(address=address, scheduler=processes[0], workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


def tls_settings(folder):
    """Dask's configuration keys for one fresh certificate that every role uses."""
    from distributed import Security

    made = Security.temporary()
    folder.mkdir()
    (folder / "cert.pem").write_text(made.tls_client_cert)
    (folder / "key.pem").write_text(made.tls_client_key)
    settings = {"distributed.comm.tls.ca-file": str(folder / "cert.pem")}
    for role in ("client", "scheduler", "worker"):
        settings |= {
            f"distributed.comm.tls.{role}.{kind}": str(folder / f"{kind}.pem") for kind in ("cert", "key")
        }
    return settings


def as_environment(settings):
    return {
        f"DASK_{key.upper().replace('.', '__').replace('-', '_')}": value for key, value in settings.items()
    }
