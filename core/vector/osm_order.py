"""OpenStreetMap files as GDAL needs them: nodes, then ways, then relations, and none deleted.

Overpass writes ways before their nodes, and JOSM keeps what its user has deleted.
"""

import mmap
import zlib
from array import array
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from xml.parsers import expat

import numpy as np

from ..arrays import Array

_RANKS = {"node": 1, "way": 2, "relation": 3}
_HEAD, _TAIL, _DELETED = 0, 4, -1
_PBF_RANKS = {1: 1, 2: 1, 3: 2, 4: 3}  # by the field of a PrimitiveGroup
_LARGEST_BLOCK = 32 * 2**20  # by the format's rules


def in_order(path: Path, folder: Path) -> Path:
    """Give the file itself if it is in order, or else write an ordered copy in the folder.

    A damaged file raises a ValueError.
    """
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        try:
            starts, ranks = _blocks(data) if path.suffix.lower() == ".pbf" else _elements(data)
        except (expat.ExpatError, zlib.error, LookupError) as error:
            raise ValueError(error) from None
        if (np.diff(ranks) >= 0).all():
            return path
        changes = np.flatnonzero(np.diff(ranks, prepend=_TAIL + 1))
        runs = list(pairwise([*starts[changes].tolist(), len(data)]))
        with (folder / path.name).open("wb") as copy, memoryview(data) as view:
            for run in np.argsort(ranks[changes], kind="stable"):
                if ranks[changes[run]] != _DELETED:
                    copy.write(view[slice(*runs[run])])
    return folder / path.name


def _elements(data: mmap.mmap) -> tuple[Array, Array]:
    """Find where each element of an XML file starts, and its rank in the order."""
    found, depth, parser = array("q", [0, _HEAD, 0]), 0, expat.ParserCreate()

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth == 2:
            gone = attributes.get("action") == "delete" or attributes.get("visible") == "false"
            rank = _DELETED if gone else _RANKS.get(name, _HEAD)
            number = int(attributes["id"]) if rank > 0 else 0
            found.extend((parser.CurrentByteIndex, rank, number))

    def end(_: str) -> None:
        nonlocal depth
        depth -= 1
        if not depth:
            found.extend((parser.CurrentByteIndex, _TAIL, 0))

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.ParseFile(data)
    starts, ranks, ids = np.array(found).reshape(-1, 3).T
    # Overpass may repeat an element without its tags. The longest one stays.
    order = np.lexsort((-np.diff(starts, append=len(data)), ids, ranks))
    repeated = order[1:][(np.diff(ids[order]) == 0) & (np.diff(ranks[order]) == 0)]
    ranks[repeated[ranks[repeated] != _HEAD]] = _DELETED
    return starts, ranks


def _blocks(data: mmap.mmap) -> tuple[Array, Array]:
    """Find where each block of a PBF file starts, and the rank of its first element."""
    starts, ranks, at = [], [], 0
    while at < len(data):
        starts.append(at)
        body = at + 4 + int.from_bytes(data[at : at + 4])
        header = dict(_fields(data[at + 4 : body]))
        at = body + _varint(header[3], 0)[0]
        if header[1] != b"OSMData":
            ranks.append(_HEAD)
            continue
        blob = dict(_fields(data[body:at]))
        block = blob.get(1) or zlib.decompressobj().decompress(blob[3], _LARGEST_BLOCK)
        groups = (group for number, group in _fields(block) if number == 2 and group)
        ranks.append(next((_PBF_RANKS[group[0] >> 3] for group in groups), ranks[-1]))
    return np.array(starts), np.array(ranks)


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """Read the number and the bytes of each field of a protocol buffer."""
    at = 0
    while at < len(message):
        key, start = _varint(message, at)
        size, at = _varint(message, start)
        if key & 7 == 2:  # text or a message, of that size
            start, at = at, at + size
        yield key >> 3, message[start:at]


def _varint(message: bytes, start: int) -> tuple[int, int]:
    """Read a whole number of seven bits to a byte, and say where it ends."""
    value = 0
    for count, byte in enumerate(message[start : start + 10]):
        value |= (byte & 127) << 7 * count
        if byte < 128:
            return value, start + count + 1
    raise ValueError("it ends too soon")
