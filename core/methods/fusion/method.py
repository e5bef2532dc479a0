"""Learn the fused classes: align the maps, count their classes around each place, and fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Indices, interleave_groups
from ...catalogue.fusing import LINEAR, PAPER
from ...catalogue.mapping import OURS
from ...errors import LandweaveError
from ...features.recipe import Features
from ...feedback import Feedback
from ...learn.crossval import ALL
from ...learn.folds import Folds
from ...learn.forests import Options
from ...learn.model import Model
from ...learn.search import FeatureChoice
from ...learn.sources import centres_of
from ...learn.table import FeatureTable, PointFeatures
from ...learn.training import Plan, train
from ...learn.validation import CVResult
from ...parallel import thread_map
from ...raster.grid import Grid
from ...vector.samples import Samples
from .claims import ClaimsTable
from .codes import CodeMapping
from .features import Factor, MapFeatures, Shares
from .shifts import Shift, Surroundings

_FOR_SHIFTS = 3000
_PLACES = 20_000


@dataclass(frozen=True)
class Preset:
    learner: str
    challenger: str | None
    neighbourhoods: bool
    """Whether the learner sees each map's own classes around a place, or only its class there."""
    align: bool
    claims: bool
    """Whether the maps keep their say where the samples are few."""
    gaps: bool = True
    """Whether a second model serves where an input has no data."""


PRESETS = {
    OURS: Preset(LINEAR, "LightGBM", neighbourhoods=True, align=True, claims=True),
    PAPER: Preset("Neural network", None, neighbourhoods=False, align=False, claims=False),
}


@dataclass(frozen=True)
class FusionFit:
    model: Model
    result: CVResult
    candidates: MapFeatures
    """With each map under every shift that some fold found."""
    source: MapFeatures
    """What the model sees."""


def fit_fusion(
    mappings: Sequence[CodeMapping],
    factors: Sequence[Factor],
    samples: Samples,
    folds: Folds,
    preset: Preset,
    plan: Plan,
    threads: int,
    feedback: Feedback,
) -> FusionFit:
    """Learn from each sample's own place, and score its pixel, as the map will be."""
    maps = [mapping.shares(n, preset.neighbourhoods) for n, mapping in enumerate(mappings)]
    meanings = [mapping.meaning() for mapping in mappings]
    if preset.claims:
        maps = [replace(own, codes=bins) for own, (bins, _) in zip(maps, meanings, strict=True)]
    shifts = dict.fromkeys([ALL, *folds.scored], [(0.0, 0.0)] * len(maps))
    if preset.align:
        shifts = _find_shifts(maps, samples, folds, threads, feedback.stage(0, 0.3))
    variants = sorted({pair for own in shifts.values() for pair in enumerate(own)})
    source = MapFeatures([maps[n].shifted(shift) for n, shift in variants], factors)
    choices = {
        fold: FeatureChoice(source.positions([variants.index(pair) for pair in enumerate(own)]))
        for fold, own in shifts.items()
    }
    places = np.r_[np.c_[samples.x, samples.y], centres_of(source.grid, samples.rows, samples.cols)]
    step = feedback.stage(0.3, 0.5)
    points = PointFeatures.read(source, places, plan.halo, threads, step, needed=len(places))
    for name, values in zip(source.names, points.values, strict=True):
        if name in source.factor_names and np.isnan(values).all():
            raise LandweaveError(f"The factor “{name}” has no data at any sample: leave it out.")
    own, centres = np.split(np.arange(len(places)), 2)
    tested = tuple(meanings[shares.number][1] for shares in source.coded)
    table: FeatureTable = ClaimsTable(
        samples, source.inputs, points.take(own), own, points.take(centres), meanings=tested
    )
    table = table if preset.gaps else table.without_gaps()
    result = train(table, plan, folds, threads, feedback.stage(0.5, 1), choices)
    model = Model.of(result, Features(tuple(source.names), ()), source.grid.metres)
    aligned = [shares.shifted(shift) for shares, shift in zip(maps, shifts[ALL], strict=True)]
    return FusionFit(model, result, source, MapFeatures(aligned, factors))


def learner_defaults(samples: Samples) -> dict[str, Options]:
    """Keep trees shallow unless samples are many: the maps leave little to learn."""
    depth = int(np.clip(np.log(len(np.unique(samples.groups)) / 20) / np.log(4), 3, 6))
    boosted = {"n_estimators": 40, "learning_rate": 0.14, "max_depth": depth, "reg_lambda": 5.0}
    return {
        "LightGBM": boosted,
        "XGBoost": boosted,
        "Random forest": {"min_samples_leaf": 2},
        "Neural network": {"batch_size": max(64, len(samples) // 25)},
    }


def covered_pixels(mappings: Sequence[CodeMapping], grid: Grid) -> tuple[Indices, Indices]:
    """Draw rows and columns all over the grid, where there is something to map."""
    rows, cols = np.random.default_rng(0).integers(grid.window.shape, size=(_PLACES, 2)).T
    x, y = centres_of(grid, rows, cols).T
    covered = np.zeros(_PLACES, bool)
    for mapping in mappings:
        covered[~covered] = mapping.placed.source.at_places(x[~covered], y[~covered], grid.crs)[1]
    return (rows[covered], cols[covered]) if covered.any() else (rows, cols)


def _find_shifts(
    maps: Sequence[Shares], samples: Samples, folds: Folds, threads: int, feedback: Feedback
) -> dict[int, list[Shift]]:
    """Find each map's shift with all samples, and again without each fold."""
    used = interleave_groups(samples.groups, np.arange(len(samples)), 0)[:_FOR_SHIFTS]
    some, outer = samples.take(used), [ALL, *folds.scored]

    def find(shares: Shares) -> list[Shift]:
        around = Surroundings.read(shares.placed, some.x, some.y)
        trains = (np.flatnonzero(folds.of[used] != fold) for fold in outer)
        return [around.shift(train, some.labels, some.groups) for train in trains]

    found = list(thread_map(find, maps, threads, feedback))
    return {fold: [own[turn] for own in found] for turn, fold in enumerate(outer)}
