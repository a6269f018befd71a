"""The ways in which this project compiles a function with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, register_jitable

from sinuhe.arrays.kernel_cache import cache_for

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba's int() keeps a narrow integer narrow. These change the machine type, and tell mypy of an int.
as_int = cast(Callable[[Any], int], np.int64)
as_index = cast(Callable[[Any], int], np.uint32)  # unsigned, which spares the test for a negative index


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher: Any = njit(**options)(function)
    dispatcher._cache = cache_for(function)
    return cast(Function, dispatcher)


def _register(function: Function, **options: bool | set[str]) -> Function:
    """No entry from Python: with many arrays, that takes longer to compile and load than the code itself."""
    compiler = register_jitable(_nrt=False, error_model="numpy", no_cfunc_wrapper=True, **options)
    return cast(Function, compiler(function))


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
    """A `lean` helper that is compiled into its callers. Called from Python, it is plain Python."""
    return _register(function, forceinline=True)


def routine(function: Function) -> Function:
    """Like `inline`, for a helper that is too large to copy."""
    return _register(function)


def summing(function: Function) -> Function:
    """An `inline` helper whose sums may be reordered, so that they vectorise."""
    return _register(function, forceinline=True, fastmath={"reassoc", "contract", "nsz"})


def view(function: Function) -> Function:
    """A helper that returns a slice. Its source is pasted into its callers, so `lean` ones may use it."""
    return _compile(function, inline="always")


@intrinsic
def _prefetch(_: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        held, word = context.make_array(array)(context, builder, arguments[0]), ir.IntType(32)
        offset = builder.mul(
            context.cast(builder, arguments[1], row, types.intp), builder.extract_value(held.strides, 0)
        )
        address = builder.gep(builder.bitcast(held.data, ir.IntType(8).as_pointer()), [offset])
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, word(0), word(3), word(1)])  # for reading; keep it; it is data
        return context.get_dummy_value()

    return types.void(array, row), generate


# Start to load `array[row]` into the cache. It never faults, whatever the row.
prefetch = cast(Callable[[np.ndarray, int], None], _prefetch)
