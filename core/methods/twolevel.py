"""Optical and thermal mapping: classes on the coarse pixels, and a vote in each fine object."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..catalogue import Layer
from ..catalogue.fusing import CERTAINTY
from ..catalogue.objects import (
    FAMILIES,
    GLCM,
    JOINT,
    MULTIPLE,
    OPTICAL,
    PAPER,
    SENSORS,
    SPECTRAL,
    STACKING,
    THERMAL,
)
from ..errors import LandweaveError
from ..features.bands import describe_bands
from ..features.stack import Stack
from ..features.survey import Survey
from ..feedback import Feedback
from ..job import Job
from ..learn.learners import Learner
from ..learn.training import make_folds, require_two_classes, thinned
from ..learn.validation import Tested
from ..objects.colours import Colours
from ..objects.smoothing import Support
from ..objects.voting import segment_tally
from ..raster.classmap import ClassMap
from ..raster.grid import TILE, Box, Grid
from ..raster.region import Region, require_overlap
from ..raster.source import Raster
from ..sensors.ensemble import Team
from ..sensors.levels import Electorate, coarse_grid, coarse_pixels
from ..sensors.members import Offer
from ..sensors.training import TwoLevels
from ..vector.samples import Samples
from .coarse import reduce, register
from .common import in_words, job_grid, job_region, log_dropped, scratch_raster
from .findings import trust
from .labelling import write_map
from .opening import written_map
from .planning import read_plan
from .publishing import publish, wants_details
from .samples import read_samples
from .scoring import map_reader, score_model
from .segmenting import write_segments
from .twolevel_report import FUSED, WITHOUT, rungs


def mapopticalthermal(job: Job) -> dict[str, Any]:
    optical = job.open(job["OPTICAL"])
    thermal = job.open(job["THERMAL"])
    paper = job["RECIPE"] == PAPER
    require_overlap(thermal.name, thermal.grid, optical.grid, f"“{optical.name}”")
    grid, feedback = job_grid(job, [optical]), job.feedback
    region = job_region(job, grid)
    training, validation = read_samples(job, region, "the optical image")
    plan = read_plan(job, defaults={"SVM": {"C": 100.0}})
    moved = _align(job, grid, optical, thermal, feedback.stage(0, 0.03))
    segments, survey, cut = _segments(job, optical, thermal, region, feedback.stage(0.03, 0.45))
    samples = _on_image(thinned(training.samples, job["SEED"]), segments)
    samples = require_two_classes(samples, training.vectors.name)
    log_dropped(job, training.vectors, samples)
    validation = validation and replace(validation, samples=_on_image(validation.samples, segments))
    stack, offer = reduce(job, optical, thermal, segments, feedback.stage(0.45, 0.55), paper=paper)
    everyone = [samples, *([validation.samples] if validation else [])]
    rows, cols = np.concatenate([(one.rows, one.cols) for one in everyone], axis=1)
    electorate = Electorate.find(
        segments, stack.grid, rows, cols, job.threads, feedback.stage(0.55, 0.57)
    )

    teams = _teams(job, offer, paper=paper)
    folds = make_folds(grid, samples, survey.rows, survey.cols, plan)
    members = list(
        dict.fromkeys(member for team in teams.values() for own in team for member in own)
    )
    feedback.info(f"Training {len(members)} classifiers on pixels of {stack.grid.metres:.3g} m.")
    rule = CERTAINTY if job["FUSION_RULE"] == STACKING else job["FUSION_RULE"]
    given = offer.features(members), members, electorate, samples, folds, plan.learner, rule
    levels = TwoLevels.train(stack, *given, job.threads, feedback.stage(0.57, 0.75), paper=paper)
    if not any(member in levels.ensembles[-1].predictors for member in teams[FUSED].members):
        raise LandweaveError(
            f"Samples of fewer than two classes lie on “{thermal.name}” "
            f"({thermal.grid.describe()}): add some there, or use “Map a region” with the optical "
            "image."
        )
    held = np.flatnonzero(np.isin(folds.of, folds.scored))
    opinions = levels.opinions(teams, held, folds.of[held], job.threads, feedback.stage(0.75, 0.8))
    tested = Tested(samples, folds, held, opinions.objects[FUSED])
    _write(job, levels, teams[FUSED], segments, region, tested, feedback.stage(0.8, 0.98))

    delivered = written_map(job, feedback.stage(0.98, 1))
    scored, assessment = score_model(
        job, tested, grid, training, validation, map_reader(delivered, grid), delivered
    )
    if wants_details(job):
        if validation:
            held = len(samples) + np.arange(len(validation.samples))
            opinions = levels.opinions(
                teams, held, np.full(len(held), -1), job.threads, feedback.stage(1, 1)
            )
        covered = levels.seen.thermal[electorate.own[held]]
        assessment["sections"], notes = rungs(job, opinions, scored, samples.legend, covered)
        assessment["notes"] += notes
    if moved:
        assessment["notes"].append(f"The thermal image was out of register, and was moved {moved}.")
    about = _about(plan.learner, levels, teams[FUSED], cut)
    assessment["model"] = about | {"samples": len(samples), "thermal_moved": moved}
    return publish(job, assessment | trust(job, tested, training.vectors), delivered)


def _align(job: Job, grid: Grid, optical: Raster, thermal: Raster, feedback: Feedback) -> str:
    """How the thermal image was moved, if it was."""
    if thermal.grid.metres < optical.grid.metres / 1.1:
        feedback.warn(
            f"“{thermal.name}” has finer pixels than “{optical.name}”, and the map gets the "
            "coarser ones: see whether OPTICAL and THERMAL are swapped."
        )
    moved = in_words(*register(job, grid, optical, thermal, feedback)) if job["ALIGN"] else ""
    if moved:
        feedback.info(f"“{thermal.name}” is out of register, and was moved {moved}.")
    return moved


def _about(
    learner: Learner, levels: TwoLevels, team: Team, cut: dict[str, float]
) -> dict[str, Any]:
    return {
        "learner": learner.name,
        "options": learner.settings,
        "scale": cut["SCALE_USED"],
        "feature_names": levels.features.names,
        "features": (
            f"for {len(team.members)} classifiers on pixels of {levels.stack.grid.metres:.3g} m, "
            f"and a vote in {cut['COUNT']:,} objects at scale {cut['SCALE_USED']:g}"
        ),
    }


def _segments(
    job: Job, optical: Raster, thermal: Raster, region: Region, feedback: Feedback
) -> tuple[ClassMap, Survey, dict[str, float]]:
    stack = Stack.of(region.grid, describe_bands([optical], None), [optical])
    survey = Survey.take(stack, job.threads, feedback.stage(0, 0.02))
    path = job.draft("SEGMENTS") if job["SEGMENTS"] else job.outputs.scratch() / "segments.tif"
    cut = write_segments(
        job,
        Colours(stack, survey),
        survey,
        Region.select(region.grid),
        path,
        feedback.stage(0.02, 1),
        voters=coarse_grid(region.grid, thermal.grid).metres / region.grid.metres,
    )
    return ClassMap(job.open(Layer(str(path), optical.name))), survey, cut


def _on_image(samples: Samples, segments: ClassMap) -> Samples:
    return samples.drop(~segments.at(samples.rows, samples.cols)[1], "on nodata in the images")


def _teams(job: Job, offer: Offer, *, paper: bool) -> dict[str, Team]:
    """The one that maps, and for a report, the other rungs of the ladder."""
    strategy = job["STRATEGY"]
    sensors = [s for s in SENSORS if s in (job["SENSORS"] or SENSORS)]
    families = list(
        dict.fromkeys(job["SPATIAL_FEATURES"] or (FAMILIES if strategy == MULTIPLE else [GLCM]))
    )
    if strategy == MULTIPLE and job["FUSION_RULE"] == STACKING:
        strategy = JOINT
    alone = [offer.single(OPTICAL, [family]) for family in families]
    if strategy != MULTIPLE:
        alone = [offer.single(OPTICAL, () if strategy == SPECTRAL else families)]
    teams = {FUSED: Team(offer.members(strategy, sensors, families, paper=paper), alone)}
    if not wants_details(job):
        return teams
    singles = {sensor: Team([offer.single(sensor)]) for sensor in (OPTICAL, THERMAL)}
    return (
        singles
        | {JOINT: Team([offer.joint([OPTICAL], families[:1])]), WITHOUT: Team(alone)}
        | teams
    )


def _write(
    job: Job,
    levels: TwoLevels,
    team: Team,
    segments: ClassMap,
    region: Region,
    tested: Tested,
    feedback: Feedback,
) -> None:
    legend = tested.samples.legend
    coarse = levels.stack.grid
    ballots = scratch_raster(
        job,
        segments.name,
        coarse,
        legend.names,
        lambda box: {"OUTPUT": levels.ballots(team, box)},
        len(levels.features.names) + 8 * len(legend) + 200,
        feedback.stage(0, 0.7),
        TILE,
    )

    def votes(box: Box) -> Floats:
        rows, cols = coarse_pixels(
            region.grid, coarse, box.row + np.arange(box.height), box.col + np.arange(box.width)
        )
        under = Box.around(rows, cols)
        return (
            ballots.read(under, ballots.bands)
            .take(rows - under.row, axis=1)
            .take(cols - under.col, axis=2)
        )

    tally = segment_tally(
        Region.select(region.grid),
        segments.read,
        votes,
        len(legend),
        job.threads,
        feedback.stage(0.7, 0.85),
    )

    def support(box: Box) -> Support:
        ids, valid = segments.read(box)
        sums = tally.of(ids)
        return Support(sums, valid & sums.any(axis=0))

    write_map(
        job,
        region,
        legend,
        support,
        12 * len(legend) + 40,
        feedback.stage(0.85, 1),
        tested.calibration,
    )
