"""Every file below a folder, as a photo or with the reason why it is none."""

import hashlib
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from ...catalogue import Layer
from ...errors import LandweaveError
from ...feedback import Feedback
from ...outputs import is_scratch
from ...parallel import thread_map
from ...process import borrow, changed
from ...text import plural
from .geotags import read_geotags
from .images import DAMAGE, DAMAGED, open_image, too_large
from .photo import Photo

MAX_FILES = 100_000
NOT_A_PHOTO = "not a JPEG, HEIC, PNG, TIFF or WebP"
_UNREADABLE = "cannot be opened"
_PHOTO_ENDINGS = (".jpg", ".jpeg", ".heic", ".heif", ".png", ".webp")


def find_photos(folder: Layer, threads: int, feedback: Feedback) -> list[Photo]:
    """List a folder's photos by name, with their EXIF. The first subfolder is the source."""
    root = Path(folder.source).expanduser().absolute()
    if not root.is_dir():
        raise LandweaveError(f"“{folder.name}” is not a folder: choose the one with the photos.")
    photos = list(islice(_below(root, root, set()), MAX_FILES + 1))
    if len(photos) > MAX_FILES:
        raise LandweaveError(
            f"“{folder.name}” holds more than {MAX_FILES:,} files: choose a folder within it."
        )
    borrow(changed(Image, "MAX_IMAGE_PIXELS", None))  # `too_large` takes its place
    list(thread_map(_inspect, photos, threads, feedback))
    if not any(photo.used for photo in photos):
        raise LandweaveError(
            f"“{folder.name}” holds {plural(len(photos), 'file')}, and no photo that can be read: "
            "choose a folder of JPEG, HEIC, PNG, TIFF or WebP files."
        )
    return photos


def _below(folder: Path, root: Path, seen: set[Path]) -> Iterator[Photo]:
    def entry(path: Path) -> Photo:
        parts = path.relative_to(root).parts
        return Photo(path, "/".join(parts), source=parts[0] if len(parts) > 1 else "")

    def refused(path: Path, reason: str) -> Photo:
        (photo := entry(path)).leave_out(reason)
        return photo

    seen.add(folder.resolve())
    try:
        paths = [(path, path.is_dir()) for path in sorted(folder.iterdir())]
    except OSError:
        yield refused(folder, _UNREADABLE)
        return
    for path, is_folder in paths:
        if not is_folder:
            yield entry(path)
        elif path.resolve() in seen:
            yield refused(path, "a link to a folder that is read already")
        elif not path.name.startswith("."):
            yield from _below(path, root, seen)
        elif not is_scratch(path):
            yield refused(path, "a hidden folder")


def _inspect(photo: Photo) -> None:
    if not photo.used:
        return
    try:
        facts = photo.path.stat()
        if not photo.path.is_file():
            raise UnidentifiedImageError
        identity = os.fsencode(f"{photo.path.resolve()}|{facts.st_size}|{facts.st_mtime_ns}")
        photo.stamp = hashlib.sha256(identity).hexdigest()[:32]
        with open_image(photo.path) as image:
            if too_large(image):
                photo.leave_out("too many pixels")
            # Pillow would decode a whole PNG to look for tags after its pixels.
            if image.format != "PNG" or "exif" in image.info:
                read_geotags(photo, image)
    except UnidentifiedImageError:
        meant = photo.path.suffix.lower() in _PHOTO_ENDINGS and not photo.path.name.startswith(".")
        photo.leave_out(DAMAGED if meant else NOT_A_PHOTO)
    except (PermissionError, FileNotFoundError):
        photo.leave_out(_UNREADABLE)
    except DAMAGE:
        photo.leave_out(DAMAGED)
