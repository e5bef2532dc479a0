"""Which of a file's handles a thread reads through, as GDAL lets only one use each."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import rasterio
from rasterio.io import DatasetReader

from .grid import Box

_SPARES = threading.Semaphore(64)  # for all files together, far below any limit of open files


class Handles:
    """Each handle decodes for itself, so threads queue for the first wherever they share blocks."""

    def __init__(self, first: DatasetReader, source: str) -> None:
        self._first, self._source, self._lock = first, source, threading.Lock()
        self._block = first.block_shapes[0] if first.driver == "GTiff" else None
        self._idle: list[DatasetReader] = []

    @contextmanager
    def reading(self, box: Box) -> Iterator[DatasetReader]:
        spare = self._spare() if self._lock.locked() and self._has_whole_blocks(box) else None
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

    def _has_whole_blocks(self, box: Box) -> bool:
        return self._block is not None and all(
            start % block == 0 and size % block == 0
            for start, size, block in zip(box[:2], box.shape, self._block, strict=True)
        )

    def _spare(self) -> DatasetReader | None:
        try:
            return self._idle.pop()
        except IndexError:
            return rasterio.open(self._source) if _SPARES.acquire(blocking=False) else None
