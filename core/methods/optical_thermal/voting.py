"""Level 2: classify the coarse pixels, and let them vote in each fine object."""

from collections.abc import Callable

import numpy as np

from ...arrays import Floats
from ...feedback import Feedback
from ...learn.aggregators import ballots
from ...learn.model import Model
from ...learn.sources import ImageFeatures
from ...objects.smoothing import Support
from ...objects.voting import segment_tally
from ...raster.grid import TILE, Window
from ...raster.region import Region
from ...work.workspace import Workspace, scratch_raster
from .levels import Levels, coarse_pixels


def vote_in_objects(
    model: Model, levels: Levels, workspace: Workspace, feedback: Feedback, *, applicability: bool
) -> Callable[[Window], Support]:
    """Count the votes, and give what reads any window of the fine map."""
    segments, classes = levels.segments, len(model.legend)
    fine, coarse = segments.grid, levels.coarse.grid
    source, soft = ImageFeatures(levels.coarse, model.features), levels.setup.soft_vote

    def level_one(window: Window) -> dict[str, Floats]:
        found = model.support(source, window, applicability=applicability)
        return {"OUTPUT": np.array([*ballots(found.sums, soft=soft), *found.more.values()])}

    names = [*model.legend.names, "dissimilarity"] if applicability else model.legend.names
    size, step = model.bytes_per_pixel(source), feedback.stage(0, 0.8)
    voters = scratch_raster(workspace, segments.name, coarse, names, level_one, size, step, TILE)

    def under(window: Window, bands: list[int]) -> Floats:
        rows, cols = window.row + np.arange(window.height), window.col + np.arange(window.width)
        rows, cols = coarse_pixels(fine, coarse, rows, cols)
        around = Window.around(rows, cols)
        return voters.read(around, bands).take(rows - around.row, 1).take(cols - around.col, 2)

    def votes(window: Window) -> Floats:
        return under(window, voters.bands[:classes])

    whole, step = Region.select(fine), feedback.stage(0.8, 1)
    tally = segment_tally(whole, segments.read, votes, classes, workspace.threads, step)

    def support(window: Window) -> Support:
        ids, valid = segments.read(window)
        sums, more = tally.of(ids), {}
        if applicability:
            more["APPLICABILITY"] = np.where(valid, under(window, voters.bands[classes:]), np.nan)
        return Support(sums, valid & sums.any(axis=0), more)

    return support
