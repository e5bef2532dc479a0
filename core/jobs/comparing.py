"""Set maps side by side: which is best, and where they disagree."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ..arrays import Array
from ..assess.agreement import agreement, agreement_bands
from ..assess.assessment import Assessment, ScoredSamples, plain
from ..assess.maps import Map
from ..assess.mcnemar import LEVEL, mcnemar
from ..assess.schema import Pair
from ..assess.views import FORMS, SAMPLES, difference, headline
from ..legends.legend import Legend
from ..raster.grid import Grid, Window
from ..raster.region import Region
from .assessing import against_map
from .job import Job
from .parameters import CompareParameters, Parameters
from .shared.common import write_rasters
from .shared.opening import distinct_names, open_together, require_several
from .shared.publishing import publish
from .shared.references import References, score_maps


def compare(job: Job[CompareParameters]) -> dict[str, Any]:
    require_several(job.params.MAPS)
    references = References.read(job)
    maps, legend, grid = open_together(job, job.params.MAPS, job.feedback.stage(0, 0.3))
    names = distinct_names([one.source for one in maps])
    indices = list(combinations(range(len(maps)), 2))
    numbers: dict[str, Any] = {"BEST": None, "P_VALUE": None}
    pairs: list[Pair] = [{"first": names[a], "second": names[b]} for a, b in indices]
    each: list[Assessment] = []
    if references:
        scored, found = zip(*score_maps(job, references, maps, legend, grid), strict=True)
        for pair, (a, b) in zip(pairs, indices, strict=True):
            _test(pair, scored[a], scored[b])
        each = [plain(one) | {"title": name} for one, name in zip(found, names, strict=True)]
        ranked = np.argsort([-(headline(one).estimate.value or 0) for one in each], kind="stable")
        top = pairs[indices.index((min(ranked[:2]), max(ranked[:2])))]
        numbers = {"BEST": names[ranked[0]], "P_VALUE": top["p_value"]}
        assessment = each[0].copy()
        assessment["notes"] = list(dict.fromkeys(note for one in each for note in one["notes"]))
        _say_verdict(job, assessment, top, names[ranked[0]])
    else:
        assessment = _without_samples(
            job, maps, legend, grid, dict(zip(indices, pairs, strict=True))
        )
    assessment["comparison"] = {"maps": each, "pairs": pairs}
    if job.wants("AGREEMENT"):
        _write_agreement(job, maps, legend, grid)
    return publish(job, assessment, maps[0]) | numbers


def _test(pair: Pair, first: ScoredSamples, second: ScoredSamples) -> None:
    """Test two maps on the same samples, with the weights that their figures have."""
    truth, strata = first.samples.codes, first.strata
    weights = strata.weights[strata.of] if strata else None
    pair["agreement"] = float(np.average(first.mapped == second.mapped, weights=weights))
    pair.update(mcnemar(first.mapped == truth, second.mapped == truth, first.units, strata))


def _say_verdict(job: Job[Parameters], assessment: Assessment, top: Pair, best: str) -> None:
    """Log the test of the two best maps, and note a lead that it does not bear out."""
    job.feedback.info(
        f"“{top['first']}” minus “{top['second']}”, in percentage points with the 95% interval: "
        f"{difference(top)}; p is {FORMS['p'](top['p_value'])}."
    )
    if top["p_value"] >= LEVEL:
        assessment["notes"].append(f"The lead of “{best}” over the next map may be chance.")


def _without_samples(
    job: Job[Parameters],
    maps: Sequence[Map],
    legend: Legend,
    grid: Grid,
    pairs: dict[tuple[int, int], Pair],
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


def _write_agreement(job: Job[Parameters], maps: Sequence[Map], legend: Legend, grid: Grid) -> None:
    def compute(window: Window) -> dict[str, Array]:
        labels, valid = (
            np.array(part)
            for part in zip(*(m.labels(grid, window, legend) for m in maps), strict=True)
        )
        return {"AGREEMENT": agreement(labels, valid) * valid.all(axis=0)}

    outputs = {"AGREEMENT": agreement_bands(len(maps))}
    feedback = job.feedback.stage(0.7, 1)
    write_rasters(job, Region.select(grid), outputs, compute, 16 * len(maps), feedback)
