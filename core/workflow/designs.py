"""Find how reference samples were drawn, and which of them count as one."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Array, Indices, Labels, Mask
from ..assess.design import STRATUM, Design, recorded_design, records_design
from ..assess.maps import Map
from ..catalogue.assessing import SIMPLE, STRATIFIED, UNKNOWN
from ..catalogue.starts import FROM_MAP, SUGGESTED
from ..errors import LandweaveError
from ..feedback import Feedback
from ..raster.grid import Grid
from ..vector.classes import Classes
from ..vector.layer import Vectors, texts_of
from ..vector.samples import Samples, sample_pixels
from ..vector.structure import linked

_REPEAT = "that repeat another sample"
_FEWEST_CLUSTERS = 8  # fewer are the patches of rare strata, or study sites


class StatedDesign(NamedTuple):
    """What the user says about how the samples were drawn."""

    kind: str = UNKNOWN
    has_strata: bool = False
    """Whether the map that they were drawn on is given."""


def is_purposive(vectors: Vectors) -> bool:
    """Tell whether some of a layer's points were chosen to train on, whatever DESIGN says."""
    marks = filter(vectors.find_field, (SUGGESTED, FROM_MAP))
    return any(set(texts_of(vectors.field(mark))) - {"", "0"} for mark in marks)


def screened(
    stated: StatedDesign,
    vectors: Vectors,
    classes: Classes,
    samples: Samples,
    grid: Grid,
    strata: Map | None,
) -> Samples:
    """Leave out repeats, and the samples beside the `strata`, which no design gives a weight."""
    samples = samples.drop(_repeats(stated, vectors, classes, samples, grid, strata), _REPEAT)
    if strata and stated.has_strata:
        valid = strata.source.at_places(samples.x, samples.y, grid.crs)[1]
        if not valid.any():
            raise LandweaveError(
                f"No sample of “{vectors.name}” lies on “{strata.name}”: give as STRATA the map "
                "that they were drawn on."
            )
        samples = samples.drop(~valid, f"outside the strata “{strata.name}”")
    return samples


def _repeats(
    stated: StatedDesign,
    vectors: Vectors,
    classes: Classes,
    samples: Samples,
    grid: Grid,
    strata: Map | None,
) -> Mask:
    """Mark each later sample of one place and class, unless the design drew the place again."""
    keys: list[Array] = [samples.x, samples.y, samples.codes]
    recorded = not stated.has_strata and recorded_design(vectors, classes.known, samples.features)
    if recorded:  # a copy of a point has its id, and a second draw has its own
        ids = texts_of(vectors.field("id")) if vectors.find_field("id") else vectors.ids
        keys.append(np.unique(ids, return_inverse=True)[1][samples.features])
    order = np.lexsort(keys)
    repeats = np.zeros(len(samples), bool)
    repeats[order[1:]] = np.all([np.diff(key[order]) == 0 for key in keys], axis=0)
    if recorded or not repeats.any() or stated.kind == UNKNOWN or samples.in_polygon.any():
        return repeats
    drawn, pixels = np.array([len(samples)]), np.array([grid.window.size])
    if strata and stated.kind == STRATIFIED:
        codes, valid = strata.source.at_places(samples.x, samples.y, grid.crs)
        codes, drawn = np.unique(codes[valid], return_counts=True)
        pixels = np.array([strata.own.pixels[code] for code in codes.tolist()])
    # What drawing with replacement would repeat by chance.
    distinct = -pixels * np.expm1(drawn * np.log1p(-1 / (pixels + 1e-9)))
    expected = max((drawn - distinct).sum(), 0)
    return repeats & (repeats.sum() > expected + 3 * np.sqrt(expected))


def sample_units(stated: StatedDesign, vectors: Vectors, samples: Samples) -> Indices:
    """Number the sets of samples that err together.

    The points of a probability sample count one by one, however near they fall, unless most of
    them plainly came in clusters.
    """
    alone = np.arange(len(samples))
    groups = np.unique(samples.groups, return_inverse=True)[1]
    if samples.in_polygon.any():
        return groups
    if records_design(vectors):
        return alone
    if stated.kind != UNKNOWN:
        sizes = np.bincount(groups)
        clustered = (sizes > 1).sum() >= _FEWEST_CLUSTERS and (sizes[groups] > 1).mean() > 0.5
        return groups if clustered else alone
    _, first, pixel = np.unique(samples.pixel_keys(), return_index=True, return_inverse=True)
    return linked(len(samples), groups, groups[first][pixel])[groups]


def sample_design(
    stated: StatedDesign,
    vectors: Vectors,
    classes: Classes,
    samples: Samples,
    grid: Grid,
    strata: Map,
    feedback: Feedback,
) -> Design | str:
    """Give the design of screened samples, or say why they have none.

    `strata` is STRATA, or else the map that is assessed.
    """
    if is_purposive(vectors):
        return (
            f"“{vectors.name}” has points that were suggested or taken from a map. They are no "
            "random sample, so they say nothing of the whole map, and no area is estimated."
        )
    if samples.in_polygon.any():
        return "Pixels in polygons are no random sample of the map, so no area is estimated."
    kind = stated.kind
    labelled = classes.known.copy()
    labelled[[at for at, reason in samples.reasons.items() if reason == _REPEAT]] = False
    labelled[samples.features] = True
    if not stated.has_strata and (recorded := recorded_design(vectors, labelled, samples.features)):
        if recorded.kind == STRATIFIED and kind == SIMPLE:
            feedback.warn(f"“{vectors.name}” records a stratified design, and that is used.")
        same_frame = np.isclose(recorded.frame_hectares, strata.own.hectares.total(), 1e-3)
        if recorded.kind == STRATIFIED or not same_frame or recorded.uncovered:
            return recorded
        kind = SIMPLE
    if kind == UNKNOWN:
        return "How the samples were drawn is unknown, so no area is estimated."
    of = strata.source.at_places(samples.x, samples.y, grid.crs)[0]
    if kind == STRATIFIED and not stated.has_strata:
        _require_own_strata(vectors, samples, of, strata)
    drawn = _drawn(stated, vectors, classes, strata, of)
    # A legend may merge the classes that were the strata. The finer ones serve if all were sampled.
    if set(strata.own.pixels) == set(drawn.tolist()):
        return Design.on_map(kind, of, drawn, strata.own, strata.source.legend(strata.own.pixels))
    of, drawn = strata.translate(of), strata.translate(drawn)
    return Design.on_map(kind, of, drawn, strata.census, strata.legend)


def _drawn(
    stated: StatedDesign, vectors: Vectors, classes: Classes, strata: Map, scored: Labels
) -> Labels:
    """Give the stratum of every labelled point: one that was not scored still counts in it."""
    if len(scored) == shapely.get_num_coordinates(vectors.geometries[classes.known]).sum():
        return scored
    grid = strata.source.grid
    points = sample_pixels(vectors, classes, grid, f"“{strata.name}”", cap=1)
    points = screened(stated, vectors, classes, points, grid, strata)
    codes, valid = strata.source.at_places(points.x, points.y, grid.crs)
    counts = Counter(codes[valid & ~points.in_polygon].tolist()) | Counter(scored.tolist())
    return np.array(list(counts.elements()))


def _require_own_strata(vectors: Vectors, samples: Samples, codes: Labels, mapped: Map) -> None:
    """Refuse a map as the strata if the layer's own field shows that it was not."""
    if not (field := vectors.find_field(STRATUM)):
        return
    stated = np.array(texts_of(vectors.field(field)))[samples.features].tolist()
    if len(set(zip(stated, codes.tolist(), strict=True))) > len(set(stated)) > 1:
        raise LandweaveError(
            f"The field “{field}” of “{vectors.name}” does not follow the classes of "
            f"“{mapped.name}”: give the map that the sample was drawn on as STRATA."
        )


def drawn_as(design: Design) -> str:
    """Name the design in a sentence without its full stop."""
    if design.kind == STRATIFIED:
        return "They are a stratified sample"
    return "They are a simple random sample"
