"""Which files make up a source, and which go with an output."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree  # nosec B405

from .catalogue.values import exists
from .errors import LandweaveError

# Left by GDAL or QGIS beside an earlier file of the same name, they would describe the new one.
_AFTER_NAME = (
    ".aux.xml",
    ".aux",
    ".ovr",
    ".msk",
    ".vat.dbf",
    ".vat.cpg",
    "-wal",
    "-shm",
    "-journal",
)
_SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".qpj", ".cpg")
_SHAPEFILE_INDEXES = (".qix", ".sbn", ".sbx", ".fbn", ".fbx", ".idm", ".ind", ".ain", ".aih")
_AFTER_STEM = {".shp": (*_SHAPEFILE_PARTS, *_SHAPEFILE_INDEXES), ".csv": (".csvt",)}
_VRT_SOURCES = ("SourceFilename", "SourceDataset", "SrcDataSource")
_SHARING_VIOLATION = 32
_EXTENDED = "\\\\?\\"
# Windows allows 259 characters. The rest is for a draft folder and what a job keeps in it.
_LONGEST_PLAIN_PATH = 170


def sidecars(path: Path) -> list[Path]:
    """List the files that belong to this one, and must go when it is replaced."""
    ends = _AFTER_STEM.get(path.suffix.lower(), ())
    possible = [path.with_name(path.name + end) for end in _AFTER_NAME]
    possible += [path.with_suffix(end) for end in (*ends, *map(str.upper, ends))]
    # Where letter case does not count, two of these names are one file.
    return list({_identity(file): file for file in reversed(possible) if file.is_file()}.values())


def _identity(path: Path) -> tuple[int, str]:
    return path.stat().st_ino, path.name.casefold()


def is_held(path: Path) -> bool:
    """Whether a program has this file or a sidecar open, so that Windows cannot replace it."""
    if sys.platform != "win32":
        return False
    path = extended(path)
    for file in (path, *sidecars(path)):
        try:
            file.rename(file)  # opening it would succeed, as GDAL shares reading and writing
        except OSError as error:
            if error.winerror == _SHARING_VIOLATION:
                return True
    return False


def refuse_held(name: str, target: Path) -> None:
    """Refuse the output `name` if its file could not be replaced because it is open."""
    if is_held(target):
        raise LandweaveError(
            f"{name} would replace “{target.name}”, which a program has open: close it there, or "
            "choose another name."
        )


def extended(path: Path) -> Path:
    """Spell a long path so that Windows does not hold it to 259 characters."""
    if sys.platform != "win32":
        return path
    plain = os.path.normpath(path.absolute())
    if len(plain) <= _LONGEST_PLAIN_PATH or plain.startswith(_EXTENDED):
        return path
    return Path(_EXTENDED + (f"UNC{plain[1:]}" if plain.startswith("\\\\") else plain))


def on_disk(source: str) -> Path | None:
    """Find the file or folder of a GDAL source, which may be a subdataset or in an archive."""
    source = source.partition("|")[0]
    if exists(source):
        return Path(source)
    if archived := re.search(r"/vsi(?:zip|tar|gzip|7z|rar)/(?!\{?/vsi)(.+)", source):
        inner = Path(re.sub(r'[{}"]', "", archived[1]))
        return next((path for path in (inner, *inner.parents) if _is_file(str(path))), None)
    if source.startswith("vrt://"):
        return on_disk(source.removeprefix("vrt://").partition("?")[0])
    named = re.findall(r'(?<=[:"])(?:[A-Za-z]:[\\/])?[^:"]+', source) if "://" not in source else []
    return next((Path(part) for part in named if _is_file(part)), None)


def sources_behind(source: str) -> list[str]:
    """List a source and all that it reads through virtual files, however deeply they nest."""
    found, seen = [source], set()
    for one in found:
        path = on_disk(one)
        if path and path.suffix.lower() == ".vrt" and path.resolve() not in seen:
            seen.add(path.resolve())
            found += _named_in(path)
    return list(dict.fromkeys(found))


def _named_in(vrt: Path) -> Iterator[str]:
    with suppress(OSError, ElementTree.ParseError):  # opening it will say what is wrong
        for element in ElementTree.parse(vrt).iter():  # noqa: S314  # nosec B314
            if element.tag in _VRT_SOURCES and (name := (element.text or "").strip()):
                flags = {key.lower(): value.lower() for key, value in element.items()}
                relative = flags.get("relativetovrt") in ("1", "true", "yes")
                yield _beside(vrt, name) if relative else name


def _beside(vrt: Path, name: str) -> str:
    if subdataset := re.fullmatch(r'(\w\w+:"?)([^:"]+)(.*)', name):
        return f"{subdataset[1]}{vrt.parent / subdataset[2]}{subdataset[3]}"
    return str(vrt.parent / name)


def _is_file(text: str) -> bool:
    return exists(text) and Path(text).is_file()
