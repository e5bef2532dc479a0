"""Optical and thermal mapping: classes on the coarse pixels, and a vote in each fine object."""

from dataclasses import replace
from typing import Any

from ..catalogue import Layer
from ..catalogue.objects import FAMILIES, GLCM, MULTIPLE, SENSORS
from ..errors import LandweaveError
from ..features.matching import match_bands
from ..features.pixel_sample import PixelSample
from ..features.stack import Stack
from ..feedback import Feedback
from ..learn.model import Model
from ..learn.training import require_two_classes, thinned
from ..methods.optical_thermal.coarse import Sensors, two_levels
from ..methods.optical_thermal.levels import Levels
from ..methods.optical_thermal.members import FeatureSets
from ..methods.optical_thermal.method import PRESETS, fit_two_levels
from ..methods.optical_thermal.setup import TwoLevelSetup
from ..methods.optical_thermal.voting import vote_in_objects
from ..objects.merging import Criterion
from ..raster.classmap import ClassMap
from ..raster.region import Region, require_overlap
from ..vector.samples import Samples
from .job import Job
from .parameters import ClassifyParameters, MapopticalthermalParameters, Parameters
from .reports.optical_thermal import step_tables, verdict_notes
from .shared.common import job_grid, job_region, log_dropped
from .shared.delivering import assess_map, beside_images, saved, write_prediction
from .shared.designs import check_design
from .shared.findings import how_read
from .shared.images import read_images, require_optical_and_thermal
from .shared.planning import read_plan
from .shared.publishing import publish, wants_details
from .shared.samples import read_samples


def mapopticalthermal(job: Job[MapopticalthermalParameters]) -> dict[str, Any]:
    preset, feedback = PRESETS[job.params.RECIPE], job.feedback
    check_design(job)
    sensors = _open_sensors(job, job.params.OPTICAL, job.params.THERMAL)
    region = job_region(job, sensors.optical.grid)
    training, validation = read_samples(job, region, "the optical image")
    plan = read_plan(job, defaults=preset.learner_defaults)
    levels = two_levels(
        sensors,
        Criterion(job.params.SCALE or 0, job.params.SHAPE, job.params.COMPACTNESS),
        job,
        feedback.stage(0, 0.55),
        align=job.params.ALIGN,
        soft_vote=preset.soft_vote,
        segments_path=job.draft("SEGMENTS") if job.wants("SEGMENTS") else None,
    )
    samples = _on_image(thinned(training.samples, plan.seed), levels.segments)
    samples = require_two_classes(samples, training.vectors.name)
    log_dropped(job, training.vectors, samples)
    validation = validation and replace(
        validation, samples=_on_image(validation.samples, levels.segments)
    )

    families = job.params.SPATIAL_FEATURES or (
        FAMILIES if job.params.STRATEGY == MULTIPLE else [GLCM]
    )
    coarse = PixelSample.take(levels.coarse, job.threads, feedback.silent())
    sets = FeatureSets.of(coarse, levels.setup, preset.components, list(dict.fromkeys(families)))
    used = [sensor for sensor in SENSORS if sensor in (job.params.SENSORS or SENSORS)]
    strategy = sets.strategy(
        job.params.STRATEGY, job.params.FUSION_RULE, used, single_sensors=preset.single_sensors
    )
    tested, step = validation.samples if validation else None, feedback.stage(0.55, 0.8)
    details = wants_details(job)
    fit = fit_two_levels(
        levels, sets, strategy, samples, tested, preset, plan, job.threads, step, ladder=details
    )
    model = replace(fit.model, bands=sensors.bands, setup=levels.setup)
    model.about.update(
        scale=levels.setup.scale,
        thermal_moved=levels.moved,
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
    if details:
        tables, notes = step_tables(job, fit, scored)
        assessment["sections"][:0] = tables
        assessment["notes"] += notes
    assessment["sections"] += how_read(sensors.optical.table + sensors.thermal.table[1:])
    if levels.moved:
        assessment["notes"].append(
            f"The thermal image was out of register, and was moved {levels.moved}."
        )
    return publish(job, assessment, beside_images(delivered, sensors.optical, sensors.thermal))


def apply_two_levels(job: Job[ClassifyParameters], model: Model, setup: TwoLevelSetup) -> None:
    if len(job.params.IMAGES) != 2:
        raise LandweaveError(
            f"The model “{job.params.MODEL.name}” is for two sensors: give the optical image and "
            "then the thermal one as IMAGES."
        )
    sensors = _open_sensors(job, job.params.IMAGES[0], job.params.IMAGES[1], model)
    region = job_region(job, sensors.optical.grid)
    criterion, step = (
        Criterion(setup.scale, setup.shape, setup.compactness),
        job.feedback.stage(0, 0.7),
    )
    levels = two_levels(
        sensors, criterion, job, step, align=setup.align, soft_vote=setup.soft_vote, stored=setup
    )
    _write(job, model, levels, region, job.feedback.stage(0.7, 1))


def _on_image(samples: Samples, segments: ClassMap) -> Samples:
    return samples.drop(~segments.at(samples.rows, samples.cols)[1], "on nodata in the images")


def _open_sensors(
    job: Job[Parameters], optical: Layer, thermal: Layer, model: Model | None = None
) -> Sensors:
    """Open both images, with all their bands or those that a model was trained on."""
    quiet = job.feedback.silent()
    images = read_images(job, [optical], quiet), read_images(job, [thermal], quiet, masks=False)
    require_optical_and_thermal(*images)
    first, second = (own.sources[0] for own in images)
    require_overlap(second.name, second.grid, first.grid, f"“{first.name}”")
    grid, stacks = job_grid(job, images[0].sources), []
    for sensor, own in enumerate(images):
        entries = own.entries
        if model:
            needed = [band for band in model.bands if band.scene == sensor]
            entries = [entries[at] for at in match_bands(needed, own.bands, job.feedback)]
        stacks.append(Stack(grid, entries, own.table))
    return Sensors(*stacks)


def _write(
    job: Job[Parameters], model: Model, levels: Levels, region: Region, feedback: Feedback
) -> ClassMap | None:
    wanted, size = job.wants("APPLICABILITY"), 12 * len(model.legend) + 40
    support = vote_in_objects(model, levels, job, feedback.stage(0, 0.85), applicability=wanted)
    return write_prediction(job, model, region, support, size, feedback.stage(0.85, 1))
