"""Rows of numbers to and from text. A vector file has tens of millions, which would take most of a run."""

import numpy as np

from sinuhe.arrays.compiled import inline, lean

_SPACE, _TAB, _NEWLINE, _PLUS, _MINUS, _POINT, _ZERO, _LOWER_E, _UPPER_E = b" \t\n+-.0eE"
_MAX_POWER = 99
_POWERS = 10.0 ** np.arange(-_MAX_POWER, _MAX_POWER + 1)
_SIGNIFICANT_DIGITS = 7  # of a row's largest value: about what float32 holds
_MAX_DECIMALS = 15
LARGEST_VALUE = 1e15  # so that squared lengths fit in float32


def parse_rows(lines: list[str], width: int) -> tuple[np.ndarray, np.ndarray]:
    """float32[lines, width], and the indices of the lines that are not `width` plain decimal numbers."""
    text = np.frombuffer("\n".join([*lines, ""]).encode("ascii", "replace"), np.uint8)
    matrix, parsed = np.empty((len(lines), width), np.float32), np.empty(len(lines), np.bool_)
    _parse_rows(text, matrix, parsed)
    return matrix, np.flatnonzero(~parsed)


def format_rows(matrix: np.ndarray) -> list[str]:
    """One string for each row of finite values, with a space before each value."""
    largest = np.abs(matrix).max(axis=1).astype(np.float64)
    decimals = _SIGNIFICANT_DIGITS - np.ceil(np.log10(np.where(largest > 0, largest, 1))).astype(np.int64)
    if decimals.min() < 1 or decimals.max() > _MAX_DECIMALS:
        return ["".join(f" {value:.7g}" for value in row) for row in matrix.tolist()]
    text = np.empty(matrix.size * (_MAX_DECIMALS + 4) + len(matrix), np.uint8)
    start = _format_rows(np.ascontiguousarray(matrix, np.float32), decimals, text)
    return text[start:-1].tobytes().decode("ascii").split("\n")


@inline
def _read_digits(text: np.ndarray, position: int, value: float) -> tuple[float, int]:
    while _ZERO <= text[position] <= _ZERO + 9:
        value = value * 10 + (text[position] - _ZERO)
        position += 1
    return value, position


@inline
def _read_sign(text: np.ndarray, position: int) -> tuple[int, int]:
    negative = int(text[position] == _MINUS)
    return 1 - 2 * negative, position + negative + int(text[position] == _PLUS)


@inline
def _read_number(text: np.ndarray, position: int) -> tuple[float, int]:
    """The value, or NaN, and the position after it."""
    sign, start = _read_sign(text, position)
    digits, position = _read_digits(text, start, 0.0)
    if position == start:
        return np.nan, position
    power = 0.0
    if text[position] == _POINT:
        start = position + 1
        digits, position = _read_digits(text, start, digits)
        power = start - position
    if text[position] == _LOWER_E or text[position] == _UPPER_E:
        exponent_sign, start = _read_sign(text, position + 1)
        exponent, position = _read_digits(text, start, 0.0)
        power += exponent_sign * exponent if position > start else np.inf
    if abs(power) > _MAX_POWER or text[position] > _SPACE:
        return np.nan, position
    return sign * digits * _POWERS[int(power) + _MAX_POWER], position


@inline
def _skip_blanks(text: np.ndarray, position: int) -> int:
    while text[position] == _SPACE or text[position] == _TAB:
        position += 1
    return position


@lean
def _parse_rows(text: np.ndarray, matrix: np.ndarray, parsed: np.ndarray) -> None:
    position = 0
    for row in range(len(matrix)):
        valid = True
        for column in range(matrix.shape[1]):
            value, position = _read_number(text, _skip_blanks(text, position))
            matrix[row, column] = value
            valid &= abs(value) < LARGEST_VALUE
        position = _skip_blanks(text, position)
        parsed[row] = valid and text[position] == _NEWLINE
        while text[position] != _NEWLINE:
            position += 1
        position += 1


@inline
def _write_number(text: np.ndarray, position: int, value: float, decimals: int) -> int:
    """Write a space and the value so that they end before `position`, and return where they start."""
    digits = int(abs(value) * _POWERS[decimals + _MAX_POWER] + 0.5)
    written = 0
    while written <= decimals or digits > 0:
        if written == decimals:
            position -= 1
            text[position] = _POINT
        position -= 1
        text[position] = _ZERO + digits % 10
        digits //= 10
        written += 1
    if value < 0:
        position -= 1
        text[position] = _MINUS
    text[position - 1] = _SPACE
    return position - 1


@lean
def _format_rows(matrix: np.ndarray, decimals: np.ndarray, text: np.ndarray) -> int:
    """Fill `text` from its end, since digits come out last first. Returns where the text starts."""
    position = len(text)
    for row in range(len(matrix) - 1, -1, -1):
        position -= 1
        text[position] = _NEWLINE
        for column in range(matrix.shape[1] - 1, -1, -1):
            position = _write_number(text, position, matrix[row, column], decimals[row])
    return position
