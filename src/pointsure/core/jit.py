"""The one way that kernels are compiled: serial, cached and without the GIL."""

import ast
import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for kernels, where they are plain integers. An unsigned index saves the test for a
# negative one, and a cast literal saves compiling a part once for each value.
int64: Callable[[Any], int] = cast(Any, np.int64)
uint64: Callable[[Any], int] = cast(Any, np.uint64)


_ROOT = Path(__file__).parents[2]
_FIRST_DEFINITION = re.compile(rb"^(@|def |class )", re.MULTILINE)


@cache
def _file_of(module: str) -> Path | None:
    """Return the source of a module of this package, or None for any other name."""
    if module.partition(".")[0] != "pointsure":
        return None
    path = _ROOT.joinpath(*module.split("."))
    files = (path.with_suffix(".py"), path / "__init__.py")
    return next((file for file in files if file.is_file()), None)


def _imported(text: bytes, package: str) -> Iterator[str]:
    """Yield each name that a module imports, in full: any of them may be a module.

    Kernels see only globals, whose imports stand before the first definition (the linter holds
    this). Parsing only that far takes a tenth of the time.
    """
    try:
        tree = ast.parse(_FIRST_DEFINITION.split(text, maxsplit=1)[0])
    except SyntaxError:  # What looked like a definition was a line of a docstring.
        tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)


@cache
def _source(file: Path) -> tuple[bytes, list[Path]]:
    """Return a module's hash, and the files of this package that it imports."""
    text = file.read_bytes()
    package = ".".join(file.parent.parts[len(_ROOT.parts) :])
    files = map(_file_of, _imported(text, package))
    return hashlib.sha256(text).digest(), [each for each in files if each]


@cache
def _source_key(file: Path) -> str:
    """Hash a module with all that it imports from this package, directly or not."""
    files = [file]
    for each in files:
        files += [new for new in dict.fromkeys(_source(each)[1]) if new not in files]
    return hashlib.sha256(b"".join(_source(each)[0] for each in files)).hexdigest()[:16]


class _Cache(caching.FunctionCache):
    """Numba watches only a kernel's own file, yet compiles parts and constants of others into it.

    The key is in the name of the cache's file, so that a stale one is never even opened.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        key = _source_key(Path(function.__code__.co_filename))
        name = f"{self._impl.filename_base}-{key}"
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, name, key)


def _compiler(cache: bool = True, **options: Any) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
        if cache:
            with suppress(RuntimeError):  # No cache folder is writable: compile on every run.
                compiled._cache = _Cache(function)
        return cast(Function, compiled)

    return decorate


kernel = _compiler()
"""A kernel that Python calls."""

part = _compiler(cache=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
"""A piece that only kernels call. It has no Python wrapper, so it compiles faster."""

inline_part = _compiler(
    _nrt=False, cache=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True
)
"""A piece that must be inlined, for its caller's loop to run in SIMD lanes."""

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
