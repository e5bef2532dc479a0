"""Open files: how many there may be, and which handle a thread reads through."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rasterio.io import DatasetReader

from .datasets import open_dataset
from .grid import Window

_MOST_FILES = 10_240 if sys.platform == "darwin" else 65_536
_SPARES = threading.Semaphore(64)  # for all files together, far below any limit of open files


def allow_many_files() -> None:
    """Raise the limit of open files.

    A process on macOS starts with room for 256, which a few dozen scenes would fill.
    """
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _MOST_FILES if most == resource.RLIM_INFINITY else min(most, _MOST_FILES)
        if 0 <= allowed < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


class Handles:
    """A handle serves one thread at a time. Threads that share blocks queue for the first one,
    so that each block is decoded once."""

    def __init__(self, first: DatasetReader, source: str) -> None:
        self._first, self._source, self._lock = first, source, threading.Lock()
        self._block = first.block_shapes[0] if first.driver == "GTiff" else None
        self._idle: list[DatasetReader] = []

    @contextmanager
    def reading(self, window: Window) -> Iterator[DatasetReader]:
        spare = self._spare() if self._lock.locked() and self._has_whole_blocks(window) else None
        if spare is None:
            with self._lock:
                yield self._first
            return
        try:
            yield spare
        finally:
            self._idle.append(spare)

    def close(self) -> None:
        with self._lock:
            self._first.close()
        while self._idle:
            self._idle.pop().close()
            _SPARES.release()

    def _has_whole_blocks(self, window: Window) -> bool:
        return self._block is not None and all(
            start % block == 0 and size % block == 0
            for start, size, block in zip(window[:2], window.shape, self._block, strict=True)
        )

    def _spare(self) -> DatasetReader | None:
        try:
            return self._idle.pop()
        except IndexError:
            return open_dataset(self._source) if _SPARES.acquire(blocking=False) else None
