"""The steps that begin and end most methods, in terms of the shared parameters."""

from collections.abc import Mapping, Sequence

import numpy as np
import shapely

from ...catalogue import Layer
from ...feedback import Feedback
from ...raster.grid import Grid, reprojected
from ...raster.region import Gridded, Region, choose_grid
from ...raster.source import Raster
from ...raster.writer import Bands
from ...vector.layer import Vectors
from ...vector.placing import polygons_on
from ...vector.samples import Samples
from ...vector.writing import write_vectors
from ...work.tiles import TileFunction, write_tiles
from ..job import Job


def job_grid(job: Job, rasters: Sequence[Gridded], *, cover: Sequence[Gridded] = ()) -> Grid:
    snap_to = job.open(job["SNAP_TO"]) if job["SNAP_TO"] else None
    return choose_grid(rasters, job["CRS"], job["RESOLUTION"], snap_to, cover=cover)


def job_region(job: Job, grid: Grid, name: str = "") -> Region:
    """The part of a grid in EXTENT and MASK. `name` is that of the layer whose grid it is."""
    called = f"“{name}”" if name else "the map"
    mask = job["MASK"] and (job["MASK"].name, polygons_on(Vectors.read(job["MASK"]), grid, called))
    region = Region.select(grid, job["EXTENT"], mask)
    region.window.check_size(name)
    return region


def write_rasters(
    job: Job,
    region: Region,
    outputs: Mapping[str, Bands],
    compute: TileFunction,
    bytes_per_pixel: int,
    feedback: Feedback,
    fixed: int | None = None,
) -> None:
    """Write those of the outputs that were asked for."""
    asked = {name: (job.draft(name), bands) for name, bands in outputs.items() if job[name]}
    write_tiles(region, asked, compute, bytes_per_pixel, job.workers, feedback, fixed)


def scratch_raster(
    job: Job,
    called: str,
    grid: Grid,
    names: Sequence[str],
    compute: TileFunction,
    bytes_per_pixel: int,
    feedback: Feedback,
    fixed: int | None = None,
) -> Raster:
    """What `compute` gives as OUTPUT all over a grid, for later steps to read."""
    path = job.outputs.scratch() / "step.tif"
    outputs = {"OUTPUT": (path, Bands(names, scratch=True))}
    write_tiles(
        Region.select(grid), outputs, compute, bytes_per_pixel, job.workers, feedback, fixed
    )
    return job.open(Layer(str(path), called))


def in_words(east: float, north: float) -> str:
    """A move in metres. Empty if there is none."""
    ways = (east, "east" if east > 0 else "west"), (north, "north" if north > 0 else "south")
    least = max(abs(east), abs(north)) / 20
    return " and ".join(
        f"{abs(m):,.{0 if abs(m) >= 10 else 2}f} m {way}" for m, way in ways if abs(m) > least
    )


def log_left_out(job: Job, name: str, dropped: Mapping[str, int]) -> None:
    if counts := "; ".join(f"{count:,} {reason}" for reason, count in dropped.items() if count):
        job.feedback.warn(f"Left out of “{name}”: {counts}.")


def log_dropped(job: Job, vectors: Vectors, samples: Samples) -> None:
    """Say what was left out. REJECTED gets each feature that gave no sample at all."""
    log_left_out(job, vectors.name, samples.dropped)
    if job["REJECTED"]:
        lost = np.setdiff1d(np.fromiter(samples.reasons, int), samples.features)
        path = job.draft("REJECTED")
        crs = Vectors.read(Layer.at(str(path)), empty=True).crs if path.exists() else vectors.crs
        fields = {
            "layer": np.full(len(lost), vectors.name, object),
            "feature": vectors.ids[lost].astype(np.int64),
            "reason": np.array([samples.reasons[at] for at in lost.tolist()], object),
        }
        # A layer has one kind of geometry, so a polygon is marked by a point in it.
        places = reprojected(shapely.point_on_surface(vectors.geometries[lost]), vectors.crs, crs)
        places[~np.isfinite(shapely.bounds(places)).all(axis=1)] = None
        write_vectors(path, places, "Point", crs, fields, append=path.exists())
