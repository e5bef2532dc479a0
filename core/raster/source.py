"""A raster file, read as values with every kind of nodata masked."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import rasterio
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.env import setenv
from rasterio.errors import RasterioError

from ..arrays import Array, Floats, Mask
from ..catalogue import Layer
from ..catalogue.values import exists
from ..errors import LandweaveError
from .collar import Collar, find_collar
from .datasets import open_dataset
from .grid import TILE, Grid, Window
from .handles import Handles

MAX_BANDS = 1000
_SAMPLE = 256  # pixels a side
_CACHE, _LARGEST_CACHE = 256 * 2**20, 2**30
_FILL = 1e30  # no measurement is this large; undeclared fill values such as -3.4e38 are
_USUAL_FILLS = (-9999, -32767, -32768, -99999, -999999)  # nodata, where a file declares none

type Shape = tuple[int, int] | None


def gdal_settings() -> rasterio.Env:
    return rasterio.Env(GDAL_CACHEMAX=_CACHE, CPL_VSIL_GZIP_WRITE_PROPERTIES="NO")


def make_room(rasters: Iterable[Raster], least: int = _CACHE) -> None:
    """Size GDAL's cache for a row of tiles, so that a file in strips is decoded only once."""
    needed = sum(raster.row_bytes for raster in rasters)
    # Through rasterio, which puts its own settings back each time that it opens a file.
    setenv(GDAL_CACHEMAX=min(max(least, needed + least // 4), _LARGEST_CACHE))


def rows_cached(width: int) -> rasterio.Env:
    """Shrink GDAL's cache for one pass down a band that we wrote, which needs no earlier tiles."""
    return rasterio.Env(GDAL_CACHEMAX=8 * TILE * (width + TILE))


class UnreadableError(LandweaveError):
    """A raster is missing, damaged or of no use."""


class NotRasterError(UnreadableError):
    """The file is there, but GDAL has no raster in it."""


class Source(Protocol):
    """Bands on a grid: a raster, or a mosaic of converted and masked ones."""

    name: str
    grid: Grid
    bands: list[int]

    def read(self, window: Window, bands: Sequence[int]) -> Floats: ...


class Raster:
    """Any thread may read it."""

    def __init__(self, layer: Layer) -> None:
        self.layer, self.name = layer, layer.name
        self.dataset = dataset = _open(layer)
        self._handles = Handles(dataset, layer.source)
        crs = CRS.from_user_input(layer.crs) if layer.crs else dataset.crs
        self.grid = Grid(crs, dataset.transform, dataset.height, dataset.width)
        self._tiles = _tiles_of(dataset)
        self._has_mask_band = bool(dataset.mask_flag_enums[0] == [MaskFlags.per_dataset])
        self._alpha = self._find_alpha()
        self.bands = [band for band in dataset.indexes if band != self._alpha]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pack only the file's name and grid, for a worker to open it itself."""
        source = self.layer.source
        layer = replace(
            self.layer, source=str(Path(source).absolute()) if exists(source) else source
        )
        return Raster, (layer,), {"grid": self.grid}

    @property
    def row_bytes(self) -> int:
        """Of the blocks that a row of tiles, with a usual halo, shares among its tiles."""
        (rows, cols), dataset = self.dataset.block_shapes[0], self.dataset
        if max(rows, cols) <= TILE and dataset.driver != "VRT":  # a mosaic may be of strips
            return 0
        return (
            (TILE + rows + 128) * dataset.width * sum(np.dtype(t).itemsize for t in dataset.dtypes)
        )

    @property
    def declares_nodata(self) -> bool:
        return self.dataset.nodata is not None or bool(self.layer.nodata)

    @property
    def is_lossy(self) -> bool:
        compression = self.dataset.tags(ns="IMAGE_STRUCTURE").get("COMPRESSION", "")
        return self.dataset.driver == "JPEG" or compression.endswith(("JPEG", "WEBP"))

    @cached_property
    def collar(self) -> Collar | None:
        """The fill around an image that says nothing of its nodata."""
        if self.declares_nodata or self._alpha or self._has_mask_band:
            return None
        return find_collar(
            lambda window, shape: np.array(self._read(window, self.bands, shape)[0]),
            self.grid.window,
            self.dataset.dtypes[0],
            len(self.bands),
            lossy=self.is_lossy,
        )

    @property
    def hidden_by(self) -> list[str]:
        """What makes pixels nodata besides the file's nodata value, in words."""
        causes = {
            "the layer's own ranges": self.layer.nodata,
            "its alpha band": self._alpha,
            "its mask band": self._has_mask_band and not self._alpha,
            "where it has no tile": self._tiles is not None,
            str(self.collar): self.collar,
        }
        return [words for words, cause in causes.items() if cause]

    def close(self) -> None:
        self._handles.close()

    def check_band(self, band: int) -> None:
        if band not in self.bands:
            raise LandweaveError(
                f"“{self.name}” has no band {band}: choose one from 1 to {self.bands[-1]}."
            )

    def read(self, window: Window, bands: Sequence[int]) -> Floats:
        """Read scaled values, with NaN for nodata and beyond the edge."""
        out = np.empty((len(bands), *window.shape), np.float32)
        inside = window.clip(self.grid.window)
        if inside != window:
            out.fill(np.nan)
        if inside.size:
            stored, covered = self._read(inside, bands)
            for band, values, plane in zip(
                bands, stored, out[:, *inside.within(window)], strict=True
            ):
                scale, offset = self.dataset.scales[band - 1], self.dataset.offsets[band - 1]
                valid = self._valid(values, band, covered)
                with np.errstate(all="ignore"):  # about fill values, which are masked next
                    plane[...] = values if (scale, offset) == (1, 0) else values * scale + offset
                if not valid.all():
                    plane[~valid] = np.nan
            if self.collar:
                filled = self.collar.covers(
                    inside,
                    stored,
                    lambda: (
                        stored if list(bands) == self.bands else self._read(inside, self.bands)[0]
                    ),
                )
                out[:, *inside.within(window)][:, filled] = np.nan
        return out

    def read_stored(self, window: Window, band: int, shape: Shape = None) -> tuple[Array, Mask]:
        """Read a band as it is stored, and which pixels hold data, in a window within the grid.

        With a smaller `shape`, pixels are skipped to fit it.
        """
        stored, covered = self._read(window, [band], shape)
        return stored[0], self._valid(stored[0], band, covered)

    def sample(self, band: int) -> Array:
        """Read the stored numbers of some pixels with data, from all over the raster."""
        shape = min(self.grid.height, _SAMPLE), min(self.grid.width, _SAMPLE)
        values, valid = self.read_stored(self.grid.window, band, shape)
        return values[valid]

    def _read(
        self, window: Window, bands: Sequence[int], shape: Shape = None
    ) -> tuple[list[Array], Mask | None]:
        size, types = shape or window.shape, self.dataset.dtypes
        whole = np.empty((len(bands), *size), types[0]) if len(set(types)) == 1 else None
        stored = [np.empty(size, types[band - 1]) for band in bands] if whole is None else [*whole]
        covered = np.empty(size, bool) if self._alpha or self._has_mask_band else None
        try:
            for stripe in [window] if shape else self._handles.stripes(window):
                cols, part = slice(None) if shape else stripe.within(window)[1], stripe.for_rasterio
                with self._handles.reading(stripe) as dataset:
                    if whole is not None:
                        dataset.read(list(bands), out=whole[..., cols], window=part)
                    else:
                        for band, plane in zip(bands, stored, strict=True):
                            dataset.read(band, out=plane[:, cols], window=part)
                    if covered is not None:
                        read = dataset.read if self._alpha else dataset.read_masks
                        covered[:, cols] = read(self._alpha or 1, window=part, out_shape=shape) > 0
        except RasterioError as error:
            raise UnreadableError(
                f"“{self.name}” is damaged or incomplete ({error.__cause__ or error}): "
                "copy or download it again."
            ) from None
        if self._tiles is not None:
            in_tiles = _in_tiles(self._tiles, window, shape or window.shape)
            covered = in_tiles if covered is None else covered & in_tiles
        return stored, covered

    def _valid(self, values: Array, band: int, covered: Mask | None) -> Mask:
        nodata = self.dataset.nodatavals[band - 1]
        applies = nodata is not None and band not in self.layer.ignore_nodata
        if values.dtype.kind == "f":
            valid = np.abs(values) < _FILL
            if applies and abs(nodata) < _FILL:
                valid &= values != values.dtype.type(nodata)
        elif applies and float(nodata).is_integer():
            valid = values != int(nodata)
        else:
            valid = np.ones(values.shape, bool)
        if nodata is None and values.dtype.kind != "u" and not values.min() > max(_USUAL_FILLS):
            valid &= ~np.isin(values, _USUAL_FILLS)
        for masked_band, low, high in self.layer.nodata:
            if masked_band == band:
                valid &= (values < low) | (values > high)
        return valid if covered is None else valid & covered

    def _find_alpha(self) -> int | None:
        dataset = self.dataset
        if dataset.count == 1 or dataset.colorinterp[-1] != ColorInterp.alpha:
            return None
        # GDAL calls the fourth of four byte bands alpha by default, also when it is near infrared.
        self._alpha, shown = None, []
        for down, across in product((4, 2, 6, 0, 8), repeat=2):
            probe = Window(dataset.height * down // 8, dataset.width * across // 8, 0, 0).pad(128)
            values = self._read(probe.clip(self.grid.window), [dataset.count])[0][0]
            shown.append(values[values > 0])
            if sum(map(len, shown)) > 50_000:
                break
        values = np.concatenate(shown)
        is_graded = values.size and (values < values.max()).mean() > 0.25
        return None if is_graded else int(dataset.count)


def _tiles_of(dataset: rasterio.DatasetReader) -> Array | None:
    """Find the tiles of a virtual mosaic without nodata, which GDAL would fill up with zeros.

    Each is a row: column, row, width, height.
    """
    if dataset.driver != "VRT" or dataset.nodata is not None:
        return None
    text = "".join(dataset.tags(ns="xml:VRT").values())
    places = re.findall(r'<DstRect xOff="(.*?)" yOff="(.*?)" xSize="(.*?)" ySize="(.*?)"', text)
    tiles = np.unique(np.array(places, float).reshape(-1, 4), axis=0)
    is_whole = (tiles[:, 2:] >= (dataset.width, dataset.height)).all(axis=1).any()
    return tiles if len(tiles) and not is_whole else None


def _in_tiles(tiles: Array, window: Window, shape: tuple[int, int]) -> Mask:
    rows = window.row + (np.arange(shape[0]) + 0.5) * window.height / shape[0]
    cols = window.col + (np.arange(shape[1]) + 0.5) * window.width / shape[1]
    left, right = np.searchsorted(cols, [tiles[:, 0], tiles[:, 0] + tiles[:, 2]])
    top, bottom = np.searchsorted(rows, [tiles[:, 1], tiles[:, 1] + tiles[:, 3]])
    inside = np.zeros(shape, bool)
    for at in np.flatnonzero((left < right) & (top < bottom)):
        inside[top[at] : bottom[at], left[at] : right[at]] = True
    return inside


def _is_cut_short(dataset: rasterio.DatasetReader) -> bool:
    """Tell a raw file that ends early, for which GDAL would give zeros."""
    header = dataset.tags(ns="ENVI") if dataset.driver == "ENVI" else {}
    if (
        dataset.driver != "ENVI"
        or not exists(dataset.name)
        or header.get("file_compression") == "1"
    ):
        return False
    pixels = dataset.count * dataset.height * dataset.width * np.dtype(dataset.dtypes[0]).itemsize
    return bool(Path(dataset.name).stat().st_size < int(header.get("header_offset", 0)) + pixels)


def _open(layer: Layer) -> rasterio.DatasetReader:
    try:
        dataset = open_dataset(layer.source)
    except RasterioError:
        if not exists(layer.path):
            raise UnreadableError(f"“{layer.name}” was not found: check its path.") from None
        raise NotRasterError(
            f"“{layer.name}” cannot be read as a raster: choose a raster file that is whole, or "
            "export it as a GeoTIFF."
        ) from None
    if problem := _problem(dataset, layer):
        dataset.close()
        raise UnreadableError(f"“{layer.name}” {problem}.")
    return dataset


def _problem(dataset: rasterio.DatasetReader, layer: Layer) -> str | None:
    if not dataset.count:
        return f"holds several rasters: choose one, such as {', '.join(dataset.subdatasets[:3])}"
    if dataset.count > MAX_BANDS:
        return f"has {dataset.count} bands and the limit is {MAX_BANDS}: keep fewer of them"
    if dataset.dtypes[0].startswith("complex"):
        return "holds complex numbers: convert it to amplitude first"
    if dataset.transform.is_identity or dataset.transform.is_degenerate:
        return "is not georeferenced: georeference or warp it first"
    if not (layer.crs or dataset.crs):
        return "has no coordinate system: assign one in the layer's properties"
    if _is_cut_short(dataset):
        return "is incomplete, as it is shorter than its header says: copy or download it again"
    return None
