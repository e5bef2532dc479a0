"""Write what became of each class between two maps."""

import numpy as np

from ..arrays import Array
from ..assess.maps import Map, cross_tabulate, pair_numbers
from ..errors import LandweaveError
from ..feedback import Feedback
from ..legends.change import changed_or_not, from_to, strata
from ..legends.legend import Legend
from ..raster.grid import Grid, Window
from ..raster.region import Region
from ..raster.writer import Bands
from ..tables.writing import write_tables
from ..text import plural
from .job import Job
from .parameters import ChangeParameters, Parameters
from .shared.common import write_rasters
from .shared.lineage import lineage_tags
from .shared.opening import open_together


def change(job: Job[ChangeParameters]) -> dict[str, float]:
    (before, after), legend, grid = open_together(
        job, [job.params.BEFORE, job.params.AFTER], job.feedback.stage(0, 0.2)
    )
    changed, total = write_transitions(job, before, after, legend, grid, job.feedback.stage(0.2, 1))
    if changed > 0.8 * total:
        job.feedback.warn("So much change suggests that the maps use different codes: check them.")
    return {"CHANGED_HA": changed}


def write_transitions(
    job: Job[Parameters], before: Map, after: Map, legend: Legend, grid: Grid, feedback: Feedback
) -> tuple[float, float]:
    """Write the outputs of a change map. Give the hectares that changed, and all of them."""
    pixels, hectares, lone = cross_tabulate(
        before, after, grid, legend, job.threads, feedback.stage(0, 0.4)
    )
    if not pixels.any():
        raise LandweaveError(
            f"“{before.name}” and “{after.name}” have data in no common place: check both."
        )
    if lone:
        job.feedback.warn(f"Not mapped, as only one of the maps has data: {plural(lone, 'pixel')}.")
    codings = {
        "OUTPUT": from_to(legend, hectares),
        "STRATA": strata(legend, hectares),
        "CHANGED": changed_or_not(legend),
    }

    def compute(window: Window) -> dict[str, Array]:
        (a, has_a), (b, has_b) = (one.labels(grid, window, legend) for one in (before, after))
        cells = pair_numbers(a, b, len(legend))
        cells[~(has_a & has_b)] = hectares.size
        return {
            name: codes.take(cells) for name, (_, codes) in codings.items() if name in job.targets
        }

    tags = lineage_tags(job)
    bands = {"OUTPUT": "from-to", "STRATA": "stratum", "CHANGED": "changed"}
    outputs = {name: Bands([band], codings[name][0], tags) for name, band in bands.items()}
    write_rasters(job, Region.select(grid), outputs, compute, 40, feedback.stage(0.4, 1))
    if job.wants("TABLE"):
        header = ["code", "from", "from_name", "to", "to_name", "pixels", "area_ha"]
        named, codes = legend.categories, codings["OUTPUT"][1]
        rows = [
            [
                int(codes[a * len(legend) + b]),
                *named[a][:2],
                *named[b][:2],
                int(pixels[a, b]),
                float(hectares[a, b]),
            ]
            for a, b in np.argwhere(pixels)
        ]
        write_tables(job.draft("TABLE"), {"transitions": [header, *rows]})
    changed, total = float(hectares[~np.eye(len(legend), dtype=bool)].sum()), float(hectares.sum())
    job.feedback.info(f"{changed:,.1f} ha ({changed / total:.1%}) are mapped as changed.")
    return changed, total
