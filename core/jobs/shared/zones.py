"""The mapped hectares in a job's zones."""

import numpy as np

from ...arrays import Array
from ...errors import LandweaveError
from ...feedback import Feedback
from ...raster.classmap import ClassMap
from ...vector.layer import Vectors
from ...vector.overlay import uncovered
from ...vector.placing import polygons_on
from ...vector.polygonmap import PolygonMap
from ...vector.zones import zone_names

UNNAMED = "(no name)"


def hectares_by_zone(
    source: ClassMap | PolygonMap,
    layer: Vectors,
    field: str | None,
    threads: int,
    feedback: Feedback,
) -> tuple[Array, dict[int, Array]]:
    """Give the zones' names, and by class code, the hectares in each."""
    from ...assess.zonal import zone_areas  # the only part that needs numba

    names, of = zone_names(layer, field)
    zones = polygons_on(layer, source.grid, f"“{source.name}”")
    several = np.bincount(of)[of] > 1  # where polygons of one name overlap, the ground counts once
    pieces, owners = uncovered(zones[several], of[several])
    zones, of = np.r_[zones[~several], pieces], np.r_[of[~several], of[several][owners]]
    found = {
        code: np.bincount(of, metres, len(names))
        for code, metres in zone_areas(source, zones, threads, feedback).items()
    }
    if not found:
        raise no_zone_error(layer, source)
    if len(empty := names[~np.any(list(found.values()), axis=0)]):
        examples = ", ".join(map(str, empty[:5]))
        feedback.warn(f"{len(empty):,} zones cover none of the map, such as {examples}.")
    return names, {code: metres / 1e4 for code, metres in found.items()}


def no_zone_error(layer: Vectors, source: ClassMap | PolygonMap) -> LandweaveError:
    return LandweaveError(
        f"No polygon of “{layer.name}” ({layer.describe()}) covers any of “{source.name}” "
        f"({source.grid.describe()}): check their coordinate systems."
    )
