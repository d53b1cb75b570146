"""How kernels are compiled, and the few machine operations that Numba does not offer.

Kernels never allocate: NumPy makes the arrays and passes them in. That lets them run without
Numba's reference counts, which are atomic and would dominate the inner loops. They do not use
`:=`, which Numba cannot always type.
"""

import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Numba tests a signed index for being negative at each use, and makes a float of signed + unsigned.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)

# How many look-ups ahead a loop asks for memory: about what one core can have in flight.
AHEAD = 16


def _cache_folder() -> Path:
    # Numba notices a change to a kernel's own file, but not to a file that it inlines from.
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    digest = hashlib.sha256(b"".join(text for text in sources if b"lmscore.kernels" in text))
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("lmscore-kernels")
    return Path(root, digest.hexdigest()[:16])


numba.config.CACHE_DIR = str(_cache_folder())

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL."""
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """Compile a function that only kernels call."""
    compiler = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
    return cast(Function, compiler(function))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(array.data, [index])


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] + [cgutils.int32_t] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep, data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), read, keep, data])
        return context.get_dummy_value()

    return types.void(array, index), generate


def _eight_bytes(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(array, index), generate


def _lowest_bit(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(bits), generate


def _clock(_: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        timespec = cgutils.alloca_once(builder, ir.ArrayType(ir.IntType(64), 2))
        kind = ir.FunctionType(cgutils.int32_t, [cgutils.int32_t, timespec.type])
        function = cgutils.get_or_insert_function(builder.module, kind, "clock_gettime")
        builder.call(function, [cgutils.int32_t(time.CLOCK_MONOTONIC), timespec])
        seconds, nanoseconds = cgutils.unpack_tuple(builder, builder.load(timespec))
        return builder.add(builder.mul(seconds, seconds.type(10**9)), nanoseconds)

    return types.int64(), generate


# Start loading array[index] into the cache. An index out of range is harmless.
prefetch: Callable[[Array, Any], None] = intrinsic(_prefetch)
# The bytes array[index : index + 8] as one little-endian integer.
eight_bytes: Callable[[Array, Any], Any] = intrinsic(_eight_bytes)
# The position of the lowest set bit of a 64-bit integer, or 64.
lowest_bit: Callable[[Any], int] = intrinsic(_lowest_bit)
# Nanoseconds, on the same clock as `deadline_in`.
clock: Callable[[], int] = intrinsic(_clock)


def deadline_in(seconds: float) -> int:
    return time.clock_gettime_ns(time.CLOCK_MONOTONIC) + int(seconds * 1e9)
