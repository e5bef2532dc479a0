"""Cut an image into objects."""

from pathlib import Path

import rasterio

from ..errors import LandweaveError
from ..features.pixel_sample import PixelSample
from ..feedback import Feedback
from ..objects.colours import Colours
from ..objects.merging import Criterion
from ..objects.patches import traced
from ..objects.scale import try_out
from ..objects.segmentation import Segmentation
from ..raster.ground import polygon_areas
from ..raster.region import Region
from ..raster.writer import Bands
from ..vector.writing import write_vectors
from ..work.tiles import write_tiles
from .job import Job
from .shared.common import job_region
from .shared.images import open_image

_MOST_OBJECTS = 2**31 - 2


def segment(job: Job) -> dict[str, float]:
    stack = open_image(job)
    region = job_region(job, stack.grid)
    path = job.draft("OUTPUT")
    pixel_sample = PixelSample.take(stack, job.threads, job.feedback.stage(0, 0.02))
    found = write_segments(
        job,
        Colours(stack, pixel_sample),
        pixel_sample,
        region,
        path,
        job.feedback.stage(0.02, 0.8 if job["POLYGONS"] else 1),
    )
    if job["POLYGONS"]:
        job.feedback.info("Tracing the polygons.")
        with rasterio.open(path) as written:
            for turn, (polygons, ids) in enumerate(traced(written)):
                fields = {"segment": ids, "area_ha": polygon_areas(polygons, region.output) / 1e4}
                write_vectors(
                    job.draft("POLYGONS"),
                    polygons,
                    "Polygon",
                    stack.grid.crs,
                    fields,
                    append=turn > 0,
                )
    return found


def write_segments(
    job: Job,
    colours: Colours,
    pixel_sample: PixelSample,
    region: Region,
    path: Path,
    feedback: Feedback,
    voters: float | None = None,
) -> dict[str, float]:
    """`voters` is the size of coarser pixels that will vote in the objects."""
    scale = job["SCALE"]
    criterion = Criterion(scale or 0, job["SHAPE"], job["COMPACTNESS"])
    trial = try_out(colours, pixel_sample, criterion, voters, job.threads, feedback.stage(0, 0.05))
    criterion = criterion._replace(scale=trial.scale)
    folder = job.outputs.scratch()
    objects = Segmentation.run(
        colours, region, criterion, trial.reach, folder, job.workers, feedback.stage(0.05, 0.9)
    )
    if not 0 < objects.count <= _MOST_OBJECTS:
        raise LandweaveError(
            f"“{colours.stack.bands[0].file}” gives {objects.count:,} objects here: change EXTENT, "
            "MASK or SCALE."
        )
    outputs = {
        "OUTPUT": (path, Bands(["segment"], tags={"SCALE": f"{trial.scale:g}"}, numbered=True))
    }
    write_tiles(
        region,
        outputs,
        lambda window: {"OUTPUT": objects.read(window)},
        40,
        job.workers,
        feedback.stage(0.9, 1),
    )
    feedback.info(
        f"The {'given' if scale else 'chosen'} scale of {trial.scale:g} gives {objects.count:,} "
        "objects."
    )
    return {"COUNT": objects.count, "SCALE_USED": trial.scale}
