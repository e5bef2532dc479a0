"""One assessment, for any method: plain data that the report, the tables and the docks show."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, Indices, Labels, Mask
from ..legends.legend import Legend
from ..raster.grid import Grid
from ..vector.layer import Vectors
from ..vector.samples import Samples
from .census import ENDLESS, Census
from .intervals import accuracy_intervals
from .matrix import confusion, measures
from .schema import Assessment, Located
from .stored import FORMAT
from .strata import Strata
from .views import SAMPLES

NO_CLASS = 2**31 - 1
"""A code that no class has, for where a map has no answer."""
FEW = 10  # samples of a class, below which its accuracy says little

__all__ = ["Assessment"]


@dataclass(frozen=True)
class ScoredSamples:
    """Reference samples, and the code that the map gives each."""

    samples: Samples
    mapped: Labels
    legend: Legend
    """It holds every code on either side."""
    grid: Grid
    vectors: Vectors
    """The layer that the samples came from."""
    units: Indices
    """Samples of one unit are not independent."""
    strata: Strata | None = None
    """Given for a probability sample, whose figures are weighted by area."""

    def strata_of(self, chosen: Mask) -> Strata | None:
        """Give the strata of some of the samples, for a ladder on those."""
        return self.strata and self.strata.take(chosen)


def assess_samples(scored: ScoredSamples, title: str, basis: str) -> Assessment:
    """Measure the agreement with the samples. `basis` says what it was measured on."""
    samples, legend = scored.samples, scored.legend
    mapped, reference = legend.positions(scored.mapped), legend.positions(samples.codes)
    matrix = confusion(mapped, reference, len(legend))
    # The pixels of a polygon that got one class are listed once.
    listed = np.sort(np.unique(samples.groups * len(legend) + mapped, return_index=True)[1])
    digits = 3 - int(np.log10(abs(scored.grid.transform.determinant)) // 2)
    located: Located = {
        "crs": scored.grid.crs.to_wkt(),
        "layer": layer_record(scored.vectors),
        "id": scored.vectors.ids[samples.features[listed]],
        "x": samples.x[listed].round(digits),
        "y": samples.y[listed].round(digits),
        "map": scored.mapped[listed],
        "reference": samples.codes[listed],
    }
    assessment = from_matrix(matrix, legend, title, basis, samples.dropped)
    assessment |= accuracy_intervals(mapped, reference, scored.units, len(legend))
    return assessment | {"samples": located}


def from_matrix(
    matrix: Array, legend: Legend, title: str, basis: str, dropped: Mapping[str, int]
) -> Assessment:
    """Start an assessment. It holds for its samples, until a design or a reference says more."""
    totals = matrix.sum(axis=0)
    notes = []
    if few := [name for name, total in zip(legend.names, totals, strict=True) if 0 < total < FEW]:
        notes.append(f"Only rough figures, from under {FEW} reference samples: {', '.join(few)}.")
    measured, mapped = measures(matrix), matrix.sum(axis=1)
    never = [name for name, m, t in zip(legend.names, mapped, totals, strict=True) if t and not m]
    if totals[mapped == 0].sum() > totals.sum() / 3 or (
        measured["kappa"] < 0.1 and measured["overall_accuracy"] < 0.4
    ):
        hint = "The agreement is so poor that the two sides may use different codes: check them."
        if never:
            hint += f" These reference classes are never mapped: {', '.join(never[:10])}."
        notes.insert(0, hint)
    return measured | {
        "format": FORMAT,
        "title": title,
        "basis": basis,
        "holds_for": SAMPLES,
        "classes": legend.to_json(),
        "axes": {"rows": "map", "columns": "reference"},
        "matrix": matrix,
        "count": matrix.sum(),
        "dropped": {reason: count for reason, count in dropped.items() if count},
        "notes": notes,
    }


def mapped_areas(census: Census, legend: Legend) -> Assessment:
    pixels = [census.pixels[category.code] for category in legend]
    return {
        "mapped_pixels": pixels if max(pixels) < ENDLESS else None,
        "mapped_area_ha": [float(census.hectares[category.code]) for category in legend],
        "nodata_pixels": census.masked,
    }


def layer_record(vectors: Vectors) -> dict[str, str | None]:
    """Record what the docks need to find the layer again."""
    layer = vectors.layer
    return {"name": layer.name, "id": layer.layer_id, "source": layer.file}


def plain(value: Any) -> Any:
    """Copy without NumPy types, and with None for what is undefined."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind == "f" and np.isnan(value).any():
            return plain(value.tolist())
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if value != value else value
