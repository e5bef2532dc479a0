"""Read a job's city from an OpenStreetMap file or from layers, and cut it into parcels."""

import re
from collections.abc import Sequence

import numpy as np
import shapely

from ..arrays import Array
from ..catalogue import Layer
from ..errors import LandweaveError
from ..feedback import Feedback
from ..legends.colours import theme
from ..methods.parcels import tags
from ..methods.parcels.builtup import derived_area, raster_area
from ..methods.parcels.city import City, metric_crs
from ..methods.parcels.cutting import cut
from ..raster.globe import layer_bounds, require_linked
from ..raster.grid import describe_extent, parse_crs
from ..raster.region import covering
from ..raster.source import NotRasterError
from ..text import items, plural
from ..vector.layer import Vectors, repaired, single_parts
from ..vector.osm import read_osm
from ..vector.overlay import common_ground
from ..vector.writing import write_vectors
from .job import Job
from .parameters import (
    Cutting,
    Parameters,
    ParcelsParameters,
    Places,
)
from .shared.opening import class_map


def parcels(job: Job[ParcelsParameters]) -> dict[str, int]:
    if not (job.params.OSM or job.params.ROADS):
        raise LandweaveError("There is nothing to cut with: give an OSM file, or ROADS.")
    city = read_city(job, None, job.feedback.stage(0, 0.5), places=not job.params.BUILT_UP)
    blocks = cut_city(job, city, job.feedback.stage(0.5, 1))
    fields = {"parcel": np.arange(1, len(blocks) + 1), "area_ha": shapely.area(blocks) / 1e4}
    write_vectors(job.draft("OUTPUT"), blocks, "MultiPolygon", city.crs, fields)
    return {"COUNT": len(blocks)}


def read_city(
    job: Job[Cutting],
    given: Vectors | None,
    feedback: Feedback,
    *,
    places: bool = True,
) -> City:
    """Read the city in the CRS of the `given` parcels, or else of the roads.

    A layer replaces that part of OSM.
    """
    widths = tags.read_widths(job.params.WIDTHS)
    rules = tags.read_rules(job.params.CATEGORIES)
    field = job.params.ROAD_FIELD
    roads = _filled(job, job.params.ROADS)
    if field and roads and not any(one.find_field(field) for one in roads):
        roads[0].field(field)
    wanted = {"lines": not roads, "multipolygons": True, "points": places and not job.params.POIS}
    parts = [name for name, is_wanted in wanted.items() if is_wanted]
    osm = (
        read_osm(job.params.OSM, parts, job.params.EXTENT, job.threads, feedback)
        if job.params.OSM
        else {}
    )
    first = given or (roads or [osm["lines"]])[0]
    if not (len(first.ids) and np.isfinite(shapely.total_bounds(first.geometries)).all()):
        raise _no_roads(job)
    crs = metric_crs(first.crs, layer_bounds(first.geometries, first.crs, first.crs))
    city = City(crs, layer_bounds(first.geometries, first.crs, crs))
    for layer in roads or ([osm["lines"]] if osm else []):
        classes = tags.line_classes(layer, field)
        own = bool(field and layer.find_field(field))
        city.add_lines(
            layer,
            classes,
            tags.line_widths(layer, classes, widths, own_field=own, feedback=feedback),
        )
        city.add_water(layer)
    if job.params.WIDTHS and (idle := widths.keys() - tags.read_widths(None) - set(city.classes)):
        job.feedback.warn(
            f"No line has these classes of “{job.params.WIDTHS.name}”: {', '.join(sorted(idle))}. "
            "Check their spelling, and ROAD_FIELD."
        )
    if areas := osm.get("multipolygons"):
        city.add_water(
            areas.take(
                (tags.tag(areas, "natural") == "water")
                | (tags.tag(areas, "waterway") == "riverbank")
            )
        )
    if places:
        _add_places(job, city, osm, rules)
    return city


def _filled(job: Job[Parameters], given: Sequence[Layer]) -> list[Vectors]:
    """The layers of a list that have features, or the first if none has."""
    layers = [Vectors.read(layer, job.params.EXTENT, empty=len(given) > 1) for layer in given]
    for layer in layers:
        if not len(layer.ids):
            job.feedback.warn(f"“{layer.name}” has no features here.")
    return [layer for layer in layers if len(layer.ids)] or layers[:1]


def _add_places(
    job: Job[Cutting],
    city: City,
    osm: dict[str, Vectors],
    rules: list[tags.Rule],
) -> None:
    areas = osm.get("multipolygons")
    buildings = areas and areas.take(tags.is_set(areas, "building"))
    if job.params.BUILDINGS:
        buildings = Vectors.read(job.params.BUILDINGS, job.params.EXTENT)
    if buildings:
        usable = buildings.take(~tags.gives_labels(buildings))
        city.add_buildings(usable, tags.categories(usable, rules))
    for points in _filled(job, job.params.POIS):
        city.add_places(points, place_categories(job, points, rules))
    tagged = [one for name, one in osm.items() if name != "lines" and not job.params.POIS]
    for one in [
        *tagged,
        *([buildings] if buildings and (job.params.BUILDINGS or not tagged) else []),
    ]:
        city.add_places(one, tags.categories(one, rules))
    job.feedback.info(
        f"Found {plural(len(city.buildings), 'building')} and "
        f"{plural(len(city.places), 'point of interest', 'points of interest')}."
    )


def place_categories(
    job: Job[Places],
    points: Vectors,
    rules: list[tags.Rule],
) -> Array:
    """A layer without any known tag is one category."""
    found = tags.categories(points, rules, job.params.CATEGORY_FIELD)
    known = job.params.CATEGORY_FIELD or any(
        points.find_field(key) for key in ("fclass", "other_tags", *(r.key for r in rules))
    )
    if not known and not job.params.CATEGORIES:
        job.feedback.info(
            f"“{points.name}” has no tags, so it is one category. CATEGORY_FIELD can split it."
        )
        return np.where(tags.gives_labels(points), "", points.name).astype(object)
    if len(found) and not any(found):
        raise LandweaveError(
            f"No feature of “{points.name}” has a category: choose its CATEGORY_FIELD, or a table "
            "of CATEGORIES that fits its fields."
        )
    if lacking := int((found == "").sum()):
        job.feedback.info(
            f"{lacking:,} of {len(found):,} features of “{points.name}” have no category."
        )
    return found


def limits_of(job: Job[Parameters], city: City) -> list[shapely.Geometry]:
    """The MASK and the EXTENT, where given."""
    limits = [_polygons_on(job.params.MASK, city)] if job.params.MASK else []
    if extent := job.params.EXTENT:
        crs = parse_crs(extent.crs) if extent.crs else city.crs
        limits.append(city.place(np.array([shapely.box(*extent.bounds)]), crs))
    return [shapely.union_all(limit) for limit in limits]


def _polygons_on(layer: Layer, city: City) -> Array:
    vectors = Vectors.read(layer)
    require_linked(f"“{layer.name}”", vectors.crs, "the roads or parcels", city.crs)
    return city.place(vectors.polygons(vectors.crs), vectors.crs)


def cut_city(
    job: Job[Cutting],
    city: City,
    feedback: Feedback,
) -> Array:
    streets = (city.widths > 0) & (city.classes != "coastline")
    if not streets.any():
        raise _no_roads(job)
    land = (
        _given_land(job, job.params.BUILT_UP, city) if job.params.BUILT_UP else derived_area(city)
    )
    inside = land
    for limit in limits_of(job, city):
        inside = single_parts(common_ground(np.array([limit]), inside)[2])[0]
    inside = inside[shapely.area(inside) > 0]
    if not shapely.STRtree(city.lines[streets]).query(inside, "intersects").size:
        raise _no_roads(job, describe_extent(tuple(shapely.total_bounds(city.lines)), city.crs))
    margins = None if job.params.BUILT_UP else land
    blocks, fate = cut(city, inside, margins, job.params.MIN_PARCEL, job.threads, feedback)
    if not len(blocks):
        raise LandweaveError(
            "The roads enclose no block: give the BUILT_UP area, or more roads, or a smaller "
            "MIN_PARCEL."
        )
    others = "; ".join(f"{count:,} {reason}" for reason, count in fate.items())
    feedback.info(
        f"Cut {plural(len(blocks), 'parcel')} of {shapely.area(blocks).sum() / 1e4:,.0f} ha in all."
        + (f" Other pieces: {others}." if others else "")
    )
    return blocks


def _given_land(job: Job[Cutting], layer: Layer, city: City) -> Array:
    try:
        raster = job.open(layer)
    except NotRasterError:
        return single_parts(_polygons_on(layer, city))[0]
    texts = items(job.params.BUILT_UP_CODES)
    if not all(re.fullmatch(r"-?\d+", text) for text in texts):
        raise LandweaveError("BUILT_UP_CODES must be whole numbers: give them as in 50 or 111,112.")
    codes = list(map(int, texts)) or [
        c.code for c in class_map(job, raster).known if theme(c.name) == theme("urban")
    ]
    bounds = shapely.total_bounds(city.lines) + np.array([-1, -1, 1, 1]) * 1000
    window = covering(raster.grid, bounds, city.crs).clip(raster.grid.window)
    which = f"the codes {', '.join(map(str, codes))}" if codes else "the values above 0"
    if not window.size or not len(found := raster_area(raster, window, codes)):
        raise LandweaveError(
            f"“{raster.name}” ({raster.grid.describe()}) has none of {which} near the roads: check "
            "its coordinate system, or give BUILT_UP_CODES."
        )
    job.feedback.info(f"Built-up are {which} of “{raster.name}”.")
    return single_parts(city.place(repaired(found), raster.grid.crs))[0]


def _no_roads(job: Job[Cutting], extent: str = "") -> LandweaveError:
    names = ", ".join(
        f"“{layer.name}”" for layer in job.params.ROADS or filter(None, [job.params.OSM])
    )
    return LandweaveError(
        f"{names}{f' ({extent})' if extent else ''} has no roads in the area to map: check the "
        "coordinate systems, EXTENT and BUILT_UP, and that the lines' classes have a width."
    )
