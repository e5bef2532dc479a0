"""Settings of the whole process that a job needs, and gives back when it ends."""

import logging
import multiprocessing
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.errors import NotGeoreferencedWarning

_MOST_FILES = 10_240 if sys.platform == "darwin" else 65_536


class _Borrowed:
    """The first of any jobs that run at once takes the settings, and the last gives them back."""

    def __init__(self) -> None:
        self._lock, self._jobs, self._stack = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._jobs:
                for setting in (
                    _warning_filters,
                    _open_files,
                    _gdal_cache,
                    _start_method,
                    _library_settings,
                ):
                    self._stack.enter_context(setting())
            self._jobs += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._jobs -= 1
            if not self._jobs:
                self._stack.close()

    def borrow(self, setting: AbstractContextManager[object]) -> None:
        """Take a setting now, and give it back when the job ends."""
        with self._lock:
            self._stack.enter_context(setting)


job_settings = _Borrowed()
borrow = job_settings.borrow


@contextmanager
def changed(owner: object, name: str, value: object) -> Iterator[None]:
    """Set an attribute, such as a library's global, for a while."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


@contextmanager
def environment(**defaults: str) -> Iterator[None]:
    """Set those of these variables that the user has not set, for a while."""
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


@contextmanager
def _warning_filters() -> Iterator[None]:
    """Hide the libraries' warnings about what we check and say ourselves."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)
        warnings.filterwarnings("ignore", module="PIL")
        warnings.filterwarnings("ignore", category=RuntimeWarning, module="pyogrio")
        yield


@contextmanager
def _open_files() -> Iterator[None]:
    """Allow many. A process on macOS starts with 256, which a few dozen scenes would fill."""
    if sys.platform == "win32":
        yield
        return
    import resource

    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MOST_FILES if most == resource.RLIM_INFINITY else min(most, _MOST_FILES)
    if 0 <= allowed < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, most))


@contextmanager
def _gdal_cache() -> Iterator[None]:
    """Put back the size of GDAL's cache, which outlives rasterio's environment."""
    size = get_gdal_config("GDAL_CACHEMAX")
    try:
        yield
    finally:
        set_gdal_config("GDAL_CACHEMAX", size)


@contextmanager
def _start_method() -> Iterator[None]:
    """Leave multiprocessing's start method open, as scikit-learn's forests would fix it."""
    was_open = multiprocessing.get_start_method(allow_none=True) is None
    try:
        yield
    finally:
        default = multiprocessing.get_all_start_methods()[0]
        if was_open and multiprocessing.get_start_method(allow_none=True) == default:
            multiprocessing.set_start_method(None, force=True)


@contextmanager
def _library_settings() -> Iterator[None]:
    """Put back the logs that a job silences, and PyTorch's threads."""
    with ExitStack() as stack:
        for name in ("distributed", "optuna"):
            if name in sys.modules:
                logger = logging.getLogger(name)
                stack.callback(logger.setLevel, logger.level)
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
        yield
