"""The steps that improve a finished map."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Mask
from ..errors import LandweaveError
from ..job import Job
from ..legends.legend import MAX_CLASSES, Legend
from ..legends.stored import tagged_legend
from ..objects import smoothing
from ..raster.classmap import ClassMap
from ..raster.grid import Box
from ..raster.source import Raster
from .common import job_region
from .labelling import write_map
from .opening import counted

type _Shares = Callable[[Box], tuple[Floats, Mask]]


def smooth(job: Job) -> None:
    raster, radius = job.open(job["INPUT"]), job["RADIUS"]
    region = job_region(job, raster.grid)
    legend, shares = _votes(job, raster) if len(raster.bands) == 1 else _probabilities(raster)

    def support(box: Box) -> smoothing.Support:
        wide = box.pad(radius)
        values, valid = shares(wide)
        return smoothing.Support(smoothing.smooth(values, radius), valid[box.within(wide)])

    write_map(job, region, legend, support, 16 * len(legend) + 16, job.feedback.stage(0.1, 1))


def _votes(job: Job, raster: Raster) -> tuple[Legend, _Shares]:
    classes = ClassMap(raster)
    legend = counted(job, classes, job.feedback.stage(0, 0.1)).legend

    def shares(box: Box) -> tuple[Floats, Mask]:
        codes, valid = classes.read(box)
        return np.array([(codes == c.code) & valid for c in legend], np.float32), valid

    return legend, shares


def _probabilities(raster: Raster) -> tuple[Legend, _Shares]:
    legend, names = tagged_legend(raster.dataset), raster.dataset.descriptions
    if not legend or len(legend) != len(raster.bands):
        legend = Legend.named({band: names[band - 1] or str(band) for band in raster.bands})
    if len(legend) > MAX_CLASSES:
        raise LandweaveError(f"“{raster.name}” has more than {MAX_CLASSES} classes: merge some.")

    def shares(box: Box) -> tuple[Floats, Mask]:
        values = np.nan_to_num(raster.read(box, raster.bands), copy=False)
        totals = values.sum(axis=0)
        valid = totals > 0
        typical = np.median(totals[valid]) if valid.any() else 1
        uneven = np.count_nonzero(abs(totals[valid] - typical) > 0.1 * typical)
        if values.min() < 0 or uneven > valid.sum() / 4:
            raise LandweaveError(
                f"The bands of “{raster.name}” do not add up to one total, so they are not class "
                "probabilities: choose a class map or a probability raster."
            )
        return values / np.where(valid, totals, 1), valid

    return legend, shares
