"""How kernels are compiled and where they are cached."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
import platformdirs

from srtui.engine.formula import operators

# Division by zero gives inf, as in NumPy. Python never calls these, so no wrappers are built.
INNER: dict[str, Any] = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}

# Numba compiles a kernel again for each literal that it is called with, unless it is given a type.
typed = cast(Callable[[int], int], np.int64)


def _cache_folder() -> Path:
    # Numba checks only the entry point's own file, and would miss a change to what it calls.
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(operators.__file__)]
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources))
    # It also compiles afresh for each install, each Python and each Numba.
    digest.update(ascii([sources[0].parent, sys.version, numba.__version__]).encode())
    return platformdirs.user_cache_path("srtui") / "kernels" / digest.hexdigest()[:16]


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that allocates nothing, and so need not count references to arrays."""
    return cast(Function, numba.njit(_nrt=False, fastmath=False, **INNER)(function))


def allocating_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    return cast(Function, numba.njit(_nrt=True, **INNER)(function))


def spliced[Function: Callable[..., Any]](function: Function) -> Function:
    """Paste a thin kernel into its callers: Numba optimises a callee again at every level above."""
    return cast(Function, numba.njit(inline="always", **INNER)(function))


def summing_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel whose sums may be taken in any order, which lets them vectorise."""
    options = {"_nrt": False, "fastmath": {"reassoc", "contract"}, **INNER}
    return cast(Function, numba.njit(**options)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function of scalars into its caller's loop, so that the loop can vectorise."""
    return cast(Function, numba.njit(forceinline=True, **INNER)(function))


def entry_point[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile, once, a function that Python calls."""
    theirs = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_folder())
    try:
        compiled = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
        return cast(Function, compiled(function))
    finally:
        numba.config.CACHE_DIR = theirs


def is_compiled() -> bool:
    return any(_cache_folder().glob("*/race.*.nbc"))  # which comes last


def sole_compiler() -> AbstractContextManager[object]:
    from filelock import FileLock  # needed only once

    return FileLock(_cache_folder() / "compiling.lock")
