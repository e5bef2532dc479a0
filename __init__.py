"""Landweave: land-cover maps, with an honest account of their accuracy.

This folder is both the QGIS plugin and the Python package. Each algorithm is one call:
`landweave.mapregion(IMAGES=["scene.tif"], SAMPLES="field.gpkg", ...)`. `open_images`, `fit` and
`load_model` do regional mapping with arrays and data frames.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .core.errors import CancelledError as CancelledError
from .core.errors import LandweaveError as LandweaveError
from .core.feedback import Feedback as Feedback

if TYPE_CHECKING:
    from .api import *  # noqa: F403
    from .core.library import Assessment as Assessment
    from .core.library import Images as Images
    from .core.library import Model as Model
    from .core.library import fit as fit
    from .core.library import load_model as load_model
    from .core.library import open_images as open_images

__version__ = "0.3.0"
_LIBRARY = ("Assessment", "Images", "Model", "fit", "load_model", "open_images")


def classFactory(iface: Any) -> Any:  # noqa: N802
    from .plugin import Plugin

    return Plugin(iface)


def __getattr__(name: str) -> Any:
    if name in _LIBRARY:
        from .core import library

        return getattr(library, name)
    # QGIS asks for qCleanupResources while it unloads our modules. An import then would leave
    # old and new ones mixed, so only what could be an algorithm's id is looked up.
    if name.isalpha() and name.islower():
        from .core.catalogue import CATALOGUE

        if name in CATALOGUE:
            from . import api

            return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
