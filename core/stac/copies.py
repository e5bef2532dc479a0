"""Local copies of the parts of remote GeoTIFFs that an area needs."""

from __future__ import annotations

import hashlib
import secrets
import struct
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from rasterio.errors import RasterioError
from rasterio.io import MemoryFile

from ..arrays import Array
from ..feedback import Feedback
from ..raster.grid import Grid
from .tiff import Directory
from .web import FetchError, Web

_HEADER = 2**14  # bytes that hold the whole directory of most files
_GAP = 64  # bytes between two blocks that are fetched rather than asked around
_LONGEST_SPAN = 2 * 2**20
_MARGIN = 3  # pixels, for resampling
_NOT_A_TIFF = "one of its files is not a whole GeoTIFF"

type Read = Callable[[str, range], bytes]


@dataclass
class Remote:
    """A GeoTIFF at an address, of which only the directory has been read."""

    name: str
    address: str
    directory: Directory
    grid: Grid


@dataclass(frozen=True, eq=False)
class Copy:
    """A GeoTIFF with some of the blocks of a remote one. It exists only once it is whole."""

    address: str
    path: Path
    head: bytes
    spans: list[tuple[range, int]]
    """The bytes to ask for, and where they go after the head."""

    @property
    def size(self) -> int:
        return sum(len(span) for span, _ in self.spans)


class Copier:
    """It fetches many files at once into a folder, and skips those that an earlier run left."""

    def __init__(self, web: Web, read: Read, folder: Path) -> None:
        self._web, self._read, self.folder = web, read, folder
        self._remotes: dict[str, Remote | FetchError] = {}

    def inspect(self, addresses: Iterable[str]) -> dict[str, Remote | FetchError]:
        """Read the files' directories, or find why each cannot be read."""
        addresses = list(dict.fromkeys(addresses))
        new = [address for address in addresses if address not in self._remotes]
        for address, found in zip(new, self._web.each(self._directory, new), strict=True):
            self._remotes[address] = found if isinstance(found, FetchError) else _at(address, found)
        return {address: self._remotes[address] for address in addresses}

    def plan(self, remote: Remote, area: Grid) -> Copy:
        """Work out the copy that covers an area."""
        directory = remote.directory
        windows = area.crop(area.window.pad(_MARGIN)).footprints_in(remote.grid)
        parts = [directory.blocks_in(w.pad(_MARGIN).clip(remote.grid.window)) for w in windows]
        blocks = np.unique(np.concatenate([np.empty(0, np.int64), *parts]))
        blocks = blocks[np.argsort(directory.offsets[blocks])]
        spans, positions = _spans(directory.offsets[blocks], directory.sizes[blocks])
        head = directory.head(blocks, positions)
        key = hashlib.sha256(remote.address.partition("?")[0].encode() + head).hexdigest()
        return Copy(remote.address, self.folder / f"{key[:32]}.tif", head, spans)

    def fetch(self, copies: Sequence[Copy], feedback: Feedback) -> dict[Copy, FetchError]:
        """Make the copies that do not exist yet, and give the failures."""
        copies = [copy for copy in copies if not copy.path.exists()]
        drafts = {copy: self.folder / f"{secrets.token_hex(8)}.part" for copy in copies}
        tasks = [(copy, *span) for copy in copies for span in copy.spans]
        left = Counter(copy for copy, _, _ in tasks)
        failed: dict[Copy, FetchError] = {}

        def fetch_span(task: tuple[Copy, range, int]) -> None:
            copy, span, position = task
            if copy in failed:
                return
            content = self._read(copy.address, span)
            if len(content) < len(span):
                raise FetchError(_NOT_A_TIFF)
            with drafts[copy].open("r+b") as draft:
                draft.seek(len(copy.head) + position)
                draft.write(content)

        for copy in copies:
            (drafts[copy] if copy.spans else copy.path).write_bytes(copy.head)
        done, total = 0, sum(copy.size for copy in copies)
        for (copy, span, _), error in zip(tasks, self._web.each(fetch_span, tasks), strict=True):
            if error:
                failed.setdefault(copy, error)
            left[copy] -= 1
            if not left[copy] and copy not in failed:
                drafts[copy].replace(copy.path)
            done += len(span)
            feedback.progress(done / total)
        return failed

    def _directory(self, address: str) -> Directory:
        @cache
        def start() -> bytes:
            return self._read(address, range(_HEADER))

        def read(position: int, size: int) -> bytes:
            if position + size <= _HEADER:
                return start()[position : position + size]
            return self._read(address, range(position, position + size))

        try:
            return Directory.read(read)
        except (KeyError, struct.error):
            raise FetchError(_NOT_A_TIFF) from None


def _at(address: str, directory: Directory) -> Remote | FetchError:
    """Let GDAL say where a file lies, from a copy without any block."""
    nothing = np.empty(0, np.int64)
    try:
        with MemoryFile(directory.head(nothing, nothing)) as file, file.open() as dataset:
            grid = Grid(dataset.crs, dataset.transform, dataset.height, dataset.width)
    except (RasterioError, KeyError, ValueError):
        return FetchError(_NOT_A_TIFF)
    if not grid.crs:
        return FetchError("one of its files has no coordinate system")
    return Remote(urlsplit(address).path.rpartition("/")[2], address, directory, grid)


def _spans(offsets: Array, sizes: Array) -> tuple[list[tuple[range, int]], Array]:
    """Join blocks that follow each other into requests, and give each block's new position."""
    spans: list[tuple[range, int]] = []
    positions = []
    for offset, size in zip(offsets.tolist(), sizes.tolist(), strict=True):
        last, position = spans[-1] if spans else (range(0), 0)
        if last and offset - last.stop <= _GAP and offset + size - last.start <= _LONGEST_SPAN:
            spans[-1] = range(last.start, max(last.stop, offset + size)), position
        else:
            spans.append((range(offset, offset + size), position + len(last)))
        span, position = spans[-1]
        positions.append(position + offset - span.start)
    return spans, np.array(positions, np.int64)
