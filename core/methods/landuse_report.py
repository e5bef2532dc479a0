"""How good a land-use map is: by parcel, by area and by sample, and without the vote."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import shapely

from ..arrays import Array, Floats, Mask
from ..assess.assessment import NO_CLASS, Scored, mapped_areas
from ..assess.maps import Map
from ..assess.matrix import confusion, measures
from ..assess.sections import Section, ladder, section
from ..feedback import Feedback
from ..job import Job
from ..learn.forests import train_forest
from ..learn.validation import Validated
from ..parcels.labels import Labels, parcels_at
from ..parcels.learning import Taught, Voters, without_votes
from ..parcels.levels import Levels
from ..raster.grid import Grid
from ..vector.classes import Classes
from ..vector.layer import Vectors, repaired
from ..vector.polygonmap import PolygonMap
from .findings import findings
from .publishing import publish, wants_details
from .samples import Labelled
from .scoring import score_model

_VOTE = "Many points, and their vote"
_WAYS = ("One point in each parcel", "Many points, without a vote", _VOTE)
_FOREST_POINTS = 10_000


@dataclass(frozen=True)
class Reference:
    vectors: Vectors
    classes: Classes
    labels: Labels

    @property
    def labelled(self) -> Labelled:
        return Labelled(self.vectors, self.classes, self.labels.samples)


@dataclass(frozen=True)
class LandUse:
    voters: Voters
    taught: Taught
    shares: Floats
    levels: Levels
    grid: Grid


def report_land_use(
    job: Job, mapped: LandUse, training: Reference, validation: Reference | None, feedback: Feedback
) -> dict[str, Any]:
    found, voters, grid = mapped.taught.parcels, mapped.voters, mapped.grid
    codes = found.samples.legend.codes[mapped.shares.argmax(axis=0)]
    tested = validation or training
    scored, assessment = score_model(
        job,
        found.tested,
        grid,
        training.labelled,
        validation.labelled if validation else None,
        lambda samples: (codes[tested.labels.parcels], np.ones(len(samples), bool)),
        None,
        "parcels",
    )
    polygons = PolygonMap(job["OUTPUT"].name, grid.crs, voters.parcels, codes, found.samples.legend)
    shown = Map.count(polygons, job.threads, feedback.stage(0, 0))
    assessment |= mapped_areas(shown.census, scored.legend)
    assessment["notes"] += _notes(training, mapped)
    if wants_details(job):
        assessment["sections"] = [
            *_tables(job, mapped, training, validation, scored, feedback),
            _forest(mapped),
        ]
    about = mapped.taught.points.about | {
        "feature_names": voters.names,
        "features": ", ".join(voters.names),
    }
    assessment |= findings(
        job, found, training.vectors, about, zip(voters.names, found.importance, strict=True)
    )
    return publish(job, assessment, shown)


def _tables(
    job: Job,
    mapped: LandUse,
    training: Reference,
    validation: Reference | None,
    scored: Scored,
    feedback: Feedback,
) -> list[Section]:
    found, parcels = mapped.taught.parcels, mapped.voters.parcels
    tested = validation or training
    asked = tested.labels.parcels if validation else tested.labels.parcels[found.held_out.samples]
    holders, theirs = _holders(tested, parcels, mapped.grid)
    if validation:
        fair = ~np.isin(holders, training.labels.parcels)
        every = np.union1d(asked, holders[fair & (holders >= 0)])
        folds = np.full(len(every), -1)
        voted = found.samples.legend.codes[mapped.shares.argmax(axis=0)[every]]
    else:
        fair = np.isin(holders, asked) | (holders < 0)
        every, folds, voted = asked, found.folds.of[found.held_out.samples], scored.mapped
    plain = without_votes(
        mapped.voters, training.labels, mapped.taught, every, folds, job.threads, feedback
    )
    ways = np.full((len(_WAYS), len(parcels) + 1), NO_CLASS)  # the last column is for no parcel
    ways[:, every] = [*(found.samples.legend.codes[labels] for labels in plain), voted]
    truth, holders, theirs = scored.samples.codes, holders[fair], theirs[fair]

    text = "On the same held-out parcels. Without a vote, a parcel takes the class of its middle."
    steps = ladder(
        "One point, many points and the vote",
        text,
        dict(zip(_WAYS, ways[:, asked], strict=True)),
        _VOTE,
        truth,
        scored.units,
    )
    for row, own in zip(steps["rows"], ways, strict=True):
        row |= {f"sample_{key}": value for key, value in _accuracy(own[holders], theirs).items()}
        job.feedback.info(f"{row['name']}: {row['overall_accuracy']:.1%} of the parcels.")

    counted = {
        "By parcel": (ways[-1, asked], truth, None),
        "By area": (ways[-1, asked], truth, shapely.area(parcels[asked])),
        "By sample": (ways[-1, holders], theirs, None),
    }
    return [steps, _by_unit(counted, mapped.levels)]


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
        "overall_accuracy": ("Overall accuracy", "percent"),
        "average_accuracy": ("Average of the classes", "percent"),
    }
    text = "By sample, each is looked up at one point in it, and is wrong if no parcel is near."
    return section("counted", "By parcel, by area and by sample", text, columns, rows)


def _notes(training: Reference, mapped: LandUse) -> list[str]:
    labels = training.labels
    areas = shapely.area(mapped.voters.parcels)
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
    shapes = repaired(reference.vectors.projected(grid.crs))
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
    return {key: found[key] for key in ("overall_accuracy", "average_accuracy")}


def _forest(mapped: LandUse) -> Section:
    points: Validated = mapped.taught.points
    learner, names = points.fitted.choice.learner, mapped.voters.names
    chosen = np.random.default_rng(learner.seed).permutation(len(points.samples))[:_FOREST_POINTS]
    options = {"n_estimators": 100, "oob_score": True}
    forest = train_forest(
        points.table.inputs(chosen, 0).T, points.samples.labels[chosen], options, learner.seed
    )
    rows = [
        {
            "feature": names[at],
            "gini": forest.feature_importances_[at],
            "permutation": points.importance[at],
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
