"""Ids, weights and sums of squares in few bytes (Li et al. 2014). Decoding trusts nothing."""

import numpy as np

from sinuhe.wire.messages import check_size, malformed

ID_DTYPES = (np.uint8, np.int32)
VALUE_DTYPES = (np.float16, np.uint8)

_ESCAPE = 255
_BYTES_AN_ID = 3
_LARGEST_HALF = float(np.finfo(np.float16).max)
_DROPPED_BITS = 21  # of a float32's 23 bits of mantissa, which leaves four steps to an octave
_CODE_OF_ZERO = (127 - 20) << 2  # stands for 2^-20 and less; the last code is over 10^13


def encode_ids(ids: np.ndarray) -> list[np.ndarray]:
    """Ascending ids come in runs. Gaps and runs take turns, a byte each, with the long ones set aside."""
    if not len(ids):
        return [np.empty(0, dtype) for dtype in ID_DTYPES]
    lasts = np.flatnonzero(np.diff(ids) != 1)
    edges = np.empty(2 * len(lasts) + 2, np.int32)
    edges[0], edges[1:-1:2], edges[2::2], edges[-1] = ids[0], ids[lasts] + 1, ids[lasts + 1], ids[-1] + 1
    lengths = np.diff(edges, prepend=np.int32(0))
    return [np.minimum(lengths, _ESCAPE).astype(np.uint8), lengths[lengths >= _ESCAPE]]


def decode_ids(short: np.ndarray, long: np.ndarray, size: int) -> np.ndarray:
    """They ascend, and are below `size`."""
    lengths, escaped = short.astype(np.int64), np.flatnonzero(short == _ESCAPE)
    if len(lengths) % 2 or len(escaped) != len(long) or (long < _ESCAPE).any():
        raise malformed("ids must be coded as gaps and runs")
    lengths[escaped] = long
    if lengths.sum() > size:
        raise malformed(f"ids must be below {size}")
    check_size(_BYTES_AN_ID * int(lengths[1::2].sum()))  # a few bytes can name more than a reply holds
    ids = np.repeat(np.cumsum(lengths[::2]), lengths[1::2])
    ids += np.arange(len(ids))
    return ids


def encode_values(weights: np.ndarray, squares: np.ndarray) -> list[np.ndarray]:
    """Weights keep 11 bits. Squares only set the length of a step, so a logarithm in one byte will do."""
    bits = np.asarray(squares, np.float32).view(np.int32) + (
        (1 << _DROPPED_BITS - 1) - (_CODE_OF_ZERO << _DROPPED_BITS)
    )
    return [
        np.clip(weights, -_LARGEST_HALF, _LARGEST_HALF).astype(np.float16),
        np.clip(bits >> _DROPPED_BITS, 0, 255).astype(np.uint8),
    ]


def decode_values(halves: np.ndarray, codes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    weights = halves.astype(np.float32)
    if not len(weights) == len(codes) == count or not np.isfinite(weights).all():
        raise malformed("there must be one finite value for each id")
    return weights, ((codes.astype(np.int32) + _CODE_OF_ZERO) << _DROPPED_BITS).view(np.float32)
