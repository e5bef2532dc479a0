"""Train a model on images: derive features, choose among them, fit and validate."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ...arrays import Floats, Indices
from ...catalogue.mapping import (
    AS_THEY_ARE,
    INDICES,
    NEIGHBOURHOOD,
    OURS,
    PAPER,
    TERRAIN,
    TEXTURE,
)
from ...features.families import derive
from ...features.pixel_sample import PixelSample
from ...features.stack import ELEVATION, Stack
from ...feedback import Feedback
from ...learn.clusters import pixels_between
from ...learn.drift import profile
from ...learn.fitting import ClassTotals
from ...learn.model import Model
from ...learn.regions import Regions
from ...learn.search import choose_features
from ...learn.sources import ImageFeatures, centres_of
from ...learn.table import FeatureTable, PointFeatures
from ...learn.training import Plan, require_two_classes, thinned, train
from ...learn.validation import CVResult
from ...vector.samples import Samples
from ...vector.zones import Zones

_MAP_PIXELS = 4000  # on which class offsets are fitted

type Targets = Callable[[Samples], tuple[Floats | None, Floats]]
"""For class offsets: the known share of each class or None, and the weight of each sample."""


@dataclass(frozen=True)
class Preset:
    feature_sets: tuple[tuple[str, ...], ...]
    """The families between which inner folds choose, from plain to rich."""
    radii: tuple[int, ...]
    rivals: tuple[str, ...] = ()


PRESETS = {
    OURS: Preset(
        feature_sets=(
            (INDICES, TERRAIN),
            (INDICES, TERRAIN, NEIGHBOURHOOD),
            (INDICES, TERRAIN, NEIGHBOURHOOD, TEXTURE),
        ),
        radii=(0, 2, 4),
    ),
    PAPER: Preset(((INDICES, TEXTURE, TERRAIN),), (0,), ("Random forest", "LightGBM", "Stacking")),
    AS_THEY_ARE: Preset(((TERRAIN,),), (0,)),
}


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
    pixel_sample = PixelSample.take(stack, threads, feedback.stage(0, 0.05))
    feature_sets = [derive(stack, pixel_sample, families) for families in preset.feature_sets]
    source, halo = ImageFeatures(stack, feature_sets[-1]), max(preset.radii) + plan.halo
    samples = thinned(samples, plan.seed)
    table = _feature_table(source, samples, layer, halo, plan, threads, feedback.stage(0.05, 0.2))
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
    candidates = [np.array([source.names.index(n) for n in own.names]) for own in feature_sets]
    step = feedback.stage(0.25, 0.5)
    choices = choose_features(table, candidates, preset.radii, folds, plan.seed, threads, step)
    result = train(table, plan, folds, threads, feedback.stage(0.5, 1), choices, totals)

    model = Model.of(result, source.features, stack.grid.metres)
    model.about["features"] = _in_words(preset, candidates, result, ELEVATION in stack.bands)
    if regions and (own := result.final.regional):
        outlines = shapely.to_wkb(regions.shapes[list(own)], hex=True).tolist()
        model = replace(model, regions=Regions(regions.crs.to_wkt(), outlines, [*own.values()]))
    return replace(
        model, bands=tuple(stack.bands), profile=profile(pixel_sample, stack.bands)
    ), result


def _feature_table(
    source: ImageFeatures,
    samples: Samples,
    layer: str,
    halo: int,
    plan: Plan,
    threads: int,
    feedback: Feedback,
) -> FeatureTable:
    """Read the features at the samples, and between the points of a cluster."""
    rows, cols, nearest = pixels_between(
        samples, source.stack, plan.seed, threads, feedback.silent()
    )
    places = centres_of(source.grid, np.r_[samples.rows, rows], np.r_[samples.cols, cols])
    points = PointFeatures.read(source, places, halo, threads, feedback, needed=len(samples))
    owners, valid = np.r_[np.arange(len(samples)), nearest], points.valid[points.centres]
    usable = valid[: len(samples)]
    samples = require_two_classes(samples.drop(~usable, "on nodata in the images"), layer)
    kept = valid & usable[owners]
    points, owners = points.take(kept), (np.cumsum(usable) - 1)[owners[kept]]
    return FeatureTable(
        samples, source.inputs, points, owners, points.take(np.arange(len(samples)))
    )


def _in_words(preset: Preset, candidates: list[Indices], result: CVResult, has_dem: bool) -> str:
    chosen = result.final.choice.features
    position = next(n for n, own in enumerate(candidates) if np.isin(chosen, own).all())
    families = dict.fromkeys(["Bands", *preset.feature_sets[position]])
    names = ", ".join(family.lower() for family in families if family != TERRAIN or has_dem)
    return names if len(chosen) == len(candidates[position]) else f"the most important of {names}"
