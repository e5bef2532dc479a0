"""The steps that begin and end most methods, in terms of the shared parameters."""

from collections.abc import Mapping, Sequence

import numpy as np
import shapely

from ...catalogue import Layer
from ...feedback import Feedback
from ...raster.grid import Grid, reprojected
from ...raster.region import Gridded, Region, choose_grid
from ...raster.writer import Bands
from ...vector.layer import Vectors
from ...vector.placing import polygons_on
from ...vector.samples import Samples
from ...vector.writing import write_vectors
from ...work.tiles import TileFunction, write_tiles
from ...workflow.publishing import warn_of_dropped
from ..job import Job
from ..parameters import Parameters


def job_grid(
    job: Job[Parameters], rasters: Sequence[Gridded], *, cover: Sequence[Gridded] = ()
) -> Grid:
    snap_to = job.open(job.params.SNAP_TO) if job.params.SNAP_TO else None
    return choose_grid(rasters, job.params.CRS, job.params.RESOLUTION, snap_to, cover=cover)


def job_region(job: Job[Parameters], grid: Grid, name: str = "") -> Region:
    """The part of a grid in EXTENT and MASK. `name` is that of the layer whose grid it is."""
    called = f"“{name}”" if name else "the map"
    layer = job.params.MASK
    mask = (layer.name, polygons_on(Vectors.read(layer), grid, called)) if layer else None
    region = Region.select(grid, job.params.EXTENT, mask)
    region.window.check_size(name)
    return region


def write_rasters(
    job: Job[Parameters],
    region: Region,
    outputs: Mapping[str, Bands],
    compute: TileFunction,
    bytes_per_pixel: int,
    feedback: Feedback,
    fixed: int | None = None,
) -> None:
    """Write those of the outputs that were asked for."""
    asked = {name: (path, outputs[name]) for name, path in job.drafts(outputs).items()}
    write_tiles(region, asked, compute, bytes_per_pixel, job.workers, feedback, fixed)


def log_left_out(job: Job[Parameters], name: str, dropped: Mapping[str, int]) -> None:
    warn_of_dropped(name, dropped, job.feedback)


def log_dropped(job: Job[Parameters], vectors: Vectors, samples: Samples) -> None:
    """Say what was left out. REJECTED gets each feature that gave no sample at all."""
    log_left_out(job, vectors.name, samples.dropped)
    if job.wants("REJECTED"):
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
