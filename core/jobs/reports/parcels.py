"""How good a land-use map is: by parcel, by area and by sample, and without the vote."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import shapely

from ...arrays import Array, Mask
from ...assess.assessment import NO_CLASS, ScoredSamples, mapped_areas
from ...assess.backdrops import shapes_backdrop
from ...assess.by_class import comparison
from ...assess.closeups import Backdrop, MapWithBackdrops
from ...assess.maps import Map
from ...assess.matrix import confusion, measures
from ...assess.sections import Section, section
from ...features.stack import Stack
from ...feedback import Feedback
from ...learn.fitting import FitResult
from ...learn.out_of_bag import forest_figures
from ...learn.table import FeatureTable
from ...legends.legend import Legend
from ...methods.parcels.city import City
from ...methods.parcels.describing import CityFeatures
from ...methods.parcels.labels import ParcelLabels, parcels_at
from ...methods.parcels.levels import Levels
from ...methods.parcels.method import ParcelFit, Prediction
from ...methods.parcels.points import interior_points
from ...raster.grid import Grid
from ...vector.classed import UNKNOWN
from ...vector.classes import Classes
from ...vector.layer import Vectors, repaired
from ...vector.placing import shapes_on
from ...vector.polygonmap import PolygonMap
from ..job import Job
from ..parameters import Learning, Parameters
from ..shared.delivering import imagery
from ..shared.findings import findings, how_read, importance
from ..shared.publishing import publish, wants_details
from ..shared.references import References, score_maps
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
    fit: ParcelFit
    city: City
    source: CityFeatures
    prediction: Prediction
    levels: Levels
    images: Stack | None

    @property
    def codes(self) -> Array:
        codes = self.fit.model.legend.codes[self.prediction.shares.argmax(axis=0)]
        return np.where(self.prediction.unknown, UNKNOWN.code, codes)


def report_land_use(
    job: Job[Learning],
    mapped: LandUse,
    training: Reference,
    given: Reference | References | None,
    feedback: Feedback,
) -> dict[str, Any]:
    """Assess the map by parcel, or by area if the validation points `given` are a random sample."""
    (model, _, result, tested), source = mapped.fit, mapped.source
    unknown, notes = mapped.prediction.unknown, []
    validation = given if isinstance(given, Reference) else None
    if validation:
        labels = validation.labels.drop(unknown[validation.labels.parcels], "unknown parcels")
        if not len(labels.parcels):
            notes.append(f"All of “{validation.vectors.name}” lies in unknown parcels.")
        validation = replace(validation, labels=labels) if len(labels.parcels) else None
    asked = validation.labels.parcels if validation else training.labels.parcels[tested.held]
    scored, assessment = score_model(
        job,
        tested,
        source.grid,
        training.labelled,
        validation.labelled if validation else None,
        lambda samples: (mapped.codes[asked], np.ones(len(samples), bool)),
        None,
        "parcels",
    )
    shown = _polygon_map(job, mapped, np.ones_like(unknown), feedback)
    if isinstance(given, References) and not unknown.all():
        known = _polygon_map(job, mapped, ~unknown, feedback)
        ((_, assessment),) = score_maps(job, given, [known], model.legend, known.source.grid)
        assessment["training_dropped"] = dict(result.samples.dropped)
    else:
        assessment |= mapped_areas(shown.census, scored.legend)
        if len(asked):
            right, areas = (
                scored.mapped == scored.samples.codes,
                shapely.area(source.parcels[asked]),
            )
            assessment["basis"] += (
                f" The agreement is {right.mean():.1%} by the count of parcels, and "
                f"{np.average(right, weights=areas):.1%} by their area."
            )
    if lost := [c for c in model.legend if c.code not in shown.census.pixels]:
        assessment["lost"] = [c.code for c in lost]
        notes.append(f"Trained, but nowhere on the map: {', '.join(c.name for c in lost)}.")
    assessment["notes"] += [*unknown_notes(source.parcels, unknown), *notes]
    assessment = findings(job, assessment, model, tested, training.vectors)
    assessment["importance"] = importance(job, result, source.names)
    if wants_details(job) and len(scored.samples):
        assessment["sections"][:0] = [
            *_tables(job, mapped, training, validation, scored, asked),
            _forest(mapped),
        ]
    assessment["sections"].append(_known_and_unknown(mapped))
    if mapped.images:
        assessment["sections"] += how_read(mapped.images.table)
    return publish(job, assessment, MapWithBackdrops.of(shown, _backdrops(mapped, training)))


def unknown_notes(parcels: Array, unknown: Mask) -> list[str]:
    if not unknown.any():
        return []
    return [
        f"{unknown.sum():,} of {len(unknown):,} parcels, with "
        f"{np.average(unknown, weights=shapely.area(parcels)):.1%} of the area, are unlike any "
        "labelled parcel, and are marked as unknown. Label some of them, and train again."
    ]


def _polygon_map(job: Job[Parameters], mapped: LandUse, chosen: Mask, feedback: Feedback) -> Map:
    polygons = PolygonMap(
        job.target("OUTPUT").name,
        mapped.source.grid.crs,
        mapped.source.parcels[chosen],
        mapped.codes[chosen],
        Legend((*mapped.fit.model.legend, UNKNOWN)),
    )
    return Map.count(polygons, job.threads, feedback.silent())


def _known_and_unknown(mapped: LandUse) -> Section:
    hectares, codes = shapely.area(mapped.source.parcels) / 1e4, mapped.codes
    rows = [
        {
            "name": name,
            "parcels": np.count_nonzero(codes == code),
            "by_count": np.mean(codes == code),
            "hectares": hectares[codes == code].sum(),
            "by_area": np.average(codes == code, weights=hectares),
        }
        for code, name, _ in (*mapped.fit.model.legend, UNKNOWN)
    ]
    columns = {
        "name": ("Class", "text"),
        "parcels": ("Parcels", "count"),
        "by_count": ("Share by count", "percent"),
        "hectares": ("Hectares", "hectares"),
        "by_area": ("Share by area", "percent"),
    }
    text = "An unknown parcel is unlike any labelled one. The other tables of areas leave it out."
    return section("parcels", "The parcels of each class", text, columns, rows)


def _backdrops(mapped: LandUse, training: Reference) -> list[Backdrop]:
    """Show the images, the labels, and the buildings in the class that their kind points to."""
    city, legend, labels = mapped.city, mapped.fit.model.legend, training.labels
    ground = (mapped.source.parcels, "#eceef0")
    buildings = [ground, (city.buildings, "#7d858c")]
    if vote := mapped.fit.setup.kinds:
        buildings += [
            (city.buildings[city.building_kinds == kind], legend.categories[own.argmax()].colour)
            for kind, own in zip(vote.kinds, vote.chances.T, strict=True)
            if own.any()
        ]
    known = [(labels.known[labels.samples.codes == c.code], c.colour) for c in legend]
    backdrops = [imagery(mapped.images)] if mapped.images else []
    if len(city.buildings):
        backdrops.append(shapes_backdrop("Buildings, in the class of their kind", buildings))
    return [*backdrops, shapes_backdrop("Labelled ground", [ground, *known])]


def _tables(
    job: Job[Parameters],
    mapped: LandUse,
    training: Reference,
    validation: Reference | None,
    scored: ScoredSamples,
    asked: Array,
) -> list[Section]:
    """Count the agreement in several ways. `asked` are the parcels that were scored."""
    result, parcels, tested = mapped.fit.result, mapped.source.parcels, validation or training
    holders, theirs = _holders(tested, parcels, mapped.source.grid)
    if validation:
        fair = ~np.isin(holders, training.labels.parcels)
        read = every = np.union1d(asked, holders[fair & (holders >= 0)])
    else:
        read = training.labels.parcels
        every = read[result.held]
        fair = np.isin(holders, every) | (holders < 0)

    def middles(shapes: Array, owners: Array) -> FeatureTable:
        places = np.c_[interior_points(shapes), owners]
        return result.table.at(mapped.source, places, job.threads, job.feedback.silent())

    single = middles(training.labels.known, training.labels.described_as(len(parcels)))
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
    ways[:-1, every] = [result.samples.legend.codes[own.argmax(axis=0)] for own in plain]
    ways[-1, every] = mapped.codes[every] if validation else result.codes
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
    text = (
        "By sample, each is looked up at one point in it, however small it is. It is wrong if no "
        "parcel is near, or if that is unknown."
    )
    return section("counted", "By parcel, by area and by sample", text, columns, rows)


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
    result, names, seed = (
        mapped.fit.result,
        mapped.source.names,
        mapped.fit.result.final.learner.seed,
    )
    points = result.table.training_set(np.arange(len(result.samples)), 0, seed)
    points = points.take(
        np.random.default_rng(seed).permutation(len(points.labels))[:_FOREST_POINTS]
    )
    error, gini = forest_figures(points, 100)
    rows = [
        {
            "feature": names[at],
            "gini": gini[at],
            "permutation": result.importance[at],
        }
        for at in np.argsort(-gini, kind="stable")[:20]
    ]
    columns = {
        "feature": ("Feature", "text"),
        "gini": ("Gini importance", "percent"),
        "permutation": ("Permutation importance", "percent"),
    }
    text = (
        "A plain random forest on the training points has an out-of-bag error of "
        f"{error:.1%}. That flatters it, because each point is judged by trees "
        "that saw others of its parcel. These features have its highest Gini importance."
    )
    return section("forest", "The forest's own figures", text, columns, rows) | {
        "out_of_bag_error": error
    }
