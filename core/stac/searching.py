"""Find the items of an extent and a period, or say why there are none."""

from __future__ import annotations

from collections import Counter

import numpy as np
from rasterio.crs import CRS

from ..catalogue import Extent
from ..errors import LandweaveError
from ..feedback import Feedback
from ..raster.globe import Bounds, bounds_in, require_linked
from ..raster.grid import describe_extent, parse_crs
from .catalogues import Catalogue
from .datasets import MASK, Dataset
from .items import Item, parse_item
from .period import Period
from .web import FetchError

DEGREES = CRS.from_epsg(4326)
_OPTIONAL = "thermal"  # Landsat scenes whose temperature could not be worked out lack it


def lonlat_bounds(extent: Extent) -> Bounds:
    """Give an extent in degrees. Across 180 degrees, its east runs on past 180."""
    crs = parse_crs(extent.crs) if extent.crs else DEGREES
    require_linked("the extent", crs, "the catalogue", DEGREES)
    west, south, east, north = bounds = bounds_in(extent.bounds, crs, DEGREES)
    if not (np.isfinite(bounds).all() and max(-south, north) <= 90 and max(-west, east) <= 360):
        raise LandweaveError(
            f"EXTENT ({describe_extent(extent.bounds, crs)}) is not on the Earth: give its "
            "coordinate system, as in 500000,510000,5000000,5010000 [EPSG:32633]."
        )
    return bounds


def find_items(
    catalogue: Catalogue,
    dataset: Dataset,
    bounds: Bounds,
    period: Period | None,
    feedback: Feedback,
) -> list[Item]:
    """Search a catalogue. Of a yearly map, give the newest year in the period."""
    boxes = _boxes(bounds)
    interval = period.interval if period and dataset.has_scenes else None
    if not (records := catalogue.search(dataset, boxes, interval)):
        if interval and catalogue.search(dataset, boxes, None, most=1):
            raise LandweaveError(
                f"“{catalogue.name}” has no {dataset.name} scene of the extent {period}: choose "
                "other dates in FROM and TO."
            )
        if not any(map(catalogue.has, dataset.collections)):
            raise NoCollectionError(
                f"“{catalogue.name}” has no collection {' or '.join(dataset.collections)}, so no "
                f"{dataset.name}: choose another CATALOGUE."
            )
        raise nothing_here(dataset, bounds)
    items, unusable = [], {}
    for record in records:
        try:
            items.append(parse_item(record, dataset))
        except FetchError as error:
            unusable[record["id"]] = error
    if not items:
        raise none_usable(dataset, *next(iter(unusable.items())))
    for name, cause in unusable.items():
        feedback.warn(f"“{name}” is left out: {cause}.")
    items.sort(key=lambda item: (item.date, item.id))
    return _of_one_year(items, dataset, period) if dataset.kind == "classes" else items


class NoCollectionError(LandweaveError):
    """A catalogue does not have a product at all."""


def nothing_here(dataset: Dataset, bounds: Bounds) -> LandweaveError:
    return LandweaveError(
        f"There is no {dataset.name} data of the extent ({describe_extent(bounds, DEGREES)}), "
        "which may be at sea: check EXTENT and its coordinate system."
    )


def none_usable(dataset: Dataset, name: str, cause: FetchError) -> LandweaveError:
    return LandweaveError(
        f"No {dataset.name} data could be read (“{name}”: {cause}): try again later, or choose "
        "other dates or another CATALOGUE."
    )


def _boxes(bounds: Bounds) -> list[Bounds]:
    """Cut bounds at 180 degrees."""
    west, south, east, north = map(float, bounds)
    parts = ((max(west + turn, -180), min(east + turn, 180)) for turn in (-360, 0, 360))
    return [(left, south, right, north) for left, right in parts if left < right]


def _of_one_year(items: list[Item], dataset: Dataset, period: Period | None) -> list[Item]:
    years = sorted({item.date[:4] for item in items})
    fitting = [y for y in years if not period or period.first.year <= int(y) <= period.last.year]
    if not fitting:
        raise LandweaveError(
            f"{dataset.name} has no map {period}: give one of {', '.join(years)} in FROM, or leave "
            "FROM and TO empty for the newest."
        )
    return [item for item in items if item.date[:4] == fitting[-1]]


def with_same_bands(
    items: list[Item], dataset: Dataset, wanted: list[str], feedback: Feedback
) -> tuple[list[Item], list[str]]:
    """Keep the items that have the wanted bands, or else the usual ones, and name those."""
    kinds = Counter(frozenset(item.files) - {_OPTIONAL} for item in items)
    usual = max(kinds, key=lambda bands: (len(bands) * kinds[bands], "vv" in bands)) | {_OPTIONAL}
    bands = [band for band in dataset.assets if band in (wanted or usual) and band != MASK]
    needed = [band for band in bands if band in wanted or band != _OPTIONAL]
    if dataset.mask_rule:
        needed.append(MASK)
    lacking = {item: [band for band in needed if band not in item.files] for item in items}
    causes = {
        item: FetchError(f"the catalogue lists no file for its {', '.join(absent)}")
        for item, absent in lacking.items()
        if absent
    }
    if len(causes) == len(items):
        raise none_usable(dataset, items[0].id, causes[items[0]])
    for item, cause in causes.items():
        feedback.warn(f"“{item.id}” is left out: {cause}.")
    return [item for item in items if item not in causes], bands
