"""The listening socket, and the HTTP server on it."""

import errno
import socket

import uvicorn
from starlette.types import ASGIApp

from sinuhe.errors import InputError
from sinuhe.wire.endpoints import Endpoint

_GRACE_SECONDS = 3


def endpoint_of(host: str, port: int) -> Endpoint:
    try:
        return Endpoint.parse(f"[{host.strip('[]')}]:{port}" if ":" in host else f"{host}:{port}")
    except InputError:
        raise InputError(
            f"--host {host!r} is not an address. Write it like 127.0.0.1, ::1 or 0.0.0.0."
        ) from None


def listen(endpoint: Endpoint) -> socket.socket:
    family = socket.AF_INET6 if endpoint.is_ipv6 else socket.AF_INET
    try:
        listener = socket.create_server(endpoint.resolved(), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {endpoint.port} is taken. Choose another with --port.") from None
        raise InputError(f"Cannot listen: {error.strerror}. Check --host and --port.") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms for its header's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    return str(Endpoint(*listener.getsockname()[:2]).from_this_machine()).replace("tcp:", "http:", 1)


def http_server(app: ASGIApp) -> uvicorn.Server:
    """There is no access log: a query can hold a user's text and the key."""
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config)
