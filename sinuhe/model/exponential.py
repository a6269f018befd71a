"""exp over an array. Numba calls the C library for each number; this loop vectorises."""

import math

import numpy as np

from sinuhe.arrays.compiled import lean

_LOWEST, _HIGHEST = -708.0, 709.0
_LOG_2_HIGH, _LOG_2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10  # their sum is log 2
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in the lowest bits
_TAYLOR = tuple(1 / math.factorial(power) for power in range(11, -1, -1))


@lean
def exponentiate(exponents: np.ndarray, powers: np.ndarray) -> None:
    """float64, to 14 digits. e^x = 2^n · e^r, with |r| ≤ log(2) / 2."""
    for place in range(len(exponents)):
        exponent = min(max(exponents[place], _LOWEST), _HIGHEST)
        rounded = np.float64(exponent * (1 / math.log(2)) + _ROUNDER)
        whole = rounded - _ROUNDER
        rest, series = exponent - whole * _LOG_2_HIGH - whole * _LOG_2_LOW, 0.0
        for coefficient in _TAYLOR:
            series = series * rest + coefficient
        scale = np.int64(rounded.view(np.int64) + 1023 << 52).view(np.float64)
        powers[place] = 0.0 if exponents[place] < _LOWEST else series * scale
