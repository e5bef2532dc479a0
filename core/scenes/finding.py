"""List the rasters in files, folders and archives, without opening any."""

from __future__ import annotations

import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from ..catalogue import Layer
from ..catalogue.values import exists, holds_scenes
from ..errors import LandweaveError
from .names import folder_of, public_path, stem_of, without_band
from .products import Product, product_of_file, rule_named

MAX_SCENES = 5000
_MAX_FILES = 100 * MAX_SCENES
_RASTERS = (".tif", ".tiff", ".jp2", ".img", ".vrt")
_METADATA = re.compile(r"MTD_MSIL\w\w\.xml$|_MTL\.(txt|xml|json)$", re.IGNORECASE)
_DAMAGE = (OSError, EOFError, zipfile.BadZipFile, tarfile.TarError, zlib.error)
_MASK_FOLDER = re.compile(r"masks?|clouds?(_?masks?)?", re.IGNORECASE)
_NOT_IMAGES = re.compile(r"(^|/)(\.[^/.]|__MACOSX/|QI_DATA/|AUX_DATA/)")

type LeftOut = list[tuple[str, str]]
"""The name of each file or scene that is not used, and the reason."""


@dataclass(frozen=True)
class File:
    layer: Layer
    found: bool = False
    """Whether it lay in a folder or archive, and was not named by the user."""
    metadata: Path | bytes | None = None
    """Its product's own metadata."""

    @cached_property
    def _delivered(self) -> tuple[Product | None, str | None]:
        return product_of_file(str(public_path(self.layer))) or (None, None)

    @property
    def product(self) -> Product | None:
        """The product that has a band file of this name."""
        return self._delivered[0]

    @property
    def delivery(self) -> str | None:
        """The part of its name that all the files of its scene share."""
        return self._delivered[1]

    @property
    def in_mask_folder(self) -> bool:
        return bool(_MASK_FOLDER.fullmatch(public_path(self.layer).parent.name))


def is_collection(layer: Layer) -> bool:
    """Tell a folder, an archive or a product's metadata from a single raster."""
    return holds_scenes(layer.path) or bool(_METADATA.search(layer.path) and exists(layer.path))


def find_files(given: Sequence[Layer], left_out: LeftOut) -> list[File]:
    """List the files in the order in which they were given, and those of a folder by name."""
    entries = []
    for layer in given:
        for entry in _on_disk(Path(layer.path).absolute()) if is_collection(layer) else [layer]:
            entries.append(entry)
            if len(entries) > _MAX_FILES:
                raise _too_many()
    _check_count(entries)
    files = []
    for entry in entries:
        if isinstance(entry, Path):
            try:
                files += list(_in_archive(entry))
            except _DAMAGE:
                left_out.append((entry.name, "it is damaged or incomplete"))
        else:
            files.append(entry if isinstance(entry, File) else _named(entry))
    return files


def masks_beside(files: Sequence[File]) -> list[File]:
    """List what could be the masks of named files, in their folders and in folders of masks."""
    named = {Path(file.layer.path).absolute() for file in files if exists(file.layer.path)}
    near = dict.fromkeys(Path(f.layer.path).absolute().parent for f in files if not f.found)
    folders = set()
    for folder in (folder for folder in near if folder.is_dir()):
        around = [folder, *_listed(folder), *_listed(folder.parent)]
        is_resolution = bool(re.fullmatch(r"R\d0m", folder.name))
        folders |= {
            other
            for other in around
            if other == folder
            or _MASK_FOLDER.fullmatch(other.name)
            or (is_resolution and other.name == "R20m")
        }
    paths = sorted(path for folder in folders for path in _listed(folder) if path not in named)
    rasters = (File(Layer(str(p), p.name), found=True) for p in paths if _is_raster(p.name))
    return [file for file in rasters if file.in_mask_folder or rule_named(stem_of(file.layer))]


def _listed(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:  # no folder, or one that the user may only pass through
        return []


def _is_raster(name: str) -> bool:
    return name.lower().endswith(_RASTERS) and not _NOT_IMAGES.search(name)


def _named(layer: Layer) -> File:
    if "IMG_DATA" in layer.path and exists(layer.path):
        for folder in list(Path(layer.path).absolute().parents)[:5]:
            for metadata in folder.glob("MTD_MSIL*.xml"):
                return File(layer, metadata=metadata)
    return File(layer)


def _on_disk(path: Path) -> Iterator[File | Path]:
    """Give rasters as files, and archives as paths."""
    if path.is_file() and not _METADATA.search(path.name):
        yield path
        return
    root, prefix = (path, "") if path.is_dir() else (path.parent, _METADATA.sub("", path.name))
    metadata: dict[str, Path] = {}
    seen = set()
    for folder, folders, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:  # a link that leads back
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _NOT_IMAGES.search(f"{name}/"))
        names = sorted(n for n in names if n.startswith(prefix) and not n.startswith("."))  # noqa: PLW2901
        base = Path(folder).as_posix()
        if own := next(filter(_METADATA.search, names), None):
            metadata[base] = Path(folder, own)
        nearest = _nearest(metadata, f"{base}/file")
        for name in names:
            if _is_raster(name):
                yield File(Layer(f"{base}/{name}", name), True, nearest)
            elif holds_scenes(f"{base}/{name}"):
                yield Path(folder, name)


def _in_archive(path: Path) -> Iterator[File]:
    texts = {}
    if path.suffix.lower() == ".zip":
        root = f"/vsizip/{{{path}}}/"
        with zipfile.ZipFile(path) as archive:
            members = [name for name in archive.namelist() if not _NOT_IMAGES.search(name)]
            texts = {name: archive.read(name) for name in members if _METADATA.search(name)}
    else:
        root, members = f"/vsitar/{path}/", []
        with tarfile.open(path) as tar:
            for entry in (entry for entry in tar if not _NOT_IMAGES.search(entry.name)):
                members.append(entry.name.removeprefix("./"))
                if _METADATA.search(entry.name) and (file := tar.extractfile(entry)):
                    texts[members[-1]] = file.read()
    metadata = {str(PurePosixPath(name).parent): text for name, text in texts.items()}
    for member in sorted(filter(_is_raster, members)):
        layer = Layer(root + member, PurePosixPath(member).name)
        yield File(layer, True, _nearest(metadata, member))


def _nearest[T](by_folder: Mapping[str, T], path: str) -> T | None:
    folders = map(str, PurePosixPath(path).parents if by_folder else ())
    return next((by_folder[folder] for folder in folders if folder in by_folder), None)


def _check_count(entries: Iterable[Layer | File | Path]) -> None:
    """Count scenes by their names alone, so that a refusal is quick."""
    entries = list(entries)
    if len(entries) <= MAX_SCENES:
        return
    archives = {entry for entry in entries if isinstance(entry, Path)}
    layers = [e.layer if isinstance(e, File) else e for e in entries if not isinstance(e, Path)]
    deliveries, plain = set(), set()
    for layer in layers:
        if (delivered := product_of_file(layer.path)) and delivered[1]:
            deliveries.add((folder_of(layer), delivered[1]))
        elif not rule_named(stem_of(layer)):
            plain.add((folder_of(layer), without_band(stem_of(layer))))
    # Beside products, plain files are their pictures and quality layers.
    if len(archives) + len(deliveries or plain) > MAX_SCENES:
        raise _too_many()


def _too_many() -> LandweaveError:
    return LandweaveError(f"There are over {MAX_SCENES:,} scenes: choose a smaller folder.")
