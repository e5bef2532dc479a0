"""Burn hand corrections into a finished map."""

import numpy as np
import shapely

from ..arrays import Array
from ..assess.warped import NONE, WarpedClassMap
from ..errors import LandweaveError
from ..legends.legend import check_size
from ..raster.classmap import ClassMap
from ..raster.grid import TILE, Window
from ..raster.region import Region
from ..raster.writer import Bands
from ..scenes.provenance import Provenance
from ..starts.corrections import burnable, in_map_classes
from ..text import plural
from ..vector.classes import read_classes
from ..vector.layer import Vectors, only
from ..vector.placing import shapes_on
from ..vector.zones import Zones
from ..work.tiles import COUNTS, write_tiles
from .job import Job
from .parameters import CorrectParameters
from .shared.common import log_left_out
from .shared.opening import counted, open_source


def correct(job: Job[CorrectParameters]) -> dict[str, int]:
    source = open_source(job, job.params.MAP, job.params.BAND)
    if not isinstance(source, ClassMap):
        raise LandweaveError(f"“{source.name}” is a vector layer: edit its features instead.")
    grid, vectors = source.grid, Vectors.read(job.params.CORRECTIONS)
    classes = read_classes(vectors, job.params.CLASS_FIELD, job.feedback)
    shapes, owners = burnable(
        only(shapes_on(vectors, grid, f"“{source.name}”"), classes.known), grid
    )
    if not len(shapes):
        raise LandweaveError(
            f"No correction of “{vectors.name}” ({vectors.describe()}) lies on “{source.name}” "
            f"({grid.describe()}): check that each layer has the right coordinate system."
        )
    drawn = classes.known & ~shapely.is_missing(vectors.geometries)
    left_out = {
        "without a class": int((~classes.known).sum()),
        "without a geometry": int((classes.known & ~drawn).sum()),
        "outside the map": int(drawn.sum()) - len(np.unique(owners)),
    }
    log_left_out(job, vectors.name, left_out)
    mapped = counted(job, source, job.feedback.stage(0, 0.3))
    own = source.legend(
        {*mapped.own.pixels, *(c.code for c in source.known if c.is_named)} - {*source.fill}
    )
    classes = in_map_classes(classes, own, vectors.name, source.name, job.feedback)
    legend = classes.legend
    check_size(legend, vectors.name)
    placed, zones = WarpedClassMap.of(mapped, grid, legend), Zones(shapes, grid.crs)
    labels = legend.positions(classes.codes[owners]).astype(np.uint8)

    def compute(window: Window) -> dict[str, Array]:
        before, top = placed.labels(window), zones.on(grid, window)
        after, drawn = before.copy(), top >= 0
        after[drawn] = labels[top[drawn]]
        changed = before[before != after]
        return {
            "OUTPUT": legend.encode(after),
            COUNTS: np.array([len(changed), (changed == NONE).sum()]),
        }

    origin = Provenance.from_tags(source.raster.dataset.tags())
    outputs = {
        "OUTPUT": (job.draft("OUTPUT"), Bands(["class"], legend, origin.tags if origin else {}))
    }
    step = job.feedback.stage(0.3, 1)
    changed, filled = write_tiles(
        Region.select(grid), outputs, compute, 24, job.workers, step, TILE
    )
    job.feedback.info(
        f"{plural(changed, 'pixel')} changed, of which {filled:,} had no class before."
    )
    return {"CHANGED_PIXELS": int(changed)}
