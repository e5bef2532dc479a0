"""A job for every algorithm that takes rasters, at any size, and its peer's commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyogrio
import rasterio
import shapely
from affine import Affine
from rasterio.enums import Resampling
from scenes import CRS, ENV, TRANSFORM, scene, write
from steps import OTB_FILE

_GDAL = ["-co", "TILED=YES", "-co", "COMPRESS=ZSTD", "-co", "ZSTD_LEVEL=1"]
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


class Case(NamedTuple):
    inputs: dict[str, object]
    peer: str = ""
    commands: Sequence[Sequence[object]] = ()


def gdal(program: str) -> list[object]:
    return ["env", f"PROJ_DATA={ENV / 'dev/share/proj'}", ENV / "dev/bin" / program]


def _otb(application: str, *arguments: object) -> list[object]:
    return [f"otbcli_{application}", *arguments]


def _qgis(algorithm: str, **inputs: object) -> list[object]:
    return [ENV / "bin/qgis_process", "run", algorithm, *(f"--{k}={v}" for k, v in inputs.items())]


def _more_inputs(folder: Path, side: int) -> None:
    """Two more maps, a coarse band, a polygon for every 400 pixels, and lines between some."""
    with (
        rasterio.open(folder / "reference.tif") as first,
        rasterio.open(folder / "winter.tif") as winter,
    ):
        classes = first.read()
        band = winter.read(3, out_shape=(side // 4,) * 2, resampling=Resampling.average)
    for axis in (1, 2):
        write(folder / f"moved{axis}.tif", np.roll(classes, 2, axis), ("class",))
    write(folder / "thermal.tif", band[None], ("thermal",), TRANSFORM @ Affine.scale(4))
    random = np.random.default_rng(0)
    centres = shapely.points(*(TRANSFORM @ (np.mgrid[10:side:20, 10:side:20].reshape(2, -1))))
    zones = shapely.buffer(centres, random.uniform(100, 300, len(centres)), quad_segs=3)
    walks = shapely.get_coordinates(centres[::100])[:, None] + random.normal(
        0, 300, (len(centres[::100]), 20, 2)
    ).cumsum(axis=1)
    for name, shapes, kind in (
        ("lines", shapely.linestrings(walks), "LineString"),
        ("zones", zones, "Polygon"),
    ):
        pyogrio.raw.write(
            folder / f"{name}.gpkg", shapely.to_wkb(shapes), [], [], geometry_type=kind, crs=CRS
        )


def cases(side: int, out: Path) -> dict[str, Case]:
    """In an order in which each finds what it needs of the others."""
    folder = scene(side)
    if not (folder / "zones.gpkg").exists():
        _more_inputs(folder, side)
    image, dem, classes, second, third, thermal = (
        folder / f"{name}.tif"
        for name in ("summer", "dem", "reference", "moved1", "moved2", "thermal")
    )
    points, lines, zones = (folder / f"{name}.gpkg" for name in ("samples", "lines", "zones"))
    ours = {"OUTPUT": out / "ours.tif"}
    theirs = out / "theirs.tif"
    model = out / "model.lwmodel"
    one = ours | {"INPUT": image}
    samples = {"SAMPLES": points, "CLASS_FIELD": "class"}
    packed = f"{theirs}{OTB_FILE}"
    forest = (
        "-classifier",
        "rf",
        "-classifier.rf.max",
        12,
        "-classifier.rf.nbtrees",
        100,
        "-sample.bm",
        0,
        "-sample.mt",
        -1,
    )
    learning = _otb(
        "TrainImagesClassifier",
        "-io.il",
        image,
        "-io.vd",
        points,
        "-sample.vfn",
        "class",
        *forest,
        "-io.out",
        out / "rf.txt",
    )
    applying = _otb(
        "ImageClassifier", "-in", image, "-model", out / "rf.txt", "-out", packed, "uint8"
    )
    (west, north), (east, south) = TRANSFORM @ (0, 0), TRANSFORM @ (side, side)
    burning = [
        *gdal("gdal_rasterize"),
        "-burn",
        1,
        "-ot",
        "Byte",
        "-te",
        west,
        south,
        east,
        north,
        "-tr",
        30,
        30,
        lines,
        out / "burnt.tif",
    ]
    distances = "import sys; from osgeo_utils.gdal_proximity import main; main(sys.argv)"
    return {
        "mapregion": Case(
            ours | samples | {"IMAGES": [image]}, "OTB, a forest", [learning, applying]
        ),
        "train": Case(samples | {"IMAGES": [image], "MODEL": model}, "OTB, a forest", [learning]),
        "classify": Case(ours | {"MODEL": model, "IMAGES": [image]}, "OTB, a forest", [applying]),
        "mapopticalthermal": Case(ours | samples | {"OPTICAL": image, "THERMAL": thermal}),
        "fusemaps": Case(ours | samples | {"MAPS": [second, third]}),
        "composite": Case(ours | {"SCENES": [image, folder / "winter.tif"]}),
        "indices": Case(
            one | {"INDICES": "NDVI,NDWI"},
            "OTB",
            [
                _otb(
                    "RadiometricIndices",
                    "-in",
                    image,
                    "-channels.green",
                    2,
                    "-channels.red",
                    3,
                    "-channels.nir",
                    4,
                    "-list",
                    "Vegetation:NDVI",
                    "Water:NDWI2",
                    "-out",
                    packed,
                )
            ],
        ),
        "components": Case(
            one,
            "OTB",
            [
                _otb(
                    "DimensionalityReduction",
                    "-in",
                    image,
                    "-method",
                    "pca",
                    "-nbcomp",
                    3,
                    "-out",
                    packed,
                )
            ],
        ),
        "texture": Case(one | {"BAND": 4}),
        "profiles": Case(one | {"BAND": 4, "PROFILES": "Morphological"}),
        "wavelets": Case(one, "PyWavelets", [[*gdal("python"), "-c", _WAVELETS, image, theirs]]),
        "terrain": Case(
            ours | {"DEM": dem},
            "gdaldem",
            [[*gdal("gdaldem"), mode, dem, theirs, *_GDAL] for mode in ("slope", "aspect")],
        ),
        "distance": Case(
            ours | {"INPUT": lines, "SNAP_TO": image},
            "gdal_proximity",
            [
                burning,
                [
                    *gdal("python"),
                    "-c",
                    distances,
                    out / "burnt.tif",
                    out / "near.tif",
                    "-distunits",
                    "GEO",
                    *_GDAL,
                ],
            ],
        ),
        "density": Case(
            ours | {"INPUT": points, "SNAP_TO": image, "RADIUS": 1500},
            "QGIS heatmap",
            [
                _qgis(
                    "qgis:heatmapkerneldensityestimation",
                    INPUT=points,
                    RADIUS=1500,
                    PIXEL_SIZE=30,
                    OUTPUT=theirs,
                )
            ],
        ),
        "harmonise": Case(
            ours | {"MAP": classes, "LEGEND": "CLCD"},
            "QGIS reclassify",
            [
                _qgis(
                    "native:reclassifybytable",
                    INPUT_RASTER=classes,
                    RASTER_BAND=1,
                    TABLE="0,1,2,1,2,3,2,3,4",
                    DATA_TYPE=0,
                    OUTPUT=theirs,
                )
            ],
        ),
        "smooth": Case(
            ours | {"INPUT": classes},
            "OTB",
            [
                _otb(
                    "ClassificationMapRegularization",
                    "-io.in",
                    classes,
                    "-ip.radius",
                    2,
                    "-io.out",
                    packed,
                )
            ],
        ),
        "combine": Case(ours | {"MAPS": [classes, second, third]}),
        "segment": Case(one),
        "vote": Case({"MAP": classes, "ZONES": zones, "OUTPUT": out / "ours.gpkg"}),
        "sample": Case({"MAP": classes, "OUTPUT": out / "sample.gpkg"}),
        "assess": Case(samples | {"MAP": second, "ASSESSMENT": out / "a.json"}),
        "compare": Case(
            {"MAPS": [classes, second]},
            "OTB",
            [
                _otb(
                    "ComputeConfusionMatrix",
                    "-in",
                    second,
                    "-ref",
                    "raster",
                    "-ref.raster.in",
                    classes,
                    "-out",
                    out / "matrix.csv",
                )
            ],
        ),
        "change": Case(
            ours | {"BEFORE": classes, "AFTER": second},
            "OTB BandMath",
            [
                _otb(
                    "BandMath",
                    "-il",
                    classes,
                    second,
                    "-exp",
                    "100 * im1b1 + im2b1",
                    "-out",
                    packed,
                    "uint16",
                )
            ],
        ),
        "areas": Case(
            {"MAP": classes, "ZONES": zones, "OUTPUT": out / "areas.csv"},
            "QGIS zonal histogram",
            [
                _qgis(
                    "native:zonalhistogram",
                    INPUT_RASTER=classes,
                    RASTER_BAND=1,
                    INPUT_VECTOR=zones,
                    OUTPUT=out / "theirs.csv",
                )
            ],
        ),
        "export": Case({"INPUT": out / "a.json", "TABLES": out / "tables.xlsx"}),
    }
