"""Train a model on images: derive features, fit and validate."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import shapely

from ...arrays import Floats
from ...catalogue.mapping import SEASON, TERRAIN
from ...features.stack import ELEVATION, Stack
from ...feedback import Feedback
from ...learn.clusters import pixels_between
from ...learn.crossval import ALL
from ...learn.drift import profile
from ...learn.fitting import ClassTotals, FitResult
from ...learn.model import Model
from ...learn.neighbours import REACH, alike_neighbours, neighbours_each
from ...learn.regions import Regions
from ...learn.search import FeatureChoice
from ...learn.sources import centres_of
from ...learn.table import FeatureTable, PointFeatures
from ...learn.training import Plan, require_two_classes, thinned, train
from ...learn.validation import CVResult
from ...vector.samples import Samples
from ...vector.zones import Zones
from .preparing import Prepared, prepare
from .presets import PRESETS, Preset

__all__ = ["PRESETS", "Prepared", "Preset", "Targets", "fit_model", "fit_region", "prepare"]

_MAP_PIXELS = 4000  # on which class offsets are fitted

type Targets = Callable[[Samples], tuple[Floats | None, Floats]]
"""For class offsets: the known share of each class or None, and the weight of each sample."""


def fit_region(
    stack: Stack,
    samples: Samples,
    layer: str,
    preset: Preset,
    plan: Plan,
    threads: int,
    feedback: Feedback,
    regions: Zones | None = None,
    targets: Targets | None = None,
) -> tuple[Model, CVResult]:
    """Fit one model on all samples, and one for each of the `regions` that has enough."""
    prepared = prepare(stack, preset, threads, feedback.stage(0, 0.1))
    source, pixel_sample, halo = prepared.source, prepared.pixel_sample, preset.radius + plan.halo
    table = _feature_table(prepared, samples, layer, halo, plan, threads, feedback.stage(0.1, 0.2))
    samples, totals = table.samples, None
    feedback.info(f"Training on {len(samples):,} pixels of {len(samples.legend)} classes.")
    table = replace(
        table, regions=regions.at(samples.x, samples.y, stack.grid.crs) if regions else None
    )
    if targets:
        places = centres_of(stack.grid, *pixel_sample.some(_MAP_PIXELS))
        pixels = table.at(source, places, threads, feedback.stage(0.2, 0.25))
        of = regions.at(places[:, 0], places[:, 1], stack.grid.crs) if regions else None
        totals = ClassTotals(replace(pixels, regions=of), *targets(samples))

    folds = plan.folds(stack.grid, samples, pixel_sample.rows, pixel_sample.cols)
    choices = dict.fromkeys([ALL, *folds.scored], _all_features(prepared))
    result = train(table, plan, folds, threads, feedback.stage(0.25, 1), choices, totals)

    model = _described(Model.of(result, source.features, stack.grid.metres), prepared)
    if regions and (own := result.final.regional):
        outlines = shapely.to_wkb(regions.shapes[list(own)], hex=True).tolist()
        model = replace(model, regions=Regions(regions.crs.to_wkt(), outlines, [*own.values()]))
    return replace(model, profile=profile(pixel_sample, stack.bands)), result


def fit_model(
    prepared: Prepared, samples: Samples, layer: str, plan: Plan, threads: int, feedback: Feedback
) -> Model:
    """Fit once, without folds. It maps as `fit_region` does with no search, regions or targets."""
    table = _feature_table(prepared, samples, layer, plan.halo, plan, threads, feedback)
    fit = FitResult.fit(table, _all_features(prepared), plan.learner, np.arange(len(table.samples)))
    source = prepared.source
    return _described(Model.of_fit(fit, table, source.features, source.grid.metres), prepared)


def _all_features(prepared: Prepared) -> FeatureChoice:
    return FeatureChoice(np.arange(len(prepared.source.names)), prepared.preset.radius)


def _feature_table(
    prepared: Prepared,
    samples: Samples,
    layer: str,
    halo: int,
    plan: Plan,
    threads: int,
    feedback: Feedback,
) -> FeatureTable:
    """Read the features at the samples, between the points of a cluster, and beside lone ones."""
    source, samples = prepared.source, thinned(samples, plan.seed)
    rows, cols, nearest = pixels_between(
        samples, source.stack, plan.seed, threads, feedback.silent(), grow=prepared.preset.adapts
    )
    places = centres_of(source.grid, np.r_[samples.rows, rows], np.r_[samples.cols, cols])
    beside = image.values if (image := prepared.inputs.image) else None
    each = neighbours_each(samples) if prepared.steps is not None else 0
    halo = max(halo, REACH) if each else halo
    points = PointFeatures.read(
        source, places, halo, threads, feedback, needed=len(samples), beside=beside
    )
    owners, valid = np.r_[np.arange(len(samples)), nearest], points.valid[points.centres]
    usable = valid[: len(samples)]
    samples = require_two_classes(samples.drop(~usable, "on nodata in the images"), layer)
    kept = valid & usable[owners]
    points, owners = points.take(kept), (np.cumsum(usable) - 1)[owners[kept]]
    mapped, neighbours = points.take(np.arange(len(samples))), None
    if each and prepared.steps is not None:
        neighbours = alike_neighbours(samples, mapped, prepared.steps, each, plan.seed)
    return FeatureTable(samples, prepared.inputs, points, owners, mapped, neighbours=neighbours)


def _described(model: Model, prepared: Prepared) -> Model:
    """Add the bands that the model needs, and its features in words."""
    bands = prepared.source.stack.bands
    applies = {TERRAIN: ELEVATION in bands, SEASON: any(band.series for band in bands)}
    families = dict.fromkeys(["Bands", *prepared.preset.families])
    words = ", ".join(family.lower() for family in families if applies.get(family, True))
    if len(model.features.names) < len(prepared.source.names):
        words = f"the most important of {words}"
    about = {**model.about, "features": words, "smoothing": model.radius}
    return replace(model, bands=tuple(bands), about=about)
