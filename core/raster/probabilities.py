"""A raster with a band for each class."""

import numpy as np

from ..arrays import Floats, Mask
from ..errors import LandweaveError
from ..legends.legend import Legend, check_size
from ..legends.stored import tagged_legend
from .aligned import Aligned
from .grid import Grid, Window
from .source import Raster


class Probabilities:
    """In any unit, such as percent, and seen through any grid."""

    def __init__(self, raster: Raster, grid: Grid) -> None:
        self._raster, self._aligned = raster, Aligned(raster, grid)
        legend = tagged_legend(raster.dataset)
        names = raster.dataset.descriptions
        if not legend or len(legend) != len(raster.bands):
            legend = Legend.named({band: names[band - 1] or str(band) for band in raster.bands})
        check_size(legend, raster.name)
        self.name, self.legend, self.grid = raster.name, legend, grid

    def read(self, window: Window) -> tuple[Floats, Mask]:
        """Read shares that add up to 1, or are all 0 where there is no data."""
        values = np.nan_to_num(self._aligned.read(window, self._raster.bands), copy=False)
        totals = values.sum(axis=0)
        valid = totals > 0
        typical = np.median(totals[valid]) if valid.any() else 1
        uneven = np.count_nonzero(abs(totals[valid] - typical) > 0.1 * typical)
        if values.min() < 0 or uneven > valid.sum() / 4:
            raise LandweaveError(
                f"The bands of “{self._raster.name}” do not add up to one total, so they are not "
                "class probabilities: choose a class map or a probability raster."
            )
        return values / np.where(valid, totals, 1), valid
