"""Hand corrections, in a map's classes and on its grid."""

import itertools

import numpy as np
import shapely

from ..arrays import Array, Indices
from ..errors import LandweaveError
from ..feedback import Feedback
from ..legends.legend import Category, Legend, whole_number
from ..legends.linking import by_name
from ..raster.grid import Grid
from ..text import listing
from ..vector.class_field import Classes
from ..vector.layer import repaired, single_parts
from ..vector.samples import pixels_in


def in_map_classes(
    classes: Classes, legend: Legend, layer: str, mapped: str, feedback: Feedback
) -> Classes:
    """Give the corrections the map's codes, and a legend of its classes and their new ones."""
    if classes.numbered and not any(c.is_named for c in legend):
        raise LandweaveError(
            f"The classes of “{layer}” are names, such as “{classes.legend.names[-1]}”, and those "
            f"of “{mapped}” are bare numbers: choose a field with its codes, or name them in its "
            "style."
        )
    code_of, _ = by_name(classes.legend, legend, layer, feedback, always=classes.from_text)
    taken, new = set(legend.codes.tolist()), dict[int, Category]()
    lacking = [c for c in classes.legend if code_of[c.code] not in taken]
    written = {c.code: whole_number(c.name) if classes.numbered else c.code for c in lacking}
    spare = itertools.count(max(taken | {code or 0 for code in written.values()}) + 1)
    for category in lacking:
        code = written[category.code]
        code_of[category.code] = code = next(spare) if code is None or code in taken else code
        new[code] = category
        taken.add(code)
    if new:
        added = listing(f"{c.name} as {code}" for code, c in new.items())
        feedback.warn(f"These classes of “{layer}” are new to “{mapped}”, and are added: {added}.")
    names = {c.code: c.name for c in legend} | {code: c.name for code, c in new.items()}
    colours = {code: c.colour for code, c in new.items() if c.code in classes.coloured}
    return classes.recoded(
        code_of, Legend.named(names, colours | {c.code: c.colour for c in legend})
    )


def burnable(shapes: Array, grid: Grid) -> tuple[Array, Indices]:
    """Give the parts of shapes that lie on a grid, and their owners, in the shapes' order.

    A polygon that holds no pixel's centre becomes the pixel under it.
    """
    parts, owners = single_parts(shapes)
    areas = shapely.get_dimensions(parts) == 2
    parts[areas] = repaired(parts[areas])
    parts, pieces = single_parts(shapely.intersection(parts, grid.frame))
    whole = (shapely.get_dimensions(parts) == 2) == areas[pieces]  # and not just touching the frame
    parts, owners = parts[whole], owners[pieces][whole]
    polygons, rng = np.flatnonzero(shapely.get_dimensions(parts) == 2), np.random.default_rng(0)
    outlines = grid.in_pixels(parts[polygons])
    middles = np.floor(shapely.get_coordinates(shapely.point_on_surface(outlines))) + 0.5
    for at in np.flatnonzero(~shapely.contains_xy(outlines, middles)):
        row, col = pixels_in(outlines[at], 1, rng)[0] + 0.5
        if not shapely.contains_xy(outlines[at], col, row):
            parts[polygons[at]] = shapely.Point(grid.xy(row, col))
    return parts, owners
