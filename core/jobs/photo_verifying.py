"""Verify a map with photos."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..catalogue import Layer
from ..catalogue.photos import AGREES, DISAGREES, NO_COVER, USED
from ..errors import LandweaveError
from ..legends.legend import Legend, name_key
from ..legends.table import Crosswalk, read_crosswalk
from ..methods.photos import filters
from ..methods.photos.descriptions import Descriptions
from ..methods.photos.maps import NONE, PhotoMap, broad_class, photo_classes
from ..methods.photos.method import PRESETS, choose_references
from ..methods.photos.photo import NO_POSITION, SET_ASIDE, Photo
from ..methods.photos.points import numbers, read_checked, texts, write_points
from ..methods.photos.sightings import (
    Sighting,
    viewed_places,
)
from ..methods.photos.table import WGS84
from ..raster.grid import describe_extent
from ..text import plural
from ..vector.layer import Vectors
from .job import Job
from .parameters import Parameters, VerifymapParameters
from .photo_labelling import Labeller, left_out, located_photos
from .reports.photos import Verification
from .shared.common import log_left_out
from .shared.opening import distinct_names, open_source
from .shared.publishing import publish


def verifymap(job: Job[VerifymapParameters]) -> dict[str, Any]:
    period = filters.period(job.params.FROM, job.params.TO)
    given = [(job.params.MAP, job.params.LEGEND, job.params.MAP_YEAR)]
    if job.params.SECOND_MAP:
        given.append(
            (
                job.params.SECOND_MAP,
                job.params.SECOND_LEGEND or job.params.LEGEND,
                job.params.SECOND_YEAR,
            )
        )
    crosswalks = [read_crosswalk(legend) for _, legend, _ in given]
    labeller = Labeller.of(job, lambda: _usual_classes(job, crosswalks))
    legend = labeller.legend
    sources = [
        open_source(job, layer, None, own)
        for (layer, _, _), own in zip(given, crosswalks, strict=True)
    ]
    maps = [
        PhotoMap(source, name, crosswalk, photo_classes(crosswalk, legend), year)
        for source, name, crosswalk, (*_, year) in zip(
            sources, distinct_names(sources), crosswalks, given, strict=True
        )
    ]
    photos = located_photos(job)
    _take_checks(job, photos, legend)
    filters.keep_period(photos, *period)
    filters.keep_area(photos, job.params.EXTENT, job.params.MASK, sources[0].grid.crs)
    _require_overlap(job, photos, maps)

    labeller.label(photos, job.feedback.stage(0.05, 0.9))
    sightings = _sightings(job, photos, maps, legend)
    preset = PRESETS[job.params.RECIPE]
    if job.params.MIN_CONFIDENCE is not None:
        preset = replace(preset, min_confidence=job.params.MIN_CONFIDENCE)
    counted = choose_references(sightings, preset, job.params.SPOT)
    _require_some(job, photos)

    write_points(job.draft("OUTPUT"), photos, legend, _fields(photos, sightings, legend))
    ids = Vectors.read(Layer.at(str(job.draft("OUTPUT")))).ids.tolist()
    id_of = {id(photo): feature for photo, feature in zip(photos, ids, strict=True)}
    log_left_out(job, job.params.PHOTOS.name, left_out(photos))
    found = Verification(job, labeller.name, legend, maps, photos, sightings, counted)
    if job.wants("CELLS"):
        found.cells.write(job.draft("CELLS"))
    return publish(job, found.assessment([id_of[id(one.photo)] for one in counted]))


def _usual_classes(job: Job[Parameters], crosswalks: Sequence[Crosswalk]) -> Descriptions:
    """The four broad ones, if the legend's all belong to them. Else the legend's own."""
    names = crosswalks[0].legend.names
    if all(map(broad_class, names)):
        return Descriptions.built_in()
    if unnamed := [name for name in names if name.lstrip("-").isdigit()]:
        raise LandweaveError(
            f"Class {unnamed[0]} of the legend “{crosswalks[0].name}” has no name, so no photo can "
            "be matched with it: add a column of names."
        )
    job.feedback.info(
        "Photos are labelled with the legend's own classes. CLASSES can describe them."
    )
    return Descriptions.built_in(names)


def _take_checks(job: Job[VerifymapParameters], photos: Sequence[Photo], legend: Legend) -> None:
    if not job.params.CHECKED:
        return
    checks = read_checked(job.params.CHECKED)
    layer = job.params.CHECKED.name
    known = {name_key(name): name for name in (*legend.names, NO_COVER)}
    if strange := [label for label in checks.values() if name_key(label) not in known]:
        raise LandweaveError(
            f"“{layer}” has “{strange[0]}” in its field “checked”, which is no class of the "
            f"photos: change it to one of {', '.join(known.values())}."
        )
    for photo in photos:
        photo.checked = known.get(name_key(checks.pop(photo.name, "")))
    if checks:
        job.feedback.warn(f"The folder lacks {plural(len(checks), 'checked photo')} of “{layer}”.")


def _require_overlap(
    job: Job[VerifymapParameters], photos: Sequence[Photo], maps: Sequence[PhotoMap]
) -> None:
    """Before any model is loaded."""
    _require_some(
        job, [p if p.place or not p.used else replace(p, status=NO_POSITION) for p in photos]
    )
    places = viewed_places([p for p in photos if p.used and p.place], job.params.VIEW_DISTANCE)
    for one in maps:
        labels, reasons = one.at(places)
        if (labels == NONE).all():
            where = describe_extent((*places.min(axis=0), *places.max(axis=0)), WGS84)
            raise LandweaveError(
                f"Every photo of “{job.params.PHOTOS.name}” is "
                f"{' or '.join(sorted(set(reasons))[:3])}"
                f". They lie at {where}, and the map at {one.source.grid.describe()}: check the "
                "positions and the legend."
            )


def _require_some(job: Job[VerifymapParameters], photos: Sequence[Photo]) -> None:
    if not any(photo.used for photo in photos):
        reasons = "; ".join(f"{count:,} {why}" for why, count in left_out(photos).most_common())
        raise LandweaveError(
            f"No photo of “{job.params.PHOTOS.name}” is left to compare ({reasons}): give "
            "positions in "
            "PHOTO_TABLE, widen the period or area, or lower MIN_CONFIDENCE."
        )


def _sightings(
    job: Job[VerifymapParameters], photos: Sequence[Photo], maps: Sequence[PhotoMap], legend: Legend
) -> list[Sighting]:
    """Read the maps at the labelled photos, and leave out those that some map lacks."""
    for photo in photos:
        if photo.checked and photo.status in (USED, SET_ASIDE):
            photo.status = SET_ASIDE if photo.checked == NO_COVER else USED
        if not photo.place:
            photo.leave_out(NO_POSITION)
    kept, found = [photo for photo in photos if photo.used], []
    places = viewed_places(kept, job.params.VIEW_DISTANCE)
    read = (
        [(*one.at(places), one.near(places, job.params.TOLERANCE)) for one in maps] if kept else []
    )
    for at, photo in enumerate(kept):
        if gaps := [reasons[at] for labels, reasons, _ in read if labels[at] == NONE]:
            photo.leave_out(gaps[0])
            continue
        label = legend.names.index(photo.checked) if photo.checked else photo.label or 0
        mapped, near = [int(one[0][at]) for one in read], [one[2][at] for one in read]
        found.append(Sighting(photo, tuple(places[at]), mapped, near, label))
    return found


def _fields(
    photos: Sequence[Photo], sightings: Sequence[Sighting], legend: Legend
) -> dict[str, Array]:
    """`agreement` is filled only for the photos that are counted."""
    names = legend.names
    of = {id(one.photo): one for one in sightings}
    own = [of.get(id(photo)) for photo in photos]
    fields = {}
    for which, suffix in enumerate(("", "2")[: len(sightings[0].mapped)]):
        verdicts = [
            one and one.photo.used and (AGREES if one.shown(which) == one.label else DISAGREES)
            for one in own
        ]
        fields[f"map_name{suffix}"] = texts([one and names[one.mapped[which]] for one in own])
        if any(one.near[which] for one in sightings):
            nearby = [one and "; ".join(names[n] for n in one.near[which]) for one in own]
            fields[f"map_near{suffix}"] = texts(nearby)
        fields[f"agreement{suffix}"] = texts(verdicts)
    return fields | {"spot": numbers([(one and one.spot) or None for one in own], np.int32)}
