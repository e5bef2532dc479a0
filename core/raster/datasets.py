"""Open a raster source as QGIS writes it: `path|option:NAME=value|credential:NAME=value`."""

import re
from typing import Any

import rasterio
from rasterio.io import DatasetReader

from ..errors import LandweaveError

_BUCKET = re.compile(r"/vsi(?:s3|gs|az|adls|oss|swift|webhdfs)(?:_streaming)?/[^/]+")


def open_dataset(source: str) -> DatasetReader:
    """Open it with its open options, and with its login for a cloud's bucket."""
    path, *parts = source.split("|")
    if credentials := _pairs(parts, "credential:"):
        _log_in(path, credentials)
    return rasterio.open(path, **_pairs(parts, "option:"))


def _pairs(parts: list[str], prefix: str) -> dict[str, Any]:
    chosen = (part.removeprefix(prefix).partition("=") for part in parts if part.startswith(prefix))
    return {name.upper(): value for name, _, value in chosen}


def _log_in(path: str, credentials: dict[str, str]) -> None:
    """Give GDAL the credentials for this bucket only, which rasterio has no call for."""
    try:
        from osgeo import gdal
    except ImportError:
        raise LandweaveError(
            "A raster's login needs the Python package gdal: install it."
        ) from None
    if bucket := _BUCKET.search(path):
        for name, value in credentials.items():
            gdal.SetPathSpecificOption(f"{bucket[0]}/", name, value)
