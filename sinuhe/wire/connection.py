"""The asking side: requests that are repeated until they are answered.

Every request of the protocol may safely arrive twice. So after a silence, whatever its cause, a
connection opens a new socket and sends its unanswered requests again, in their order.
"""

import math
from collections.abc import Callable
from time import monotonic
from typing import Any, Self

import zmq
from zmq.utils.monitor import recv_monitor_message

from sinuhe.errors import InputError, SinuheError
from sinuhe.progress import log
from sinuhe.wire.endpoints import Endpoint
from sinuhe.wire.keys import Security, key_pair, public_key
from sinuhe.wire.messages import MAX_MESSAGE_BYTES, Message, Refusal, decode, encode

FIRST_CONTACT_SECONDS = 5.0
PATIENCE_SECONDS = 600.0
_SHORTEST_SILENCE, _LONGEST_SILENCE = 2.0, 16.0
_POLL_SECONDS = 0.25
_FIRST_WARNING, _SECONDS_BETWEEN_WARNINGS = 10.0, 120.0
_SECONDS_AFTER_HANG_UP = 2.0  # in which a server that was killed shows that it is gone


class Unreachable(SinuheError):
    """The other side did not answer in time."""

    def __init__(self, connection: "Connection", text: str) -> None:
        super().__init__(text)
        self.connection = connection


class Connection:
    def __init__(
        self, endpoint: str, security: Security, *, patience: float = PATIENCE_SECONDS, model: str = ""
    ) -> None:
        self.endpoint = Endpoint.parse(endpoint)
        security.check(self.endpoint)
        self.security = security
        self.patience = patience  # seconds without an answer, after which `receive` gives up
        self.model = model  # sent with each request, so that a server of another model refuses it
        self.on_silence: Callable[[], object] = lambda: None  # may raise, to end the wait
        self._keys = None
        if security.keys:
            self._keys = (public_key(security.keys, "server"), *key_pair(security.keys, security.identity))
        self._unanswered: dict[int, list[bytes]] = {}
        self._replies: dict[int, Message] = {}
        self._tickets = 0
        self._silence = _SHORTEST_SILENCE
        self._socket: zmq.Socket | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Also forgets the open requests. The connection can be used again."""
        self._unanswered.clear()
        self._replies.clear()
        if self._socket is not None:
            self._socket.close()
            self._socket = None

    def greet(self, wait: float = FIRST_CONTACT_SECONDS) -> Message:
        """The first exchange."""
        self.shake_hands(wait)
        hello = self.ask("hello")
        self.model = hello.name("model")
        return hello

    def shake_hands(self, wait: float) -> None:
        """Fails within `wait` seconds, with the cause, if no server admits us."""
        self.close()
        self.endpoint.resolved()
        self._socket = self._new_socket()
        with self._socket.get_monitor_socket() as monitor:
            try:
                self._socket.connect(str(self.endpoint))
                self._await_handshake(monitor, wait)
            finally:
                self._socket.disable_monitor()

    def ask(self, kind: str, arrays: Any = (), /, **fields: Any) -> Message:
        return self.receive(self.send(kind, arrays, **fields))

    def send(self, kind: str, arrays: Any = (), /, **fields: Any) -> int:
        """Returns at once, with the ticket for `receive`."""
        request = Message(kind, arrays, model=self.model, **fields)
        self._tickets = request.ticket = self._tickets + 1
        frames = encode(request)
        (self._socket or self._reopen()).send_multipart(frames)
        self._unanswered[request.ticket] = frames
        return request.ticket

    def receive(self, ticket: int) -> Message:
        # Silence is counted in polls, not read from a clock, so that a pause of this process is not one.
        silent = since_sent = 0.0
        while ticket not in self._replies:
            assert self._socket is not None
            if self._socket.poll(int(_POLL_SECONDS * 1000)):
                self._file(decode(self._socket.recv_multipart()))
                silent = since_sent = 0.0
                continue
            self.on_silence()
            silent, since_sent = silent + _POLL_SECONDS, since_sent + _POLL_SECONDS
            if silent >= self.patience:
                self.close()
                raise Unreachable(
                    self, f"The server at {self.endpoint} has not answered for {silent:.0f} seconds."
                )
            if silent % _SECONDS_BETWEEN_WARNINGS == _FIRST_WARNING:
                log.warning("The server at %s does not answer. Still trying.", self.endpoint)
            if since_sent >= self._silence:
                since_sent, self._silence = 0.0, min(2 * self._silence, _LONGEST_SILENCE)
                self._reopen()
        reply = self._replies.pop(ticket)
        if reply.kind == "refused":
            raise _refusal_in(reply)
        return reply

    def _file(self, reply: Message) -> None:
        if reply.kind == "refused" and reply.ticket == 0:
            raise _refusal_in(reply)
        if self._unanswered.pop(reply.ticket, None):
            self._replies[reply.ticket] = reply
            self._silence = max(_SHORTEST_SILENCE, 0.9 * self._silence)

    def _reopen(self) -> zmq.Socket:
        if self._socket is not None:
            self._socket.close()
        self._socket = self._new_socket()
        self._socket.connect(str(self.endpoint))
        for frames in self._unanswered.values():
            self._socket.send_multipart(frames)
        return self._socket

    def _new_socket(self) -> zmq.Socket:
        socket: zmq.Socket = zmq.Context.instance().socket(zmq.DEALER)
        socket.linger, socket.sndhwm, socket.maxmsgsize = 0, 0, 2 * MAX_MESSAGE_BYTES
        socket.ipv6 = self.endpoint.is_ipv6
        if self._keys:
            socket.curve_serverkey, socket.curve_publickey, socket.curve_secretkey = self._keys
        return socket

    def _await_handshake(self, monitor: zmq.Socket, wait: float) -> None:
        deadline, hung_up = monotonic() + wait, math.inf
        while monitor.poll(
            max(0, int((min(deadline, hung_up + _SECONDS_AFTER_HANG_UP) - monotonic()) * 1000))
        ):
            event = recv_monitor_message(monitor)["event"]
            if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                return
            if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
                remedy = (
                    "Put its client.key into the server's authorized/ directory."
                    if self.security.identity == "client"
                    else "A shard needs a copy of that server's own server.key_secret."
                )
                raise InputError(
                    f"The server at {self.endpoint} does not admit the key in {self.security.keys}. {remedy}"
                )
            if event in (zmq.EVENT_DISCONNECTED, zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL):
                hung_up = min(hung_up, monotonic())
            elif event == zmq.EVENT_CLOSED:  # nothing listens there
                hung_up = math.inf
        if hung_up < math.inf:
            raise InputError(
                f"{self.endpoint} hung up during the handshake. Check that it is a sinuhe-server, and that "
                "both sides use --keys from the same `sinuhe keygen`, or that neither does."
            )
        raise Unreachable(
            self, f"No server answers at {self.endpoint}. Start sinuhe-server, or check the address."
        )


def _refusal_in(reply: Message) -> Refusal:
    return Refusal(reply.name("reason"), reply.name("text"))
