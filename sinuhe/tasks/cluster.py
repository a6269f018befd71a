"""Connecting to a Dask scheduler, which runs whatever code anyone who reaches it sends."""

import importlib.metadata
import ipaddress
import logging
import re
from typing import TYPE_CHECKING

from sinuhe.errors import InputError, SinuheError
from sinuhe.progress import log

if TYPE_CHECKING:
    from distributed import Client, Security

_SECONDS_TO_ANSWER = 5
_ADDRESS = re.compile(r"(?:(tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:.]+\]):(\d{1,5})", re.ASCII)


def check_address(address: str, insecure: bool) -> str:
    """The address with its scheme, if it is safe to use. Nothing is looked up or contacted."""
    match = _ADDRESS.fullmatch(address)
    if not match or not 0 < int(match[3]) < 65536:
        raise InputError(
            f"--cluster {address} is not a Dask address. Use tls://HOST:PORT or tcp://HOST:PORT."
        )
    scheme, host, port = match[1] or "tcp", match[2], match[3]
    if scheme != "tls" and not insecure and not _is_loopback(host):
        raise InputError(
            f"--cluster {address} is off loopback and has no TLS, so anyone on the network could run code "
            "on these machines. Use a tls:// address, or --insecure on a network that you trust."
        )
    return f"{scheme}://{host}:{port}"


def connect(address: str, insecure: bool) -> "Client":
    """A client for the caller to close, once the cluster has a worker."""
    address = check_address(address, insecure)
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--cluster needs Dask. In a clone of Sinuhe, run: pip install ".[cluster]"'
        ) from None

    logging.getLogger("distributed.batched").setLevel(logging.WARNING)  # its INFO lines have tracebacks
    security = _tls_from_configuration() if address.startswith("tls:") else None
    try:
        client = Client(
            address,
            security=security,
            timeout=_SECONDS_TO_ANSWER,
            set_as_default=False,
            direct_to_workers=False,
        )
    except (OSError, RuntimeError) as error:
        raise SinuheError(
            f"No Dask scheduler answered at {address} ({error.__cause__ or error}). "
            "Check that it is running there, and that both sides have the same TLS settings."
        ) from None
    try:
        if not client.nthreads():
            log.warning("Waiting for a worker to join the Dask cluster at %s.", address)
            client.wait_for_workers(1)
        _check_installations(client, address)
    except BaseException:
        client.close()
        raise
    return client


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _tls_from_configuration() -> "Security":
    from distributed import Security

    remedy = "Set distributed.comm.tls.ca-file, .client.cert and .client.key in Dask's configuration."
    security = Security(require_encryption=True)
    try:
        context = security.get_connection_args("client")["ssl_context"]
    except OSError as error:
        raise InputError(f"Dask's TLS certificates cannot be loaded ({error}). {remedy}") from None
    if context is None:
        raise InputError(f"A tls:// cluster needs certificates. {remedy}")
    return security


def _check_installations(client: "Client", address: str) -> None:
    version = importlib.metadata.version
    wanted = version("sinuhe")
    found = client.run(version, "sinuhe", on_error="return")
    try:
        found[address] = client.run_on_scheduler(version, "sinuhe")
    except ImportError as error:
        found[address] = error
    if lacking := sorted(place for place, installed in found.items() if installed != wanted):
        raise SinuheError(
            f"Sinuhe {wanted} is not installed at {', '.join(lacking)}. "
            "Install this version for the Dask scheduler and every worker."
        )
