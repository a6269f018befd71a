"""CURVE keys, and the rule that only loopback may go without them.

A key directory holds ZeroMQ certificates:

    server.key_secret    on the machines that run a server or a shard
    server.key           on every machine
    client.key_secret    on the machines that run clients
    authorized/*.key     on the servers: the public keys of the clients that are admitted
"""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import zmq
from zmq.utils import z85

from sinuhe.errors import InputError
from sinuhe.wire.endpoints import Endpoint

AUTHORIZED = "authorized"


class Security(NamedTuple):
    keys: Path | None = None
    insecure: bool = False
    identity: str = "client"  # whose secret key a connection shows; servers show theirs to one another

    def check(self, endpoint: Endpoint) -> None:
        if self.keys is None and not self.insecure and not endpoint.is_loopback:
            raise InputError(
                f"{endpoint} is not a loopback address. Make keys with `sinuhe keygen DIR` and pass "
                "--keys DIR, or pass --insecure on a network that you trust."
            )

    def arguments(self) -> list[str]:
        """The options that give a child process the same security."""
        keys = ["--keys", str(Path(self.keys).absolute())] if self.keys else []
        return keys + ["--insecure"] * self.insecure

    def as_server(self) -> "Security":
        return self._replace(identity="server")


def public_key(keys: Path, name: str) -> bytes:
    return _read_certificate(Path(keys) / f"{name}.key")[0]


def key_pair(keys: Path, name: str) -> tuple[bytes, bytes]:
    path = Path(keys) / f"{name}.key_secret"
    public, secret = _read_certificate(path)
    if secret is None or zmq.curve_public(secret) != public:
        raise InputError(f"{path} holds no secret key that fits its public key. Copy it again.")
    return public, secret


def authorized_keys(keys: Path) -> set[bytes]:
    """A damaged file admits nobody, and does not lock the others out."""
    admitted = set()
    for path in (Path(keys) / AUTHORIZED).glob("*.key"):
        with suppress(InputError):
            admitted.add(_read_certificate(path)[0])
    return admitted


def can_serve(security: Security) -> bool:
    """Whether this machine has what a server or a shard needs."""
    keys = security.keys
    return keys is None or ((keys / "server.key_secret").is_file() and (keys / AUTHORIZED).is_dir())


def generate_keys(keys: Path) -> None:
    """A server's pair, and one admitted client's."""
    if any(keys.glob("*.key*")):
        raise InputError(f"{keys} holds keys already. Use another directory, or add a client with --client.")
    keys.mkdir(mode=0o700, parents=True, exist_ok=True)
    _write_certificates(keys, "server")
    _admit(keys, _write_certificates(keys, "client"), "client")


def add_client(keys: Path, name: str) -> Path:
    """Admit one more client. Returns the directory to copy to its machine."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError(f"{name!r} cannot name a client. Use letters, digits, '.', '_' and '-'.")
    public_key(keys, "server")
    bundle = keys / "clients" / name
    if bundle.exists() or (keys / AUTHORIZED / f"{name}.key").exists():
        raise InputError(f"{keys} has a client called {name} already. Use another name.")
    bundle.mkdir(mode=0o700, parents=True)
    (bundle / "server.key").write_bytes((keys / "server.key").read_bytes())
    _admit(keys, _write_certificates(bundle, "client"), name)
    return bundle


def _admit(keys: Path, public: Path, name: str) -> None:
    (keys / AUTHORIZED).mkdir(exist_ok=True)
    (keys / AUTHORIZED / f"{name}.key").write_bytes(public.read_bytes())


def _write_certificates(folder: Path, name: str) -> Path:
    from zmq.auth.certs import create_certificates

    # Made first, so that the secret is never readable by others.
    os.close(os.open(folder / f"{name}.key_secret", os.O_CREAT | os.O_EXCL, 0o600))
    return Path(create_certificates(folder, name)[0])


def _read_certificate(path: Path) -> tuple[bytes, bytes | None]:
    from zmq.auth.certs import load_certificate

    if not path.is_file():
        raise InputError(f"{path} is missing. Copy it from the directory that `sinuhe keygen` made.")
    try:
        public, secret = load_certificate(path)
        if all(len(z85.decode(key)) == 32 for key in (public, secret or public)):
            return public, secret
    except Exception:  # the parser and the decoder raise whatever a broken line leads to
        pass
    raise InputError(f"{path} is not a key. Copy it again from the directory that `sinuhe keygen` made.")
