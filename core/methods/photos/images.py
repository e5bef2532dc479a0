"""A photo's pixels, upright and small, at a cost that does not grow with the camera."""

import base64
import io
import struct
import threading
from contextlib import nullcontext, suppress
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from ...arrays import Bytes
from .heif import HeifFile
from .photo import Photo

DAMAGED = "damaged or incomplete"
DAMAGE = (OSError, ValueError, SyntaxError, TypeError, LookupError, EOFError, struct.error)
"""What Pillow raises on a bad file."""

_FORMATS = ("JPEG", "HEIF", "PNG", "TIFF", "WEBP")
_MOST_PIXELS = 65_000_000
_MOST_JPEG_PIXELS = 260_000_000  # a baseline JPEG is decoded straight to an eighth of its width
_LARGE = 4_000_000  # pixels held while decoding
_PREVIEW = (640, 640)
_one_large_at_a_time = threading.Lock()


def open_image(path: Path) -> Image.Image:
    """Open an image, reading only its header."""
    return Image.open(path, formats=_FORMATS)


def too_large(image: Image.Image) -> bool:
    baseline = image.format in ("JPEG", "MPO") and not image.info.get("progressive")
    return image.width * image.height > (_MOST_JPEG_PIXELS if baseline else _MOST_PIXELS)


def is_whole(photo: Photo) -> bool:
    """Tell whether a photo's file is whole, and leave it out if not."""
    return pixels(photo, 224) is not None


def pixels(photo: Photo, side: int) -> Bytes | None:
    """Read the whole view as a square. A photo that cannot be decoded is left out, with None."""
    try:
        image = _upright(photo, side).resize((side, side), Image.Resampling.BICUBIC)
    except DAMAGE:
        photo.leave_out(DAMAGED)
        return None
    return np.asarray(image)


def thumbnail(photo: Photo, side: int) -> str:
    """Make a thumbnail as an address that a page can hold, or "" if the file is gone."""
    try:
        image, file = _upright(photo, side), io.BytesIO()
    except DAMAGE:
        return ""
    image.thumbnail((side, side))
    image.save(file, "JPEG", quality=70, comment=b"")
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def _upright(photo: Photo, side: int) -> Image.Image:
    """Decode a photo upright, and no smaller than `side` unless the file is."""
    with open_image(photo.path) as file:
        whole = file.width * file.height
        file.draft("RGB", (side, side))
        held = whole if file.info.get("progressive") else file.width * file.height
        with _one_large_at_a_time if held > _LARGE else nullcontext():
            image = file.decoded() if isinstance(file, HeifFile) else file
            image = _in_colour(image).reduce(max(min(image.size) // (2 * side), 1))
        turned = False
        with suppress(*DAMAGE):  # bad tags do not spoil good pixels
            turned = image.getexif().get(ExifTags.Base.Orientation, 1) > 1
            ImageOps.exif_transpose(image, in_place=True)
        if turned or file.format not in ("JPEG", "MPO", "PNG"):
            _keep_preview(photo, image.copy())
    return image


def _in_colour(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        image = image.point(lambda value: value / 257)
    return image if image.mode == "RGB" else image.convert("RGB")


def _keep_preview(photo: Photo, image: Image.Image) -> None:
    with suppress(OSError):  # the cache has warned already if its folder cannot be written
        if not photo.preview.exists():
            photo.preview.parent.mkdir(parents=True, exist_ok=True)
            image.thumbnail(_PREVIEW)
            image.save(photo.preview, quality=80)
