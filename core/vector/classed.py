"""The user's own polygons, written back with a class each."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import shapely
from rasterio.crs import CRS

from ..arrays import Array, Mask
from ..feedback import Feedback
from ..legends.legend import MAX_CODE, Category, Legend
from ..text import listing
from .layer import Vectors, repaired, single_parts
from .writing import write_wkb

UNKNOWN = Category(MAX_CODE, "Unknown", "#c4c8cc")
"""For a polygon that a model cannot judge. Its code is never written."""


def usable_polygons(layer: Vectors, crs: CRS, feedback: Feedback) -> Array:
    """As `Vectors.polygons`, and the log names each one that was repaired or has no area."""
    shapes = layer.polygons(crs)
    _warn_of_unusable(layer, shapely.is_missing(shapes), layer.invalid, feedback)
    return shapes


def usable_batches(layer: Vectors, feedback: Feedback) -> Iterator[Array]:
    """As `usable_polygons` in the layer's CRS, in batches.

    A packed layer is left with the geometries that `write_classed` writes.
    """
    absent, invalid = np.zeros((2, len(layer.ids)), bool)
    for positions, batch, shapes in layer.polygon_batches(layer.crs):
        absent[positions], invalid[positions] = shapely.is_missing(shapes), batch.invalid
        if layer.wkb is not None:
            layer.wkb[positions] = shapely.to_wkb(_multipolygons(batch))
        yield shapes
    _warn_of_unusable(layer, absent, invalid, feedback)


def _warn_of_unusable(layer: Vectors, absent: Mask, invalid: Mask, feedback: Feedback) -> None:
    for chosen, outcome in (
        (~absent & invalid, "were invalid, and are repaired"),
        (absent, "have no area, and get no class"),
    ):
        if len(ids := layer.ids[chosen]):
            listed = listing(map(str, ids), 20)
            feedback.warn(f"These features of “{layer.name}” {outcome}: {listed}.")


def write_classed(
    path: Path,
    layer: Vectors,
    legend: Legend,
    shares: Array,
    more: Mapping[str, Array],
    feedback: Feedback,
    unknown: Mask | None = None,
) -> None:
    """Write every feature, with its id and fields.

    `shares` is (classes, features), all 0 for no class. An `unknown` feature keeps its shares, and
    has no class. A packed layer must have been through `usable_batches`.
    """
    labels, blank = shares.argmax(axis=0), ~shares.any(axis=0)
    ours = {
        "class": legend.codes[labels].astype(np.int32),
        "class_name": np.array(legend.names, object)[labels],
        **more,
        "colour": np.array([category.colour for category in legend], object)[labels],
        **{f"share_{code}": own.round(4) for code, own in zip(legend.codes, shares, strict=True)},
    }
    masks = dict.fromkeys(ours, blank)
    if unknown is not None:
        masks |= dict.fromkeys(["class", *more], blank | unknown)
        ours["class_name"][unknown], ours["colour"][unknown] = UNKNOWN.name, UNKNOWN.colour
    fields = {}
    taken = {name.casefold() for name in (*ours, *layer.fields)}
    for name, values in layer.typed_fields().items():
        kept = name
        while kept.casefold() in ours or (kept != name and kept.casefold() in taken):
            kept = f"old_{kept}"
        if kept != name:
            feedback.info(f"The field “{name}” of “{layer.name}” is kept as “{kept}”.")
        fields[kept] = values
    fields |= {name: np.ma.masked_where(masks[name], values) for name, values in ours.items()}
    write_wkb(
        path,
        shapely.to_wkb(_multipolygons(layer)) if layer.wkb is None else layer.wkb,
        "MultiPolygon",
        layer.crs,
        fields,
        ids=layer.ids,
        feedback=feedback,
    )


def _multipolygons(layer: Vectors) -> Array:
    parts, owners = single_parts(repaired(layer.geometries, layer.invalid))
    areas = shapely.get_dimensions(parts) == 2
    out = np.full(len(layer.ids), None)
    shapely.multipolygons(parts[areas], indices=owners[areas], out=out)
    return out
