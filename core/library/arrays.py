"""xarray DataArrays, as images and as results. xarray is imported only on use."""

from __future__ import annotations

import re
import sys
from collections.abc import Hashable, Sequence
from itertools import accumulate, pairwise, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Array
from ..catalogue import Layer
from ..errors import LandweaveError
from ..legends.stored import legend_tags
from ..outputs import explaining_failure
from ..raster.geotiff import created
from ..raster.grid import TILE, Grid, Window
from ..raster.writer import Bands
from ..scenes.names import date_in
from .session import require_packages

if TYPE_CHECKING:
    from xarray import DataArray

_EVEN = 0.01  # of a pixel: how far a coordinate may lie from its place on the grid


def is_data_array(value: object) -> bool:
    """Tell a DataArray, without importing xarray."""
    return "xarray" in sys.modules and isinstance(value, sys.modules["xarray"].DataArray)


def as_layers(array: DataArray, fallback_name: str, folder: Path) -> list[Layer]:
    """Copy an array into a new folder, as a GeoTIFF for each time, to be read as any file is."""
    require_packages("rioxarray")
    # Arrays that were joined along time keep the file name of the first.
    source = None if "time" in array.coords else array.encoding.get("source")
    name = str(array.name or (Path(source).stem if source else fallback_name))
    grid, y, x = _grid_of(array, name)
    band_dims = [dim for dim in array.dims if dim not in ("time", y, x)]
    if len(band_dims) > 1 or array.dtype.kind not in "buif" or not array.size:
        raise LandweaveError(
            f"“{name}” holds {array.dtype} with the sizes {dict(array.sizes)}: give real numbers "
            "over y and x, and at most band and time besides."
        )
    nodata, layers = array.rio.nodata, []
    band = band_dims[0] if band_dims else "band"
    for dim in (band, "time"):
        if dim not in array.dims:
            array = array.expand_dims(dim)
    for number, scene in enumerate(array.transpose("time", band, y, x)):
        date = date_in(str(scene["time"].values)[:10]) if "time" in scene.coords else None
        called = f"{name} {date}" if date else name
        path = folder / str(number) / (re.sub(r"[^\w .-]", "_", called)[-100:] + ".tif")
        path.parent.mkdir(parents=True)
        with explaining_failure(path):
            _write_scene(scene, grid, nodata, date, path)
        layers.append(Layer(str(path), called))
    return layers


def _grid_of(array: DataArray, name: str) -> tuple[Grid, Hashable, Hashable]:
    """Find an array's grid, and the names of its dimensions y and x."""
    from rioxarray.exceptions import RioXarrayError

    try:
        y, x, crs = array.rio.y_dim, array.rio.x_dim, array.rio.crs
        transform = array.rio.transform()
        if x in array.coords and y in array.coords and transform.is_rectilinear:
            # Slicing with a step, or coarsening, leaves the stored transform behind.
            if not _lies_on(array[x].values, array[y].values, transform):
                transform = array.rio.transform(recalc=True)
            if not _lies_on(array[x].values, array[y].values, transform):
                raise LandweaveError(
                    f"The coordinates of “{name}” are not evenly spaced: resample it to a grid."
                )
    except RioXarrayError:
        raise LandweaveError(
            f"“{name}” has no grid: name its dimensions y and x, and give them coordinates."
        ) from None
    if not crs:
        raise LandweaveError(f"“{name}” has no coordinate system: set it with rio.write_crs.")
    return Grid(crs, transform, array.sizes[y], array.sizes[x]), y, x


def _centres(transform: Any, height: int, width: int) -> tuple[Array, Array]:
    """Compute the x of each column's middle, and the y of each row's."""
    x = transform.c + transform.a * (np.arange(width) + 0.5)
    y = transform.f + transform.e * (np.arange(height) + 0.5)
    return x, y


def _lies_on(x: Array, y: Array, transform: Any) -> bool:
    expected_x, expected_y = _centres(transform, len(y), len(x))
    return np.allclose(x, expected_x, 0, _EVEN * abs(transform.a)) and np.allclose(
        y, expected_y, 0, _EVEN * abs(transform.e)
    )


def _band_names(scene: DataArray) -> list[str]:
    """Name the bands by their coordinate if that is text, or else as rioxarray read them."""
    labels = scene[scene.dims[0]].values.tolist()
    if all(isinstance(label, str) for label in labels):
        return list(labels)
    described = scene.attrs.get("long_name", ())
    names = [described] if isinstance(described, str) else list(described)
    return [name or "" for name in _of_bands(scene, names) or [""] * len(labels)]


def _of_bands[T](scene: DataArray, values: Sequence[T]) -> list[T] | None:
    """Pick the values of a file's bands for those that are left, or None if they do not fit.

    Choosing or reordering bands changes their numbers, and leaves the attributes as they were.
    """
    band = scene.dims[0]
    numbers = scene[band].values.tolist()
    if len(set(numbers)) < len(numbers):  # several files were joined
        return None
    if band in scene.coords and all(number in range(1, len(values) + 1) for number in numbers):
        return [values[int(number) - 1] for number in numbers]
    return list(values) if len(values) == len(numbers) else None


def _write_scene(
    scene: DataArray, grid: Grid, nodata: float | None, date: str | None, path: Path
) -> None:
    """Write bands, rows and columns part by part, so that a lazy array is never whole in memory."""
    dtype = {"bool": "uint8", "float16": "float32"}.get(scene.dtype.name, scene.dtype.name)
    count, attrs = len(scene), scene.attrs
    layout = {"count": count, "dtype": dtype, "nodata": nodata, "photometric": "minisblack"}
    tags = {key: attrs[key] for key in attrs if isinstance(attrs[key], str) and key != "long_name"}
    with created(path, grid, TILE, "zstd", **layout) as dataset:
        dataset.descriptions = _band_names(scene)
        dataset.scales = _for_each_band(scene, "scales", attrs.get("scale_factor", 1.0))
        dataset.offsets = _for_each_band(scene, "offsets", attrs.get("add_offset", 0.0))
        dataset.update_tags(**({"DATE": date} if date else tags))
        for window in _parts(scene, grid):
            values = scene[:, *window.within(grid.window)].values
            dataset.write(values.astype(dtype, copy=False), window=window.for_rasterio)


def _for_each_band(scene: DataArray, attribute: str, common: float) -> list[float]:
    """Read an attribute that rioxarray sets where a file's bands differ in it."""
    if attribute not in scene.attrs:
        return [float(common)] * len(scene)
    values = _of_bands(scene, scene.attrs[attribute])
    if values is None:
        raise LandweaveError(
            f"The attribute “{attribute}” does not fit the bands: open with mask_and_scale=True."
        )
    return [float(value) for value in values]


def _parts(scene: DataArray, grid: Grid) -> list[Window]:
    """Split along dask's chunks, so that each is computed once, or else into large tiles."""
    if not scene.chunks:
        return list(grid.window.split(2 * TILE))
    rows, cols = (pairwise(accumulate(sizes, initial=0)) for sizes in scene.chunks[1:])
    return [
        Window(top, left, bottom - top, right - left)
        for (top, bottom), (left, right) in product(rows, cols)
    ]


def as_data_array(values: Array, grid: Grid, bands: Bands, name: str) -> DataArray:
    """Georeference bands, rows and columns. A single band loses its dimension."""
    import rioxarray  # noqa: F401  # it gives arrays their `rio`
    import xarray

    attrs: dict[str, Any] = {"long_name": tuple(bands.names), **bands.tags}
    array = xarray.DataArray(values, {"band": list(bands.names)}, ("band", "y", "x"), name)
    if len(values) == 1:
        array, attrs["long_name"] = array.squeeze("band", drop=True), bands.names[0]
    if bands.legend:
        attrs |= legend_tags(bands.legend)
        attrs["class_codes"] = bands.legend.codes.tolist()
        attrs["class_names"] = bands.legend.names
        attrs["class_colours"] = [category.colour for category in bands.legend]
    if grid.transform.b == grid.transform.d == 0:
        x, y = _centres(grid.transform, grid.height, grid.width)
        array = array.assign_coords(x=x, y=y)
    array.attrs = attrs
    array.rio.write_crs(grid.crs, inplace=True)
    array.rio.write_transform(grid.transform, inplace=True)
    array.rio.write_nodata(bands.nodata, inplace=True)
    return array
