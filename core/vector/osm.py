"""The layers that GDAL finds in an OpenStreetMap file."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyogrio
import shapely

from ..catalogue import Extent, Layer
from ..errors import LandweaveError
from ..feedback import Feedback
from ..parallel import thread_map
from .layer import Vectors, is_osm
from .osm_order import in_order

_LINE_RULES = Path(__file__).with_name("osm_lines.ini")


def read_osm(
    file: Layer, names: Sequence[str], extent: Extent | None, threads: int, feedback: Feedback
) -> dict[str, Vectors]:
    """Read some of the layers "points", "lines" and "multipolygons". Any of them may be empty."""
    if not is_osm(file.path):
        raise LandweaveError(
            f"“{file.name}” is no OpenStreetMap file: give a .osm.pbf or .osm file, or give layers "
            "as ROADS, POIS and BUILDINGS."
        )
    with tempfile.TemporaryDirectory() as folder, _gdal_option("CPL_TMPDIR", folder):
        path = _ordered(file, Path(folder))

        def read(name: str) -> Vectors:
            return Vectors.read(
                replace(file, source=f"{path}|layername={name}"), extent, empty=True
            )

        layers = {}
        if "lines" in names:
            with _gdal_option("OSM_CONFIG_FILE", str(_LINE_RULES)):
                layers["lines"] = _without_outlines(read("lines"))
        others = [name for name in names if name != "lines"]
        return layers | dict(zip(others, thread_map(read, others, threads, feedback), strict=True))


def _ordered(file: Layer, folder: Path) -> str:
    if not Path(file.path).is_file():  # in an archive, on the web, or missing
        return file.path
    try:
        return str(in_order(Path(file.path), folder))
    except ValueError as error:
        raise LandweaveError(
            f"“{file.name}” is damaged or incomplete ({error}): download or save it again."
        ) from None


def _without_outlines(lines: Vectors) -> Vectors:
    """Leave out the closed ways that only outline an area, such as a park."""
    ways = [lines.fields[key].astype(bool) for key in ("highway", "railway", "waterway")]
    coast = lines.fields["natural"] == "coastline"
    return lines.take(np.any(ways, axis=0) | coast | ~shapely.is_closed(lines.geometries))


@contextmanager
def _gdal_option(name: str, value: str) -> Iterator[None]:
    before = pyogrio.get_gdal_config_option(name)
    pyogrio.set_gdal_config_options({name: value})
    try:
        yield
    finally:
        pyogrio.set_gdal_config_options({name: before})
