"""Draw a reference sample."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import shapely

from ..arrays import Array, rank_within
from ..assess import design, stratifying
from ..assess.census import Census, tally
from ..assess.maps import Map
from ..assess.sampling import Coded, allocate, allocate_to_zones, draw, size_for
from ..assess.stratifying import Groups, ZonedMap
from ..catalogue import Layer
from ..catalogue import classes as fields
from ..catalogue.assessing import (
    AUTOMATIC,
    EACH_CLASS,
    FEWEST_IN_ZONE,
    MAX_SAMPLE,
    STRATIFIED,
    TWO_STRATA,
)
from ..catalogue.parsing import as_list
from ..errors import LandweaveError
from ..legends.transitions import Transitions
from ..raster.classmap import ClassMap
from ..raster.globe import require_linked
from ..text import listing
from ..vector.layer import Vectors
from ..vector.writing import write_vectors
from ..vector.zones import Zones, named_polygons
from .job import Job
from .parameters import SampleParameters
from .shared.opening import counted, open_source
from .shared.zones import UNNAMED, no_zone_error


class _Plan(NamedTuple):
    """How many points each stratum is to get."""

    source: Coded
    groups: Groups
    """The strata, by the codes of the source."""
    census: Census
    wanted: dict[int, int]
    zone_of: dict[int, str] | None = None


def sample(job: Job[SampleParameters]) -> dict[str, int]:
    source = open_source(job, job.params.MAP, job.params.BAND)
    if not isinstance(source, ClassMap):
        raise LandweaveError(f"“{source.name}” is a vector layer: rasterise it first.")
    mapped = counted(job, source, job.feedback.stage(0, 0.2))
    transitions = Transitions.of(mapped.legend)
    plan = _plan(job, source, mapped, _groups(job, mapped, transitions))
    if job.params.ZONES:
        plan = _in_zones(job, source, plan, job.params.ZONES)
    if sum(plan.wanted.values()) > MAX_SAMPLE:
        raise LandweaveError(f"The sample would exceed {MAX_SAMPLE:,} points: ask for fewer.")
    found = draw(
        plan.source,
        plan.groups.stratum_of,
        plan.census,
        plan.wanted,
        job.params.MIN_DISTANCE,
        job.params.SEED,
        job.threads,
        job.feedback.stage(0.5, 1),
    )
    if plan.zone_of:  # two of each stratum come first, so that stopping early leaves none empty
        found = found[np.argsort(rank_within(found[:, 2]) >= 2, kind="stable")]
    of = [plan.groups.stratum_of[code] for code in found[:, 2].tolist()]
    _log_points(job, plan, Counter(of))
    columns = _fields(job, of, plan, source.name)
    if transitions or plan.zone_of:  # the strata do not say what a label can be
        legend = transitions.completed(mapped.legend) if transitions else mapped.legend
        classes = fields.format_classes({c.code: c.name for c in legend})
        columns[fields.CLASSES] = np.full(len(of), classes, object)
    points = shapely.points(*source.grid.xy(found[:, 0] + 0.5, found[:, 1] + 0.5))
    crs = source.grid.crs
    write_vectors(job.draft("OUTPUT"), points, "Point", crs, columns, feedback=job.feedback)
    return {"COUNT": len(of)}


def _groups(job: Job[SampleParameters], mapped: Map, transitions: Transitions | None) -> Groups:
    legend, choice, focus = mapped.legend, job.params.CHANGE_STRATA, job.params.FOCUS_CLASS
    if not transitions and (focus or choice == TWO_STRATA):
        raise LandweaveError(
            f"“{mapped.name}” is no change map: choose a from-to map, or leave CHANGE_STRATA and "
            "FOCUS_CLASS as they were."
        )
    if focus and (choice != AUTOMATIC or job.params.DESIGN != STRATIFIED):
        raise LandweaveError(
            "FOCUS_CLASS sets the strata: leave DESIGN Stratified and CHANGE_STRATA Automatic."
        )
    if job.params.DESIGN != STRATIFIED:
        return Groups.one(legend)
    if transitions and focus:
        return stratifying.around_class(legend, transitions, focus, mapped.name)
    if transitions and choice == TWO_STRATA:
        return stratifying.change_and_no_change(legend, transitions)
    # A map with a class for other change is made of strata already.
    if transitions and choice != EACH_CLASS and transitions.other is None:
        return stratifying.largest_changes(legend, transitions, mapped.own.hectares)
    return Groups.each_class(legend)


def _plan(job: Job[SampleParameters], source: ClassMap, mapped: Map, groups: Groups) -> _Plan:
    stratified, total = job.params.DESIGN == STRATIFIED, mapped.own.hectares.total()
    by_class = np.array([mapped.own.hectares[c.code] / total for c in mapped.legend])
    size = job.params.SIZE or size_for(
        job.params.TARGET_ERROR, by_class, _expected(job, len(by_class)), stratified=stratified
    )
    census = mapped.own.recoded(groups.stratum_of)
    keys = sorted(census.pixels)
    if job.params.SIZE and size < 2 * len(keys):
        raise LandweaveError(f"{size} points are too few for {len(keys)} classes: give two each.")
    shares = np.array([census.hectares[key] / total for key in keys])
    pixels = np.array([census.pixels[key] for key in keys])
    floor = job.params.MIN_PER_CLASS if stratified else 0
    counts = allocate(size, shares, floor, pixels, fixed=bool(job.params.SIZE))
    return _Plan(source, groups, census, dict(zip(keys, counts.tolist(), strict=True)))


def _in_zones(job: Job[SampleParameters], source: ClassMap, whole: _Plan, given: Layer) -> _Plan:
    """Split each stratum by the zones. Where those overlap, the later one has the ground."""
    layer = Vectors.read(given)
    require_linked(f"“{layer.name}”", layer.crs, f"“{source.name}”", source.grid.crs)
    names, shapes = named_polygons(layer, job.params.ZONE_FIELD, layer.crs)
    zoned = ZonedMap(source, whole.groups, Zones(shapes, layer.crs))
    census = tally(source.grid, zoned.read, job.threads, job.feedback.stage(0.2, 0.5))
    keys, size = sorted(census.pixels), job.params.SIZE
    hectares = np.zeros((len(names) + 1, len(whole.wanted)))
    pixels = np.zeros(hectares.shape, np.int64)
    pixels.flat[keys] = [census.pixels[key] for key in keys]
    hectares.flat[keys] = [census.hectares[key] for key in keys]
    if not pixels[1:].any():
        raise no_zone_error(layer, source)
    if size and size < 2 * len(keys):
        raise LandweaveError(
            f"{size:,} points are too few for the zones of “{layer.name}”: give at least "
            f"{2 * len(keys):,}, leave SIZE empty, or merge zones with ZONE_FIELD."
        )
    floors = np.r_[0, np.full(len(names), job.params.MIN_PER_ZONE)]
    counts = allocate_to_zones(np.array([*whole.wanted.values()]), hectares, pixels, floors, size)
    zones = ["", *(str(name) or UNNAMED for name in names)]
    classes = [whole.groups.names[key] for key in whole.wanted]
    zone_of = {key: zones[key // len(classes)] for key in keys}
    named = {key: f"{classes[key % len(classes)]} in {zone_of[key] or 'no zone'}" for key in keys}
    wanted = {key: int(counts.flat[key]) for key in keys}
    return _Plan(zoned, Groups({key: key for key in keys}, named), census, wanted, zone_of)


def _log_points(job: Job[SampleParameters], plan: _Plan, drawn: Counter[int]) -> None:
    names, shown = plan.groups.names, Counter[str]()
    for key in plan.wanted:
        shown[(plan.zone_of or names)[key] or "no zone"] += drawn[key]
    job.feedback.info(f"Points: {listing((f'{n:,} in {name}' for name, n in shown.items()), 255)}.")
    zones = dict.fromkeys(filter(None, (plan.zone_of or {}).values()))
    if few := [zone for zone in zones if shown[zone] < FEWEST_IN_ZONE]:
        job.feedback.warn(
            f"These zones have under {FEWEST_IN_ZONE} points, too few for areas to quote: "
            f"{listing(few)}. Ask for more points, or merge zones."
        )
    if short := [names[key] for key, wanted in plan.wanted.items() if drawn[key] < wanted]:
        job.feedback.warn(f"The minimum distance left room for fewer points in: {listing(short)}.")


def _fields(
    job: Job[SampleParameters], of: list[int], plan: _Plan, mapped: str
) -> dict[str, Array]:
    """Give each point, by its stratum, an empty reference and the record of the design."""
    drawn, strata = Counter(of), plan.census

    def same(text: str | None) -> Array:
        return np.full(len(of), text, object)

    columns = {
        "id": np.arange(1, len(of) + 1, dtype=np.int32),
        fields.REFERENCE: np.ma.masked_all(len(of), np.int32),
        design.DESIGN: same(STRATIFIED if plan.zone_of else job.params.DESIGN),
        design.STRATUM: np.array(of, np.int32),
        design.NAME: np.array([plan.groups.names[key] for key in of], object),
        design.HECTARES: np.array([strata.hectares[key] for key in of]),
        design.PIXELS: np.array([strata.pixels[key] for key in of]),
        design.DRAWN: np.array([drawn[key] for key in of], np.int32),
        design.TOTAL: np.full(len(of), strata.hectares.total()),
        "map": same(mapped),
    }
    if not job.params.SIZE:
        columns[fields.TARGET] = np.full(len(of), job.params.TARGET_ERROR)
    if plan.zone_of and job.params.ZONES:
        columns["zone"] = np.array([plan.zone_of[key] for key in of], object)
        columns[fields.ZONES_LAYER] = same(job.params.ZONES.name)
        columns[fields.ZONES_FIELD] = same(job.params.ZONE_FIELD or "")
    return columns


def _expected(job: Job[SampleParameters], classes: int) -> Array:
    text = job.params.EXPECTED_ACCURACY
    try:
        values = [float(value) for value in as_list(text)]
    except ValueError:
        values = []
    if len(values) not in (1, classes) or not all(0 < value < 1 for value in values):
        raise LandweaveError(
            f"EXPECTED_ACCURACY cannot be “{text}”: give one fraction, such as 0.8, or {classes}."
        )
    return np.resize(values, classes)
