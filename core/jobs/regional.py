"""Regional mapping, and its first half, `train`."""

from functools import partial
from typing import Any

from ..catalogue.mapping import TERRAIN
from ..errors import LandweaveError
from ..features.stack import Stack
from ..feedback import Feedback, duration
from ..learn.model import Model
from ..learn.sources import ImageFeatures
from ..methods.regional.estimating import estimate
from ..methods.regional.method import PRESETS, Preset, fit_model, fit_region, prepare
from ..raster.region import Region
from ..text import plural
from ..vector.classes import read_classes
from ..vector.layer import Vectors
from ..workflow.scoring import predict_at
from .job import Job
from .parameters import MapregionParameters, TrainParameters
from .shared.common import job_region, log_dropped
from .shared.delivering import assess_map, beside_images, predictions, saved, write_prediction
from .shared.designs import check_design
from .shared.findings import by_region, findings, how_read, importance
from .shared.images import given_scenes, open_stack, without_unseen
from .shared.planning import read_plan, read_regions, read_targets
from .shared.publishing import publish
from .shared.samples import read_samples
from .shared.scoring import score_model


def mapregion(job: Job[MapregionParameters]) -> dict[str, Any]:
    return _learn(job, mapping=True)


def train(job: Job[TrainParameters]) -> dict[str, Any]:
    return _learn(job, mapping=False)


def _learn(job: Job[MapregionParameters | TrainParameters], *, mapping: bool) -> dict[str, Any]:
    check_design(job)
    preset = read_preset(job)
    plan = read_plan(job, rivals=preset.rivals)
    start = 0.3 if given_scenes(job) else 0.0
    if start:  # compositing is long, so a mistake in the samples must show first
        quiet = Feedback(info=lambda _: None, warn=lambda _: None)
        read_classes(
            Vectors.read(job.params.SAMPLES),
            job.params.CLASS_FIELD,
            quiet,
            job.params.NAME_FIELD,
            job.params.LEGEND,
        )
    stack = open_stack(job, job.feedback.stage(0, start))
    grid, feedback = stack.grid, job.feedback.stage(start, 1)
    region = job_region(job, grid)
    training, validation = read_samples(job, region, "the images")
    names, regions = read_regions(job, training, grid)
    targets, samples, layer = read_targets(job, training), training.samples, training.vectors.name
    stack = without_unseen(job, stack, samples.rows, samples.cols, samples.labels)

    pixels = region.window.size * mapping
    seconds = estimate(stack, samples, preset, plan, pixels, job.threads, regions=bool(regions))
    trained = 0.95 * seconds.training / sum(seconds)
    feedback.info(
        f"The images have {region.window.width:,} by {region.window.height:,} pixels and "
        f"{plural(len(stack.bands), 'band')}, and the samples cover {len(samples):,} pixels. "
        f"Expect roughly {duration(sum(seconds))}."
    )
    step = feedback.stage(0, trained)
    model, result = fit_region(
        stack, samples, layer, preset, plan, job.threads, step, regions, targets
    )
    log_dropped(job, training.vectors, result.samples)
    features = plural(len(model.features.names), "feature")
    feedback.info(f"The model has {features}: {model.about['features']}.")
    if model.radius:
        kept = ", but keeps edges and lines" if model.details else ""
        feedback.info(f"It smooths the map within {plural(model.radius, 'pixel')}{kept}.")
    model = saved(job, model, result)

    source, delivered = ImageFeatures(stack, model.features), None
    if mapping:
        step = feedback.stage(trained, 0.98)
        unmerged = write_prediction(job, model, region, *predictions(job, model, source), step)
        _, assessment, delivered = assess_map(
            job, model, result, grid, training, validation, unmerged
        )
    else:
        label_at = partial(predict_at, model, source, job.threads, job.feedback.stage(0.95, 1))
        _, assessment = score_model(job, result, grid, training, validation, label_at, None)
        assessment = findings(job, assessment, model, result, training.vectors)
    assessment["importance"] = importance(job, result, model.features.names)
    assessment["sections"] += how_read(stack.table)
    if regions and len(result.held):
        assessment["regions"] = by_region(job, result, names)
    return publish(job, assessment, beside_images(delivered, stack))


def learn_region(
    job: Job[MapregionParameters], stack: Stack, region: Region, feedback: Feedback
) -> tuple[Model, Stack]:
    """Train the model that `mapregion` would. Also give the stack that it takes."""
    training, _ = read_samples(job, region, "the images")
    preset, samples = read_preset(job), training.samples
    stack = without_unseen(job, stack, samples.rows, samples.cols, samples.labels)
    prepared = prepare(stack, preset, job.threads, feedback.stage(0, 0.3))
    name, plan, step = training.vectors.name, read_plan(job), feedback.stage(0.3, 1)
    return fit_model(prepared, samples, name, plan, job.threads, step), stack


def read_preset(job: Job[MapregionParameters | TrainParameters]) -> Preset:
    if TERRAIN in job.params.FEATURES and not job.params.DEM:
        raise LandweaveError("Terrain features need an elevation model: give DEM, or untick them.")
    return PRESETS[job.params.RECIPE].overruled(job.params.FEATURES, job.params.SMOOTHING)
