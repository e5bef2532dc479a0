"""Score maps on reference samples. `assess` and `compare` share this."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ...arrays import Indices, Labels
from ...assess.assessment import Assessment, ScoredSamples, assess_samples, mapped_areas
from ...assess.design import Design, add_estimates, records_design
from ...assess.maps import Map
from ...assess.nearness import some_places
from ...assess.views import MAP, WHOLE
from ...catalogue.assessing import MAX_SAMPLE, STRATIFIED
from ...errors import LandweaveError
from ...legends.legend import Legend
from ...raster.classmap import ClassMap
from ...raster.grid import Grid
from ...vector.classes import Classes, link, read_classes
from ...vector.layer import Vectors, repaired
from ...vector.placing import shapes_on
from ...vector.samples import Samples, sample_pixels
from ...vector.structure import with_clusters
from ...workflow.designs import drawn_as, sample_design, sample_units, screened
from ..job import Job
from ..parameters import AssessParameters, CompareParameters, Parameters
from .common import log_dropped
from .designs import open_strata, stated_design


@dataclass(frozen=True)
class References:
    vectors: Vectors
    classes: Classes

    @classmethod
    def read(cls, job: Job[AssessParameters | CompareParameters]) -> References | None:
        """Read SAMPLES, if given, so that a mistake in them is found before any map is counted."""
        if not job.params.SAMPLES:
            return None
        vectors = Vectors.read(job.params.SAMPLES)
        return cls(
            vectors, read_classes(vectors, job.params.CLASS_FIELD or "reference", job.feedback)
        )


def score_maps(
    job: Job[Parameters],
    references: References,
    maps: Sequence[Map],
    legend: Legend,
    grid: Grid,
    *,
    recoded: bool = False,
) -> list[tuple[ScoredSamples, Assessment]]:
    """Score each map on the same samples: those that all of them cover."""
    vectors = references.vectors
    called = f"“{maps[0].name}”" if len(maps) == 1 else "the maps"
    classes = link(references.classes, legend, vectors.name, called, job.feedback)
    strata = open_strata(job) or maps[0]
    samples = sample_pixels(vectors, classes, grid, called, total=MAX_SAMPLE)
    samples = screened(stated_design(job), vectors, classes, samples, grid, strata)
    samples, codes = _on_maps(samples, maps, grid)
    if not len(samples):
        raise LandweaveError(
            f"All of “{vectors.name}” lies on nodata in {called}: check the nodata value and the "
            "coordinate systems."
        )
    log_dropped(job, vectors, samples)
    legend = legend.including(classes.legend)
    if not recoded:  # a class that this part of a map lacks keeps its name
        legend = legend.including(
            Legend(tuple(c for c in maps[0].source.known if c.code in legend.codes))
        )
    design = sample_design(
        stated_design(job), vectors, classes, samples, grid, strata, job.feedback
    )
    grouped = samples if records_design(vectors) else with_clusters(samples)
    units = sample_units(stated_design(job), vectors, grouped)
    basis = f"Measured on {described(samples, units)} of “{vectors.name}”"
    if len(maps) > 1:
        basis += " that all the maps cover"
    if isinstance(design, Design):
        basis += f". {drawn_as(design)}"
        if design.kind == STRATIFIED and not records_design(vectors):
            basis += ". " + f"Its strata are the classes of “{strata.name}”"

    results = []
    for one, mapped in zip(maps, codes, strict=True):
        used = {*one.census.pixels, *samples.codes.tolist()} if len(maps) == 1 else legend.codes
        shown = Legend(tuple(category for category in legend if category.code in used))
        scored = ScoredSamples(samples, mapped, shown, grid, vectors, units)
        assessment = assess_samples(scored, one.name, f"{basis}.") | mapped_areas(one.census, shown)
        if isinstance(design, Design):
            scored = replace(scored, strata=design.strata(scored, one.census))
            add_estimates(assessment, scored, design, one.census)
        elif samples.in_polygon.any() and _covers(vectors, classes, one, maps):
            assessment["holds_for"] = MAP
            assessment["basis"] += " They cover the whole map."
        else:
            assessment["notes"] += [design, *_unsampled(one, scored)]
        results.append((scored, assessment))
    return results


def described(samples: Samples, units: Indices) -> str:
    """Count samples in words, with the polygons or clusters that they come in."""
    if polygons := len(np.unique(samples.groups[samples.in_polygon])):
        if polygons == 1:
            return f"{len(samples):,} pixels in one polygon"
        return f"{len(samples):,} pixels in {polygons:,} polygons"
    clusters = len(np.unique(units))
    if 1 < clusters < 0.95 * len(samples):  # a few close pairs are not worth a word
        return f"{len(samples):,} points in {clusters:,} clusters"
    return "one point" if len(samples) == 1 else f"{len(samples):,} points"


def _on_maps(samples: Samples, maps: Sequence[Map], grid: Grid) -> tuple[Samples, list[Labels]]:
    """Keep the samples that all maps cover, and give each map's codes at them."""
    found: list[Labels] = []
    for one in maps:
        codes, valid = one.at(samples.x, samples.y, grid.crs)
        samples = samples.drop(~valid, _gap(one))
        found = [earlier[valid] for earlier in (*found, codes)]
    return samples, found


def _covers(vectors: Vectors, classes: Classes, one: Map, maps: Sequence[Map]) -> bool:
    """Tell whether the reference polygons, where all maps have data, cover the whole of one."""
    crs = one.source.grid.crs
    x, y = some_places(one)
    polygons = repaired(shapes_on(vectors, one.source.grid)[classes.known])
    inside = shapely.STRtree(shapely.points(x, y)).query(polygons, "intersects")[1]
    covered = np.isin(np.arange(len(x)), inside)
    for other in maps:
        covered &= other.at(x, y, crs)[1]
    return bool(len(x) and covered.mean() >= WHOLE)


def _gap(one: Map) -> str:
    if not isinstance(one.source, ClassMap):
        return f"outside the polygons of “{one.name}”"
    value = one.source.raster.dataset.nodata
    return f"on nodata in “{one.name}”" + (
        "" if value is None else f" (its nodata value is {value:g})"
    )


def _unsampled(one: Map, scored: ScoredSamples) -> list[str]:
    missed = set(one.census.pixels) - set(scored.mapped.tolist())
    names = ", ".join(category.name for category in scored.legend if category.code in missed)
    return [f"Unsampled, so nothing is known of these parts of the map: {names}."] if names else []
