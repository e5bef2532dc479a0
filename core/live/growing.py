"""Grow a click into the patch of pixels that look like it."""

import numpy as np
import shapely
from rasterio.features import shapes
from scipy import ndimage

from ..arrays import Floats
from ..errors import LandweaveError
from ..features.pixel_sample import PixelSample
from ..features.stack import ELEVATION, Stack
from ..raster.grid import Window

_REACH = 5  # pixels for each step of the size
_TOLERANCE = 0.25, 0.05  # in standard deviations of the image: at no size, and for each step


def grow(stack: Stack, usual: PixelSample, x: float, y: float, size: int) -> shapely.Geometry:
    """Outline the connected pixels near a point whose bands are close to those under it."""
    reach = _REACH * size
    window = Window.around(*stack.grid.rowcol(np.array([x]), np.array([y]))).pad(reach)
    block = stack.read(window)
    if not block.mappable[reach, reach]:
        raise LandweaveError("The images have no data there.")
    squares, counts = np.zeros(window.shape, np.float32), np.zeros(window.shape, np.float32)
    for band in stack.bands:
        values = block.layers[band.label]
        if band != ELEVATION and (spread := _spread(usual.layers[band.label])):
            apart = ((values - values[reach, reach]) / spread) ** 2
            squares += np.nan_to_num(apart)
            counts += np.isfinite(apart)
    alike = squares <= counts * (_TOLERANCE[0] + _TOLERANCE[1] * size) ** 2
    alike &= (counts > 0) & (np.hypot(*(np.indices(window.shape) - reach)) <= reach)
    alike[reach, reach] = True
    patches = ndimage.label(alike)[0]
    own = patches == patches[reach, reach]
    outline, _ = next(shapes(own.view(np.uint8), own, transform=stack.grid.crop(window).transform))
    return shapely.geometry.shape(outline)


def _spread(values: Floats) -> float:
    """Estimate a standard deviation, so that clouds and wild values hardly count."""
    known = values[:: len(values) // 5000 + 1]
    known = known[np.isfinite(known)]
    return float(np.ptp(np.quantile(known, [0.1, 0.9])) / 2.56 or known.std()) if len(known) else 0
