"""Cut an image into objects."""

import rasterio

from ..features.pixel_sample import PixelSample
from ..objects.colours import Colours
from ..objects.merging import Criterion
from ..objects.patches import traced
from ..objects.writing import write_segments
from ..raster.ground import polygon_areas
from ..vector.writing import write_vectors
from .job import Job
from .parameters import SegmentParameters
from .shared.common import job_region
from .shared.images import open_image


def segment(job: Job[SegmentParameters]) -> dict[str, float]:
    stack = open_image(job)
    region = job_region(job, stack.grid)
    path = job.draft("OUTPUT")
    pixel_sample = PixelSample.take(stack, job.threads, job.feedback.stage(0, 0.02))
    count, scale = write_segments(
        job,
        Criterion(job.params.SCALE or 0, job.params.SHAPE, job.params.COMPACTNESS),
        Colours(stack, pixel_sample),
        pixel_sample,
        region,
        path,
        job.feedback.stage(0.02, 0.8 if job.wants("POLYGONS") else 1),
    )
    if job.wants("POLYGONS"):
        job.feedback.info("Tracing the polygons.")
        with rasterio.open(path) as written:
            for turn, (polygons, ids) in enumerate(traced(written, job.scratch())):
                fields = {"segment": ids, "area_ha": polygon_areas(polygons, region.output) / 1e4}
                write_vectors(
                    job.draft("POLYGONS"),
                    polygons,
                    "Polygon",
                    stack.grid.crs,
                    fields,
                    append=turn > 0,
                )
    return {"COUNT": count, "SCALE_USED": scale}
