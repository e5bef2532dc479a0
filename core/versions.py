"""The versions that a result was made with."""

import platform
import sys

from .. import __version__

_LIBRARIES = ("numpy", "numba", "rasterio", "sklearn", "lightgbm", "xgboost", "torch")


def versions() -> dict[str, str]:
    """Of Landweave, and of the libraries that this process has used."""
    import rasterio

    used = {name: str(sys.modules[name].__version__) for name in _LIBRARIES if name in sys.modules}
    base = {"Landweave": __version__, "Python": platform.python_version()}
    return {**base, "GDAL": rasterio.__gdal_version__, **used}
