"""The maps that are to become one: their legends, their common grid, and their vote."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

import numpy as np

from ...arrays import Array, Bytes
from ...assess.agreement import agreement, agreement_bands
from ...assess.maps import Map
from ...assess.warped import NONE, WarpedClassMap
from ...catalogue import Layer
from ...catalogue.classes import AUTOMATIC
from ...errors import LandweaveError
from ...feedback import Feedback
from ...legends.legend import Legend
from ...legends.recognition import recognise
from ...legends.table import Crosswalk, read_crosswalk
from ...objects.combining import majority
from ...objects.smoothing import Support
from ...raster.classmap import ClassMap
from ...raster.grid import Grid, Window
from ...raster.region import Gridded, Region, require_overlap
from ...text import items, plural
from ...vector.polygonmap import PolygonMap
from ..job import Job
from ..parameters import FusemapsParameters, Parameters
from .common import job_grid, job_region
from .labelling import write_map
from .opening import counted, distinct_names, open_source, require_several

_FAR_LARGER = 10
_SCALE_OF_VALUES = 64
_PROBES, _PROBE = 8, 128  # windows a side, and their pixels a side


@dataclass(frozen=True)
class Source:
    name: str
    map: Map
    crosswalk: Crosswalk | None
    recognised: str | None = None
    """The built-in legend, if it was not the user who chose it."""


def open_sources(job: Job[FusemapsParameters], feedback: Feedback) -> tuple[list[Source], Region]:
    layers = job.params.MAPS
    require_several(layers)
    for name, given in (
        ("LEGENDS", job.params.LEGENDS),
        ("MAP_BANDS", items(job.params.MAP_BANDS)),
    ):
        if given and len(given) != len(layers):
            raise LandweaveError(
                f"{name} has {plural(len(given), 'entry', 'entries')} for {len(layers)} maps: "
                "give one for each, in their order, with a dash for a map that needs none."
            )
    numbers = _bands(job)
    crosswalks = [
        read_crosswalk(file) if file and not _is_automatic(file) else None for file in _legends(job)
    ]
    opened = [open_source(job, *each) for each in zip(layers, numbers, crosswalks, strict=True)]
    region, sources = shared_region(job, opened), []
    names, steps = distinct_names(opened), feedback.stages(len(opened))
    products = _recognised(job, opened, region.grid)
    for n, (product, step) in enumerate(zip(products, steps, strict=True)):
        one, crosswalk = opened[n], crosswalks[n]
        if product:  # its fill values are masked now
            crosswalk = read_crosswalk(Layer.at(product))
            one = (
                open_source(job, layers[n], numbers[n], crosswalk)
                if isinstance(one, ClassMap)
                else one
            )
        sources.append(Source(names[n], counted(job, one, step, region), crosswalk, product))
        if not crosswalk and isinstance(one, ClassMap):
            _refuse_measurements(sources[-1].map)
    return sources, region


def as_given(job: Job[FusemapsParameters], n: int, source: Source, region: Region) -> Source:
    """Open a map again, without the legend that it was taken to have."""
    opened = open_source(job, job.params.MAPS[n], _bands(job)[n])
    return Source(source.name, counted(job, opened, job.feedback.silent(), region), None)


def _legends(job: Job[FusemapsParameters]) -> Sequence[Layer | None]:
    return job.params.LEGENDS or [Layer.at(AUTOMATIC)] * len(job.params.MAPS)


def _is_automatic(legend: Layer | None) -> bool:
    return legend is not None and legend.source.lower() == AUTOMATIC.lower()


def _bands(job: Job[FusemapsParameters]) -> list[int | None]:
    bands = items(job.params.MAP_BANDS)
    if odd := [band for band in bands if not re.fullmatch(r"-|[1-9]\d*", band)]:
        raise LandweaveError(f"MAP_BANDS cannot hold “{odd[0]}”: give numbers, such as 1,4,1.")
    return [None if band == "-" else int(band) for band in bands or "-" * len(job.params.MAPS)]


def _recognised(
    job: Job[FusemapsParameters], maps: Sequence[ClassMap | PolygonMap], grid: Grid
) -> list[str | None]:
    """Find the built-in legend of each map for which the user chose none, and say so.

    A vote needs legends only among different products, and then one for each.
    """
    legends = _legends(job)
    found = [
        recognise(_some_codes(one, grid), one.known, one.name, one.grid.metres)
        if _is_automatic(legend) and not (isinstance(one, PolygonMap) and one.numbered)
        else None
        for one, legend in zip(maps, legends, strict=True)
    ]
    products = [own.product if own else None for own in found]
    chosen = [legend.source if legend and not _is_automatic(legend) else None for legend in legends]
    named = [
        own or any(c.is_named for c in one.known) for own, one in zip(found, maps, strict=True)
    ]
    is_needed = job.params.SAMPLES or any(chosen) or (all(named) and len({*products} - {None}) > 1)
    if not (any(found) and is_needed):
        return [None] * len(maps)
    for one, own in zip(maps, found, strict=True):
        if own:
            job.feedback.info(f"By its {own.by}, “{one.name}” has the legend of {own.product}.")
    listed = "; ".join(product or own or "-" for product, own in zip(products, chosen, strict=True))
    job.feedback.info(f"If that is wrong, choose the legends yourself. These are LEGENDS={listed}.")
    return products


def _some_codes(one: ClassMap | PolygonMap, grid: Grid) -> set[int]:
    """Read codes from all over the job's grid, so that a preview finds those of the whole run."""
    if isinstance(one, PolygonMap):
        return set(one.codes.tolist())
    whole, codes = grid.footprint_in(one.grid), set[int]()
    down, across = (
        np.linspace(0, max(side - _PROBE, 0), min(-(-side // _PROBE), _PROBES), dtype=int).tolist()
        for side in whole.shape
    )
    for row, col in itertools.product(down, across):
        found, valid = one.read(Window(whole.row + row, whole.col + col, _PROBE, _PROBE))
        codes.update(np.unique(found[valid]).tolist())
    return codes


def shared_region(job: Job[Parameters], maps: Sequence[Gridded]) -> Region:
    """The finest raster's pixels, over all the maps but those that dwarf the others."""
    areas = [one.grid.window.size * one.grid.metres**2 for one in maps]
    largest = maps[int(np.argmax(areas))]
    for one in maps:
        others = [other for other in maps if other is not one]
        if not any(one.grid.footprint_in(other.grid).size for other in others):
            other = others[0] if one is largest else largest
            require_overlap(one.name, one.grid, other.grid, f"“{other.name}”")
    cover = [
        one
        for one, area in zip(maps, areas, strict=True)
        if area <= _FAR_LARGER * median_low(areas)
    ]
    if larger := [f"“{one.name}”" for one in maps if one not in cover]:
        job.feedback.info(
            f"Far larger than the others, so used only in their area: {', '.join(larger)}."
        )
    rasters = [one for one in maps if not isinstance(one, PolygonMap)]
    return job_region(job, job_grid(job, rasters or maps, cover=cover))


def require_common_classes(maps: Sequence[Map], remedy: str) -> None:
    """A vote among unrelated codes would look like a map, and mean nothing."""
    for one in maps:
        theirs = {code for other in maps if other is not one for code in other.code_of.values()}
        hectares = one.census.hectares
        if sum(hectares[code] for code in theirs) < hectares.total() / 2:
            own = [c.name for c in one.legend if c.code not in theirs and hectares[c.code]]
            raise LandweaveError(
                f"Most of “{one.name}” has classes that no other map has ({', '.join(own[:6])}), "
                f"so they cannot vote: {remedy}."
            )


def write_vote(
    job: Job[Parameters],
    region: Region,
    legend: Legend,
    voters: Sequence[WarpedClassMap],
    feedback: Feedback,
) -> None:
    def support(window: Window) -> Support:
        labels = np.array([voter.labels(window.pad(1)) for voter in voters])
        own, winners = labels[:, 1:-1, 1:-1], majority(labels)
        classes = np.arange(
            len(legend) * bool(job.wants("PROBABILITIES") or job.wants("CONFIDENCE")),
            dtype=np.uint8,
        )
        votes = np.array(
            [(own == label).sum(axis=0, dtype=np.uint8) for label in classes], np.float32
        )
        return Support(votes, winners != NONE, agreement_output(job, own), winners)

    more = {"AGREEMENT": agreement_bands(len(voters))}
    size = 12 * len(legend) + 4 * len(voters) + 120
    write_map(job, region, legend, support, size, feedback, more=more)


def agreement_output(job: Job[Parameters], labels: Bytes) -> dict[str, Array]:
    return {"AGREEMENT": agreement(labels, labels != NONE)} if job.wants("AGREEMENT") else {}


def _refuse_measurements(mapped: Map) -> None:
    """Percentages and the like are whole numbers too, but they fill their range."""
    codes = mapped.legend.codes
    unnamed = not any(category.is_named for category in mapped.legend)
    if unnamed and len(codes) > _SCALE_OF_VALUES and len(codes) > 0.8 * np.ptp(codes):
        raise LandweaveError(
            f"“{mapped.name}” holds nearly every value from {codes[0]} to {codes[-1]}, so it is no "
            "class map: give it among the FACTORS, or with a legend if it is one."
        )
