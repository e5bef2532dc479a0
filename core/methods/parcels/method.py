"""Learn from many points in each labelled parcel, and let each parcel's points vote."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import shapely

from ...arrays import Array, Floats, Indices, by_cell, group_means
from ...catalogue.mapping import OURS
from ...catalogue.parcels import PAPER
from ...features.recipe import Features
from ...feedback import Feedback
from ...learn.aggregators import Vote
from ...learn.forests import Options
from ...learn.model import Model
from ...learn.table import FeatureTable, PointFeatures
from ...learn.training import MAX_SAMPLES, Plan, train
from ...learn.validation import CVResult
from ...parallel import thread_map
from .city import City
from .describing import CityFeatures, Family, all_families, paper_families
from .labels import ParcelLabels
from .points import interior_points, scatter
from .setup import ParcelSetup

_CELL = 1000  # metres: the parcels that are described together


@dataclass(frozen=True)
class Preset:
    families: Callable[[City, Array], list[Family]]
    band_means: bool
    """Whether images give their bands, besides texture and indices."""
    soft_vote: bool
    learner_defaults: Mapping[str, Options]


PRESETS = {
    # How many labels a class has says little about how much of a city it covers.
    OURS: Preset(
        all_families,
        band_means=True,
        soft_vote=True,
        learner_defaults={"Random forest": {"min_samples_leaf": 5, "class_weight": "balanced"}},
    ),
    PAPER: Preset(paper_families, band_means=False, soft_vote=False, learner_defaults={}),
}


def fit_parcels(
    source: CityFeatures,
    labels: ParcelLabels,
    setup: ParcelSetup,
    plan: Plan,
    threads: int,
    feedback: Feedback,
) -> tuple[Model, CVResult]:
    """Train on random points in the labelled ground, and score the vote of held-out parcels."""
    samples = labels.samples
    # A sample that spans many parcels says less than as many samples would.
    spans = np.bincount(samples.features)[samples.features]
    counts = np.ceil(min(setup.points, MAX_SAMPLES // len(samples) or 1) / np.sqrt(spans))
    xy, owners = scatter(labels.known, counts.astype(int), np.random.default_rng(plan.seed))
    places = np.c_[xy, labels.parcels[owners]]
    training = PointFeatures.read(source, places, plan.halo, threads, feedback.stage(0, 0.15))
    voters = [_voters(source, cell, setup) for cell in _cells(source)]
    places = np.concatenate([own[np.isin(own[:, 2], labels.parcels)] for own in voters])
    step = feedback.stage(0.15, 0.3)
    voting = PointFeatures.read(source, places, plan.halo, threads, step, training.binner)
    vote = _vote(places, labels.parcels, setup)
    table = FeatureTable(samples, source.inputs, training, owners, voting, vote)
    folds = plan.folds(
        source.grid, samples, *source.grid.rowcol(*interior_points(source.parcels).T)
    )
    result = train(table, plan, folds, threads, feedback.stage(0.3, 1))
    return Model.of(result, Features(tuple(source.names), ()), 1.0), result


def predict_parcels(
    model: Model, source: CityFeatures, setup: ParcelSetup, threads: int, feedback: Feedback
) -> tuple[Floats, Floats]:
    """Give each class's share of each parcel's vote, and how unlike the training data each is."""
    halo, compared = model.predictor.halo, model.applicability

    def predict(cell: Indices) -> Floats:
        places = _voters(source, cell, setup)
        points = PointFeatures.read(source, places, halo, 1, Feedback(), model.bins)
        (probabilities,) = points.predict(model.predictor, np.arange(len(places)), [0])
        unlike = np.full(len(places), np.nan)
        if compared:
            unlike = compared.dissimilarity(points.values[compared.features])
        shares = _vote(places, cell, setup).count(probabilities)
        return np.r_[shares, [group_means(unlike, places[:, 2].astype(int))]]

    cells = _cells(source)
    found = np.concatenate(list(thread_map(predict, cells, threads, feedback)), axis=1)
    found = found[:, np.argsort(np.concatenate(cells))]
    return found[:-1], found[-1]


def _cells(source: CityFeatures) -> list[Indices]:
    corners = shapely.bounds(source.parcels)[:, :2] - shapely.total_bounds(source.parcels)[:2]
    return by_cell(corners[:, 1].astype(np.int64), corners[:, 0].astype(np.int64), _CELL)


def _voters(source: CityFeatures, cell: Indices, setup: ParcelSetup) -> Floats:
    """Draw the points of a cell's parcels, the same ones for scoring and for the map."""
    random = np.random.default_rng([setup.seed, cell[0]])
    xy, owners = scatter(source.parcels[cell], np.full(len(cell), setup.points), random)
    return np.c_[xy, cell[owners]]


def _vote(places: Floats, parcels: Indices, setup: ParcelSetup) -> Vote:
    zones, soft = np.searchsorted(parcels, places[:, 2]), PRESETS[setup.recipe].soft_vote
    return Vote.among(zones, np.arange(len(places)), np.ones(len(places)), soft=soft)
