"""A TIFF's table of blocks, and a copy of the file that holds only some of them.

The blocks stay compressed as they are, so the copy costs no decoding and gives the same pixels.
GDAL reads the blocks that it lacks as nodata.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..raster.grid import Window

_WIDTH, _HEIGHT, _STRIP_ROWS, _TILE_WIDTH, _TILE_HEIGHT = 256, 257, 278, 322, 323
_OF_TILES, _OF_STRIPS = (324, 325), (273, 279)  # the tags of the blocks' offsets and sizes
_POINTERS = (330, 34665, 34853)  # to other directories, which are not copied
_LONG8 = 16
_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 16: 8, 17: 8}
_LARGEST_TAG = 2**26


class Tag(NamedTuple):
    type: int
    length: int
    value: bytes


@dataclass(frozen=True)
class Directory:
    """The tags of a TIFF's first image, which is the one of full resolution."""

    order: str
    """Of the bytes in a number, as `struct` writes it."""
    tags: dict[int, Tag]

    @classmethod
    def read(cls, read: Callable[[int, int], bytes]) -> Directory:
        """Parse a TIFF or BigTIFF. `read` takes a start and a number of bytes."""
        start = read(0, 16)
        order = {b"II": "<", b"MM": ">"}[start[:2]]
        version = struct.unpack_from(f"{order}H", start, 2)[0]
        counter, pointer = {42: ("H", "I"), 43: ("Q", "Q")}[version]
        width, counter_width = struct.calcsize(order + pointer), struct.calcsize(order + counter)
        (position,) = struct.unpack_from(order + pointer, start, width)
        (count,) = struct.unpack(order + counter, read(position, counter_width))
        entry = struct.Struct(f"{order}HH{pointer}{width}s")
        entries = read(position + counter_width, min(count, 1000) * entry.size)
        tags = {}
        for code, kind, length, value in entry.iter_unpack(entries):
            size = _BYTES.get(kind, 0) * length
            if code not in _POINTERS and 0 < size < _LARGEST_TAG:
                (place,) = struct.unpack(order + pointer, value)
                whole = read(place, size) if size > width else value
                tags[code] = Tag(kind, length, whole[:size])
        return cls(order, tags)

    @property
    def offsets(self) -> Array:
        return self._numbers(self._block_tags[0])

    @property
    def sizes(self) -> Array:
        return self._numbers(self._block_tags[1])

    def blocks_in(self, window: Window) -> Array:
        """List the stored blocks that a window touches."""
        height, width = self._numbers(_HEIGHT)[0], self._numbers(_WIDTH)[0]
        if _TILE_WIDTH in self.tags:
            rows, cols = self._numbers(_TILE_HEIGHT)[0], self._numbers(_TILE_WIDTH)[0]
        else:
            rows, cols = (
                self._numbers(_STRIP_ROWS)[0] if _STRIP_ROWS in self.tags else height,
                width,
            )
        numbers = np.arange(len(self.sizes)).reshape(-1, -(-height // rows), -(-width // cols))
        down = slice(window.row // rows, -(-(window.row + window.height) // rows))
        across = slice(window.col // cols, -(-(window.col + window.width) // cols))
        blocks = numbers[:, down, across].ravel()
        return blocks[self.sizes[blocks] > 0]

    def head(self, blocks: Array, positions: Array) -> bytes:
        """Make the start of a BigTIFF that has only these blocks, at these positions after it."""
        offsets, sizes = np.zeros((2, len(self.sizes)), f"{self.order}u8")
        sizes[blocks] = self.sizes[blocks]
        offsets[blocks] = positions + len(self._packed(offsets, sizes))
        return self._packed(offsets, sizes)

    def _packed(self, offsets: Array, sizes: Array) -> bytes:
        tags = dict(self.tags)
        for code, numbers in zip(self._block_tags, (offsets, sizes), strict=True):
            tags[code] = Tag(_LONG8, len(numbers), numbers.tobytes())
        mark = b"II" if self.order == "<" else b"MM"
        table = mark + struct.pack(f"{self.order}HHHQQ", 43, 8, 0, 16, len(tags))
        end, values = len(table) + 20 * len(tags) + 8, b""
        for code, (kind, length, value) in sorted(tags.items()):
            inline = value if len(value) <= 8 else struct.pack(f"{self.order}Q", end + len(values))
            table += struct.pack(f"{self.order}HHQ8s", code, kind, length, inline)
            if len(value) > 8:
                values += value + bytes(len(value) % 2)
        return table + bytes(8) + values

    @property
    def _block_tags(self) -> tuple[int, int]:
        return _OF_TILES if _TILE_WIDTH in self.tags else _OF_STRIPS

    def _numbers(self, code: int) -> Array:
        tag = self.tags[code]
        return np.frombuffer(tag.value, f"{self.order}u{_BYTES[tag.type]}").astype(np.int64)
