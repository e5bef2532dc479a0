"""Turn class probabilities into the values of a map and its companions."""

from collections.abc import Collection

from ..arrays import Array
from ..learn.calibration import Calibration
from ..legends.legend import Legend
from ..legends.stored import legend_tags
from ..objects.smoothing import Support, label, normalised
from ..raster.writer import Bands


def map_bands(legend: Legend) -> dict[str, Bands]:
    """Describe the class map and its companions, by the names of their outputs."""
    return {
        "OUTPUT": Bands(["class"], legend),
        "PROBABILITIES": Bands(legend.names, tags=legend_tags(legend)),
        "CONFIDENCE": Bands(["confidence"]),
    }


def map_values(
    support: Support, legend: Legend, calibration: Calibration | None, wanted: Collection[str]
) -> dict[str, Array]:
    """Compute a window's class codes, and those of their companions that are `wanted`."""
    labels = label(support.sums, support.valid) if support.labels is None else support.labels
    values = {"OUTPUT": legend.encode(labels), **support.more}
    if "PROBABILITIES" in wanted or "CONFIDENCE" in wanted:
        values["PROBABILITIES"] = normalised(support.sums, support.valid)
    if "CONFIDENCE" in wanted:
        top = values["PROBABILITIES"].max(axis=0)
        values["CONFIDENCE"] = calibration.confidence(top) if calibration else top
    return values
