"""The user's own polygons, written back with a class each."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import shapely
from rasterio.crs import CRS

from ..arrays import Array, Mask
from ..feedback import Feedback
from ..legends.legend import MAX_CODE, Category, Legend
from .layer import Vectors, repaired, single_parts
from .writing import write_vectors

UNKNOWN = Category(MAX_CODE, "Unknown", "#c4c8cc")
"""For a polygon that a model cannot judge. Its code is never written."""


def usable_polygons(layer: Vectors, crs: CRS, feedback: Feedback) -> Array:
    """As `Vectors.polygons`, and the log names each one that was repaired or has no area."""
    shapes = layer.polygons(crs)
    absent = shapely.is_missing(shapes)
    for chosen, outcome in (
        (~absent & layer.invalid, "were invalid, and are repaired"),
        (absent, "have no area, and get no class"),
    ):
        if len(ids := layer.ids[chosen]):
            listed = ", ".join(map(str, ids[:20])) + " and more" * (len(ids) > 20)
            feedback.warn(f"These features of “{layer.name}” {outcome}: {listed}.")
    return shapes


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
    has no class.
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
    write_vectors(
        path,
        _multipolygons(layer),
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
    return shapely.multipolygons(parts[areas], indices=owners[areas], out=out)
