"""Which layers of a file hold its features, as other programs save them, and how many may."""

import zipfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree  # nosec B405

import numpy as np
import pyogrio

from ..arrays import Array
from ..catalogue import Layer
from ..errors import LandweaveError
from ..tables.sheets import MAX_BYTES, MAX_ROWS, too_many_rows

MAX_FEATURES = 2_000_000
FOLDER = "folder"
"""The field that holds the name of each feature's folder in a KML file."""
_COUNTED = (".gpkg", ".shp", ".fgb", ".sqlite", ".gdb")  # whose header gives the count
_SMALLEST_FULL_JSON = 40 * MAX_FEATURES  # bytes

type Features = tuple[dict[str, Any], Array, Array | None, list[Array]]
"""What pyogrio reads: the layer's description, the ids, the geometries as WKB, and the fields."""


def needs_gdal(table: Layer) -> bool:
    """Tell whether a table has a .prj beside it, or a filter, which GDAL knows how to apply."""
    return Path(table.path).with_suffix(".prj").exists() or "subset" in table.options


def is_kml(path: str) -> bool:
    return path.lower().endswith((".kml", ".kmz"))


def gdal_path(layer: Layer) -> str:
    """Give the path that GDAL opens. An SCP training input is an archive with a layer in it."""
    if not _is_scp(layer):
        return layer.path
    try:
        with zipfile.ZipFile(layer.path) as archive:
            member = next(name for name in archive.namelist() if name.endswith((".gpkg", ".shp")))
    except (zipfile.BadZipFile, StopIteration):
        raise LandweaveError(
            f"“{layer.name}” holds no training areas: export them from SCP as a GeoPackage."
        ) from None
    return f"/vsizip/{{{Path(layer.path).absolute()}}}/{member}"


def scp_names(layer: Layer, fields: Mapping[str, Array]) -> dict[str, Array]:
    """Read the macroclasses' names and colours, which SCP 8 keeps beside the layer, as fields."""
    if not (_is_scp(layer) and "macroclass_id" in fields):
        return {}
    with zipfile.ZipFile(layer.path) as archive:
        members = {PurePosixPath(member.filename).name: member for member in archive.infolist()}
        try:
            with archive.open(members["macroclasses.xml"]) as file:
                root = ElementTree.fromstring(file.read(MAX_BYTES))  # noqa: S314  # nosec B314
        except (KeyError, ElementTree.ParseError, zipfile.BadZipFile):
            return {}
    listed = {element.get("id"): element.attrib for element in root}
    macroclasses = [
        listed.get(str(code).removesuffix(".0"), {}) for code in fields["macroclass_id"]
    ]
    return {
        "macroclass_name": np.array(
            [macroclass.get("name") for macroclass in macroclasses], object
        ),
        "colour": np.array([macroclass.get("color") for macroclass in macroclasses], object),
    }


def layer_names(path: str, layer: Layer) -> Sequence[str | int]:
    """Name the layer to read: the chosen or the only one. A KML file gives all its folders."""
    if name := layer.options.get("layername"):
        return [name]
    if position := layer.options.get("layerid"):
        return [int(position)]
    names = [name for name, geometry in pyogrio.list_layers(path) if geometry]
    if is_kml(path) and names:
        return names
    if path.lower().endswith(".gpx"):  # GDAL lists five layers, whatever the file holds
        kinds = ("waypoints", "tracks", "routes")
        count = partial(pyogrio.read_info, path, force_feature_count=True)
        return [next((kind for kind in kinds if count(kind)["features"]), kinds[0])]
    if len(names) > 1:
        raise LandweaveError(
            f"“{layer.name}” holds the layers {', '.join(names)}: choose one, as in "
            f"{Path(path).name}|layername={names[0]}."
        )
    return names or [0]


def with_folders(names: Sequence[str | int], parts: Sequence[Features]) -> Features:
    """Join the folders of a KML file into one layer, whose features are numbered from 1."""
    kinds: dict[str, str] = {}
    tables = []
    for name, (meta, ids, _, columns) in zip(names, parts, strict=True):
        kinds |= dict(zip(meta["fields"], meta["dtypes"], strict=True))
        table = dict(zip(meta["fields"], columns, strict=True))
        tables.append({FOLDER: np.full(len(ids), str(name), object)} | table)
    kinds = {FOLDER: "object"} | kinds
    columns = [
        np.concatenate([table.get(field, np.full(len(table[FOLDER]), None)) for table in tables])
        for field in kinds
    ]
    shapes = np.concatenate([part[2] for part in parts])
    meta = parts[0][0] | {"fields": list(kinds), "dtypes": list(kinds.values())}
    ids = parts[0][1] if len(parts) == 1 else np.arange(1, len(shapes) + 1)
    return meta, ids, shapes, columns


def check_size(path: str, layer: Layer) -> None:
    """Refuse too large a layer before it is read, where that can be told quickly."""
    file = Path(path)
    suffix = file.suffix.lower()
    if suffix in _COUNTED:
        check_count(layer, pyogrio.read_info(path, layer_names(path, layer)[0])["features"])
    elif suffix in (".csv", ".tsv") and file.is_file() and _count(file, b"\n") > MAX_ROWS:
        raise too_many_rows(layer)
    elif "json" in suffix and file.is_file() and file.stat().st_size > _SMALLEST_FULL_JSON:
        check_count(layer, _count(file, b'"Feature"'))


def check_count(layer: Layer, features: int) -> None:
    if features > MAX_FEATURES:
        raise LandweaveError(
            f"“{layer.name}” has more than {MAX_FEATURES:,} features: use a part of it."
        )


def _count(file: Path, word: bytes) -> int:
    """Count a word in a file, until the count is past every limit."""
    count, seam = 0, b""
    with file.open("rb") as stream:
        while count <= MAX_FEATURES and (block := stream.read(2**20)):
            count += (seam + block).count(word)
            seam = block[len(block) - len(word) + 1 :]  # a word may lie across two blocks
    return count


def _is_scp(layer: Layer) -> bool:
    return layer.path.lower().endswith((".scp", ".scpx")) and Path(layer.path).is_file()
