"""How good a land-use map is: by parcel, by area and by sample, and without the vote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import shapely

from ...arrays import Array, Floats, Mask
from ...assess.assessment import NO_CLASS, ScoredSamples, mapped_areas
from ...assess.by_class import comparison
from ...assess.maps import Map
from ...assess.matrix import confusion, measures
from ...assess.sections import Section, section
from ...feedback import Feedback
from ...learn.fitting import FitResult
from ...learn.forests import train_forest
from ...learn.model import Model
from ...learn.table import FeatureTable
from ...learn.validation import CVResult
from ...methods.parcels.describing import CityFeatures
from ...methods.parcels.labels import ParcelLabels, parcels_at
from ...methods.parcels.levels import Levels
from ...methods.parcels.points import interior_points
from ...raster.grid import Grid
from ...vector.classes import Classes
from ...vector.layer import Vectors, repaired
from ...vector.placing import shapes_on
from ...vector.polygonmap import PolygonMap
from ..job import Job
from ..parameters import Learning, Parameters
from ..shared.findings import findings, how_read, importance
from ..shared.publishing import publish, wants_details
from ..shared.samples import SampleLayer
from ..shared.scoring import score_model

_VOTE = "Many points, and their vote"
_WAYS = ("One point in each parcel", "Many points, without a vote", _VOTE)
_FOREST_POINTS = 10_000


@dataclass(frozen=True)
class Reference:
    vectors: Vectors
    classes: Classes
    labels: ParcelLabels

    @property
    def labelled(self) -> SampleLayer:
        return SampleLayer(self.vectors, self.classes, self.labels.samples)


@dataclass(frozen=True)
class LandUse:
    model: Model
    result: CVResult
    source: CityFeatures
    shares: Floats
    levels: Levels
    images: Sequence[Sequence[str]]
    """How they were read."""

    @property
    def codes(self) -> Array:
        return self.model.legend.codes[self.shares.argmax(axis=0)]


def report_land_use(
    job: Job[Learning],
    mapped: LandUse,
    training: Reference,
    validation: Reference | None,
    feedback: Feedback,
) -> dict[str, Any]:
    result, source, tested = mapped.result, mapped.source, validation or training
    scored, assessment = score_model(
        job,
        result,
        source.grid,
        training.labelled,
        validation.labelled if validation else None,
        lambda samples: (mapped.codes[tested.labels.parcels], np.ones(len(samples), bool)),
        None,
        "parcels",
    )
    polygons = PolygonMap(
        job.target("OUTPUT").name,
        source.grid.crs,
        source.parcels,
        mapped.codes,
        mapped.model.legend,
    )
    shown = Map.count(polygons, job.threads, feedback.silent())
    assessment |= mapped_areas(shown.census, scored.legend)
    assessment["notes"] += _notes(training, mapped)
    assessment = findings(job, assessment, mapped.model, result, training.vectors)
    assessment["importance"] = importance(job, result, source.names)
    if wants_details(job) and len(scored.samples):
        assessment["sections"][:0] = [
            *_tables(job, mapped, training, validation, scored),
            _forest(mapped),
        ]
    if mapped.images:
        assessment["sections"] += how_read(mapped.images)
    return publish(job, assessment, shown)


def _tables(
    job: Job[Parameters],
    mapped: LandUse,
    training: Reference,
    validation: Reference | None,
    scored: ScoredSamples,
) -> list[Section]:
    result, parcels, tested = mapped.result, mapped.source.parcels, validation or training
    holders, theirs = _holders(tested, parcels, mapped.source.grid)
    if validation:
        asked, fair = tested.labels.parcels, ~np.isin(holders, training.labels.parcels)
        read = every = np.union1d(asked, holders[fair & (holders >= 0)])
    else:
        read = training.labels.parcels
        asked = every = read[result.held]
        fair = np.isin(holders, asked) | (holders < 0)

    def middles(shapes: Array, owners: Array) -> FeatureTable:
        places = np.c_[interior_points(shapes), owners]
        return result.table.at(mapped.source, places, job.threads, job.feedback.silent())

    single = middles(training.labels.known, training.labels.parcels)
    single = replace(single, training=single.mapped, owners=np.arange(single.size))
    table = middles(parcels[read], read)
    plain = (
        result.variant(
            lambda fit, train: FitResult.fit(single, fit.choice, fit.learner, train),
            table,
            held_out=not validation,
        ),
        result.variant(table=table, held_out=not validation),
    )
    ways = np.full((len(_WAYS), len(parcels) + 1), NO_CLASS)  # the last column is for no parcel
    ways[:-1, every] = [mapped.model.legend.codes[own.argmax(axis=0)] for own in plain]
    ways[-1, every] = mapped.codes[every] if validation else scored.mapped
    truth, holders, theirs = scored.samples.codes, holders[fair], theirs[fair]
    steps = comparison(
        "One point, many points and the vote",
        "On the same held-out parcels. Without a vote, a parcel takes the class of its middle.",
        dict(zip(_WAYS, ways[:, asked], strict=True)),
        _VOTE,
        truth,
        scored.units,
        scored.legend,
    )
    for row, own in zip(steps[0]["rows"], ways, strict=True):
        row |= {f"sample_{key}": value for key, value in _accuracy(own[holders], theirs).items()}
        job.feedback.info(f"{row['name']}: {row['overall_accuracy']:.1%} of the labelled parcels.")
    counted = {
        "By parcel": (ways[-1, asked], truth, None),
        "By area": (ways[-1, asked], truth, shapely.area(parcels[asked])),
        "By sample": (ways[-1, holders], theirs, None),
    }
    return [*steps, _by_unit(counted, mapped.levels)]


def _by_unit(counted: Mapping[str, tuple[Array, Array, Array | None]], levels: Levels) -> Section:
    """From the mapped codes, the true ones and any weights, for each way of counting."""
    recodings: dict[str, dict[int, int]] = {"The samples' classes": {}}
    if levels.coarse:
        codes = levels.legend.codes
        recodings["Level 1"] = dict(zip(codes.tolist(), levels.coarsened(codes), strict=True))
    rows = []
    for (level, code_of), (name, (*sides, weights)) in product(recodings.items(), counted.items()):
        mapped, truth = (np.array([code_of.get(c, c) for c in side.tolist()]) for side in sides)
        found = _accuracy(mapped, truth, weights)
        rows.append({"counted": name, "level": level, "count": len(truth), **found})
    columns = {
        "counted": ("Counted", "text"),
        "level": ("Classes", "text"),
        "count": ("Number", "count"),
        "overall_accuracy": ("Agreement", "percent"),
        "average_accuracy": ("Average of the classes", "percent"),
    }
    text = "By sample, each is looked up at one point in it, and is wrong if no parcel is near."
    return section("counted", "By parcel, by area and by sample", text, columns, rows)


def _notes(training: Reference, mapped: LandUse) -> list[str]:
    labels = training.labels
    areas = shapely.area(mapped.source.parcels)
    notes = []
    if len(labels.parcels) < len(areas):
        notes.append(
            f"{len(labels.parcels) / len(areas):.0%} of the parcels have a label. Unless those are "
            "a random sample, the rest of the map may be far less accurate: look for parts of the "
            "city in which some class has no samples."
        )
    slight = shapely.area(labels.known) < areas[labels.parcels] / 4
    if slight.mean() > 0.1:
        name = labels.samples.legend.names[np.bincount(labels.samples.labels[slight]).argmax()]
        notes.append(
            f"In {slight.sum():,} parcels the sample covers under a quarter, mostly as “{name}”. "
            "If it does not stand for its whole parcel, that class is mapped too widely."
        )
    return notes


def _holders(reference: Reference, parcels: Array, grid: Grid) -> tuple[Array, Array]:
    """For each sample within the parcels' extent, the parcel at its middle or -1, and its code."""
    shapes = repaired(shapes_on(reference.vectors, grid))
    usable: Mask = reference.classes.known & shapely.intersects(shapes, shapely.box(*grid.bounds))
    holders = np.full(usable.sum(), -1)
    point, parcel = parcels_at(shapely.STRtree(parcels), shapely.point_on_surface(shapes[usable]))
    holders[point] = parcel
    return holders, reference.classes.codes[usable]


def _accuracy(mapped: Array, truth: Array, weights: Array | None = None) -> dict[str, Any]:
    if not len(truth):
        return dict.fromkeys(("overall_accuracy", "average_accuracy"))
    codes, labels = np.unique([mapped, truth], return_inverse=True)
    found = measures(confusion(labels[0], labels[1], len(codes), weights))
    return {
        "overall_accuracy": found["overall_accuracy"],
        "average_accuracy": found["average_accuracy"],
    }


def _forest(mapped: LandUse) -> Section:
    result, names, seed = mapped.result, mapped.source.names, mapped.result.final.learner.seed
    points = result.table.training_set(np.arange(len(result.samples)), 0, seed)
    points = points.take(
        np.random.default_rng(seed).permutation(len(points.labels))[:_FOREST_POINTS]
    )
    forest = train_forest(
        points.rows, points.labels, {"n_estimators": 100, "oob_score": True}, seed
    )
    rows = [
        {
            "feature": names[at],
            "gini": forest.feature_importances_[at],
            "permutation": result.importance[at],
        }
        for at in np.argsort(-forest.feature_importances_, kind="stable")[:20]
    ]
    columns = {
        "feature": ("Feature", "text"),
        "gini": ("Gini importance", "percent"),
        "permutation": ("Permutation importance", "percent"),
    }
    text = (
        "A plain random forest on the training points has an out-of-bag error of "
        f"{1 - forest.oob_score_:.1%}. That flatters it, because each point is judged by trees "
        "that saw others of its parcel. These features have its highest Gini importance."
    )
    return section("forest", "The forest's own figures", text, columns, rows) | {
        "out_of_bag_error": 1 - forest.oob_score_
    }
