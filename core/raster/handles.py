"""The handles through which threads read one file side by side."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rasterio.io import DatasetReader

from .datasets import open_dataset
from .grid import TILE, Window

_HANDLES = 8  # of one file
_SPARES = threading.Semaphore(64)  # for all files together, far below any limit of open files

type _Handle = tuple[DatasetReader, threading.Lock]


class Handles:
    """A handle serves one thread at a time, and keeps the blocks that it has decoded.

    So a tiled GeoTIFF is dealt out to the handles in upright stripes, and each block is decoded
    once, whichever tiles and halos need it. Any other file is one stripe.
    """

    def __init__(self, first: DatasetReader, source: str) -> None:
        self._first: _Handle = first, threading.Lock()
        self._source, self._version = source, _version(source)
        block = first.block_shapes[0][1] if first.driver == "GTiff" else first.width
        self._stripe = -(-TILE // block) * block
        self._handles, self._opening = {0: self._first}, threading.Lock()

    def stripes(self, window: Window) -> list[Window]:
        """Split a window into the parts that one handle reads."""
        first, end = window.col // self._stripe * self._stripe, window.col + window.width
        return [
            Window(window.row, col, window.height, self._stripe).clip(window)
            for col in range(first, end, self._stripe)
        ]

    @contextmanager
    def reading(self, window: Window) -> Iterator[DatasetReader]:
        number = window.col // self._stripe % _HANDLES
        with self._opening:
            if number not in self._handles:
                self._handles[number] = self._spare()
        dataset, lock = self._handles[number]
        with lock:
            yield dataset

    def close(self) -> None:
        for dataset, lock in set(self._handles.values()):
            with lock:
                if dataset is not self._first[0] and not dataset.closed:
                    _SPARES.release()
                dataset.close()

    def _spare(self) -> _Handle:
        """Open the file again, unless its name now leads to another."""
        is_same = not self._first[0].closed and _version(self._source) == self._version
        if not (is_same and _SPARES.acquire(blocking=False)):
            return self._first
        return open_dataset(self._source), threading.Lock()


def _version(source: str) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        found = Path(source).stat()
        return found.st_ino, found.st_mtime_ns
    return None
