"""The ways in which this project compiles a function with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: bool | str) -> Function:
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy", **options)(function))


def kernel(function: Function) -> Function:
    """A batch of work. It may allocate and return arrays."""
    return _compile(function)


def lean(function: Function) -> Function:
    """A hot loop over arrays that its caller owns; it can neither allocate nor return one.

    Without Numba's runtime there is no reference counting, which otherwise costs two atomic
    operations for every array of a NamedTuple at every call.
    """
    return _compile(function, _nrt=False)


def inline(function: Function) -> Function:
    """A small `lean` helper that is compiled into its callers."""
    return _compile(function, _nrt=False, forceinline=True)


def view(function: Function) -> Function:
    """A helper that returns a slice. Its source is pasted into its callers, so `lean` ones may use it."""
    return _compile(function, inline="always")
