"""A job for every algorithm, at any size, and its peer's commands."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import peers
import pyogrio
import rasterio
import shapely
from affine import Affine
from peers import FOREST, GDAL_FILE, HARALICK, Command, gdal, otb, packed, qgis
from rasterio.enums import Resampling
from scenes import CRS, DATA, TRANSFORM, scene, write


class Case(NamedTuple):
    inputs: dict[str, object]
    peer: str = ""
    commands: Sequence[Command] = ()


def cases(side: int, out: Path) -> dict[str, Case]:
    """In an order in which each finds what it needs of the others."""
    folder = scene(side)
    if not (folder / "zones.gpkg").exists():
        _add_layers(folder, side)
    return _mapping(folder, out) | _features(folder, side, out) | _maps(folder, out)


def _mapping(folder: Path, out: Path) -> dict[str, Case]:
    image, points, model = folder / "summer.tif", folder / "samples.gpkg", out / "model.lwmodel"
    ours = {"OUTPUT": out / "ours.tif"}
    samples = {"SAMPLES": points, "CLASS_FIELD": "class"}
    forest, theirs = out / "forest.txt", packed(out / "theirs.tif")
    learn = otb(
        "TrainImagesClassifier", "-io.il", image, "-io.vd", points, FOREST, "-io.out", forest
    )
    apply = otb("ImageClassifier", "-in", image, "-model", forest, "-out", theirs, "uint8")
    sensors = {"OPTICAL": image, "THERMAL": folder / "thermal.tif"}
    parcels = {"PARCELS": folder / "zones.gpkg", "IMAGES": [image], "OUTPUT": out / "ours.gpkg"}
    return {
        "mapregion": Case(ours | samples | {"IMAGES": [image]}, "OTB's forest", [learn, apply]),
        "train": Case(samples | {"IMAGES": [image], "MODEL": model}, "OTB's forest", [learn]),
        "classify": Case(ours | {"MODEL": model, "IMAGES": [image]}, "OTB's forest", [apply]),
        "mapopticalthermal": Case(ours | samples | sensors),
        "fusemaps": Case(ours | samples | {"MAPS": [folder / f"moved{n}.tif" for n in (1, 2)]}),
        "mapparcels": Case(samples | parcels),
        "parcels": Case({"ROADS": [folder / "lines.gpkg"], "OUTPUT": out / "ours.gpkg"}),
    }


def _features(folder: Path, side: int, out: Path) -> dict[str, Case]:
    image, dem = folder / "summer.tif", folder / "dem.tif"
    points, lines = folder / "samples.gpkg", folder / "lines.gpkg"
    ours, theirs, burnt = {"OUTPUT": out / "ours.tif"}, out / "theirs.tif", out / f"{side}.tif"
    one = ours | {"INPUT": image}
    (west, north), (east, south) = TRANSFORM @ (0, 0), TRANSFORM @ (side, side)
    grid = f"-te {west} {south} {east} {north} -tr 30 30"
    roles = "-channels.green 2 -channels.red 3 -channels.nir 4 -list Vegetation:NDVI Water:NDWI2"
    eastward = f"-channel 4 {HARALICK} -parameters.xoff 1 -parameters.yoff 0"
    disks = "-channel 4 -structype ball -size 4 -radius 1 -step 2 -profile"
    heatmap = {"INPUT": points, "RADIUS": 1500, "PIXEL_SIZE": 30, "OUTPUT": theirs}

    def on_image(application: str, options: str) -> Command:
        return otb(application, "-in", image, options, "-out", packed(theirs))

    return {
        "composite": Case(ours | {"SCENES": [image, folder / "winter.tif"]}),
        "indices": Case(
            one | {"INDICES": "NDVI,NDWI"}, "OTB", [on_image("RadiometricIndices", roles)]
        ),
        "components": Case(
            one, "OTB", [on_image("DimensionalityReduction", "-method pca -nbcomp 3")]
        ),
        "texture": Case(
            one | {"BAND": 4, "DIRECTION": "East", "MINIMUM": 0, "MAXIMUM": 2000},
            "OTB",
            [on_image("HaralickTextureExtraction", eastward)],
        ),
        "profiles": Case(
            one | {"BAND": 4, "PROFILES": "Morphological"},
            "OTB",
            [
                on_image("MorphologicalProfilesAnalysis", f"{disks} {kind}")
                for kind in ("opening", "closing")
            ],
        ),
        "wavelets": Case(one, "PyWavelets", [peers.pywavelets(image, theirs)]),
        "segment": Case(one),
        "terrain": Case(
            ours | {"DEM": dem},
            "gdaldem",
            [gdal("gdaldem", mode, dem, theirs, GDAL_FILE) for mode in ("slope", "aspect")],
        ),
        "distance": Case(
            ours | {"INPUT": lines, "SNAP_TO": image},
            "gdal_proximity",
            [
                gdal("gdal_rasterize", "-burn 1 -ot Byte", grid, lines, burnt),
                peers.proximity(burnt, theirs),
            ],
        ),
        "density": Case(
            ours | {"INPUT": points, "SNAP_TO": image, "RADIUS": 1500},
            "QGIS",
            [qgis("qgis:heatmapkerneldensityestimation", **heatmap)],
        ),
    }


def _maps(folder: Path, out: Path) -> dict[str, Case]:
    first, second, third = (folder / f"{name}.tif" for name in ("reference", "moved1", "moved2"))
    zones, ours, theirs = folder / "zones.gpkg", {"OUTPUT": out / "ours.tif"}, out / "theirs.tif"
    samples = {"SAMPLES": folder / "samples.gpkg", "CLASS_FIELD": "class"}
    band = {"INPUT_RASTER": first, "RASTER_BAND": 1}
    recoding = {"TABLE": "0,1,2,1,2,3,2,3,4", "DATA_TYPE": 0, "OUTPUT": theirs}
    recoding["CREATION_OPTIONS"] = "TILED=YES|COMPRESS=DEFLATE|ZLEVEL=1"
    majority = "-io.in", first, "-ip.radius 2 -io.out", packed(theirs)
    votes = "-il", first, second, third, "-out", packed(theirs), "uint8"
    pairs = "-il", first, second, "-exp 100*im1b1+im2b1 -out", packed(theirs), "uint16"
    against = "-in", second, "-ref raster -ref.raster.in", first, "-out", out / "theirs.csv"
    matrix = otb("ComputeConfusionMatrix", *against)
    count = qgis("native:rasterlayeruniquevaluesreport", INPUT=second)

    def histogram(name: str) -> list[Command]:
        return [qgis("native:zonalhistogram", **band, INPUT_VECTOR=zones, OUTPUT=out / name)]

    return {
        "harmonise": Case(
            ours | {"MAP": first, "LEGEND": "CLCD"},
            "QGIS",
            [qgis("native:reclassifybytable", **band, **recoding)],
        ),
        "smooth": Case(
            ours | {"INPUT": first}, "OTB", [otb("ClassificationMapRegularization", *majority)]
        ),
        "combine": Case(
            ours | {"MAPS": [first, second, third]}, "OTB", [otb("FusionOfClassifications", *votes)]
        ),
        "vote": Case(
            {"MAP": first, "ZONES": zones, "OUTPUT": out / "ours.gpkg"},
            "QGIS",
            histogram("theirs.gpkg"),
        ),
        "areas": Case(
            {"MAP": first, "ZONES": zones, "OUTPUT": out / "ours.csv"},
            "QGIS",
            histogram("theirs.csv"),
        ),
        "change": Case(
            ours | {"BEFORE": first, "AFTER": second, "TABLE": out / "ours.csv"},
            "OTB",
            [otb("BandMath", *pairs), matrix],
        ),
        "compare": Case({"MAPS": [first, second]}, "OTB", [matrix]),
        "sample": Case({"MAP": first, "OUTPUT": out / "ours.gpkg"}),
        "assess": Case(samples | {"MAP": second, "ASSESSMENT": out / "a.json"}, "QGIS", [count]),
        "export": Case({"INPUT": out / "a.json", "TABLES": out / "ours.xlsx"}),
        "legend": Case({"LEGEND": "CLCD", "OUTPUT": out / "ours.csv"}),
        "parceltables": Case({"WIDTHS": out / "ours.csv"}),
    }


def photo_cases(count: int, out: Path) -> dict[str, Case]:
    """Each has its own copies of about `count` photos, so that none finds another's vectors."""
    scenes = sorted((DATA / "scenes").glob("*/*/*"))
    lucas = sorted((DATA / "lucas/photos").iterdir())
    root, ours = out / f"{count} photos", {"OUTPUT": out / "ours.gpkg"}
    for name in ("label", "train"):
        for photo in scenes[:: len(scenes) // count]:
            (folder := root / name / photo.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(photo, folder)
    (root / "verify").mkdir(exist_ok=True)
    header, *rows = (DATA / "lucas/photos.csv").read_text().splitlines()
    lines = [header]
    for turn in range(-(-count // len(lucas))):
        for photo in lucas:
            shutil.copy(photo, root / "verify" / (name := f"{turn}-{photo.name}"))
            lines += [row.replace(photo.name, name) for row in rows if photo.name in row]
    (root / "verify.csv").write_text("\n".join(lines))
    located = {"PHOTOS": root / "verify", "PHOTO_TABLE": root / "verify.csv", "MIN_CONFIDENCE": 0.5}
    return {
        "labelphotos": Case(ours | {"PHOTOS": root / "label"}),
        "trainphotos": Case({"PHOTOS": root / "train", "MODEL": out / "ours.lwmodel"}),
        "verifymap": Case(
            ours | located | {"MAP": DATA / "lucas/modis.tif", "LEGEND": "MODIS IGBP"}
        ),
    }


def _add_layers(folder: Path, side: int) -> None:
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
