"""Label a drawn sample from a known truth."""

import numpy as np
import pyogrio
import shapely
from making import TEN_METRES


def columns(path):
    meta, _, _, values = pyogrio.raw.read(path)
    return dict(zip(meta["fields"], values, strict=True))


def true_at(path, truth, transform=TEN_METRES):
    places = shapely.get_coordinates(shapely.from_wkb(pyogrio.raw.read(path)[2]))
    cols, rows = np.floor(~transform @ places.T).astype(int)
    return truth[rows, cols].astype(float)


def labelled(path, truth, transform=TEN_METRES, name="labelled.gpkg", **more):
    """Copy a sample with the truth as its reference, and with `more` fields."""
    meta, _, shapes, _ = pyogrio.raw.read(path)
    fields = columns(path) | {"reference": true_at(path, truth, transform)} | more
    pyogrio.raw.write(
        name, shapes, [*fields.values()], [*fields], geometry_type="Point", crs=meta["crs"]
    )
    return name
