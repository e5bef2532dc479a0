"""Find how a job's reference samples were drawn, and which of them count as one."""

from __future__ import annotations

from collections import Counter

import numpy as np
import shapely

from ...arrays import Array, Indices, Labels, Mask
from ...assess.design import STRATUM, Design, recorded_design, records_design
from ...assess.maps import Map
from ...catalogue.assessing import SIMPLE, STRATIFIED, UNKNOWN
from ...errors import LandweaveError
from ...raster.grid import Grid
from ...vector.classes import Classes
from ...vector.layer import Vectors, texts_of
from ...vector.samples import Samples, sample_pixels
from ...vector.structure import linked
from ..job import Job
from ..parameters import Parameters
from .opening import counted, open_source

_REPEAT = "that repeat another sample"
_FEWEST_CLUSTERS = 8  # fewer are the patches of rare strata, or study sites


def open_strata(job: Job[Parameters]) -> Map | None:
    """Open and count STRATA, if it is given."""
    if not job.params.STRATA:
        return None
    return counted(job, open_source(job, job.params.STRATA), job.feedback.silent())


def check_design(job: Job[Parameters]) -> None:
    """Refuse, before any training, a design that the validation samples cannot have."""
    if job.params.STRATA and not job.params.VALIDATION:
        raise LandweaveError(
            "STRATA is the map that the validation samples were drawn on: give VALIDATION, or "
            "leave it empty."
        )
    if job.params.VALIDATION and job.params.DESIGN == STRATIFIED and not job.params.STRATA:
        vectors = Vectors.read(job.params.VALIDATION)
        if not records_design(vectors):
            raise LandweaveError(
                f"“{vectors.name}” cannot have been stratified on a map that is not yet made: give "
                "the map that it was drawn on as STRATA, or set DESIGN to Unknown."
            )


def screened(
    job: Job[Parameters],
    vectors: Vectors,
    classes: Classes,
    samples: Samples,
    grid: Grid,
    strata: Map | None,
) -> Samples:
    """Leave out repeats, and the samples beside the `strata`, which no design gives a weight."""
    samples = samples.drop(_repeats(job, vectors, classes, samples, grid, strata), _REPEAT)
    if strata and job.params.STRATA:
        valid = strata.source.at_places(samples.x, samples.y, grid.crs)[1]
        if not valid.any():
            raise LandweaveError(
                f"No sample of “{vectors.name}” lies on “{strata.name}”: give as STRATA the map "
                "that they were drawn on."
            )
        samples = samples.drop(~valid, f"outside the strata “{strata.name}”")
    return samples


def _repeats(
    job: Job[Parameters],
    vectors: Vectors,
    classes: Classes,
    samples: Samples,
    grid: Grid,
    strata: Map | None,
) -> Mask:
    """Mark each later sample of one place and class, unless the design drew the place again."""
    keys: list[Array] = [samples.x, samples.y, samples.codes]
    recorded = not job.params.STRATA and recorded_design(vectors, classes.known, samples.features)
    if recorded:  # a copy of a point has its id, and a second draw has its own
        ids = texts_of(vectors.field("id")) if vectors.find_field("id") else vectors.ids
        keys.append(np.unique(ids, return_inverse=True)[1][samples.features])
    order = np.lexsort(keys)
    repeats = np.zeros(len(samples), bool)
    repeats[order[1:]] = np.all([np.diff(key[order]) == 0 for key in keys], axis=0)
    if recorded or not repeats.any() or _kind(job) == UNKNOWN or samples.in_polygon.any():
        return repeats
    drawn, pixels = np.array([len(samples)]), np.array([grid.window.size])
    if strata and _kind(job) == STRATIFIED:
        codes, valid = strata.source.at_places(samples.x, samples.y, grid.crs)
        codes, drawn = np.unique(codes[valid], return_counts=True)
        pixels = np.array([strata.own.pixels[code] for code in codes.tolist()])
    # What drawing with replacement would repeat by chance.
    distinct = -pixels * np.expm1(drawn * np.log1p(-1 / (pixels + 1e-9)))
    expected = max((drawn - distinct).sum(), 0)
    return repeats & (repeats.sum() > expected + 3 * np.sqrt(expected))


def _kind(job: Job[Parameters]) -> str:
    return STRATIFIED if job.params.STRATA else job.params.DESIGN or UNKNOWN


def sample_units(job: Job[Parameters], vectors: Vectors, samples: Samples) -> Indices:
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
    if _kind(job) != UNKNOWN:
        sizes = np.bincount(groups)
        clustered = (sizes > 1).sum() >= _FEWEST_CLUSTERS and (sizes[groups] > 1).mean() > 0.5
        return groups if clustered else alone
    _, first, pixel = np.unique(samples.pixel_keys(), return_index=True, return_inverse=True)
    return linked(len(samples), groups, groups[first][pixel])[groups]


def sample_design(
    job: Job[Parameters],
    vectors: Vectors,
    classes: Classes,
    samples: Samples,
    grid: Grid,
    strata: Map,
) -> Design | str:
    """Give the design of screened samples, or say why they have none.

    `strata` is STRATA, or else the map that is assessed.
    """
    if samples.in_polygon.any():
        return "Pixels in polygons are no random sample of the map, so no area is estimated."
    kind = _kind(job)
    labelled = classes.known.copy()
    labelled[[at for at, reason in samples.reasons.items() if reason == _REPEAT]] = False
    labelled[samples.features] = True
    if not job.params.STRATA and (recorded := recorded_design(vectors, labelled, samples.features)):
        if recorded.kind == STRATIFIED and kind == SIMPLE:
            job.feedback.warn(f"“{vectors.name}” records a stratified design, and that is used.")
        same_frame = np.isclose(recorded.frame_hectares, strata.own.hectares.total(), 1e-3)
        if recorded.kind == STRATIFIED or not same_frame or recorded.uncovered:
            return recorded
        kind = SIMPLE
    if kind == UNKNOWN:
        return "How the samples were drawn is unknown, so no area is estimated."
    of = strata.source.at_places(samples.x, samples.y, grid.crs)[0]
    if kind == STRATIFIED and not job.params.STRATA:
        _require_own_strata(vectors, samples, of, strata)
    drawn = _drawn(job, vectors, classes, strata, of)
    # A legend may merge the classes that were the strata. The finer ones serve if all were sampled.
    if set(strata.own.pixels) == set(drawn.tolist()):
        return Design.on_map(kind, of, drawn, strata.own, strata.source.legend(strata.own.pixels))
    of, drawn = strata.translate(of), strata.translate(drawn)
    return Design.on_map(kind, of, drawn, strata.census, strata.legend)


def _drawn(
    job: Job[Parameters], vectors: Vectors, classes: Classes, strata: Map, scored: Labels
) -> Labels:
    """Give the stratum of every labelled point: one that was not scored still counts in it."""
    if len(scored) == shapely.get_num_coordinates(vectors.geometries[classes.known]).sum():
        return scored
    grid = strata.source.grid
    points = sample_pixels(vectors, classes, grid, f"“{strata.name}”", cap=1)
    points = screened(job, vectors, classes, points, grid, strata)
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
