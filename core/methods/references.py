"""Score maps on reference samples. `assess` and `compare` share this."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Array, Mask
from ..assess.assessment import Assessment, Scored, assess_samples, mapped_areas
from ..assess.design import Design, add_estimates, recorded_design
from ..assess.maps import Map
from ..catalogue.assessing import MAX_SAMPLE, SIMPLE, STRATIFIED, UNKNOWN
from ..errors import LandweaveError
from ..job import Job
from ..legends.legend import Legend
from ..raster.classmap import ClassMap
from ..raster.grid import Grid
from ..vector.classes import Classes, link, read_classes
from ..vector.layer import Vectors
from ..vector.samples import Samples, sample_pixels
from .common import log_dropped
from .opening import counted, open_source


@dataclass(frozen=True)
class References:
    vectors: Vectors
    classes: Classes

    @classmethod
    def read(cls, job: Job) -> References:
        """Early, so that a mistake in them is found before any map is counted."""
        vectors = Vectors.read(job["SAMPLES"])
        return cls(vectors, read_classes(vectors, job["CLASS_FIELD"] or "reference", job.feedback))


def score_maps(
    job: Job, references: References, maps: Sequence[Map], legend: Legend, grid: Grid
) -> list[tuple[Scored, Assessment]]:
    """Each map on the same samples: those that all of them cover."""
    vectors = references.vectors
    called = f"“{maps[0].name}”" if len(maps) == 1 else "the maps"
    classes = link(references.classes, legend, vectors.name, called, job.feedback)
    strata = maps[0]
    if job["STRATA"]:
        strata = counted(job, open_source(job, job["STRATA"]), job.feedback.stage(1, 1))
    # Points beyond a map still count in their stratum, so they are first placed on the strata.
    on_strata = job["STRATA"] and (shapely.get_dimensions(vectors.geometries) < 1).all()
    grid = strata.source.grid if on_strata else grid
    samples = sample_pixels(vectors, classes, grid, called, total=MAX_SAMPLE)
    samples, drawn, _ = _on_map(samples, strata, grid)
    codes = {strata.source: drawn}
    for one in maps:
        if one.source not in codes:
            samples, own, kept = _on_map(samples, one, grid)
            codes = {source: found[kept] for source, found in codes.items()} | {one.source: own}
    if not len(samples):
        raise LandweaveError(
            f"All of “{vectors.name}” lies on nodata in {called}: check the nodata value and the "
            "coordinate systems."
        )
    log_dropped(job, vectors, samples)
    legend = legend.including(classes.legend)
    if not job["LEGEND"]:  # a class that this part of a map lacks keeps its name
        legend = legend.including(
            Legend(tuple(c for c in maps[0].source.known if c.code in legend.codes))
        )
    design, why_not = sample_design(
        job, vectors, classes, samples, strata, codes[strata.source], drawn
    )
    polygons = len(np.unique(samples.groups[samples.in_polygon]))
    what = f"pixels in {polygons:,} polygons" if polygons else "points"
    basis = f"Measured on {len(samples):,} {what} of “{vectors.name}”"
    basis += " that all the maps cover" * (len(maps) > 1)
    basis += f", a {design.kind.lower()} sample." if design else "."

    results = []
    for one in maps:
        mapped = one.translate(codes[one.source])
        used = {*one.census.pixels, *samples.codes.tolist()} if len(maps) == 1 else legend.codes
        shown = Legend(tuple(category for category in legend if category.code in used))
        scored = Scored(samples, mapped, shown, grid, vectors, samples.groups)
        assessment = assess_samples(scored, one.name, basis) | mapped_areas(one.census, shown)
        if design:
            add_estimates(assessment, scored, design, sum(one.own.hectares.values()))
        else:
            assessment["notes"] += [why_not, *_unsampled(one, scored)]
        results.append((scored, assessment))
    return results


def _on_map(samples: Samples, one: Map, grid: Grid) -> tuple[Samples, Array, Mask]:
    """The samples that it covers, its file's code at each, and which of the given ones they are."""
    codes, valid = one.source.at_places(samples.x, samples.y, grid.crs)
    return samples.drop(~valid, _gap(one)), codes[valid], valid


def _gap(one: Map) -> str:
    if not isinstance(one.source, ClassMap):
        return f"outside the polygons of “{one.name}”"
    value = one.source.raster.dataset.nodata
    return f"on nodata in “{one.name}”" + (
        "" if value is None else f" (its nodata value is {value:g})"
    )


def sample_design(
    job: Job,
    vectors: Vectors,
    classes: Classes,
    samples: Samples,
    strata: Map,
    own: Array,
    drawn: Array,
) -> tuple[Design | None, str]:
    """The design, or why there is none.

    `own` is the code in the strata's file at each sample. `drawn` also has those of the samples
    that a map does not cover.
    """
    recorded = None if job["STRATA"] else recorded_design(vectors, classes.known, samples.features)
    kind = STRATIFIED if job["STRATA"] else job["DESIGN"]
    if len(np.unique(samples.groups)) < len(samples):
        return None, (
            "Pixels in polygons are no random sample of the map, so the figures describe these "
            "polygons, and no area is estimated."
        )
    if recorded and recorded.kind == STRATIFIED:
        if kind == SIMPLE:
            job.feedback.warn(f"“{vectors.name}” records a stratified design, and that is used.")
        return recorded, ""
    if recorded:
        same_frame = np.isclose(recorded.frame_hectares, sum(strata.own.hectares.values()), 1e-3)
        if not same_frame or recorded.uncovered:
            return recorded, ""
        kind = SIMPLE
    if kind == UNKNOWN:
        return None, (
            "How the samples were drawn is unknown, so the figures describe these samples, not "
            "the whole map, and no area is estimated."
        )
    # A legend may merge the classes that were the strata. The finer ones serve if all were sampled.
    if set(strata.own.pixels) == set(drawn.tolist()):
        return Design.on_map(
            kind, own, drawn, strata.own, strata.source.legend(strata.own.pixels)
        ), ""
    return Design.on_map(
        kind, strata.translate(own), strata.translate(drawn), strata.census, strata.legend
    ), ""


def _unsampled(one: Map, scored: Scored) -> list[str]:
    missed = set(one.census.pixels) - set(scored.mapped.tolist())
    names = ", ".join(category.name for category in scored.legend if category.code in missed)
    return [f"Unsampled, so nothing is known of these parts of the map: {names}."] if names else []
