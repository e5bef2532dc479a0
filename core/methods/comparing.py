"""Set maps side by side: which is best, and what changed between two."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ..arrays import Array
from ..assess.agreement import agreement, agreement_bands
from ..assess.assessment import Assessment, plain
from ..assess.maps import Map, cross_tabulate, pair_numbers
from ..assess.mcnemar import mcnemar
from ..assess.views import SAMPLES, headline
from ..errors import LandweaveError
from ..job import Job
from ..legends.change import from_to, strata
from ..legends.legend import Legend
from ..raster.grid import Box, Grid
from ..raster.region import Region
from ..raster.writer import Bands
from ..tables.writing import write_tables
from .assessing import against_map
from .common import write_rasters
from .opening import distinct_names, open_together, require_several
from .publishing import publish
from .references import References, score_maps


def compare(job: Job) -> dict[str, Any]:
    require_several(job["MAPS"])
    references = References.read(job) if job["SAMPLES"] else None
    maps, legend, grid = open_together(job, job["MAPS"], job.feedback.stage(0, 0.3))
    names = distinct_names([one.source for one in maps])
    indices = list(combinations(range(len(maps)), 2))
    numbers = {"BEST": None, "P_VALUE": None}
    pairs: list[dict[str, Any]] = [{"first": names[a], "second": names[b]} for a, b in indices]
    if references:
        scored, each = zip(*score_maps(job, references, maps, legend, grid), strict=True)
        right = [one.mapped == one.samples.codes for one in scored]
        for pair, (a, b) in zip(pairs, indices, strict=True):
            pair["agreement"] = np.mean(scored[a].mapped == scored[b].mapped)
            pair.update(mcnemar(right[a], right[b], scored[a].units))
        each = tuple(plain(one) | {"title": name} for one, name in zip(each, names, strict=True))
        ranked = np.argsort([-(headline(one).estimate.value or 0) for one in each], kind="stable")
        best = pairs[indices.index((min(ranked[:2]), max(ranked[:2])))]
        numbers = {"BEST": names[ranked[0]], "P_VALUE": best["p_value"]}
        assessment = dict(each[0])
    else:
        each = ()
        assessment = _without_samples(
            job, maps, legend, grid, dict(zip(indices, pairs, strict=True))
        )
    assessment["notes"] = list(
        dict.fromkeys(n for one in each or [assessment] for n in one["notes"])
    )
    assessment["comparison"] = {"maps": each, "pairs": pairs}
    if job["AGREEMENT"]:
        _write_agreement(job, maps, legend, grid)
    return publish(job, assessment, maps[0]) | numbers


def _without_samples(
    job: Job,
    maps: Sequence[Map],
    legend: Legend,
    grid: Grid,
    pairs: dict[tuple[int, int], dict[str, Any]],
) -> Assessment:
    """The first map against the second, and how far each pair agrees."""
    found = []
    for done, ((a, b), pair) in enumerate(pairs.items()):
        step = job.feedback.stage(0.3, 0.7).stage(done / len(pairs), (done + 1) / len(pairs))
        found.append(against_map(job, maps[a], maps[b], legend=legend, grid=grid, feedback=step))
        pair["agreement"] = headline(plain(found[-1])).estimate.value
    found[0]["notes"].append(
        "Without reference samples, this is agreement: it cannot say which map is right."
    )
    return found[0] | {"measure": "agreement", "holds_for": SAMPLES}


def _write_agreement(job: Job, maps: Sequence[Map], legend: Legend, grid: Grid) -> None:
    def compute(box: Box) -> dict[str, Array]:
        labels, valid = (
            np.array(part)
            for part in zip(*(m.labels(grid, box, legend) for m in maps), strict=True)
        )
        return {"AGREEMENT": agreement(labels, valid) * valid.all(axis=0)}

    outputs = {"AGREEMENT": agreement_bands(len(maps))}
    feedback = job.feedback.stage(0.7, 1)
    write_rasters(job, Region.select(grid), outputs, compute, 16 * len(maps), feedback)


def change(job: Job) -> dict[str, float]:
    (before, after), legend, grid = open_together(
        job, [job["BEFORE"], job["AFTER"]], job.feedback.stage(0, 0.2)
    )
    pixels, hectares, lone = cross_tabulate(
        before, after, grid, legend, job.threads, job.feedback.stage(0.2, 0.5)
    )
    if not pixels.any():
        raise LandweaveError(
            f"“{before.name}” and “{after.name}” have data in no common place: check both."
        )
    if lone:
        job.feedback.warn(f"{lone:,} pixels have data in only one of the maps, and are nodata.")
    fine = from_to(legend, hectares)
    coarse = strata(legend, hectares)

    codings = {"OUTPUT": fine, "STRATA": coarse}

    def compute(box: Box) -> dict[str, Array]:
        (a, has_a), (b, has_b) = (one.labels(grid, box, legend) for one in (before, after))
        cells = pair_numbers(a, b, len(legend))
        cells[~(has_a & has_b)] = hectares.size
        return {name: codes.take(cells) for name, (_, codes) in codings.items() if job[name]}

    outputs = {"OUTPUT": Bands(["from-to"], fine[0]), "STRATA": Bands(["stratum"], coarse[0])}
    write_rasters(job, Region.select(grid), outputs, compute, 40, job.feedback.stage(0.5, 1))
    if job["TABLE"]:
        header = ["code", "from", "from_name", "to", "to_name", "pixels", "area_ha"]
        named = legend.categories
        rows = [
            [
                int(fine[1][a * len(legend) + b]),
                *named[a][:2],
                *named[b][:2],
                int(pixels[a, b]),
                float(hectares[a, b]),
            ]
            for a, b in np.argwhere(pixels)
        ]
        write_tables(job.draft("TABLE"), {"transitions": [header, *rows]})
    changed = float(hectares.sum() - hectares.trace())
    job.feedback.info(f"{changed:,.1f} ha ({changed / hectares.sum():.1%}) are mapped as changed.")
    if changed > 0.8 * hectares.sum():
        job.feedback.warn("So much change suggests that the maps use different codes: check them.")
    return {"CHANGED_HA": changed}
