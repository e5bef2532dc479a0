"""The one way in which kernels are compiled. Importing numba is slow, so only kernels do."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_LANES = hashlib.sha256(Path(__file__).with_name("lanes.py").read_bytes()).hexdigest()


class _Cache(FunctionCache):
    """Loads a kernel without first loading numba's compiler, which takes longer than many jobs.

    Compiled code needs only numba's runtime, unless it hashes text, which no kernel does.
    """

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """numba notices a change in a kernel's own file, but not in `lanes`, which many use."""
        return (*super()._index_key(signature, codegen), _LANES)

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use, keep the result on disk, and run without the GIL."""
    return _compiled(function, "never")


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Compile a part of a kernel in the same file into it, as passing arrays to a call is slow."""
    return _compiled(function, "always")


def _compiled[F: Callable[..., Any]](function: F, inline: str) -> F:
    dispatcher = numba.njit(nogil=True, error_model="numpy", inline=inline)(function)
    dispatcher._cache = _Cache(function)
    return cast("F", dispatcher)
