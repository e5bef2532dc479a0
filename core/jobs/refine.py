"""The steps that improve a finished map."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Mask
from ..legends.legend import Legend
from ..objects import smoothing
from ..raster.grid import MAX_PIXELS, Window
from ..raster.probabilities import Probabilities
from ..raster.region import Region
from ..raster.source import Raster
from .job import Job
from .parameters import SmoothParameters
from .shared.common import job_region
from .shared.labelling import write_map
from .shared.opening import class_map, counted

type _Shares = Callable[[Window], tuple[Floats, Mask]]


def smooth(job: Job[SmoothParameters]) -> None:
    raster, radius = job.open(job.params.INPUT), job.params.RADIUS
    region = job_region(job, raster.grid, raster.name)
    if len(raster.bands) == 1:
        legend, shares = _votes(job, raster, region)
    else:
        given = Probabilities(raster, raster.grid)
        legend, shares = given.legend, given.read

    def support(window: Window) -> smoothing.Support:
        wide = window.pad(radius)
        values, valid = shares(wide)
        return smoothing.Support(smoothing.smooth(values, radius), valid[window.within(wide)])

    write_map(job, region, legend, support, 16 * len(legend) + 16, job.feedback.stage(0.1, 1))


def _votes(job: Job[SmoothParameters], raster: Raster, region: Region) -> tuple[Legend, _Shares]:
    """The classes of the whole map, so that its parts fit together, unless it is too large."""
    classes, part = class_map(job, raster), None
    if raster.grid.window.size >= MAX_PIXELS:
        part = Region(raster.grid, region.window.pad(job.params.RADIUS).clip(raster.grid.window))
    legend = counted(job, classes, job.feedback.stage(0, 0.1), part).legend

    def shares(window: Window) -> tuple[Floats, Mask]:
        codes, valid = classes.read(window)
        return np.array([(codes == c.code) & valid for c in legend], np.float32), valid

    return legend, shares
