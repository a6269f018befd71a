"""Addresses of the form tcp://HOST:PORT."""

import ipaddress
import re
import socket
from typing import NamedTuple

from sinuhe.errors import InputError

DEFAULT_ENDPOINT = "tcp://127.0.0.1:5555"
ANY_LOOPBACK_PORT = "tcp://127.0.0.1:0"

_FORM = re.compile(r"(?:tcp://)?(?:\[([0-9A-Fa-f:.]+)\]|([A-Za-z0-9_.-]+|\*)):([0-9]{1,5}|\*)")


class Endpoint(NamedTuple):
    host: str
    port: int  # 0 asks for any free port

    @classmethod
    def parse(cls, text: str) -> "Endpoint":
        match = _FORM.fullmatch(text)
        port = int(match[3].replace("*", "0")) if match else -1
        if not match or port > 65535:
            raise InputError(f"{text!r} is not an address. Write it like {DEFAULT_ENDPOINT}.")
        host = match[1] or match[2]
        return cls({"*": "0.0.0.0", "localhost": "127.0.0.1"}.get(host, host), port)

    def __str__(self) -> str:
        return f"tcp://[{self.host}]:{self.port}" if self.is_ipv6 else f"tcp://{self.host}:{self.port}"

    @property
    def is_ipv6(self) -> bool:
        return ":" in self.host

    @property
    def is_wildcard(self) -> bool:
        return self.host in ("0.0.0.0", "::")

    @property
    def is_loopback(self) -> bool:
        """Host names do not count: what they stand for can change."""
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return False

    def resolved(self) -> "Endpoint":
        try:
            return self if self.is_ipv6 else self._replace(host=socket.gethostbyname(self.host))
        except (OSError, UnicodeError):
            raise InputError(f"The host of {self} is unknown. Check its name, or give its address.") from None

    def from_this_machine(self) -> "Endpoint":
        """Where a process on the machine that bound this endpoint finds it."""
        return self._replace(host="::1" if self.is_ipv6 else "127.0.0.1") if self.is_wildcard else self


def own_host_towards(peer: Endpoint) -> str:
    """The address of this machine on the route to `peer`. Connecting a UDP socket sends nothing."""
    with socket.socket(socket.AF_INET6 if peer.is_ipv6 else socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect(peer.resolved())
        return probe.getsockname()[0]
