"""The commands of the programs that we are timed against."""

import shlex
from pathlib import Path

from scenes import ENV

type Command = list[object]

OTB_FILE = "?&gdal:co:TILED=YES&gdal:co:COMPRESS=ZSTD&gdal:co:ZSTD_LEVEL=1"
GDAL_FILE = "-co TILED=YES -co COMPRESS=ZSTD -co ZSTD_LEVEL=1"
FOREST = "-sample.vfn class -classifier rf -classifier.rf.max 12 -sample.bm 0 -sample.mt -1"
HARALICK = "-parameters.xrad 3 -parameters.yrad 3 -parameters.nbbin 32 -parameters.max 2000"
_WAVELETS = """
import sys, numpy as np, pywt, rasterio
from scipy.ndimage import uniform_filter
with rasterio.open(sys.argv[1]) as image:
    options = dict(count=8, dtype="float32", interleave="band", compress="zstd", zstd_level=1)
    (parts,) = pywt.swtn(image.read(out_dtype="f4"), "haar", 1)
    with rasterio.open(sys.argv[2], "w", **image.profile | options) as out:
        for band, part in enumerate(parts.values(), 1):
            out.write(uniform_filter((part**2).mean(axis=0), 7), band)
"""
_PROXIMITY = "import sys; from osgeo_utils.gdal_proximity import main; main(sys.argv)"


def words(*parts: object) -> Command:
    """Text is split into words, and a path stays whole."""
    return [word for part in parts for word in (shlex.split(part) if type(part) is str else [part])]


def gdal(program: str, *arguments: object) -> Command:
    start = ["env", f"PROJ_DATA={ENV / 'dev/share/proj'}", ENV / "dev/bin" / program]
    return start + words(*arguments)


def otb(application: str, *arguments: object) -> Command:
    return [f"otbcli_{application}", *words(*arguments)]


def packed(path: Path) -> Path:
    """An output of Orfeo ToolBox."""
    return path.with_name(path.name + OTB_FILE)


def qgis(algorithm: str, **inputs: object) -> Command:
    return [ENV / "bin/qgis_process", "run", algorithm, *(f"--{k}={v}" for k, v in inputs.items())]


def pywavelets(image: Path, output: Path) -> Command:
    return [*gdal("python", "-c"), _WAVELETS, image, output]


def proximity(burnt: Path, output: Path) -> Command:
    return [*gdal("python", "-c"), _PROXIMITY, *words(burnt, output, "-distunits GEO", GDAL_FILE)]
