"""A message: a small msgpack header, then one raw frame for each array.

Nothing that arrives is trusted. Fields are read through accessors that check type and range, and
every failure is a `Refusal`, which a server sends back and a client raises.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

import msgpack
import numpy as np

from sinuhe.errors import SinuheError

PROTOCOL_VERSION = 2
MAX_MESSAGE_BYTES = 64 << 20
MAX_HEADER_BYTES = 1 << 20
MAX_ARRAYS = 255
BLOCK_BYTES = 1 << 20  # files and saved weights travel in blocks of this size

_DTYPES = {
    dtype.str: dtype
    for dtype in map(np.dtype, ("u1", "i1", "?", "<i2", "<u2", "<i4", "<u4", "<i8", "<f2", "<f4", "<f8"))
}

Field = TypeVar("Field")


class Refusal(SinuheError):
    """A request that was not carried out. `reason` is one word for programs to act on."""

    def __init__(self, reason: str, text: str) -> None:
        super().__init__(text)
        self.reason = reason
        self.ticket = 0  # of the refused request, where decoding got far enough to read it


def malformed(what: str) -> Refusal:
    return Refusal("malformed", f"Malformed message: {what}.")


class Message:
    def __init__(self, kind: str, arrays: Sequence[np.ndarray] = (), /, **fields: Any) -> None:
        self.kind = kind
        self.arrays = list(arrays)
        self.fields = fields
        self.ticket = 0  # a reply carries the ticket of its request

    def field(self, name: str, kind: type[Field]) -> Field:
        value = self.fields.get(name)
        if type(value) is not kind:
            raise malformed(f"{name} must be of type {kind.__name__}")
        return value

    def name(self, name: str) -> str:
        """A short string that is safe to keep and to print."""
        value = self.field(name, str)
        if len(value) > 300 or not value.isprintable():
            raise malformed(f"{name} must be at most 300 printable characters")
        return value

    def integer(self, name: str, low: int = 0, high: int = 2**62) -> int:
        value = self.field(name, int)
        if not low <= value <= high:
            raise malformed(f"{name} must be from {low} to {high}")
        return value

    def number(self, name: str, low: float, high: float) -> float:
        value = self.field(name, float)
        if not low <= value <= high:
            raise malformed(f"{name} must be from {low} to {high}")
        return value

    def list_of(self, name: str, kind: type[Field]) -> list[Field]:
        values = self.field(name, list)
        if len(values) > 4096 or any(type(value) is not kind for value in values):
            raise malformed(f"{name} must be a list of at most 4096 of type {kind.__name__}")
        return values

    def arrays_of(self, *dtypes: Any) -> list[np.ndarray]:
        if [array.dtype for array in self.arrays] != [np.dtype(dtype) for dtype in dtypes]:
            raise malformed(f"{self.kind} carries the wrong arrays")
        return self.arrays

    def payload(self) -> bytes:
        return self.arrays_of(np.uint8)[0].tobytes()


def as_array(payload: bytes) -> np.ndarray:
    return np.frombuffer(payload, np.uint8)


def check_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise Refusal(
            "size", f"A message of {size:,} bytes is over the limit of {MAX_MESSAGE_BYTES >> 20} MB."
        )


def encode(message: Message) -> list[bytes]:
    dtypes = [array.dtype.str for array in message.arrays]
    header = msgpack.packb([PROTOCOL_VERSION, message.ticket, message.kind, dtypes, message.fields])
    check_size(len(header) + sum(array.nbytes for array in message.arrays))
    return [header, *(array.tobytes() for array in message.arrays)]


def decode(frames: Sequence[bytes | memoryview]) -> Message:
    ticket, kind, dtypes, fields = _read_header(frames[0])
    try:
        check_size(sum(map(len, frames)))
        if len(dtypes) != len(frames) - 1 or len(dtypes) > MAX_ARRAYS:
            raise malformed("its header and its frames disagree")
        message = Message(kind, list(map(_read_array, dtypes, frames[1:])))
    except Refusal as refusal:
        refusal.ticket = ticket
        raise
    message.fields, message.ticket = fields, ticket
    return message


def _read_header(frame: bytes | memoryview) -> list[Any]:
    if len(frame) > MAX_HEADER_BYTES:
        raise Refusal("size", f"A message's header is over the limit of {MAX_HEADER_BYTES >> 20} MB.")
    try:
        header = msgpack.unpackb(frame)
    except (ValueError, TypeError, msgpack.UnpackException):
        raise malformed("its header is not msgpack") from None
    if type(header) is not list or not header or type(header[0]) is not int:
        raise malformed("its header has no protocol version")
    if header[0] != PROTOCOL_VERSION:
        raise Refusal(
            "version",
            f"One side speaks protocol version {header[0]} and the other version {PROTOCOL_VERSION}. "
            "Install the same Sinuhe on every machine.",
        )
    if [type(part) for part in header[1:]] != [int, str, list, dict]:
        raise malformed("its header is not [version, ticket, kind, dtypes, fields]")
    return header[1:]


def _read_array(name: Any, frame: bytes | memoryview) -> np.ndarray:
    dtype = _DTYPES.get(name) if type(name) is str else None
    if dtype is None or len(frame) % dtype.itemsize:
        raise malformed("an array has an unknown type or a broken length")
    # Kernels need aligned, writable arrays, and a frame is neither.
    return np.frombuffer(frame, dtype).copy()
