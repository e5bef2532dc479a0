"""Start Landweave from this folder, whatever its name, without putting it on the import path."""

import importlib.util
import os
import sys
from pathlib import Path


def load_package() -> None:
    """Make this folder importable as `landweave`."""
    spec = importlib.util.spec_from_file_location(
        "landweave", Path(__file__).resolve().with_name("__init__.py")
    )
    if spec is None or spec.loader is None:
        raise ImportError("Landweave's folder is incomplete. Install the plugin again.")
    sys.modules["landweave"] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)


def tell_gdal_its_folders() -> None:
    """Give GDAL the folders whose names it would misread in Windows' environment variables.

    Under a user name in Cyrillic or Chinese it would lose JPEG 2000 and netCDF.
    """
    for name in ("GDAL_DRIVER_PATH", "GDAL_DATA"):
        if not (folder := os.environ.get(name, "")).isascii():
            from rasterio.env import set_gdal_config

            set_gdal_config(name, folder)


if __name__ == "__main__":
    tell_gdal_its_folders()
    load_package()
    sys.exit(importlib.import_module("landweave.cli").main())
