"""Hectares by class and zone."""

import numpy as np

from ..arrays import Array
from ..errors import LandweaveError
from ..raster.classmap import ClassMap
from ..tables.writing import write_tables
from ..vector.layer import Vectors
from ..vector.overlay import uncovered
from ..vector.placing import polygons_on
from ..vector.polygonmap import PolygonMap
from ..vector.zones import zone_names
from .job import Job
from .parameters import AreasParameters
from .shared.opening import counted, open_source


def areas(job: Job[AreasParameters]) -> dict[str, float]:
    source = open_source(job, job.params.MAP, job.params.BAND)
    if job.params.ZONES:
        zones, by_code = _by_zone(job, source, Vectors.read(job.params.ZONES))
    else:
        whole = counted(job, source, job.feedback).own.hectares
        zones, by_code = np.array([""]), {code: np.array([area]) for code, area in whole.items()}
    legend = source.legend(by_code)
    hectares = np.array([by_code[category.code] for category in legend]).T
    zone, label = hectares.nonzero()
    columns = {
        **({"zone": zones[zone]} if job.params.ZONES else {}),
        "class": legend.codes[label],
        "class_name": np.array(legend.names, object)[label],
        "area_ha": hectares[zone, label],
        "share": hectares[zone, label] / hectares.sum(axis=1)[zone],
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    write_tables(job.draft("OUTPUT"), {"areas": [list(columns), *rows]})
    return {"TOTAL_HA": float(hectares.sum())}


def _by_zone(
    job: Job[AreasParameters], source: ClassMap | PolygonMap, layer: Vectors
) -> tuple[Array, dict[int, Array]]:
    """The zones' names, and by class code, the hectares in each."""
    from ..assess.zonal import zone_areas  # the only part that needs numba

    names, of = zone_names(layer, job.params.ZONE_FIELD)
    zones = polygons_on(layer, source.grid, f"“{source.name}”")
    several = np.bincount(of)[of] > 1  # where polygons of one name overlap, the ground counts once
    pieces, owners = uncovered(zones[several], of[several])
    zones, of = np.r_[zones[~several], pieces], np.r_[of[~several], of[several][owners]]
    found = {
        code: np.bincount(of, metres, len(names))
        for code, metres in zone_areas(source, zones, job.threads, job.feedback).items()
    }
    if not found:
        raise LandweaveError(
            f"No polygon of “{layer.name}” ({layer.describe()}) covers any of “{source.name}” "
            f"({source.grid.describe()}): check their coordinate systems."
        )
    if len(empty := names[~np.any(list(found.values()), axis=0)]):
        examples = ", ".join(map(str, empty[:5]))
        job.feedback.warn(f"{len(empty):,} zones cover none of the map, such as {examples}.")
    return names, {code: metres / 1e4 for code, metres in found.items()}
