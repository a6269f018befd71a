"""Servers as processes on loopback, and clients as processes or, where that is not the point, as threads."""

import secrets
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import psutil

from sinuhe.cluster.processes import ServerProcess, start_clients
from sinuhe.storage.directory import ModelDirectory
from sinuhe.wire.connection import Connection
from sinuhe.wire.endpoints import ANY_LOOPBACK_PORT
from sinuhe.wire.keys import Security
from sinuhe_clients.assignment import Assignment
from sinuhe_clients.train import train

# The quick versions of the benchmarks share their code.
sys.path.append(str(Path(__file__).parents[2] / "scripts" / "benchmarks"))
import cluster_malformed as malformed
from cluster_common import each_batch_once, last_step, surviving_updates, untrained_copy, wait_for

__all__ = ["each_batch_once", "last_step", "malformed", "surviving_updates", "untrained_copy", "wait_for"]

OPEN = Security()
SLOW = 300  # seconds: a busy machine may have kernels to compile
NEVER_CONVERGED = ("--min-gain", -1)


@contextmanager
def serving(root, *options, security=OPEN, bind=ANY_LOOPBACK_PORT):
    """Yield the server, with its `address` and a greeted `connection`."""
    with ServerProcess(root, bind, security, *map(str, options)) as server:
        server.address = str(server.endpoint)
        with Connection(server.address, security, patience=SLOW) as server.connection:
            server.connection.greet(SLOW)
            yield server


def status_of(server):
    return server.connection.ask("status").field("status", dict)


def clients(role, address, cache, workers=1, security=OPEN):
    return start_clients(role, address, workers, security, "--cache", str(cache), "--wait", str(SLOW))


def assignment_for(server, role, cache, local_model=None):
    return Assignment(
        role,
        server.address,
        None,
        False,
        str(cache),
        local_model,
        SLOW,
        server.connection.model,
        secrets.token_hex(4),
    )


def train_here(server, root):
    """One client beside its server, until the weights are trained."""
    train(assignment_for(server, "train", root / "unused-cache", str(root)), lambda: None)


def trained(root, *options):
    with serving(root, *options) as server:
        train_here(server, root)
    return ModelDirectory(root)


def in_background(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def command(name, *arguments, **options):
    """A process of one of the installed commands."""
    program = shutil.which(name, path=Path(sys.executable).parent)
    return subprocess.Popen([program, *map(str, arguments)], text=True, **options)


def workers_of(client):
    return [worker for worker in psutil.Process(client.process.pid).children() if is_running(worker)]


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
