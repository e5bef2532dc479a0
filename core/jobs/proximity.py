"""The steps that turn a vector layer into a raster of features."""

import math
from dataclasses import dataclass

import numpy as np
from affine import Affine

from ..arrays import Array
from ..errors import LandweaveError
from ..features.density import Density
from ..legends.legend import name_key
from ..methods.parcels.city import City
from ..methods.parcels.tags import categories, read_rules
from ..raster.globe import bounds_in, layer_bounds, metres_per_unit, require_linked
from ..raster.grid import Grid, Window, parse_crs
from ..raster.ground import points_in_space
from ..raster.lattice import pixels_in_space
from ..raster.region import Region
from ..raster.writer import Bands
from ..vector.layer import Vectors, is_osm
from ..vector.osm import read_osm
from .city import place_categories
from .job import Job
from .parameters import DensityParameters, DistanceParameters, Parameters
from .shared.common import job_grid, job_region, write_rasters

_PIXELS = 2000  # along the longer side, at most, where the pixel size is left to us


@dataclass
class _Frame:
    name: str
    grid: Grid


def distance(job: Job[DistanceParameters]) -> None:
    from ..features.distance import Distance  # it needs SciPy, which `density` is spared

    vectors = Vectors.read(job.params.INPUT)
    region = _region(job, vectors)
    metres = Distance(vectors, region.grid)
    outputs = {"OUTPUT": Bands(metres.names)}
    write_rasters(
        job, region, outputs, lambda window: {"OUTPUT": metres.read(window)}, 40, job.feedback
    )


def density(job: Job[DensityParameters]) -> None:
    layer, rules = job.params.INPUT, read_rules(job.params.CATEGORIES)
    if is_osm(layer.source):
        layers = list(
            read_osm(
                layer, ["points", "multipolygons"], None, job.threads, job.feedback.stage(0, 0.2)
            ).values()
        )
    else:
        layers = [Vectors.read(layer)]
    region = _region(job, layers[0], job.params.RADIUS)
    radius = job.params.RADIUS
    grid, places = region.grid, City(layers[0].crs)
    require_linked(f"“{layer.name}”", places.crs, "the map", grid.crs)
    for one in layers:
        places.add_places(
            one, categories(one, rules) if len(layers) > 1 else place_categories(job, one, rules)
        )
    points = points_in_space(grid, places.places[:, 0], places.places[:, 1], places.crs)
    names = sorted(set(places.categories), key=name_key)
    if not names:
        raise LandweaveError(
            f"“{layer.name}” has no point with a category here: check its coordinate system."
        )
    members = places.categories[:, None] == np.array(names, object)
    kernel = Density(points, members, radius)
    scale = np.ones(len(names), np.float32)
    if job.params.NORMALISE:
        scale = 1 / (kernel.at(points) * members.T).max(axis=1)

    def compute(window: Window) -> dict[str, Array]:
        out = kernel.near(pixels_in_space(grid, window))
        return {
            "OUTPUT": np.minimum(out * scale[:, None, None], 1) if job.params.NORMALISE else out
        }

    write_rasters(
        job,
        region,
        {"OUTPUT": Bands(names)},
        compute,
        40 + 8 * len(names),
        job.feedback.stage(0.2, 1),
    )


def _region(job: Job[Parameters], vectors: Vectors, reach: float = 0) -> Region:
    """That of SNAP_TO; else round pixels over EXTENT, or over the layer with a margin."""
    if job.params.SNAP_TO:
        return job_region(job, job_grid(job, [job.open(job.params.SNAP_TO)]))
    crs = parse_crs(job.params.CRS) if job.params.CRS else vectors.crs
    require_linked(f"“{vectors.name}”", vectors.crs, "the output", crs)
    extent = job.params.EXTENT
    if extent:
        own = parse_crs(extent.crs) if extent.crs else crs
        west, south, east, north = bounds_in(extent.bounds, own, crs)
    else:
        west, south, east, north = layer_bounds(vectors.geometries, vectors.crs, crs)
        reach /= metres_per_unit(crs)
        west, south, east, north = west - reach, south - reach, east + reach, north + reach
    if not 0 < (span := max(east - west, north - south)) < math.inf:
        raise LandweaveError(
            f"“{vectors.name}” covers no area to go by: give a raster as SNAP_TO, or an EXTENT."
        )
    power = 10 ** math.floor(math.log10(span / _PIXELS))
    size = job.params.RESOLUTION or next(
        n * power for n in (1, 2, 5, 10) if n * power >= span / _PIXELS
    )
    margin = 0 if extent else span / 20
    left = math.floor((west - margin) / size)
    top = math.ceil((north + margin) / size)
    shape = top - math.floor((south - margin) / size), math.ceil((east + margin) / size) - left
    frame = _Frame(
        vectors.name, Grid(crs, Affine(size, 0, left * size, 0, -size, top * size), *shape)
    )
    return job_region(job, job_grid(job, [frame]))
