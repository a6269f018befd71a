"""The answering side: a bound socket that admits listed keys and survives whatever it is sent."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

import zmq

from sinuhe.errors import InputError
from sinuhe.progress import log
from sinuhe.wire.endpoints import Endpoint
from sinuhe.wire.keys import Security, authorized_keys, key_pair
from sinuhe.wire.messages import MAX_MESSAGE_BYTES, Message, Refusal, decode, encode

_MONITOR = "inproc://handshakes"
_FAILED_HANDSHAKES = (
    zmq.EVENT_HANDSHAKE_FAILED_AUTH
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
    | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
)


class Request(NamedTuple):
    message: Message
    route: bytes
    from_server: bool  # the sender holds the server's own key, or no keys are in use


class _Admission:
    """Reads the list at each handshake, so that keys are added and withdrawn without a restart."""

    def __init__(self, keys: Path, own_key: bytes) -> None:
        self.keys, self.own_key = keys, own_key

    def callback(self, _domain: str, key: bytes) -> bool:
        return key == self.own_key or key in authorized_keys(self.keys)


class Listener:
    def __init__(self, bind: str, security: Security) -> None:
        endpoint = Endpoint.parse(bind)
        security.check(endpoint)
        named, endpoint = endpoint, endpoint.resolved()
        if endpoint.is_loopback and not named.is_loopback:
            log.warning(
                "This machine resolves %s to %s, which other machines cannot reach. For them, use "
                "--bind 'tcp://*:%d' or this machine's address.",
                *(named.host, endpoint.host, endpoint.port),
            )
        pair = key_pair(security.keys, "server") if security.keys else None
        self.refused = 0
        self.failed_handshakes = 0
        self._own_key = pair[0].decode() if pair else None
        self._stop_admitting: Callable[[], None] = lambda: None
        self._context = zmq.Context()
        self._socket = socket = self._context.socket(zmq.ROUTER)
        # Up to twice the limit a sender is told the limit; beyond that ZeroMQ hangs up on it.
        socket.maxmsgsize = 2 * MAX_MESSAGE_BYTES
        socket.linger, socket.rcvhwm, socket.sndhwm, socket.backlog = 500, 16, 256, 1024
        socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.ipv6 = 1, 60, endpoint.is_ipv6
        socket.monitor(_MONITOR, _FAILED_HANDSHAKES)
        self._failures = self._context.socket(zmq.PAIR)
        self._failures.rcvhwm = 0  # or ZeroMQ's thread would wait for us to read them
        self._failures.connect(_MONITOR)
        if security.keys and pair:
            self._admit(_Admission(security.keys, pair[0]))
            socket.curve_publickey, socket.curve_secretkey = pair
            socket.curve_server = True
        try:
            socket.bind(str(endpoint))
        except zmq.ZMQError as error:
            self.close()
            cause = "the port is taken" if error.errno == zmq.EADDRINUSE else error.strerror
            raise InputError(f"Cannot listen on {endpoint}: {cause}. Choose another --bind.") from None
        self.endpoint = Endpoint.parse(socket.getsockopt_string(zmq.LAST_ENDPOINT))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.disable_monitor()
        self._failures.close(0)
        self._socket.close()
        self._stop_admitting()
        self._context.term()

    def serve(self, handle: Callable[[Request], Message | None], seconds: float) -> None:
        """Wait for one request and answer it. `handle` returns None if it will `reply` later."""
        while self._failures.poll(0):
            self._failures.recv_multipart()
            self.failed_handshakes += 1
        if not self._socket.poll(int(seconds * 1000)):
            return
        route, *frames = self._socket.recv_multipart(copy=False)
        message = Message("unreadable")
        try:
            message = decode([frame.buffer for frame in frames])
            from_server = self._own_key is None or frames[0].get("User-Id") == self._own_key
            request = Request(message, route.bytes, from_server)
            if reply := handle(request):
                self.reply(request, reply)
        except Refusal as refusal:
            self.refused += 1
            message.ticket = message.ticket or refusal.ticket
            reply = Message("refused", reason=refusal.reason, text=str(refusal)[:300])
            self.reply(Request(message, route.bytes, False), reply)

    def reply(self, request: Request, reply: Message) -> None:
        """Never blocks: a reply to a peer that is gone, or that does not read, is dropped."""
        reply.ticket = request.message.ticket
        self._socket.send_multipart([request.route, *encode(reply)])

    def _admit(self, admission: _Admission) -> None:
        from zmq.auth.thread import ThreadAuthenticator

        authenticator = ThreadAuthenticator(self._context, log=logging.getLogger("zmq.auth"))
        authenticator.configure_curve_callback(credentials_provider=admission)
        authenticator.start()
        self._stop_admitting = authenticator.stop
