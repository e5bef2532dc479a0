"""The last step of every class map: from probabilities to the files."""

from collections.abc import Callable

from ..arrays import Array, Floats, Mask
from ..feedback import Feedback
from ..job import Job
from ..learn.calibration import Calibration
from ..legends.legend import Legend
from ..legends.stored import legend_tags
from ..objects.smoothing import label, normalised
from ..raster.grid import Box
from ..raster.region import Region
from ..raster.writer import Bands
from .common import write_rasters

type Support = Callable[[Box], tuple[Floats, Mask]]
"""Gives each class's weight in a box, and where there is data."""


def write_map(
    job: Job,
    region: Region,
    legend: Legend,
    support: Support,
    bytes_per_pixel: int,
    feedback: Feedback,
    calibration: Calibration | None = None,
) -> None:
    """Write OUTPUT, and PROBABILITIES and CONFIDENCE if they were asked for."""

    def compute(box: Box) -> dict[str, Array]:
        sums, valid = support(box)
        values = {"OUTPUT": legend.encode(label(sums, valid))}
        if job["PROBABILITIES"] or job["CONFIDENCE"]:
            values["PROBABILITIES"] = shares = normalised(sums, valid)
            if calibration and job["CONFIDENCE"]:
                values["CONFIDENCE"] = calibration.confidence(shares.max(axis=0))
        return values

    outputs = {
        "OUTPUT": Bands(["class"], legend),
        "PROBABILITIES": Bands(legend.names, tags=legend_tags(legend)),
        "CONFIDENCE": Bands(["confidence"]),
    }
    write_rasters(job, region, outputs, compute, bytes_per_pixel, feedback)
