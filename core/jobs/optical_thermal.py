"""Optical and thermal mapping: classes on the coarse pixels, and a vote in each fine object."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..catalogue.objects import FAMILIES, GLCM, MULTIPLE, SENSORS
from ..errors import LandweaveError
from ..features.pixel_sample import PixelSample
from ..feedback import Feedback
from ..learn.aggregators import ballots
from ..learn.model import Model
from ..learn.sources import ImageFeatures
from ..learn.training import require_two_classes, thinned
from ..methods.optical_thermal.levels import Levels, coarse_pixels
from ..methods.optical_thermal.members import FeatureSets
from ..methods.optical_thermal.method import PRESETS, fit_two_levels
from ..methods.optical_thermal.setup import TwoLevelSetup
from ..objects.smoothing import Support
from ..objects.voting import segment_tally
from ..raster.classmap import ClassMap
from ..raster.grid import TILE, Window
from ..raster.region import Region
from ..vector.samples import Samples
from .job import Job
from .reports.optical_thermal import step_tables, verdict_notes
from .sensors import Sensors, open_levels
from .shared.common import job_region, log_dropped, scratch_raster
from .shared.delivering import assess_map, predictions, saved, write_prediction
from .shared.designs import check_design
from .shared.findings import how_read
from .shared.planning import read_plan
from .shared.publishing import publish, wants_details
from .shared.samples import read_samples


def mapopticalthermal(job: Job) -> dict[str, Any]:
    preset, feedback = PRESETS[job["RECIPE"]], job.feedback
    check_design(job)
    sensors = Sensors.open(job, job["OPTICAL"], job["THERMAL"])
    region = job_region(job, sensors.optical.grid)
    training, validation = read_samples(job, region, "the optical image")
    plan = read_plan(job, defaults={"SVM": {"C": 100.0}})
    levels, pixel_sample, moved = open_levels(job, sensors, None, feedback.stage(0, 0.55))
    samples = _on_image(thinned(training.samples, plan.seed), levels.segments)
    samples = require_two_classes(samples, training.vectors.name)
    log_dropped(job, training.vectors, samples)
    validation = validation and replace(
        validation, samples=_on_image(validation.samples, levels.segments)
    )

    families = job["SPATIAL_FEATURES"] or (FAMILIES if job["STRATEGY"] == MULTIPLE else [GLCM])
    coarse = PixelSample.take(levels.coarse, job.threads, feedback.silent())
    sets = FeatureSets.of(coarse, levels.setup, preset.components, list(dict.fromkeys(families)))
    used = [sensor for sensor in SENSORS if sensor in (job["SENSORS"] or SENSORS)]
    strategy = sets.strategy(
        job["STRATEGY"], job["FUSION_RULE"], used, single_sensors=preset.single_sensors
    )
    given = (
        samples,
        validation.samples if validation else None,
        pixel_sample,
        preset,
        plan,
        job.threads,
    )
    fit = fit_two_levels(
        levels, sets, strategy, *given, feedback.stage(0.55, 0.8), ladder=wants_details(job)
    )
    model = replace(fit.model, bands=sensors.bands, setup=levels.setup)
    model.about.update(
        scale=levels.setup.scale,
        thermal_moved=moved,
        features=f"for {len(strategy.voters)} classifiers on pixels of "
        f"{levels.coarse.grid.metres:.3g} m, "
        f"and a vote in objects at scale {levels.setup.scale:g}",
    )
    model = saved(job, model, fit.result)

    unmerged = _write(job, model, levels, region, feedback.stage(0.8, 0.98))
    scored, assessment, delivered = assess_map(
        job, model, fit.result, region.grid, training, validation, unmerged
    )
    assessment["notes"] += verdict_notes(job, fit.verdict)
    if wants_details(job):
        tables, notes = step_tables(job, fit, scored)
        assessment["sections"][:0] = tables
        assessment["notes"] += notes
    assessment["sections"] += how_read(sensors.optical.table + sensors.thermal.table[1:])
    if moved:
        assessment["notes"].append(f"The thermal image was out of register, and was moved {moved}.")
    return publish(job, assessment, delivered)


def apply_two_levels(job: Job, model: Model, setup: TwoLevelSetup) -> None:
    if len(job["IMAGES"] or ()) != 2:
        raise LandweaveError(
            f"The model “{job['MODEL'].name}” is for two sensors: give the optical image and then "
            "the thermal one as IMAGES."
        )
    sensors = Sensors.open(job, job["IMAGES"][0], job["IMAGES"][1], model)
    region = job_region(job, sensors.optical.grid)
    levels, _, _ = open_levels(job, sensors, setup, job.feedback.stage(0, 0.7))
    _write(job, model, levels, region, job.feedback.stage(0.7, 1))


def _on_image(samples: Samples, segments: ClassMap) -> Samples:
    return samples.drop(~segments.at(samples.rows, samples.cols)[1], "on nodata in the images")


def _write(
    job: Job, model: Model, levels: Levels, region: Region, feedback: Feedback
) -> ClassMap | None:
    """Classify the coarse pixels, and give each object the class that they vote for."""
    fine, coarse, segments, classes = (
        region.grid,
        levels.coarse.grid,
        levels.segments,
        len(model.legend),
    )
    predict, size = predictions(job, model, ImageFeatures(levels.coarse, model.features))
    soft, names = (
        levels.setup.soft_vote,
        [*model.legend.names, *filter(job.__getitem__, ["APPLICABILITY"])],
    )

    def level_one(window: Window) -> dict[str, Floats]:
        found = predict(window)
        return {"OUTPUT": np.array([*ballots(found.sums, soft=soft), *found.more.values()])}

    voters = scratch_raster(
        job, segments.name, coarse, names, level_one, size, feedback.stage(0, 0.7), TILE
    )

    def reader(bands: list[int]) -> Callable[[Window], Floats]:
        def read(window: Window) -> Floats:
            rows, cols = coarse_pixels(
                fine,
                coarse,
                window.row + np.arange(window.height),
                window.col + np.arange(window.width),
            )
            under = Window.around(rows, cols)
            return voters.read(under, bands).take(rows - under.row, 1).take(cols - under.col, 2)

        return read

    votes, unlike = reader(voters.bands[:classes]), reader(voters.bands[classes:])
    step = feedback.stage(0.7, 0.85)
    tally = segment_tally(Region.select(fine), segments.read, votes, classes, job.threads, step)

    def support(window: Window) -> Support:
        ids, valid = segments.read(window)
        sums = tally.of(ids)
        more = (
            {"APPLICABILITY": np.where(valid, unlike(window), np.nan)}
            if len(names) > classes
            else {}
        )
        return Support(sums, valid & sums.any(axis=0), more)

    return write_prediction(job, model, region, support, 12 * classes + 40, feedback.stage(0.85, 1))
