"""The images to train on or to map, from files and from arrays."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING

from ..catalogue import Layer
from ..catalogue.values import exists
from ..errors import LandweaveError
from ..features.bands import stack_entries
from ..raster.grid import Grid
from ..raster.region import choose_grid
from ..raster.source import Source
from ..scenes.describing import HEADER, log_rows
from ..scenes.finding import is_collection
from ..scenes.reading import Reading, read_scenes
from ..workflow import images as workflow
from .arrays import as_layers, is_data_array
from .session import FilePath, Session, argument, session

if TYPE_CHECKING:
    from xarray import DataArray

type Image = FilePath | DataArray


class _Copies:
    """A temporary folder, made on first use and removed with the last object that holds it."""

    def __init__(self) -> None:
        self._root: Path | None = None

    def folder(self, name: str) -> Path:
        if self._root is None:
            self._root = Path(tempfile.mkdtemp(prefix="landweave-"))
            weakref.finalize(self, shutil.rmtree, self._root, ignore_errors=True)
        return self._root / name


@dataclass(frozen=True, repr=False)
class Images:
    """Images, and how they are to be read. `open_images` makes one, and it keeps no file open."""

    layers: tuple[Layer, ...]
    dem: Layer | None
    reading: Reading
    crs: str | None
    resolution: float | None
    _copies: _Copies
    bands: tuple[str, ...] = ()
    """The name of each band, as it was understood."""

    def __repr__(self) -> str:
        dem = ", and elevation" if self.dem else ""
        return f"<Images of {len(self.bands)} bands: {', '.join(self.bands)}{dem}>"

    def read(self, call: Session, reading: Reading) -> workflow.Images:
        """Open the bands for one call of the library."""
        scenes, _ = read_scenes(self.layers, reading, call.open)
        groups, rows = workflow.grouped_scenes(scenes, self.layers[0].name)
        log_rows(rows, call.feedback)
        return workflow.Images(stack_entries(groups), [HEADER, *rows])

    def grid_of(self, sources: Sequence[Source]) -> Grid:
        """Choose the map's grid."""
        return choose_grid(sources, self.crs, self.resolution)


def open_images(
    images: Image | Sequence[Image],
    *,
    dem: Image | None = None,
    bands: str | Sequence[str] | None = None,
    cloud_masks: Image | Sequence[Image] = (),
    crs: str | None = None,
    resolution: float | None = None,
) -> Images:
    """Open images of one area, on any grids, and recognise their bands, dates, scales and masks.

    Args:
        images: Raster files, or DataArrays over y and x, and perhaps band and time. An array is
            copied to a temporary file now, so later changes to it do not count.
        dem: An elevation model, for height, slope and aspect.
        bands: The bands' roles in order, such as "blue,green,red,nir", if their names do not say.
        cloud_masks: A mask for each image or time, in their order.
        crs: The map's coordinate system. By default that of the finest image.
        resolution: The map's pixel size. By default that of the finest image.
    """
    copies = _Copies()
    with session("Opening", None, False, None) as call:
        layers = _layers(images, "image", copies)
        dems = [] if dem is None else _layers(dem, "elevation", copies)
        if not layers or len(dems) > 1:
            raise LandweaveError("Give one or more images, and at most one elevation model.")
        opened = Images(
            tuple(layers),
            dems[0] if dems else None,
            Reading(argument("BANDS", bands), _layers(cloud_masks, "mask", copies)),
            argument("CRS", crs),
            argument("RESOLUTION", resolution),
            copies,
        )
        read = opened.read(call, opened.reading)
        grid = opened.grid_of(read.sources)
        if opened.dem:
            workflow.heights_in_metres(call.open(opened.dem), grid, call.feedback)
        return replace(opened, bands=tuple(band.label for band in read.bands))


def as_images(given: Images | Image | Sequence[Image]) -> Images:
    """Open what is not yet open."""
    return given if isinstance(given, Images) else open_images(given)


def _layers(given: Image | Sequence[Image], kind: str, copies: _Copies) -> list[Layer]:
    layers = []
    for number, image in enumerate(given if isinstance(given, list | tuple) else [given], 1):
        if isinstance(image, str | PathLike):
            layers.append(_file(fspath(image)))
        elif is_data_array(image):
            name = f"{kind} {number}"
            layers += as_layers(image, name, copies.folder(name))
        else:
            raise LandweaveError(
                f"The {kind} cannot be a {type(image).__name__}: give a path or a DataArray."
            )
    return layers


def _file(source: str) -> Layer:
    """Name a file so that it is still found after the working folder has changed."""
    layer = Layer.at(str(Path(source).absolute()) if exists(source) else source)
    if is_collection(layer):
        raise LandweaveError(
            f"“{layer.name}” is a folder or a product of scenes: make one image of it with "
            "landweave.composite, and open that."
        )
    return layer
