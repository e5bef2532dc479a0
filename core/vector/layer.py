"""A vector layer in memory."""

from __future__ import annotations

import dataclasses
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS

from ..arrays import Array, Mask
from ..catalogue import SOURCE_ID, Extent, Layer
from ..catalogue.values import exists, is_table
from ..errors import LandweaveError
from ..raster.globe import bounds_in, period
from ..raster.grid import describe_extent, parse_crs, reprojected
from ..tables.reading import Row, parse_table, read_table
from ..tables.sheets import Sheet, declared_encoding, encoding_error
from . import files
from .table import COLUMNS, PLACES, table_features

BATCH = 25_000
"""Features whose geometries are held at once, in a packed layer."""
_COLLECTIONS = range(shapely.GeometryType.MULTIPOINT, shapely.GeometryType.GEOMETRYCOLLECTION + 1)
# The quicker index needs nodes by rising id, which not every file has.
_OSM = {"USE_CUSTOM_INDEXING": "NO"}
# Else GDAL takes text such as 08:30 for a time of day, a type that pyogrio leaves out.
_GEOJSON = {"DATE_AS_STRING": "YES"}
_OPEN_OPTIONS = {".pbf": _OSM, ".osm": _OSM, ".geojson": _GEOJSON, ".json": _GEOJSON}


@dataclass(frozen=True)
class Vectors:
    """Geometries (None where a feature has none), the user's feature ids, and the fields."""

    layer: Layer
    crs: CRS
    geometries: Array
    ids: Array
    fields: dict[str, Array]
    kinds: dict[str, str] = dataclasses.field(default_factory=dict)
    """The type that the file declares for each field."""
    wkb: Array | None = None
    """A packed layer's geometries, in a third of the memory. `take` and `batches` unpack them."""

    @classmethod
    def numbered(
        cls, name: str, crs: CRS, shapes: Array, field: str, numbers: Array | None = None
    ) -> Vectors:
        """Make a layer that exists only in memory."""
        ids = np.arange(1, len(shapes) + 1)
        return cls(Layer("", name), crs, shapes, ids, {field: ids if numbers is None else numbers})

    @classmethod
    def read(
        cls, layer: Layer, near: Extent | None = None, *, empty: bool = False, packed: bool = False
    ) -> Vectors:
        """Read a layer from a vector file or a table.

        `near` spares reading what is far from an extent. The rest may then be `empty`. A `packed`
        layer gives its geometries only through `take` and `batches`.
        """
        if is_table(layer.path) and not files.needs_gdal(layer):
            return cls._of_rows(layer, read_table(layer, COLUMNS, *PLACES, rest=True))
        meta, ids, shapes, columns = _read(layer, near)
        files.check_count(layer, len(ids))
        if not (len(ids) or empty or near):
            raise LandweaveError(
                f"“{layer.name}” has no features: add some, or clear its filter or selection."
            )
        if shapes is None:
            cells = zip(*map(texts_of, columns), strict=True)
            table = [list(meta["fields"]), *map(list, cells)]
            return cls._of_rows(
                layer,
                parse_table(
                    layer.name, [Sheet(None, table)], COLUMNS, *PLACES, first_wins=False, rest=True
                ),
            )
        if not (crs := layer.crs or meta["crs"]):
            raise LandweaveError(
                f"“{layer.name}” has no coordinate system: assign one in the layer's properties."
            )
        geometries, wkb = (np.full(len(ids), None), shapes) if packed else (_unpacked(shapes), None)
        fields = dict(zip(meta["fields"], columns, strict=True))
        fields |= files.scp_names(layer, fields)
        ids = fields.pop(SOURCE_ID, ids)
        kinds = dict(zip(meta["fields"], meta["dtypes"], strict=True))
        return cls(layer, CRS.from_user_input(crs), geometries, ids, fields, kinds, wkb)

    @classmethod
    def _of_rows(cls, layer: Layer, rows: list[Row]) -> Vectors:
        crs, points, fields = table_features(rows, layer.crs)
        return cls(
            layer,
            crs,
            points,
            fields.pop(SOURCE_ID, np.array([row.number for row in rows])),
            fields,
        )

    @staticmethod
    def readable(layer: Layer) -> bool:
        try:
            return bool(len(pyogrio.list_layers(layer.path)))
        except DataSourceError:
            return False

    @property
    def name(self) -> str:
        return self.layer.name

    @cached_property
    def invalid(self) -> Mask:
        return ~shapely.is_valid(self.geometries)

    def take(self, chosen: Array) -> Vectors:
        fields = {name: values[chosen] for name, values in self.fields.items()}
        shapes = self.geometries[chosen] if self.wkb is None else _unpacked(self.wkb[chosen])
        return dataclasses.replace(
            self, geometries=shapes, ids=self.ids[chosen], fields=fields, wkb=None
        )

    def batches(self, groups: Array | None = None) -> Iterator[tuple[Array, Vectors]]:
        """Take the features a few at a time, with their positions. No group is split."""
        if groups is None:
            groups = np.arange(len(self.ids))
        order = np.argsort(groups, kind="stable")
        starts = np.unique(np.searchsorted(groups[order], groups[order[::BATCH]]))
        for positions in np.split(order, starts[1:]):
            yield positions, self.take(positions)

    def polygon_batches(
        self, crs: CRS, groups: Array | None = None
    ) -> Iterator[tuple[Array, Vectors, Array]]:
        """Give each of the `batches` with its `polygons`. The layer must have some."""
        found = False
        for positions, batch in self.batches(groups):
            shapes = batch._polygons(crs)
            found = found or not shapely.is_missing(shapes).all()
            yield positions, batch, shapes
        if not found:
            raise self._no_polygons()

    def typed_fields(self) -> dict[str, Array]:
        """Restore the fields' declared types, to write them back.

        Reading made whole numbers with nulls into fractions, and dates into text.
        """
        fields = dict(self.fields)
        for name, values in self.fields.items():
            kind = self.kinds.get(name, "")
            if values.dtype.kind in "fO" and kind.startswith(("int", "bool")):
                null = np.isnan(values.astype(float))
                fields[name] = np.ma.masked_where(null, np.where(null, 0, values).astype(kind))
            elif kind.startswith("list"):
                lists = [
                    None if v is None else json.dumps(v.tolist(), ensure_ascii=False)
                    for v in values
                ]
                fields[name] = np.array(lists, object)
            elif kind.startswith("datetime") and not any(
                re.search(r"T.*[Z+-]", v or "") for v in values
            ):
                fields[name] = values.astype(kind)
        return fields

    def find_field(self, name: str) -> str | None:
        """Find the field of this name, in whatever letter case."""
        alike = (field for field in self.fields if field.casefold() == name.strip().casefold())
        return name if name in self.fields else next(alike, None)

    def field(self, name: str) -> Array:
        if spelling := self.find_field(name):
            return self.fields[spelling]
        if name.strip().casefold() == "fid":  # QGIS lists a GeoPackage's ids among its fields
            return self.ids
        remedy = f"choose among the fields {', '.join(self.fields)}" if self.fields else "add it"
        raise LandweaveError(f"“{self.name}” has no field “{name}”: {remedy}.")

    def projected(self, crs: CRS, *, densified: bool = False) -> Array:
        """Project the geometries to another CRS, with None for those that it cannot hold."""
        if crs == self.crs:
            moved = self.geometries.copy()
        else:
            shapes = self.geometries
            if densified:  # a long straight edge is a curve in another CRS
                shapes = shapely.segmentize(
                    shapes, np.nan_to_num(shapely.length(shapes)) / 200 + 1e-9
                )
            moved = reprojected(shapes, self.crs, crs)
        moved[~np.isfinite(shapely.bounds(moved)).all(axis=1)] = None
        return moved

    def polygons(self, crs: CRS) -> Array:
        """Give each feature as a valid polygon, or as None. The layer must have some."""
        shapes = self._polygons(crs)
        if shapely.is_missing(shapes).all():
            raise self._no_polygons()
        return shapes

    def _polygons(self, crs: CRS) -> Array:
        shapes = self.projected(crs, densified=True)
        shapes = repaired(shapes, self.invalid if crs == self.crs else None)
        shapes[~(shapely.area(shapes) > 0)] = None
        return shapes

    def _no_polygons(self) -> LandweaveError:
        return LandweaveError(f"“{self.name}” has no polygons here: choose a polygon layer.")

    def describe(self) -> str:
        boxes = np.concatenate([shapely.bounds(batch.geometries) for _, batch in self.batches()])
        low, high = (f.reduce(boxes, initial=np.nan) for f in (np.fmin, np.fmax))
        return describe_extent((*low[:2], *high[2:]), self.crs)


def _unpacked(wkb: Array) -> Array:
    geometries = shapely.from_wkb(wkb, on_invalid="fix")
    geometries[shapely.is_empty(geometries)] = None
    return geometries


def texts_of(values: Array) -> list[str]:
    """Convert values to text, with "" for those that are missing."""
    if values.dtype == bool:
        values = values.astype(int)
    if values.dtype.kind == "f":  # as whole numbers are read where one of them is missing
        return [
            "" if value != value else str(value).removesuffix(".0") for value in values.tolist()
        ]
    texts = ("" if value is None or value != value else str(value) for value in values.tolist())
    return [text if text.strip() else "" for text in texts]


def only(shapes: Array, kept: Mask) -> Array:
    """Replace the shapes that are not `kept` by None."""
    return np.where(kept, shapes, np.array(None))


def single_parts(shapes: Array) -> tuple[Array, Array]:
    """Split collections into points, lines and polygons, with the position of each one's owner."""
    owners = np.arange(len(shapes))
    while (several := np.isin(shapely.get_type_id(shapes), _COLLECTIONS)).any():
        counts = np.where(several, shapely.get_num_geometries(shapes), 1)
        parts = shapely.get_parts(shapes[several])  # it copies, so it is spared the others
        shapes, owners = shapes.repeat(counts), owners.repeat(counts)
        shapes[several.repeat(counts)] = parts
    kept = shapely.get_num_coordinates(shapes) > 0
    return shapes[kept], owners[kept]


def repaired(polygons: Array, invalid: Mask | None = None) -> Array:
    """Valid polygons, with both halves of a bow-tie kept. `invalid` may be known already."""
    polygons = polygons.copy()
    broken = ~shapely.is_valid(polygons) if invalid is None else invalid
    polygons[broken] = shapely.make_valid(
        polygons[broken], method="structure", keep_collapsed=False
    )
    return polygons


def is_osm(path: str) -> bool:
    return path.lower().endswith((".pbf", ".osm"))


def _read(layer: Layer, near: Extent | None) -> files.Features:
    try:
        with warnings.catch_warnings(action="ignore"):  # about measures, which we never use
            path = files.gdal_path(layer)
            if not (near or "subset" in layer.options):
                files.check_size(path, layer)
            names = files.layer_names(path, layer)
            parts = [_read_layer(path, name, layer, near) for name in names]
            return files.with_folders(names, parts) if files.is_kml(path) else parts[0]
    except UnicodeDecodeError:
        raise encoding_error(layer) from None
    except (DataSourceError, DataLayerError, ValueError) as error:
        if not exists(layer.path):
            raise LandweaveError(f"“{layer.name}” was not found: check its path.") from None
        cause = str(error).split(";")[0].rstrip(".")
        raise LandweaveError(
            f"“{layer.name}” cannot be read as a vector layer ({cause}): check the file, or "
            "export it as a GeoPackage."
        ) from None


def _read_layer(path: str, name: str | int, layer: Layer, near: Extent | None) -> files.Features:
    subset = layer.options.get("subset")
    # GDAL reads a shapefile's .cpg itself.
    encoding = declared_encoding(layer) if is_table(path) or "encoding" in layer.options else None
    bbox = None
    if near:
        crs = "EPSG:4326" if is_osm(path) else layer.crs or pyogrio.read_info(path, name)["crs"]
        bbox = _bounds(near, crs)
    read = partial(
        pyogrio.raw.read,
        path,
        layer=name,
        bbox=bbox,
        where=subset,
        encoding=encoding,
        force_2d=True,
        return_fids=True,
        max_features=files.MAX_FEATURES + 1,
        datetime_as_string=True,
        **_OPEN_OPTIONS.get(Path(path).suffix.lower(), {}),
    )
    meta, ids, shapes, columns = read()
    for at, (field, kind) in enumerate(zip(meta["fields"], meta["dtypes"], strict=True)):
        if kind == "int64" != columns[at].dtype and (abs(columns[at]) >= 2**53).any():
            # Nulls made it a column of floats, which lack the digits of a long id.
            _, known, _, values = read(where=f'({subset or "1=1"}) AND "{field}" IS NOT NULL')
            exact = dict(zip(known, values[at].tolist(), strict=True))
            columns[at] = np.array([exact.get(feature_id) for feature_id in ids], object)
    return meta, ids, shapes, columns


def _bounds(extent: Extent, crs: str | None) -> tuple[float, ...] | None:
    """Project an extent to a layer's CRS, with a margin for what lies just outside."""
    if not (extent.crs and crs):
        return None
    layer_crs = parse_crs(crs)
    west, south, east, north = bounds_in(extent.bounds, parse_crs(extent.crs), layer_crs)
    if (turn := period(layer_crs)) and max(-west, east) > turn / 2:
        return None  # one box cannot hold both sides of 180 degrees
    margin = 0.02 if layer_crs.is_geographic else 2000
    return west - margin, south - margin, east + margin, north + margin
