"""HEIC files for Pillow, through libheif's C interface.

conda-forge has no build of the binding pillow-heif for the engine's Python.
"""

import ctypes
import ctypes.util
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint32, c_void_p
from functools import cache
from typing import Any

from PIL import Image, ImageFile

_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"mif1", b"msf1")
_RGB, _INTERLEAVED = 1, 10
_MOST_BYTES = 200 * 2**20


class _Outcome(ctypes.Structure):
    _fields_ = (("code", c_int), ("subcode", c_int), ("message", c_char_p))


_RESULTS = {
    "context_alloc": c_void_p,
    "context_read_from_memory_without_copy": _Outcome,
    "context_get_primary_image_handle": _Outcome,
    "image_handle_get_metadata_size": c_size_t,
    "image_handle_get_metadata": _Outcome,
    "decode_image": _Outcome,
    "image_get_plane_readonly": c_void_p,
}


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(ctypes.util.find_library("heif") or "heif")
    for name, result in _RESULTS.items():
        getattr(library, f"heif_{name}").restype = result
    return library


def _call(name: str, *arguments: object) -> Any:
    result = getattr(_library(), f"heif_{name}")(*arguments)
    if isinstance(result, _Outcome) and result.code:
        raise OSError(result.message)
    return result


@contextmanager
def _primary(content: bytes) -> Iterator[c_void_p]:
    with ExitStack() as held:
        context, handle = c_void_p(_call("context_alloc")), c_void_p()
        held.callback(_call, "context_free", context)
        size = c_size_t(len(content))
        _call("context_read_from_memory_without_copy", context, content, size, None)
        _call("context_get_primary_image_handle", context, byref(handle))
        held.callback(_call, "image_handle_release", handle)
        yield handle


def _exif(handle: c_void_p) -> bytes:
    block = c_uint32()
    if not _call("image_handle_get_list_of_metadata_block_IDs", handle, b"Exif", byref(block), 1):
        return b""
    data = ctypes.create_string_buffer(_call("image_handle_get_metadata_size", handle, block))
    _call("image_handle_get_metadata", handle, block, data)
    return data.raw[4 + int.from_bytes(data.raw[:4]) :]  # it starts with its own offset


def _cut_short(content: bytes) -> bool:
    """Tell a file that ends early. It is a row of boxes, each starting with its length."""
    end, kind = 0, b""
    while kind != b"mdat" and end < len(content):
        length = int.from_bytes(content[end : end + 4])
        kind = content[end + 4 : end + 8]
        end += (int.from_bytes(content[end + 8 : end + 16]) if length == 1 else length) or (
            len(content) - end
        )
    return end > len(content)


class HeifFile(ImageFile.ImageFile):
    """libheif turns the picture upright, so the EXIF orientation must not be applied again."""

    format = "HEIF"

    def _open(self) -> None:
        self._content = self.fp.read(_MOST_BYTES) if self.fp else b""
        with _primary(self._content) as handle:
            self._mode = "RGB"
            self._size = (
                _call("image_handle_get_width", handle),
                _call("image_handle_get_height", handle),
            )
            if exif := _exif(handle):
                self.info["exif"] = exif

    def decoded(self) -> Image.Image:
        if _cut_short(self._content):  # libheif would leave the lost tiles blank
            raise EOFError
        with _primary(self._content) as handle, ExitStack() as held:
            image, stride = c_void_p(), c_int()
            _call("decode_image", handle, byref(image), _RGB, _INTERLEAVED, None)
            held.callback(_call, "image_release", image)
            plane = _call("image_get_plane_readonly", image, _INTERLEAVED, byref(stride))
            width, height = (
                _call(f"image_get_{side}", image, _INTERLEAVED) for side in ("width", "height")
            )
            rows = ctypes.string_at(plane, stride.value * height)
            return Image.frombytes("RGB", (width, height), rows, "raw", "RGB", stride.value)


Image.register_open(
    "HEIF", HeifFile, lambda start: start[4:8] == b"ftyp" and start[8:12] in _BRANDS
)
