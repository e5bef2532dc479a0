"""Give each polygon or segment the class that covers most of it."""

from collections.abc import Callable, Iterable

import numpy as np

from ..arrays import Array
from ..assess.warped import WarpedClassMap
from ..assess.zonal import batched_zone_areas
from ..errors import LandweaveError
from ..feedback import Feedback
from ..legends.legend import Legend
from ..objects.patches import traced
from ..objects.voting import Tally, segment_tally, winners
from ..raster.classmap import ClassMap
from ..raster.globe import require_linked
from ..raster.grid import Window
from ..raster.probabilities import Probabilities
from ..raster.region import Region, require_overlap
from ..raster.source import NotRasterError, Raster
from ..raster.writer import Bands
from ..vector.classed import usable_batches, write_classed
from ..vector.layer import Vectors
from ..vector.polygonmap import PolygonMap
from ..vector.zones import Zones
from ..work.tiles import write_tiles
from .job import Job
from .parameters import Parameters, VoteParameters
from .shared.opening import counted, open_map_or_probabilities
from .shared.zones import shrink_cache

type _Map = ClassMap | PolygonMap | Raster
type _Labels = Callable[[Window], Array]


def vote(job: Job[VoteParameters]) -> None:
    source = open_map_or_probabilities(job, job.params.MAP)
    as_raster = job.target("OUTPUT").suffix.lower() in (".tif", ".tiff")
    rasters = job.drafts(["OUTPUT", "RASTER"] if as_raster else ["RASTER"])
    feedback = job.feedback.stage(0, 0.6 if rasters else 0.9)
    try:
        segments = ClassMap(job.open(job.params.ZONES))
    except NotRasterError:
        layer, grid = Vectors.read(job.params.ZONES, packed=True), source.grid
        legend, sums, labels = _in_polygons(job, source, layer, feedback, drawn=bool(rasters))
    else:
        legend, tally = _in_segments(job, source, segments, feedback)
        grid, sums = segments.grid, tally.sums

        def labels(window: Window) -> Array:
            return tally.labels(*segments.read(window))

        if not as_raster and sums.any():
            outlines, ids = (
                np.concatenate(part) for part in zip(*traced(segments.raster.dataset), strict=True)
            )
            layer = Vectors.numbered(segments.name, grid.crs, outlines, "segment", ids)
            sums = tally.of(ids)
    totals = sums.sum(axis=0)
    if not totals.any():
        raise LandweaveError(
            f"No zone of “{job.params.ZONES.name}” covers any data of “{source.name}” "
            f"({source.grid.describe()}): check their coordinate systems."
        )
    if empty := int((totals == 0).sum()):
        job.feedback.warn(f"{empty:,} zones cover no data of “{source.name}”, and get no class.")
    if not as_raster:
        shares = sums.astype(float, copy=False)
        shares /= np.where(totals > 0, totals, 1)
        more = {"confidence": shares.max(axis=0).round(4), "voted_ha": totals / 1e4}
        write_classed(job.draft("OUTPUT"), layer, legend, shares, more, job.feedback)
    if rasters:
        outputs = {name: (path, Bands(["class"], legend)) for name, path in rasters.items()}
        write_tiles(
            Region.select(grid),
            outputs,
            lambda window: dict.fromkeys(rasters, legend.encode(labels(window))),
            40,
            job.workers,
            job.feedback.stage(0.6, 1),
        )


def _in_polygons(
    job: Job[Parameters], source: _Map, layer: Vectors, feedback: Feedback, *, drawn: bool
) -> tuple[Legend, Array, _Labels]:
    """The labels serve only if the zones are `drawn`, for which all polygons must be held."""
    grid = source.grid
    require_linked(f"“{layer.name}”", layer.crs, f"“{source.name}”", grid.crs)
    batches: Iterable[Array] = (
        grid.place(shapes, layer.crs) for shapes in usable_batches(layer, feedback)
    )
    zones = np.empty(0, object)
    if drawn:
        batches = list(batches)
        zones = np.concatenate(batches)
    else:
        shrink_cache(source)
    voter = Probabilities(source, grid) if isinstance(source, Raster) else source
    areas = batched_zone_areas(voter, batches, job.threads, feedback)
    legend = voter.legend if isinstance(voter, Probabilities) else voter.legend(areas)
    sums = np.zeros((len(legend), len(layer.ids)))
    for row, category in zip(sums, legend, strict=True):
        row[:] = areas.pop(category.code, 0)
    placed = Zones(zones, grid.crs)
    leaders = np.r_[winners(sums), len(legend)]  # the last is for pixels in no zone

    return legend, sums, lambda window: leaders[placed.on(grid, window)]


def _in_segments(
    job: Job[Parameters], source: _Map, segments: ClassMap, feedback: Feedback
) -> tuple[Legend, Tally]:
    """On the finer of the two grids, so that each pixel of both counts."""
    require_overlap(source.name, source.grid, segments.grid, f"“{segments.name}”")
    finer = not isinstance(source, PolygonMap) and source.grid.metres < segments.grid.metres / 1.05
    grid = source.grid if finer else segments.grid
    region = Region(grid, segments.grid.footprint_in(grid))
    region.window.check_size(source.name if finer else segments.name)
    votes: Callable[[Window], Array]
    if isinstance(source, Raster):
        given = Probabilities(source, grid)
        legend, votes = given.legend, lambda window: given.read(window)[0]
    else:
        mapped = counted(job, source, feedback.stage(0, 0.3), region)
        legend, votes = mapped.legend, WarpedClassMap.of(mapped, grid, mapped.legend).labels
    tally = segment_tally(
        region,
        lambda window: segments.read_on(grid, window),
        votes,
        len(legend),
        job.threads,
        feedback.stage(0.3, 1),
    )
    return legend, tally
