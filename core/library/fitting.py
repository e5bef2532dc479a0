"""Train a regional model, by the steps of `mapregion`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ..catalogue.mapping import TERRAIN
from ..errors import LandweaveError
from ..feedback import Feedback
from ..learn.learners import Learner
from ..learn.sources import ImageFeatures
from ..learn.training import Plan
from ..methods.regional.method import PRESETS, Preset, fit_region
from ..workflow.credits import credited, downloaded_scenes, layer_tags
from ..workflow.designs import StatedDesign
from ..workflow.findings import add_findings, how_read, ranked_features
from ..workflow.images import heights_in_metres, stack_to_train, without_unseen_scenes
from ..workflow.publishing import completed, log_assessment, warn_of_dropped
from ..workflow.samples import SampleOptions, design_targets, training_samples, validation_samples
from ..workflow.scoring import assess_model, predict_at
from .assessment import Assessment
from .estimators import Classifier, EstimatorLearner
from .frames import as_vectors
from .images import Image, Images, as_images
from .model import Model
from .session import FilePath, argument, session

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

_INPUTS = "the images"


def fit(
    images: Images | Image | Sequence[Image],
    samples: FilePath | GeoDataFrame,
    class_field: str,
    *,
    learner: str | Classifier | None = None,
    learner_options: Mapping[str, object] | None = None,
    validation: FilePath | GeoDataFrame | None = None,
    legend: FilePath | None = None,
    recipe: str | None = None,
    features: Sequence[str] | None = None,
    smoothing: int | None = None,
    tune: int = 0,
    seed: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    feedback: Feedback | None = None,
) -> Model:
    """Train a model on images and samples, and assess it. Defaults are those of `mapregion`.

    Args:
        images: What `open_images` gives, or what it takes.
        samples: Points or polygons in any coordinate system, as a file or a GeoDataFrame.
        class_field: The column with each sample's class, as a number or as text.
        learner: A name such as "LightGBM", or any scikit-learn classifier, of which copies are
            trained.
        learner_options: Settings for a named learner, such as {"n_estimators": 200}.
        validation: Independent samples to test on. Without them, spatial folds are tested.
        legend: A table of the classes' codes, names and colours.
        recipe: "Watershed paper" for that paper's features.
        features: What to use besides the bands, such as ["Texture"]. By default the recipe's.
        smoothing: The radius of a plain mean in pixels, or 0 for none. By default the recipe's.
        tune: Trials of parameter search, for a named learner.
        seed: Of every random choice. By default it is fixed.
        threads: By default, one for each core.
        progress: Whether to show a bar. By default, in a terminal or a notebook.
        feedback: Callbacks for messages, progress and cancelling.
    """
    recipe, seed = argument("RECIPE", recipe), argument("SEED", seed)
    families = argument("FEATURES", features)
    preset = PRESETS[recipe].overruled(families, argument("SMOOTHING", smoothing))
    field = argument("CLASS_FIELD", class_field)
    options, stated = SampleOptions(field, seed, None, argument("LEGEND", legend)), StatedDesign()
    images = as_images(images)
    if families and TERRAIN in families and not images.dem:
        raise LandweaveError("Terrain features need an elevation model: give open_images dem.")
    with session("Training", threads, progress, feedback) as call:
        threads, feedback = call.threads, call.feedback
        plan = _plan(learner, learner_options or {}, preset, tune, seed)
        read = images.read(call, images.reading)
        grid = images.grid_of(read.sources)
        dem = None
        if images.dem and TERRAIN in (families or [TERRAIN]):
            dem = heights_in_metres(call.open(images.dem), grid, feedback)
        stack = stack_to_train(read, grid, dem, recipe, threads, feedback)

        vectors, tested = as_vectors(samples, "samples"), None
        training = training_samples(vectors, options, grid, _INPUTS, feedback)
        if validation is not None:
            others = as_vectors(validation, "validation")
            tested = validation_samples(
                others, training, options, grid, _INPUTS, stated, None, feedback
            )
        pixels, targets = training.samples, design_targets(training)
        stack = without_unseen_scenes(
            stack, pixels.rows, pixels.cols, pixels.labels, threads, feedback
        )
        step = feedback.stage(0, 0.9)
        model, result = fit_region(
            stack, pixels, vectors.name, preset, plan, threads, step, targets=targets
        )
        warn_of_dropped(vectors.name, result.samples.dropped, feedback)

        source = ImageFeatures(stack, model.features)
        label_at = partial(predict_at, model, source, threads, feedback.stage(0.9, 0.95))
        scored, record = assess_model(
            result, grid, training, tested, label_at, None, feedback, stated=stated
        )
        if tested:
            warn_of_dropped(tested.vectors.name, scored.samples.dropped, feedback)
        record = add_findings(record, model, result, vectors, field, feedback, details=True)
        record["title"] = f"the model of “{field}”"
        record["importance"] = ranked_features(result, model.features.names)
        record["sections"] += how_read(stack.table) + downloaded_scenes(call.rasters, vectors.layer)
        tags = {raster.name: raster.dataset.tags() for raster in call.rasters}
        record["sources"] = [
            *(credited("Images", name, own) for name, own in tags.items()),
            credited("Training samples", vectors.name, layer_tags(vectors.layer)),
        ]
        settings = {
            "IMAGES": ", ".join(layer.name for layer in images.layers),
            "SAMPLES": vectors.name,
            "CLASS_FIELD": field,
            "LEARNER": plan.learner.name,
            "RECIPE": recipe,
            "SEED": str(seed),
        }
        record = completed(record, "train", settings)
        log_assessment(record, feedback)
        savable = not isinstance(plan.learner, EstimatorLearner) or plan.learner.is_convertible
        if savable:
            model = model.with_applicability(result)
        return Model(model.legend, model, assessment=Assessment(record, scored), savable=savable)


def _plan(
    given: str | Classifier | None,
    options: Mapping[str, object],
    preset: Preset,
    trials: int,
    seed: int,
) -> Plan:
    """Plan to train the learner, and to score the recipe's rivals beside it."""
    if given is None or isinstance(given, str):
        text = ", ".join(f"{name}={value}" for name, value in options.items())
        learner = Learner.parse(argument("LEARNER", given) or preset.learner, text, seed)
    elif options or trials:
        raise LandweaveError(
            "learner_options and tune are for a learner's name: set the classifier's own "
            "parameters."
        )
    else:
        learner = EstimatorLearner.of(given, seed)
    others = [Learner.parse(name, None, seed) for name in preset.rivals if name != learner.name]
    return Plan(learner, others, trials=argument("TUNE", trials))
