"""The one way that kernels are compiled: serial, cached and without the GIL."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for kernels, where they are plain integers. An unsigned index saves the test for a
# negative one, and a cast literal saves compiling a part once for each value.
int64: Callable[[Any], int] = cast(Any, np.int64)
uint64: Callable[[Any], int] = cast(Any, np.uint64)


def _compiler(cache: bool = True, **options: Any) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        if cache:
            with suppress(RuntimeError):  # No cache folder is writable: compile on every run.
                compiled.enable_caching()
        return cast(Function, compiled)

    return decorate


# Numba checks only a kernel's own file for changes: after editing a part that is used
# from another file, delete the __pycache__ folders.
kernel = _compiler()
"""A kernel that Python calls."""

part = _compiler(cache=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
"""A piece that only kernels call. It has no Python wrapper, so it compiles faster."""

inline_part = _compiler(
    _nrt=False, cache=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True
)
"""A piece that must be inlined, for its caller's loop to run in SIMD lanes."""

simd_part = _compiler(cache=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, fastmath=True)
"""A piece whose arithmetic may be reordered. It must never see NaN or infinity."""


lean_kernel = _compiler(_nrt=False)
"""A kernel that makes no arrays, and so need not count references to them."""

lean_part = _compiler(cache=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
"""A piece of a lean kernel."""


@contextmanager
def on_compile(callback: Callable[[], None]) -> Iterator[None]:
    """Call back whenever a kernel is compiled instead of being loaded from the cache."""

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            callback()

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
