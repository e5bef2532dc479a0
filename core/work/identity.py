"""The stated values that decide a job's tiles, as one key for the tiles of an earlier run."""

import hashlib
import sqlite3
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any
from xml.etree import ElementTree  # nosec B405

import rasterio

from ... import __version__
from ..catalogue import Layer
from ..files import on_disk, sidecars, sources_behind
from ..outputs import is_scratch

NOT_FOR_TILES = (
    "THREADS",
    "SCHEDULER",
    "REPORT",
    "ASSESSMENT",
    "MATRIX",
    "TABLES",
    "TITLE",
    "AUTHOR",
    "CREDIT",
    "LANGUAGE",
)
"""Parameters that never change a pixel."""

_LIBRARIES = ("scipy", "shapely", "pyogrio", "scikit-learn", "lightgbm", "xgboost")
_DESCRIBING = (".prj", ".qml", ".clr", ".hdr", ".xml", ".tfw", ".wld", ".dbf")


class _UnknowableError(Exception):
    """Nothing tells whether an input has changed, as for an address or a database."""


class JobIdentity:
    """The algorithm, the release, the parameters and the state of every file that is read."""

    def __init__(self, algorithm: str, inputs: Mapping[str, Any]) -> None:
        self._algorithm, self._started = algorithm, time.time_ns()
        self._inputs = {name: value for name, value in inputs.items() if name not in NOT_FOR_TILES}
        self._sources: set[str] = set()

    def add(self, sources: Iterable[str]) -> None:
        """Count these sources too. The job's own files follow from the others."""
        others = (source for source in sources if not is_scratch(Path(source)))
        self._sources.update(source for source in others if not source.endswith(".aux.xml"))

    def key(self, *step: object) -> str | None:
        """Give the key of one step, or None if an input's state cannot be known."""
        try:
            stated = {name: self._stated(value) for name, value in self._inputs.items()}
            states = sorted({ascii(self._source_state(source)) for source in self._sources})
        except (_UnknowableError, OSError, sqlite3.Error, ElementTree.ParseError):
            return None
        parts = (self._algorithm, release(), _library_versions(), stated, states, step)
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]

    def _stated(self, value: object) -> object:
        if isinstance(value, list):
            return [self._stated(item) for item in value]
        if isinstance(value, Path):  # an output, which may be anywhere
            return value.suffix
        if not isinstance(value, Layer):
            return value
        told = _as_told(value)
        if value.origin is not None:  # a copy, which has a new name and time in each run
            return told, _content(Path(value.path))
        if not on_disk(value.source) and not set(value.source) & set(":/\\"):
            return told, value.source  # a built-in legend or model
        return told, self._source_state(value.source)

    def _source_state(self, source: str) -> list[object]:
        states: list[object] = []
        for behind in sources_behind(source):
            if not (path := on_disk(behind)):
                raise _UnknowableError
            states.append(behind.partition("|")[0].replace(str(path), ""))  # which part of the file
            states += filter(None, map(self._file_state, _files_with(path)))
        return states

    def _file_state(self, path: Path) -> object:
        if path.name.endswith(".aux.xml"):
            return _without_statistics(path)
        status = path.stat()
        times = status.st_mtime_ns, status.st_ctime_ns
        if any(self._started < changed <= time.time_ns() for changed in times):
            raise _UnknowableError  # this job may have read it before or after
        if path.name.endswith((".gpkg", "-wal")):  # QGIS touches a GeoPackage that it only shows
            package = path.with_name(path.name.removesuffix("-wal"))
            if not _holds_raster(package):
                return (str(path.resolve()), _content(path)) if path == package else None
        return str(path.resolve()), status.st_size, times


def _as_told(layer: Layer) -> Layer:
    """Keep how a layer is to be read, in the same form whichever interface named it."""
    file = Path(layer.path)
    style = layer.style
    if style == "" and layer.origin is None and not _has_stored_style(file):
        style = None
    return replace(
        layer,
        source=layer.source.partition("|")[2].removeprefix("layerid=0"),
        name="" if layer.name in (file.name, file.stem) else layer.name,
        layer_id=None,
        style=style,
    )


def _has_stored_style(file: Path) -> bool:
    if file.suffix == ".gpkg":
        with closing(sqlite3.connect(file)) as database:
            if database.execute("SELECT 1 FROM sqlite_master WHERE name='layer_styles'").fetchone():
                return True
    return file.with_suffix(".qml").exists()


def _files_with(path: Path) -> Iterator[Path]:
    """List a folder's files, or a file and those that describe it."""
    if path.is_dir():
        inside = (file for file in path.rglob("*") if file.is_file() and not is_scratch(file))
        yield from sorted(inside)
        return
    yield path
    yield from (file for file in sidecars(path) if not file.name.endswith("-shm"))
    yield from (file for file in map(path.with_suffix, _DESCRIBING) if file.is_file())


def _holds_raster(package: Path) -> bool:
    with closing(sqlite3.connect(package)) as database:
        kinds = database.execute("SELECT data_type FROM gpkg_contents").fetchall()
    return any(kind not in ("features", "attributes") for (kind,) in kinds)


def _content(path: Path) -> str:
    """Hash a file, or the rows of a GeoPackage, whose bytes also hold the time of writing."""
    if path.suffix != ".gpkg":
        return hashlib.sha256(path.read_bytes()).hexdigest()
    digest = hashlib.sha256()
    with closing(sqlite3.connect(path)) as database:
        listed = database.execute("SELECT table_name FROM gpkg_contents ORDER BY 1").fetchall()
        for table in ("gpkg_spatial_ref_sys", *(name for (name,) in listed)):
            quoted = table.replace('"', '""')
            rows = database.execute(f'SELECT * FROM "{quoted}"')  # noqa: S608  # nosec B608
            digest.update(ascii((table, rows.description)).encode())
            for row in rows:
                digest.update(ascii(row).encode())
    return digest.hexdigest()


def _without_statistics(path: Path) -> list[object]:
    """Give what GDAL's side file says. QGIS adds statistics to it, which change no value."""
    said: list[object] = []
    for part in ElementTree.parse(path).getroot():  # noqa: S314  # nosec B314
        for histograms in part.findall("Histograms"):
            part.remove(histograms)
        said += [
            (part.attrib, element.tag, element.attrib, element.text)
            for element in part.iter()
            if (element.text or "").strip() and not element.get("key", "").startswith("STATISTICS_")
        ]
    return said


@cache
def release() -> str:
    """Describe this code and its tables, and the libraries that compute a tile."""
    digest, core = hashlib.sha256(), Path(__file__).parents[1]
    files = (path for end in ("py", "csv", "json") for path in core.rglob(f"*.{end}"))
    for path in sorted(files, key=Path.as_posix):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba"))
    return (
        f"Landweave {__version__} ({digest.hexdigest()[:8]}), Python {sys.version_info.major}."
        f"{sys.version_info.minor}, GDAL {rasterio.__gdal_version__}, {libraries}"
    )


def _library_versions() -> dict[str, str]:
    """Give the versions of the libraries that read samples and train."""
    versions = {}
    # PyTorch counts only once it is in use, as an engine may be set up with or without it.
    for name in (*_LIBRARIES, *({"torch"} & sys.modules.keys())):
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
