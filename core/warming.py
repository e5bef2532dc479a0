"""What an idle engine does so that its job starts at once: it imports, and loads compiled code."""

import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from .catalogue import CATALOGUE, Algorithm

_FIRST = ("jobs.assessing", "jobs.regional", "learn.blend", "learn.extra_trees", "learn.logistic")
_ON_DEMAND = (
    "assess.warped_kernels",
    "learn.linear",
    "learn.networks",
    "learn.perceptron",
    "learn.random_forest",
    "learn.svm",
    "assess.report",
)
# These jobs need large libraries of their own.
_LEFT_OUT = ("clustering", "download", "photo_")


def warming_steps() -> Iterator[object]:
    """Take one short step at a time, the most needed first, so that a job need not wait for all."""
    for name in _FIRST:
        yield import_module(f".{name}", __package__)
    yield from _load_kernels()
    yield _import_lightgbm()
    modules = (own.module for own in CATALOGUE.values() if own.module)
    jobs = [f"jobs.{name}" for name in modules if not name.startswith(_LEFT_OUT)]
    for name in (*jobs, *_ON_DEMAND):
        yield import_module(f".{name}", __package__)
    yield from _load_kernels()
    yield import_module(".parallel", __package__).single_threaded()


def preload(algorithm: Algorithm) -> None:
    """Import what one algorithm needs, in a process that runs nothing else."""
    if algorithm.module:
        import_module(f".jobs.{algorithm.module}", __package__)
    if algorithm.id in ("train", "fusemaps"):  # which use it by default
        _import_lightgbm()


def imported_kernels() -> list[Any]:
    """Find the kernels that Python calls. One that another calls is compiled into that one."""
    from numba.core.dispatcher import Dispatcher

    modules = [own for name, own in list(sys.modules.items()) if name.startswith(f"{__package__}.")]
    values = (value for module in modules for value in vars(module).values())
    kernels = dict.fromkeys(value for value in values if isinstance(value, Dispatcher))
    called = {(own.__module__, name) for own in kernels for name in own.py_func.__code__.co_names}
    whole = (own for own in kernels if own.targetoptions.get("inline") != "always")
    return [own for own in whole if (own.__module__, own.__name__) not in called]


def _load_kernels() -> Iterator[object]:
    """Load what set-up has compiled for this processor, and compile nothing."""
    for kernel in imported_kernels():
        cache, codegen = kernel._cache, kernel.targetctx.codegen()
        for key in cache._cache_file._load_index():
            if key == cache._index_key(key[0], codegen):
                yield kernel.compile(key[0])


def _import_lightgbm() -> object:
    """Import it without scikit-learn, which is slow and serves only its wrappers."""
    hidden: dict[str, Any] = {} if "sklearn" in sys.modules else {"sklearn": None}
    sys.modules.update(hidden)
    try:
        return import_module("lightgbm")
    finally:
        for name in hidden:
            del sys.modules[name]
