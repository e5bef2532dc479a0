"""Map fusion: learnt from samples, or else a vote."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..assess.agreement import agreement_bands
from ..assess.maps import Map, harmonised
from ..catalogue.fusing import LINEAR, PAPER
from ..catalogue.mapping import AUTOMATIC
from ..errors import LandweaveError
from ..features.distance import Distance
from ..feedback import Feedback
from ..fusion.inputs import Factor, RasterFactor
from ..fusion.meaning import Meaning
from ..fusion.placed import NONE, Placed
from ..fusion.training import Fused, Measured, find_shifts, learner_defaults, train_fusion
from ..job import Job
from ..learn.learners import Learner
from ..learn.model import probabilities_where
from ..learn.training import Plan, make_folds, require_two_classes, thinned
from ..legends.legend import Legend, check_size
from ..objects.smoothing import Support
from ..raster.grid import Box, Grid
from ..raster.region import Region, require_overlap
from ..vector.layer import Vectors
from ..vector.samples import Samples
from .common import log_dropped
from .fusion_report import Compared, report_fusion
from .labelling import write_map
from .opening import recoded, written_map
from .planning import read_plan
from .publishing import wants_details
from .samples import read_samples
from .sources import Source, agreement_output, open_sources, require_common_classes, write_vote
from .vote_report import report_vote

_NETWORK = "Neural network"
_PLACES = 20_000


def fusemaps(job: Job) -> dict[str, Any]:
    if job["SAMPLES"] and not job["CLASS_FIELD"]:
        raise LandweaveError("SAMPLES needs CLASS_FIELD: choose the field that holds the class.")
    for name in () if job["SAMPLES"] else ("FACTORS", "DISTANCE_TO", "VALIDATION"):
        if job[name]:
            raise LandweaveError(
                f"{name} serves only to learn from samples: give SAMPLES, or leave it empty."
            )
    sources, region = open_sources(job, job.feedback.stage(0, 0.1))
    job.feedback.info(
        f"Fusing {len(sources)} maps in {region.box.width:,} by {region.box.height:,} pixels."
    )
    return (_learn if job["SAMPLES"] else _vote)(job, sources, region, job.feedback.stage(0.1, 1))


def _vote(job: Job, sources: list[Source], region: Region, feedback: Feedback) -> dict[str, Any]:
    maps, notes, taken = [], [], None
    for source in sources:
        mapped, lacking = (
            recoded(source.map, source.crosswalk, taken) if source.crosswalk else (source.map, "")
        )
        if lacking:
            notes.append(
                f"The legend of “{source.name}” lacks these codes, which stay classes of their "
                f"own: {lacking}."
            )
        maps.append(mapped)
        taken = taken.including(mapped.legend) if taken else mapped.legend
    maps, legend = harmonised(maps, feedback)
    check_size(legend, "MAPS")
    require_common_classes(maps, "give LEGENDS, or SAMPLES to learn from")
    legend = Legend(tuple(c for c in legend if any(c.code in one.code_of.values() for one in maps)))
    voters = [Placed.of(one, region.grid, legend) for one in maps]
    write_vote(job, region, legend, voters, feedback.stage(0, 0.9))
    named = dict(zip((source.name for source in sources), maps, strict=True))
    return report_vote(job, named, region, notes, feedback.stage(0.9, 1))


def _learn(job: Job, sources: list[Source], region: Region, feedback: Feedback) -> dict[str, Any]:
    grid, paper = region.grid, job["RECIPE"] == PAPER
    training, validation = read_samples(job, region, "the maps")
    plan = _plan(job, training.samples)
    factors, name = _factors(job, grid), training.vectors.name
    whole = [_with_codes_at(source, training.samples, grid) for source in sources]
    samples = thinned(training.samples, job["SEED"])
    covered = np.any(
        [one.source.at_places(samples.x, samples.y, grid.crs)[1] for one in whole], axis=0
    )
    samples = require_two_classes(samples.drop(~covered, "on nodata in all the maps"), name)
    log_dropped(job, training.vectors, samples)
    meanings = [
        Meaning.read(one, s.crosswalk, grid, samples) for one, s in zip(whole, sources, strict=True)
    ]
    for source, meaning in zip(sources, meanings, strict=True):
        if (meaning.at_samples == NONE).all():
            raise LandweaveError(
                f"No sample of “{name}” lies on “{source.name}”: add some there, or leave it out."
            )
    folds = make_folds(grid, samples, *_some_pixels(meanings, grid), plan)
    measured = Measured.read(factors, samples, job.threads, feedback.stage(0, 0.05))
    for (factor, _), bins in zip(measured.factors, measured.bins, strict=True):
        if not bins.any():
            raise LandweaveError(
                f"The factor “{factor.names[0]}” has no data at any sample: leave it out."
            )

    maps = [meaning.shares(paper=paper) for meaning in meanings]
    shifts = unshifted = dict.fromkeys([None, *folds.scored], [(0.0, 0.0)] * len(maps))
    if job["ALIGN"] and not paper:
        shifts = find_shifts(maps, samples, folds, job.threads, feedback.stage(0.05, 0.1))
    given = measured, samples, grid, folds
    fused = train_fusion(maps, shifts, *given, plan, job.threads, feedback.stage(0.1, 0.2))
    network = None
    if not paper and wants_details(job):
        maps = [meaning.shares(paper=True) for meaning in meanings]
        plan = Plan(Learner(_NETWORK, {}, job["SEED"], learner_defaults(samples)[_NETWORK]))
        network = train_fusion(
            maps, unshifted, *given, plan, job.threads, feedback.stage(0.2, 0.3), gaps=False
        )
    _write(job, fused, meanings, region, feedback.stage(0.3, 0.97))
    compared = Compared(sources, meanings, fused, network)
    return report_fusion(
        job, compared, grid, training, validation, written_map(job, feedback.stage(0.97, 1))
    )


def _plan(job: Job, samples: Samples) -> Plan:
    defaults = learner_defaults(samples)
    if job["RECIPE"] == PAPER:
        return read_plan(job, name=_NETWORK, defaults=defaults)
    if job["LEARNER"] != AUTOMATIC:
        return read_plan(job, defaults=defaults)
    if job["LEARNER_OPTIONS"]:
        raise LandweaveError("LEARNER_OPTIONS belong to one learner: choose it in LEARNER.")
    trees = Learner("LightGBM", {}, job["SEED"], defaults["LightGBM"])
    return replace(read_plan(job, name=LINEAR, defaults=defaults), challenger=trees)


def _factors(job: Job, grid: Grid) -> list[Factor]:
    rasters = [job.open(layer) for layer in job["FACTORS"] or []]
    for raster in rasters:
        require_overlap(raster.name, raster.grid, grid, "the maps")
    distances = [Distance(Vectors.read(layer), grid) for layer in job["DISTANCE_TO"] or []]
    return [*(RasterFactor(raster, grid) for raster in rasters), *distances]


def _with_codes_at(source: Source, samples: Samples, grid: Grid) -> Map:
    """A preview has counted only its own part, but learns from all samples."""
    codes, valid = source.map.source.at_places(samples.x, samples.y, grid.crs)
    pixels = source.map.own.pixels | Counter(codes[valid].tolist())
    return replace(
        source.map,
        own=replace(source.map.own, pixels=pixels),
        legend=source.map.source.legend(pixels),
    )


def _some_pixels(meanings: list[Meaning], grid: Grid) -> tuple[Array, Array]:
    """Rows and columns all over the grid, where there is something to map."""
    rows, cols = np.random.default_rng(0).integers(grid.box.shape, size=(_PLACES, 2)).T
    x, y = grid.xy(rows + 0.5, cols + 0.5)
    covered = np.zeros(_PLACES, bool)
    for meaning in meanings:
        covered[~covered] = meaning.placed.source.at_places(x[~covered], y[~covered], grid.crs)[1]
    return (rows[covered], cols[covered]) if covered.any() else (rows, cols)


def _write(
    job: Job, fused: Fused, meanings: list[Meaning], region: Region, feedback: Feedback
) -> None:
    samples, predictor = fused.samples, fused.fitted.predictors[-1]
    voters = [
        m.voter(m.table(samples, np.arange(len(samples)))) for m in meanings if job["AGREEMENT"]
    ]

    def support(box: Box) -> Support:
        bins, valid = fused.inputs.read(box)
        more = agreement_output(job, np.array([voter.labels(box) for voter in voters]))
        if not valid.any():
            return Support(np.zeros((len(samples.legend), *box.shape), np.float32), valid, more)
        return Support(probabilities_where(predictor, bins, valid), valid, more)

    size = 2 * len(fused.inputs) + 8 * len(samples.legend) + 150
    more = {"AGREEMENT": agreement_bands(len(meanings))}
    write_map(job, region, samples.legend, support, size, feedback, fused.tested.calibration, more)
