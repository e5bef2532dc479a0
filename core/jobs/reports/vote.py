"""A plain vote beside its sources."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...assess.assessment import from_matrix, mapped_areas
from ...assess.backdrops import map_backdrop
from ...assess.closeups import MapWithBackdrops
from ...assess.maps import Map
from ...assess.matrix import confusion
from ...assess.sections import section
from ...assess.warped import NONE, WarpedClassMap
from ...feedback import Feedback
from ...raster.region import Region
from ..job import Job
from ..parameters import Parameters
from ..shared.opening import written_map
from ..shared.publishing import publish
from .fusion import areas_by_source

_PLACES = 20_000


def report_vote(
    job: Job[Parameters],
    maps: Mapping[str, Map],
    region: Region,
    notes: list[str],
    feedback: Feedback,
) -> dict[str, Any]:
    """Without samples there is no accuracy, only how far the maps agree with their vote."""
    delivered = written_map(job, feedback)
    grid = region.grid
    window = region.window
    legend = delivered.legend
    for one in maps.values():
        legend = legend.including(one.legend)
    step = max(int(np.sqrt(window.size / _PLACES)), 1)
    rows, cols = np.mgrid[
        window.row : window.row + window.height : step,
        window.col : window.col + window.width : step,
    ].reshape(2, -1)
    x, y = grid.xy(rows + 0.5, cols + 0.5)
    voted, *given = (
        WarpedClassMap.of(one, grid, legend).labels_at(x, y) for one in (delivered, *maps.values())
    )
    matrices = {}
    for name, labels in zip(maps, given, strict=True):
        both = (voted != NONE) & (labels != NONE)
        matrices[name] = confusion(voted[both], labels[both], len(legend))
    shares = {name: m.trace() / m.sum() if m.any() else None for name, m in matrices.items()}
    basis = (
        f"The vote against all its sources together, at {(voted != NONE).sum():,} evenly spaced "
        "pixels. Without samples this is agreement: it cannot say whether the map is right."
    )
    assessment = from_matrix(
        np.sum(list(matrices.values()), axis=0), legend, job.target("OUTPUT").name, basis, {}
    )
    if odd := [f"“{name}”" for name, share in shares.items() if share is not None and share < 0.5]:
        notes = [
            *notes,
            f"Mostly outvoted, so check that its codes mean the same: {', '.join(odd)}.",
        ]
    columns = {"name": ("Map", "text"), "agreement": ("Agrees with the vote", "bar")}
    listed = [{"name": name, "agreement": share} for name, share in shares.items()]
    sections = [
        section("sources", "Each source", "Where it has data.", columns, listed),
        areas_by_source(
            delivered, legend, {name: one.census.hectares for name, one in maps.items()}
        ),
    ]
    assessment |= mapped_areas(delivered.census, legend) | {
        "measure": "agreement",
        "notes": notes,
        "sections": sections,
    }
    backdrops = [
        map_backdrop(name, WarpedClassMap.of(one, grid, legend), legend)
        for name, one in maps.items()
    ]
    return dict.fromkeys(publish(job, assessment, MapWithBackdrops.of(delivered, backdrops)))
