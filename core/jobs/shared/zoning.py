"""The zones of an assessment: their mapped hectares, their outlines and their samples."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ...arrays import Array, Indices
from ...assess.maps import Map
from ...catalogue import Layer
from ...errors import LandweaveError
from ...raster.grid import Grid
from ...vector.layer import Vectors
from ...vector.placing import polygons_on
from ...vector.samples import Samples
from ...vector.zones import named_polygons, zone_names
from ..job import Job
from ..parameters import AssessParameters
from .zones import UNNAMED, hectares_by_zone

MAX_ZONES = 20_000
_NUDGE = 1e-6  # of a pixel, so that a point on a border lies in only one zone


@dataclass(frozen=True)
class Zoning:
    """Only the zones that cover some of the map. They may overlap."""

    layer: Vectors
    field: str | None
    grid: Grid
    kept: Indices
    """Their positions among all the zones of the layer."""
    names: list[str]
    hectares: list[dict[int, float]]
    """By the codes in the map's file."""

    @classmethod
    def read(cls, job: Job[AssessParameters], given: Layer, mapped: Map) -> Zoning:
        layer, field = Vectors.read(given), job.params.ZONE_FIELD
        if len(zone_names(layer, field)[0]) > MAX_ZONES:
            raise LandweaveError(
                f"“{layer.name}” has over {MAX_ZONES:,} zones: merge some with ZONE_FIELD, or "
                "select those on the map."
            )
        step = job.feedback.stage(0.9, 1)
        names, by_code = hectares_by_zone(mapped.source, layer, field, job.threads, step)
        kept = np.flatnonzero(np.any([*by_code.values()], axis=0))
        hectares = [{code: float(ha[zone]) for code, ha in by_code.items()} for zone in kept]
        shown = [str(name) or UNNAMED for name in names[kept]]
        return cls(layer, field, mapped.source.grid, kept, shown, hectares)

    def members(self, samples: Samples) -> list[Indices]:
        """Give the positions of the samples in each zone."""
        step = _NUDGE * abs(self.grid.transform.determinant) ** 0.5
        points = shapely.STRtree(shapely.points(samples.x - step, samples.y - step / np.pi))
        polygon, point = points.query(polygons_on(self.layer, self.grid), "intersects")
        zone, point = np.unique([zone_names(self.layer, self.field)[1][polygon], point], axis=1)
        starts, ends = np.searchsorted(zone, [self.kept, self.kept + 1])
        return [point[start:end] for start, end in zip(starts, ends, strict=True)]

    def outlines(self) -> Array:
        """Give each zone as one multipolygon, in the CRS of its layer."""
        shapes = named_polygons(self.layer, self.field, self.layer.crs)[1][self.kept]
        parts, owners = shapely.get_parts(shapes, return_index=True)
        return np.asarray(shapely.multipolygons(parts, indices=owners))
