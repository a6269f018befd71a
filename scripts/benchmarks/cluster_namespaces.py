"""Machines made of Linux network namespaces, joined by a bridge and by nothing else."""

import os
import subprocess
import sys
from pathlib import Path

from cluster_common import wait_for

from sinuhe.cluster.processes import ONE_THREAD

_INSIDE = "SINUHE_BENCHMARK_ISOLATED"
_NETWORK = "10.77.0"


def isolate() -> None:
    """Go on in a network of our own, which needs no privileges. Every process in it ends with this one."""
    if _INSIDE not in os.environ:
        unshare = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
        os.execvpe("unshare", [*unshare, sys.executable, *sys.argv], os.environ | ONE_THREAD | {_INSIDE: "1"})
    _ip("link set lo up", "link add name hub type bridge", f"addr add {_NETWORK}.254/24 dev hub")
    _ip("link set dev hub up")


def _ip(*commands: str, inside: tuple[str, ...] = ()) -> None:
    subprocess.run([*inside, "ip", "-batch", "-"], input="\n".join(commands) + "\n", text=True, check=True)


class Machine:
    """It has its own address, and its own directory as home, cache and working directory."""

    def __init__(self, number: int, home: Path) -> None:
        self.host, self.home, self._port = f"{_NETWORK}.{number}", home, f"port{number}"
        home.mkdir()
        holder = subprocess.Popen(["unshare", "--net", "sleep", "infinity"]).pid
        wait_for(lambda: os.readlink(f"/proc/{holder}/ns/net") != os.readlink("/proc/self/ns/net"))
        self._inside = ("nsenter", "--target", str(holder), "--net")
        _ip(f"link add name {self._port} type veth peer name eth0 netns {holder}")
        _ip("link set lo up", f"addr add {self.host}/24 dev eth0", "link set eth0 up", inside=self._inside)
        _ip(f"link set dev {self._port} up")
        self.plug_in()

    def plug_in(self) -> None:
        _ip(f"link set dev {self._port} master hub")

    def cut_off(self) -> None:
        """Packets vanish, and neither side is told."""
        _ip(f"link set dev {self._port} nomaster")

    def start(self, module: str, *arguments: object) -> subprocess.Popen[bytes]:
        folders = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "TMPDIR"), str(self.home))
        folders["SINUHE_KEYS"] = str(self.home / "keys")
        folders["PYTHONPATH"] = os.pathsep.join(
            [str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")]
        )
        with (self.home / "log").open("ab") as log:
            return subprocess.Popen(
                [*self._inside, sys.executable, "-m", module, *map(str, arguments)],
                cwd=self.home,
                env=os.environ | folders,
                stdout=log,
                stderr=log,
            )
