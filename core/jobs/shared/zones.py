"""The mapped hectares in a job's zones."""

from collections.abc import Iterator

import numpy as np

from ...arrays import Array
from ...errors import LandweaveError
from ...feedback import Feedback
from ...raster.classmap import ClassMap
from ...raster.globe import require_linked
from ...raster.source import Raster, make_room
from ...text import plural
from ...vector.layer import Vectors
from ...vector.overlay import uncovered
from ...vector.polygonmap import PolygonMap
from ...vector.zones import zone_names

UNNAMED = "(no name)"
_SMALL_CACHE = 32 * 2**20


def shrink_cache(source: ClassMap | PolygonMap | Raster) -> None:
    """Leave GDAL's memory to the zones, in a job that reads only this map, and only once."""
    if not isinstance(source, PolygonMap):
        make_room([source if isinstance(source, Raster) else source.raster], _SMALL_CACHE)


def hectares_by_zone(
    source: ClassMap | PolygonMap,
    layer: Vectors,
    field: str | None,
    threads: int,
    feedback: Feedback,
) -> tuple[Array, dict[int, Array]]:
    """Give the zones' names, and by class code, the hectares in each."""
    from ...assess.zonal import batched_zone_areas  # the only part that needs numba

    names, of = zone_names(layer, field)
    require_linked(f"“{layer.name}”", layer.crs, f"“{source.name}”", source.grid.crs)
    shared = np.bincount(of)[of] > 1  # where polygons of one name overlap, the ground counts once
    named = []

    def batches() -> Iterator[Array]:
        for positions, _, shapes in layer.polygon_batches(layer.crs, of):
            zones, own, several = (
                source.grid.place(shapes, layer.crs),
                of[positions],
                shared[positions],
            )
            pieces, owners = uncovered(zones[several], own[several])
            named.append(np.r_[own[~several], own[several][owners]])
            yield np.r_[zones[~several], pieces]

    found = batched_zone_areas(source, batches(), threads, feedback)
    of = np.concatenate(named)
    for code, metres in found.items():
        found[code] = np.bincount(of, metres, len(names)) / 1e4
    if not found:
        raise no_zone_error(layer, source)
    if len(empty := names[~np.any(list(found.values()), axis=0)]):
        examples = ", ".join(map(str, empty[:5]))
        feedback.warn(f"Outside the map: {plural(len(empty), 'zone')}, such as {examples}.")
    return names, found


def no_zone_error(layer: Vectors, source: ClassMap | PolygonMap) -> LandweaveError:
    return LandweaveError(
        f"No polygon of “{layer.name}” ({layer.describe()}) covers any of “{source.name}” "
        f"({source.grid.describe()}): check their coordinate systems."
    )
