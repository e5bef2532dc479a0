"""Learn from many points in each labelled parcel, and let each parcel's points vote."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import shapely

from ...arrays import Array, Floats, Indices, Mask, by_cell, group_means, members
from ...catalogue.mapping import OURS
from ...catalogue.parcels import PAPER
from ...features.recipe import Features
from ...feedback import Feedback
from ...learn.aggregators import Vote
from ...learn.applicability import Applicability
from ...learn.crossval import ALL
from ...learn.forests import Options
from ...learn.model import Model
from ...learn.table import FeatureTable, PointFeatures
from ...learn.training import MAX_SAMPLES, Plan, train
from ...learn.validation import CVResult
from ...parallel import thread_map
from .city import City
from .contents import LabelledForms, built_form
from .describing import CityFeatures, Family, all_families, paper_families
from .kinds import KindVote, kind_shares
from .labels import ParcelLabels, Patches
from .points import interior_points, scatter
from .setup import ParcelSetup

_CELL = 1000  # metres: the parcels whose points are drawn together
_POINTS_AT_ONCE = 4000
_WELL_PAST = 1.5
_DECIDED = 0.4  # of the vote: with so much say, its own buildings tell what a parcel is


@dataclass(frozen=True)
class Preset:
    families: Callable[[City, Array, Patches], list[Family]]
    band_means: bool
    """Whether images give their bands, besides texture and indices."""
    soft_vote: bool
    buildings: bool
    """Whether a parcel's own buildings have a say in its class, and in whether it is known."""
    learner_defaults: Mapping[str, Options]


PRESETS = {
    # How many labels a class has says little about how much of a city it covers.
    OURS: Preset(
        all_families,
        band_means=True,
        soft_vote=True,
        buildings=True,
        learner_defaults={"Random forest": {"min_samples_leaf": 5, "class_weight": "balanced"}},
    ),
    PAPER: Preset(
        paper_families, band_means=False, soft_vote=False, buildings=False, learner_defaults={}
    ),
}


class ParcelFit(NamedTuple):
    model: Model
    setup: ParcelSetup
    result: CVResult
    """With the held-out vote of every parcel that has a sample in it."""
    tested: CVResult
    """With only the parcels that their samples label."""


class Prediction(NamedTuple):
    shares: Floats
    """Each class's share of each parcel's vote."""
    unlikeness: Floats
    """Above 1, a parcel is unlike the labelled ones."""
    unknown: Mask


def fit_parcels(
    city: City,
    source: CityFeatures,
    labels: ParcelLabels,
    setup: ParcelSetup,
    plan: Plan,
    threads: int,
    feedback: Feedback,
) -> ParcelFit:
    """Train on random points in the labelled ground, and score the vote of held-out parcels."""
    samples = labels.samples
    # A sample that spans many parcels says less than as many samples would.
    spans = np.bincount(samples.features)[samples.features]
    counts = np.ceil(min(setup.points, MAX_SAMPLES // len(samples) or 1) / np.sqrt(spans))
    xy, owners = scatter(labels.known, counts.astype(int), np.random.default_rng(plan.seed))
    places = np.c_[xy, labels.described_as(len(source.parcels))[owners]]
    is_labelled = np.isin(np.arange(len(source.parcels)), labels.parcels)
    drawn = (_voters(source, [cell], setup) for cell in _cells(source) if is_labelled[cell].any())
    voters = np.concatenate([own[is_labelled[own[:, 2].astype(int)]] for own in drawn])
    own = np.arange(len(places))
    step = feedback.stage(0, 0.3)
    points = PointFeatures.read(source, np.r_[places, voters], plan.halo, threads, step, fit_on=own)
    training, voting = points.take(own), points.take(len(own) + np.arange(len(voters)))
    vote = _vote(voters, labels.parcels, setup)
    table = FeatureTable(samples, source.inputs, training, owners, voting, vote)
    folds = plan.folds(
        source.grid, samples, *source.grid.rowcol(*interior_points(source.parcels).T)
    )
    result = train(table, plan, folds, threads, feedback.stage(0.3, 1))
    if PRESETS[setup.recipe].buildings and len(city.buildings):
        result, setup = _with_buildings(city, source.parcels, labels, result, setup)
    tested = _only(result, labels.testable)
    model = Model.of(tested, Features(tuple(source.names), ()), 1.0)
    model = replace(model, setup=setup, applicability=_applicability(source, result))
    return ParcelFit(model, setup, result, tested)


def _applicability(source: CityFeatures, result: CVResult) -> Applicability:
    """Compare parcels by their own features, if any: an odd neighbour makes no parcel unknown."""
    table, own = result.table, np.flatnonzero(source.own if source.own.any() else ~source.own)
    importance, folds = np.nan_to_num(result.importance[own]), result.folds.of[table.owners]
    found = Applicability.fit(table.training.values[own], importance, folds)
    return replace(found, features=own[found.features].astype(np.int64))


def _with_buildings(
    city: City, parcels: Array, labels: ParcelLabels, result: CVResult, setup: ParcelSetup
) -> tuple[CVResult, ParcelSetup]:
    """Give the buildings their say in each held-out vote, as learnt without that fold."""
    kinds, samples, folds = city.kinds_of_building, labels.samples, result.folds.of
    known, whole = (
        kind_shares(city, kinds, own) for own in (labels.known, parcels[labels.parcels])
    )
    votes = {
        fold: KindVote.fit(kinds, known[:, folds != fold], samples.take(folds != fold))
        for fold in result.fits
    }

    def mixed(own: CVResult) -> CVResult:
        shares = own.probabilities.copy()
        for fold, vote in votes.items():
            at = folds[own.held] == fold
            shares[:, at] = vote.mixed(shares[:, at], whole[:, own.held[at]])[0]
        return replace(own, probabilities=shares, rivals=[mixed(rival) for rival in own.rivals])

    ground = np.where(labels.whole, parcels[labels.parcels], labels.known)
    forms = LabelledForms(built_form(city, ground), samples.labels)
    return mixed(result), replace(setup, kinds=votes[ALL], forms=forms)


def _only(result: CVResult, samples: Mask) -> CVResult:
    kept, rivals = samples[result.held], [_only(rival, samples) for rival in result.rivals]
    return replace(
        result, held=result.held[kept], probabilities=result.probabilities[:, kept], rivals=rivals
    )


def predict_parcels(
    model: Model,
    city: City,
    source: CityFeatures,
    setup: ParcelSetup,
    threads: int,
    feedback: Feedback,
) -> Prediction:
    """Let each parcel's points and buildings vote, and find the parcels that cannot be known."""
    halo, compared = model.predictor.halo, model.applicability

    def predict(cells: list[Indices]) -> Floats:
        places, parcels = _voters(source, cells, setup), np.concatenate(cells)
        points = PointFeatures.read(source, places, halo, 1, Feedback(), model.bins)
        (probabilities,) = points.predict(model.predictor, np.arange(len(places)), [0])
        unlike = np.full(len(places), np.nan)
        if compared:
            unlike = compared.dissimilarity(points.values[compared.features])
            # Some of any city lies just past the limit, and labels that are all alike set it too
            # near: unknown is well past it, and a standard deviation of the main feature away.
            unlike /= max(_WELL_PAST, float(compared.references.std(axis=1).max()))
        shares = _vote(places, np.sort(parcels), setup).count(probabilities)
        return np.r_[shares, [group_means(unlike, places[:, 2].astype(int))]]

    cells = _cells(source)
    turns = np.cumsum([0, *map(len, cells[:-1])]) * setup.points // _POINTS_AT_ONCE
    batches = [[cells[at] for at in own] for own in members(turns)]
    found = np.concatenate(list(thread_map(predict, batches, threads, feedback)), axis=1)
    found = found[:, np.argsort(np.concatenate([np.sort(np.concatenate(own)) for own in batches]))]
    shares, unlikeness = found[:-1], found[-1]
    say: Floats = np.zeros(len(source.parcels))
    if setup.kinds and setup.forms:
        shares, say = setup.kinds.mixed(
            shares, kind_shares(city, setup.kinds.kinds, source.parcels)
        )
        forms = built_form(city, source.parcels)
        unlikeness = np.fmax(unlikeness, setup.forms.dissimilarity(forms, shares.argmax(axis=0)))
    return Prediction(shares, unlikeness, (unlikeness > 1) & (say < _DECIDED))


def _cells(source: CityFeatures) -> list[Indices]:
    corners = shapely.bounds(source.parcels)[:, :2] - shapely.total_bounds(source.parcels)[:2]
    return by_cell(corners[:, 1].astype(np.int64), corners[:, 0].astype(np.int64), _CELL)


def _voters(source: CityFeatures, cells: list[Indices], setup: ParcelSetup) -> Floats:
    """Draw the points of some cells' parcels, the same ones for scoring and for the map."""
    places = []
    for cell in cells:
        random = np.random.default_rng([setup.seed, cell[0]])
        xy, owners = scatter(source.parcels[cell], np.full(len(cell), setup.points), random)
        places.append(np.c_[xy, cell[owners]])
    return np.concatenate(places)


def _vote(places: Floats, parcels: Indices, setup: ParcelSetup) -> Vote:
    zones, soft = np.searchsorted(parcels, places[:, 2]), PRESETS[setup.recipe].soft_vote
    return Vote.among(zones, np.arange(len(places)), np.ones(len(places)), soft=soft)
