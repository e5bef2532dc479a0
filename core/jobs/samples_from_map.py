"""Take training samples from an existing map."""

import numpy as np
import shapely

from ..arrays import Array, Indices, Mask, rank_within
from ..assess.maps import Map
from ..assess.sampling import allocate
from ..assess.warped import WarpedClassMap
from ..catalogue import Layer
from ..catalogue.starts import FROM_MAP
from ..errors import LandweaveError
from ..features.pixel_sample import PixelSample
from ..features.pixels import features_at
from ..learn.sources import centres_of
from ..legends.legend import Legend
from ..legends.recognition import recognise
from ..legends.table import Crosswalk, read_class_list, read_crosswalk
from ..raster.classmap import ClassMap
from ..raster.region import Region, require_overlap
from ..scenes.provenance import Provenance
from ..starts.from_map import Candidates
from ..starts.looks import looks
from ..text import listing, plural
from ..vector.writing import write_vectors
from .job import Job
from .parameters import SamplesfrommapParameters
from .shared.common import job_region
from .shared.images import open_stack
from .shared.opening import counted, open_source, recoded

_CANDIDATES, _SPARE = 5000, 2  # at least so many, and so many for each point
_ENOUGH = 30  # points inside a class, for none to be taken from its edges
_DOUBTFUL = 0.75


def samplesfrommap(job: Job[SamplesfrommapParameters]) -> dict[str, int]:
    seed, threads, feedback = job.params.SEED, job.threads, job.feedback
    stack = open_stack(job, feedback.stage(0, 0.1))
    region = job_region(job, stack.grid)
    mapped = _open_map(job, region)
    hectares = mapped.census.hectares
    legend = Legend(tuple(c for c in mapped.legend if hectares[c.code]))
    areas = np.array([hectares[c.code] for c in legend])
    room = np.full(len(legend), region.window.size)
    counts = np.maximum(_SPARE * _wanted(job, areas, room), _shared(_CANDIDATES, areas, room))
    placed = WarpedClassMap.of(mapped, stack.grid, legend)
    drawn = Candidates.draw(placed, stack, region, counts, seed, threads, feedback.stage(0.2, 0.6))
    if len(np.unique(drawn.labels)) < 2:
        raise LandweaveError(
            f"“{mapped.name}” has fewer than two classes where the images have data: choose "
            "another map, or a wider area."
        )
    features = looks(stack, PixelSample.take(stack, threads, feedback.silent()))
    values = features_at(stack, features, drawn.rows, drawn.cols, threads, feedback.stage(0.6, 0.8))
    plausible = drawn.plausible(values, seed, threads, feedback.stage(0.8, 1))
    kept = _select(job, drawn, plausible, len(legend))
    _log(job, legend, drawn, plausible, kept)
    labels = drawn.labels[kept]
    fields = {
        "class": legend.codes[labels].astype(np.int32),
        "class_name": np.array(legend.names, object)[labels],
        "colour": np.array([c.colour for c in legend], object)[labels],
        FROM_MAP: np.full(len(kept), mapped.name, object),
    }
    points = shapely.points(centres_of(stack.grid, drawn.rows[kept], drawn.cols[kept]))
    source = mapped.source
    origin = Provenance.from_tags(
        source.raster.dataset.tags() if isinstance(source, ClassMap) else {}
    )
    credit = origin.tags if origin else None
    write_vectors(
        job.draft("OUTPUT"),
        points,
        "Point",
        stack.grid.crs,
        fields,
        feedback=feedback,
        metadata=credit,
    )
    return {"COUNT": len(kept)}


def _open_map(job: Job[SamplesfrommapParameters], region: Region) -> Map:
    """Open MAP in the classes of LEGEND, and count it where the images lie.

    A published product whose file has only codes gets its own classes' names.
    """

    def count(crosswalk: Crosswalk | None) -> Map:
        source = open_source(job, job.params.MAP, job.params.BAND, crosswalk)
        require_overlap(source.name, source.grid, region.grid, "the images")
        return counted(job, source, job.feedback.silent(), region)

    if job.params.LEGEND:
        crosswalk = (read_class_list if job.params.OWN_CLASSES else read_crosswalk)(
            job.params.LEGEND
        )
    else:
        mapped = count(None)
        source, is_named = mapped.source, any(c.is_named for c in mapped.legend)
        found = recognise(mapped.own.pixels, source.known, source.name, source.grid.metres)
        if is_named or not found:
            return mapped
        job.feedback.info(
            f"By its {found.by}, “{source.name}” has the legend of {found.product}. To overrule "
            "that, give LEGEND."
        )
        crosswalk = read_class_list(Layer.at(found.product))
    mapped, lacking = recoded(count(crosswalk), crosswalk)
    if lacking:
        job.feedback.warn(
            f"The legend lacks these codes of “{mapped.name}”, which stay classes of their own: "
            f"{lacking}."
        )
    return mapped


def _select(
    job: Job[SamplesfrommapParameters], drawn: Candidates, plausible: Mask, classes: int
) -> Indices:
    """Take each class's points. Only one with hardly any inside gets some from its edges."""
    kept = np.flatnonzero(plausible)
    labels = drawn.labels[kept]
    inside, edge = (
        np.bincount(labels[chosen], minlength=classes)
        for chosen in (~drawn.on_edge[kept], drawn.on_edge[kept])
    )
    room = np.maximum(inside, np.minimum(inside + edge, _ENOUGH))
    wanted = _wanted(job, np.bincount(labels, drawn.weights[kept], classes), room)
    return kept[rank_within(labels) < wanted[labels]]


def _wanted(job: Job[SamplesfrommapParameters], areas: Array, room: Array) -> Array:
    if job.params.PER_CLASS:
        return np.minimum(job.params.PER_CLASS, room)
    return _shared(job.params.SIZE, areas, room)


def _shared(size: int, areas: Array, room: Array) -> Array:
    """Share points out by area. A rare class gets a fifth of an equal share."""
    shares = np.maximum(areas / areas.sum(), 1e-9)
    return allocate(size, shares, max(size // (5 * len(areas)), 1), room, fixed=True)


def _log(
    job: Job[SamplesfrommapParameters],
    legend: Legend,
    drawn: Candidates,
    plausible: Mask,
    kept: Indices,
) -> None:
    absent, doubtful = [], []
    for label, name in enumerate(legend.names):
        if not (own := drawn.labels == label).any():
            absent.append(name)
            continue
        unlike = np.average(~plausible[own], weights=drawn.weights[own])
        edges = (own & drawn.on_edge)[kept].sum()
        narrow = f" Points near an edge, for want of room: {edges:,}." if edges else ""
        job.feedback.info(
            f"Class “{name}”: {plural(own[kept].sum(), 'point')}. {unlike:.0%} of its area looks "
            f"like other classes, and was left out.{narrow}"
        )
        if unlike > _DOUBTFUL:
            doubtful.append(name)
    if absent:
        job.feedback.warn(
            f"These classes lie only where the images have no data: {listing(absent)}."
        )
    if doubtful:
        job.feedback.warn(
            f"In the images, these classes mostly look like others: {listing(doubtful)}. Check "
            "their points, or merge the classes with a LEGEND."
        )
