"""The features of a point in a parcel."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from ...arrays import Array, Floats
from ...features.density import Density
from ...learn.sources import Inputs, PointSource
from ...raster.grid import Grid
from .city import City
from .kinds import kind_shares
from .labels import Patches

_TRANSPORT = "Transport"
_PAPER_RADIUS = 500
_PLACE_RADII, _BUILDING_RADII = (100, _PAPER_RADIUS), (30, 100, 300)
_KIND_RADII = (50, 200)
_NEIGHBOURS = 8
_LEAST_COVER = 0.02  # one hut in an empty place says little of it
_OWN = re.compile("^parcel | of parcel$")
_MAJOR = 12  # metres of width


class Family(NamedTuple):
    names: list[str]
    compute: Callable[[Array, Array], Array]
    """A row for each name, from the points' coordinates and their parcels."""


class CityFeatures(PointSource):
    """A point is its x, its y and the position of its parcel."""

    spacing = 10

    def __init__(
        self,
        grid: Grid,
        parcels: Array,
        families: list[Family],
        images: Family | None,
        names: Sequence[str] | None = None,
    ) -> None:
        """Take all features, or else a model's `names`, which this city may not all have."""
        self.grid, self.parcels = grid, parcels
        self._families = [*families, images] if images else families
        self.offered = [name for family in self._families for name in family.names]
        self.names = names or self.offered
        self._rows = [self.offered.index(n) if n in self.offered else -1 for n in self.names]
        # Where there are both, a second model serves the points that the images miss.
        from_images = np.isin(self.names, images.names if images else [])
        self.own = from_images | [bool(_OWN.search(name)) for name in self.names]
        """The features of a parcel itself, and not of what is around it."""
        self.inputs = Inputs(np.array([own for own in (~from_images, from_images) if own.any()]))

    def describe(self, points: Floats) -> Floats:
        xy, parcels = np.ascontiguousarray(points[:, :2]), points[:, 2].astype(np.int64)
        rows = [family.compute(xy, parcels) for family in self._families]
        return np.concatenate([*rows, np.full((1, len(xy)), np.nan)], dtype=np.float32)[self._rows]


def paper_families(city: City, _parcels: Array, _patches: Patches) -> list[Family]:
    """Describe a point by the density of each kind of place, and the distance to transport."""
    kinds = [k for k in _kinds(city) if k != _TRANSPORT]
    stops = city.categories == _TRANSPORT
    return [
        *([_places(city, kinds, _PAPER_RADIUS)] if kinds else []),
        *([_nearest(_TRANSPORT, city.places[stops])] if stops.any() else []),
    ]


def all_families(city: City, parcels: Array, patches: Patches) -> list[Family]:
    kinds, families = _kinds(city), [_of_parcels(city, parcels, patches)]
    families += [_places(city, kinds, radius) for radius in _PLACE_RADII if kinds]
    families += [_nearest(kind, city.places[city.categories == kind]) for kind in kinds]
    lines = {
        "a major road": city.widths >= _MAJOR,
        "a street": city.widths > 0,
        "a path": np.isin(city.classes, ("footway", "path", "steps")),
    }
    for name, chosen in lines.items():
        if chosen.any():
            families.append(
                _nearest(name, shapely.get_coordinates(shapely.segmentize(city.lines[chosen], 10)))
            )
    if len(city.buildings):
        centres = shapely.get_coordinates(shapely.centroid(city.buildings))
        areas = shapely.area(city.buildings)
        families += [_buildings(centres, areas, radius) for radius in _BUILDING_RADII]
        families.append(_nearest_building(city.buildings, areas))
        if any(city.building_kinds):
            families += [_building_kinds(city, centres, areas, r) for r in _KIND_RADII]
    return families


def _kinds(city: City) -> list[str]:
    return sorted(set(city.categories))


def _places(city: City, kinds: list[str], radius: float) -> Family:
    density = Density(city.places, city.categories[:, None] == np.array(kinds, object), radius)
    return Family(
        [f"{kind} density, {radius} m" for kind in kinds], lambda xy, _: np.log1p(density.at(xy))
    )


def _nearest(name: str, places: Array) -> Family:
    tree = KDTree(places, balanced_tree=False)
    return Family([f"distance to {name}"], lambda xy, _: np.log1p(tree.query(xy)[0])[None])


def _buildings(centres: Array, areas: Array, radius: float) -> Family:
    density = Density(centres, np.c_[np.ones(len(areas)), areas / 1e6], radius)

    def compute(xy: Array, _: Array) -> Array:
        count, cover = density.at(xy)
        return np.array([np.sqrt(cover), np.log1p(1e6 * cover / np.maximum(count, 1e-9))])

    return Family([f"building {what}, {radius} m" for what in ("cover", "size")], compute)


def _building_kinds(city: City, centres: Array, areas: Array, radius: float) -> Family:
    """Describe a point by each kind's share of the built ground around it."""
    kinds = city.kinds_of_building
    of_kind = city.building_kinds[:, None] == np.array(kinds, object)
    density = Density(centres, np.c_[of_kind * areas[:, None], areas] / 1e6, radius)

    def compute(xy: Array, _: Array) -> Array:
        cover = density.at(xy)
        return np.sqrt(cover[:-1] / np.maximum(cover[-1], _LEAST_COVER))

    return Family([f"{kind} buildings, {radius} m" for kind in kinds], compute)


def _nearest_building(buildings: Array, areas: Array) -> Family:
    walls, owners = shapely.get_coordinates(shapely.segmentize(buildings, 10), return_index=True)
    tree = KDTree(walls, balanced_tree=False)

    def compute(xy: Array, _: Array) -> Array:
        metres, wall = tree.query(xy)
        outside = ~shapely.contains_xy(buildings[owners[wall]], xy)
        return np.log1p([metres * outside, areas[owners[wall]]])

    return Family(["distance to a building", "size of the nearest building"], compute)


def _of_parcels(city: City, blocks: Array, patches: Patches) -> Family:
    """Describe the parcels, and after them the patches, which have their parcels' neighbours."""
    parcels = np.r_[blocks, patches.shapes]
    areas = shapely.area(parcels)
    lengths = shapely.length(parcels)
    own = {
        "area": np.log(areas),
        "width": np.log(2 * areas / lengths),
        "compactness": 4 * np.pi * areas / lengths**2,
    }
    if len(city.buildings):
        parcel, building = city.buildings_in(parcels)
        sizes = shapely.area(city.buildings[building])
        largest = np.zeros(len(parcels))
        np.maximum.at(largest, parcel, sizes)
        own["building cover"], mean = city.built(parcels)
        own["mean building"] = np.log1p(mean)
        own["largest building"] = np.log1p(largest)
        kinds = city.kinds_of_building
        for kind, shares in zip(kinds, kind_shares(city, kinds, parcels), strict=True):
            own[f"{kind} buildings"] = np.sqrt(shares)
    parcel, place = shapely.STRtree(shapely.points(city.places)).query(parcels, "contains")
    counts = {
        kind: np.bincount(parcel[city.categories[place] == kind], minlength=len(parcels))
        for kind in _kinds(city)
    }
    centres = shapely.get_coordinates(shapely.centroid(blocks))
    around = KDTree(centres).query(centres, range(2, min(_NEIGHBOURS + 1, len(blocks)) + 1))[1]
    around = np.r_[around, around[patches.parcels]]
    rows = {f"parcel {name}": values for name, values in own.items()}
    rows |= {
        f"{kind} per hectare of parcel": np.log1p(1e4 * count / areas)
        for kind, count in counts.items()
    }
    rows |= {f"neighbours' {name}": values[around].mean(axis=1) for name, values in own.items()}
    table = np.array(list(rows.values()), np.float32)
    return Family(list(rows), lambda _, parcel: table[:, parcel])
