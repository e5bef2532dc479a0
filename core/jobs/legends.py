"""Bring a map to a legend, and hand out the built-in legends."""

from ..arrays import Array
from ..assess.warped import WarpedClassMap
from ..errors import LandweaveError
from ..legends.common import NODATA, product_classes
from ..legends.legend import Legend
from ..legends.table import built_in, read_class_list, read_crosswalk
from ..raster.grid import Window
from ..raster.writer import Bands
from ..tables.writing import write_tables
from .job import Job
from .parameters import HarmoniseParameters, LegendParameters
from .shared.common import job_grid, job_region, write_rasters
from .shared.opening import counted, open_source, recoded


def harmonise(job: Job[HarmoniseParameters]) -> None:
    crosswalk = read_crosswalk(job.params.LEGEND)
    if job.params.OWN_CLASSES:
        if not built_in(job.params.LEGEND):
            raise LandweaveError("OWN_CLASSES needs a built-in LEGEND: name one, or untick it.")
        crosswalk = read_class_list(job.params.LEGEND)
    source = open_source(job, job.params.MAP, job.params.BAND, crosswalk)
    region = job_region(job, job_grid(job, [source]))
    mapped, lacking = recoded(counted(job, source, job.feedback.stage(0, 0.3), region), crosswalk)
    if lacking:
        job.feedback.warn(
            f"The legend lacks these codes of “{source.name}”, which stay classes of their own: "
            f"{lacking}."
        )
    classes = Legend(tuple(c for c in mapped.legend if c.code in mapped.code_of.values()))
    placed = WarpedClassMap.of(mapped, region.grid, classes)

    def compute(window: Window) -> dict[str, Array]:
        return {"OUTPUT": classes.encode(placed.labels(window))}

    outputs = {"OUTPUT": Bands(["class"], classes)}
    write_rasters(job, region, outputs, compute, 120, job.feedback.stage(0.3, 1))


def legend(job: Job[LegendParameters]) -> None:
    header = ["code", "product_name", "product_colour", "class", "name", "colour"]
    rows = [
        [*own, *(common or (NODATA, None, None))]
        for own, common in product_classes(job.params.LEGEND)
    ]
    write_tables(job.draft("OUTPUT"), {"legend": [header, *rows]})
