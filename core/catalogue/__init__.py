"""What each algorithm takes and gives. Standard library only, Python 3.9 and later.

The Processing dialogs, the command line, the Python calls and the reference all derive from it.
"""

from __future__ import annotations

from ..errors import LandweaveError
from . import (
    assessing,
    change,
    download,
    engine,
    fusing,
    mapping,
    objects,
    parcels,
    photos,
    starts,
    steps,
)
from .model import Algorithm, Kind, Parameter
from .values import SOURCE_ID, Extent, Layer

__all__ = ["CATALOGUE", "SOURCE_ID", "Algorithm", "Extent", "Kind", "Layer", "Parameter", "find"]

_MODULES = (
    mapping,
    fusing,
    parcels,
    starts,
    objects,
    download,
    steps,
    photos,
    change,
    assessing,
    engine,
)
CATALOGUE = {
    entry.id: entry
    for module in _MODULES
    for entry in vars(module).values()
    if isinstance(entry, Algorithm)
}


def find(name: str) -> Algorithm:
    """The algorithm with this id, with or without `landweave:` before it."""
    try:
        return CATALOGUE[name.removeprefix("landweave:")]
    except KeyError:
        raise LandweaveError(
            f"There is no algorithm “{name}”: choose one of {', '.join(CATALOGUE)}."
        ) from None
