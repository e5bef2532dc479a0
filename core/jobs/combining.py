"""Let class maps and probability rasters decide together."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from ..assess.agreement import agreement_bands
from ..assess.maps import harmonised
from ..assess.warped import NONE, WarpedClassMap
from ..legends.legend import check_size
from ..legends.linking import by_name
from ..objects import combining
from ..objects.smoothing import Support, label
from ..raster.grid import Window
from ..raster.probabilities import Probabilities
from ..raster.source import Raster
from .job import Job
from .parameters import CombineParameters
from .shared.labelling import write_map
from .shared.opening import counted, open_map_or_probabilities, require_several
from .shared.sources import agreement_output, require_common_classes, shared_region, write_vote


def combine(job: Job[CombineParameters]) -> None:
    require_several(job.params.MAPS)
    opened = [open_map_or_probabilities(job, layer) for layer in job.params.MAPS]
    region = shared_region(job, opened)
    feedback = job.feedback.stage(0.2, 1)
    soft = [
        (one.name, Probabilities(one, region.grid)) for one in opened if isinstance(one, Raster)
    ]
    steps = job.feedback.stage(0, 0.2).stages(len(opened))
    maps = [
        counted(job, one, step, region)
        for one, step in zip(opened, steps, strict=True)
        if not isinstance(one, Raster)
    ]
    maps, legend = harmonised(maps, job.feedback) if maps else ([], soft[0][1].legend)
    codes = []
    for name, given in soft:
        code_of, own = by_name(given.legend, legend, name, job.feedback)
        codes.append([code_of[category.code] for category in given.legend])
        legend = legend.including(own)
    check_size(legend, "MAPS")
    voters = [WarpedClassMap.of(one, region.grid, legend) for one in maps]
    if not soft:
        require_common_classes(maps, "harmonise the maps first")
        write_vote(job, region, legend, voters, feedback)
        return

    def members(window: Window) -> Iterator[Floats]:
        for voter in voters:
            yield (voter.labels(window) == np.arange(len(legend))[:, None, None]).astype(np.float32)
        for (_, given), own in zip(soft, codes, strict=True):
            shares = np.zeros((len(legend), *window.shape), np.float32)
            for position, plane in zip(
                legend.positions(np.array(own)), given.read(window)[0], strict=True
            ):
                shares[position] += plane
            yield shares

    def support(window: Window) -> Support:
        given = list(members(window))
        sums = combining.combine(given, job.params.RULE)
        labels = [
            np.where(has, label(one, has), NONE)
            for one in given
            if job.wants("AGREEMENT")
            for has in [one.any(axis=0)]
        ]
        return Support(sums, sums.any(axis=0), agreement_output(job, np.array(labels)))

    size = 4 * len(legend) * (len(opened) + 5) + 120
    more = {"AGREEMENT": agreement_bands(len(opened))}
    write_map(job, region, legend, support, size, feedback, more=more)
