"""A job for every algorithm, at any size, and its peer's commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from layers import corrections, dated_scenes, layers, town
from peers import (
    FOREST,
    GDAL_FILE,
    HARALICK,
    Command,
    Part,
    gdal,
    otb,
    packed,
    proximity,
    scaled,
    script,
)
from scenes import TRANSFORM

_MOST_DATED = 2304  # pixels a side
_EASTWARD = f"-channel 4 {HARALICK} -parameters.xoff 1 -parameters.yoff 0"


class Case(NamedTuple):
    inputs: dict[str, object]
    peer: str = ""
    commands: Sequence[Command | Part] = ()
    tools: Sequence[tuple[str, dict[str, object]]] = ()
    """The algorithms of QGIS that are the peer, with their inputs."""


def cases(side: int, out: Path) -> dict[str, Case]:
    """Name each by its algorithm, and order them so that each finds what it needs of the others."""
    groups = (_regional, _methods, _parcels, _starts, _features, _maps, _assessing)
    return {name: case for group in groups for name, case in group(side, out).items()}


def _regional(side: int, out: Path) -> dict[str, Case]:
    image, later, points = _files(side, "summer.tif winter.tif samples.gpkg")
    ours, model, forest = {"OUTPUT": out / "ours.tif"}, out / "train.lwmodel", out / "forest.txt"
    samples, images = {"SAMPLES": points, "CLASS_FIELD": "class"}, {"IMAGES": [image]}
    as_otb = {"LEARNER": "Random forest", "SPLIT": "Random 70/30 split"}
    as_otb["LEARNER_OPTIONS"] = "n_estimators=100, max_depth=12"

    def learn(*options: object) -> Command:
        return otb("TrainImagesClassifier", "-io.il", image, "-io.vd", points, FOREST, *options)

    def apply(path: Path) -> Command | Part:
        return _classified(path, forest, side, 768, out)

    trained, peer = learn("-io.out", forest), "OTB's forest"
    return {
        "mapregion": Case(ours | samples | images, peer, [trained, apply(image)]),
        "train": Case(samples | images | {"MODEL": model}, peer, [trained]),
        "train as OTB": Case(
            samples | images | as_otb | {"MODEL": out / "ours.lwmodel"},
            "The same, on all samples",
            [learn("-sample.vtr 0 -io.out", out / "theirs.txt")],
        ),
        "classify": Case(ours | images | {"MODEL": model}, peer, [apply(image)]),
        "mapchange": Case(
            ours | samples | {"BEFORE": [image], "AFTER": [later]},
            f"{peer}, twice",
            [trained, apply(image), apply(later)],
        ),
    }


def _methods(side: int, out: Path) -> dict[str, Case]:
    image, thermal, points = _files(side, "summer.tif thermal.tif samples.gpkg")
    given = {"SAMPLES": points, "CLASS_FIELD": "class", "OUTPUT": out / "ours.tif"}
    fine, stack, spread = out / "fine.tif", out / "stack.tif", out / "spread.xml"
    svm, network, maps = out / "svm.txt", out / "network.pickle", "moved1.tif moved2.tif"
    data = "-io.il", stack, "-io.vd", points, "-io.imstat", spread, "-io.out", svm
    kernel = "-classifier libsvm -classifier.libsvm.k rbf -classifier.libsvm.gamma 0.2"
    two_sensors = [
        otb("Superimpose", "-inr", image, "-inm", thermal, "-out", fine, "uint16"),
        otb("ConcatenateImages", "-il", image, fine, "-out", stack, "uint16"),
        otb("ComputeImagesStatistics", "-il", stack, "-out.xml", spread),
        otb("TrainImagesClassifier", *data, kernel, "-sample.vfn class -sample.bm 0 -sample.mt -1"),
        _classified(stack, svm, side, 384, out, "-imstat", spread),
        _mean_shift(side, out),
    ]
    fusing = [
        script("fit_fusion", network, points, *_files(side, maps)),
        scaled(lambda n: script("fuse", network, out / "theirs.tif", *_files(n, maps)), side, 4608),
    ]
    return {
        "mapopticalthermal": Case(
            given | {"OPTICAL": image, "THERMAL": thermal}, "OTB's SVM, mean shift", two_sensors
        ),
        "fusemaps": Case(given | {"MAPS": _files(side, maps)}, "scikit-learn's MLP", fusing),
    }


def _parcels(side: int, out: Path) -> dict[str, Case]:
    image, points, zones = _files(side, "summer.tif samples.gpkg zones.gpkg")
    (roads, outline), ours = town(side), {"OUTPUT": out / "ours.gpkg"}
    given = ours | {"PARCELS": zones, "IMAGES": [image], "MODEL": out / "parcels.lwmodel"}
    textures, forest = out / "textures.tif", out / "forest.pickle"
    texture = otb("HaralickTextureExtraction", "-in", image, _EASTWARD, "-out", textures)
    learn = script("fit_parcels", forest, points, zones, image, textures)
    vote = script("classify_parcels", forest, out / "theirs.gpkg", zones, image, textures)
    streets, blocks = out / "theirs.streets.gpkg", out / "theirs.blocks.gpkg"
    widened = {"INPUT": roads, "DISTANCE": 5, "SEGMENTS": 2, "DISSOLVE": True, "OUTPUT": streets}
    cutting = [
        ("native:buffer", widened),
        ("native:difference", {"INPUT": outline, "OVERLAY": streets, "OUTPUT": blocks}),
        ("native:multiparttosingleparts", {"INPUT": blocks, "OUTPUT": out / "theirs.gpkg"}),
    ]
    samples, peer = {"SAMPLES": points, "CLASS_FIELD": "class"}, "OTB, scikit-learn"
    return {
        "mapparcels": Case(given | samples, peer, [texture, learn, vote]),
        "classifyparcels": Case(given, peer, [texture, vote]),
        "parcels": Case(ours | {"ROADS": [roads], "BUILT_UP": outline}, "QGIS", tools=cutting),
    }


def _starts(side: int, out: Path) -> dict[str, Case]:
    image, points, classes = _files(side, "summer.tif samples.gpkg reference.tif")
    images, raster, layer = {"IMAGES": [image]}, out / "theirs.tif", out / "theirs.gpkg"
    drawn, copy = corrections(side), out / "corrected.tif"
    return {
        "suggest": Case(
            images | {"SAMPLES": points, "CLASS_FIELD": "class", "OUTPUT": out / "ours.gpkg"},
            "scikit-learn",
            [script("suggest", image, points, layer)],
        ),
        "cluster": Case(
            images | {"OUTPUT": out / "ours.tif"},
            "scikit-learn",
            [script("cluster", image, raster)],
        ),
        "samplesfrommap": Case(
            images | {"MAP": classes, "OUTPUT": out / "ours.gpkg"},
            "scikit-learn",
            [script("samplesfrommap", classes, image, layer)],
        ),
        "correct": Case(
            {"MAP": classes, "CORRECTIONS": drawn, "CLASS_FIELD": "class"}
            | {"OUTPUT": out / "ours.tif"},
            "gdal_rasterize",
            [["cp", classes, copy], gdal("gdal_rasterize", "-a class", drawn, copy)],
        ),
    }


def _features(side: int, out: Path) -> dict[str, Case]:
    image, dem, points, lines = _files(side, "summer.tif dem.tif samples.gpkg lines.gpkg")
    ours, theirs, burnt = {"OUTPUT": out / "ours.tif"}, out / "theirs.tif", out / f"{side}.tif"
    one, dated = ours | {"INPUT": image}, dated_scenes(min(side, _MOST_DATED))
    (west, north), (east, south) = TRANSFORM @ (0, 0), TRANSFORM @ (side, side)
    grid = f"-te {west} {south} {east} {north} -tr 30 30"
    roles = "-channels.green 2 -channels.red 3 -channels.nir 4 -list Vegetation:NDVI Water:NDWI2"
    disks = "-channel 4 -structype ball -size 4 -radius 1 -step 2 -profile"
    heatmap = {"INPUT": points, "RADIUS": 1500, "PIXEL_SIZE": 30, "OUTPUT": theirs}

    def on_image(application: str, options: str, corner: int | None = None) -> Command:
        return otb(application, "-in", image, options, "-out", packed(theirs, corner))

    return {
        "composite": Case(
            ours | {"SCENES": sorted(dated.glob("*.tif"))},
            "NumPy",
            [script("composite", dated, theirs)],
        ),
        "indices": Case(
            one | {"INDICES": "NDVI,NDWI"}, "OTB", [on_image("RadiometricIndices", roles)]
        ),
        "components": Case(
            one, "OTB", [on_image("DimensionalityReduction", "-method pca -nbcomp 3")]
        ),
        "texture": Case(
            one | {"BAND": 4, "DIRECTION": "East", "MINIMUM": 0, "MAXIMUM": 2000},
            "OTB",
            [scaled(lambda n: on_image("HaralickTextureExtraction", _EASTWARD, n), side, 1024)],
        ),
        "profiles": Case(
            one | {"BAND": 4, "PROFILES": "Morphological"},
            "OTB",
            [
                on_image("MorphologicalProfilesAnalysis", f"{disks} {kind}")
                for kind in ("opening", "closing")
            ],
        ),
        "wavelets": Case(
            one,
            "PyWavelets",
            [scaled(lambda n: script("wavelets", *_files(n, "summer.tif"), theirs), side, 2304)],
        ),
        "segment": Case(one, "OTB's mean shift", [_mean_shift(side, out)]),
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
                proximity(burnt, theirs),
            ],
        ),
        "density": Case(
            ours | {"INPUT": points, "SNAP_TO": image, "RADIUS": 1500},
            "QGIS",
            tools=[("qgis:heatmapkerneldensityestimation", heatmap)],
        ),
    }


def _maps(side: int, out: Path) -> dict[str, Case]:
    first, second, third, zones = _files(side, "reference.tif moved1.tif moved2.tif zones.gpkg")
    ours, theirs = {"OUTPUT": out / "ours.tif"}, out / "theirs.tif"
    band = {"INPUT_RASTER": first, "RASTER_BAND": 1}
    recoding = {"TABLE": [0, 1, 2, 1, 2, 3, 2, 3, 4], "DATA_TYPE": 0, "OUTPUT": theirs}
    recoding["CREATION_OPTIONS"] = "TILED=YES|COMPRESS=DEFLATE|ZLEVEL=1"
    majority = "-io.in", first, "-ip.radius 2 -io.out", packed(theirs)
    votes = "-il", first, second, third, "-out", packed(theirs), "uint8"

    def zonal(suffix: str) -> Case:
        histogram = band | {"INPUT_VECTOR": zones, "OUTPUT": theirs.with_suffix(suffix)}
        inputs = {"MAP": first, "ZONES": zones, "OUTPUT": out / f"ours{suffix}"}
        return Case(inputs, "QGIS", tools=[("native:zonalhistogram", histogram)])

    return {
        "harmonise": Case(
            ours | {"MAP": first, "LEGEND": "CLCD"},
            "QGIS",
            tools=[("native:reclassifybytable", band | recoding)],
        ),
        "smooth": Case(
            ours | {"INPUT": first}, "OTB", [otb("ClassificationMapRegularization", *majority)]
        ),
        "combine": Case(
            ours | {"MAPS": [first, second, third]}, "OTB", [otb("FusionOfClassifications", *votes)]
        ),
        "vote": zonal(".gpkg"),
        "areas": zonal(".csv"),
    }


def _assessing(side: int, out: Path) -> dict[str, Case]:
    first, second, points = _files(side, "reference.tif moved1.tif samples.gpkg")
    pairs = "-il", first, second, "-exp 100*im1b1+im2b1 -out", packed(out / "theirs.tif"), "uint16"
    against = "-in", second, "-ref raster -ref.raster.in", first, "-out", out / "theirs.csv"
    matrix, table = otb("ComputeConfusionMatrix", *against), out / "ours.csv"
    return {
        "change": Case(
            {"BEFORE": first, "AFTER": second, "OUTPUT": out / "ours.tif", "TABLE": table},
            "OTB",
            [otb("BandMath", *pairs), matrix],
        ),
        "compare": Case({"MAPS": [first, second]}, "OTB", [matrix]),
        "sample": Case(
            {"MAP": first, "OUTPUT": out / "ours.gpkg"},
            "NumPy",
            [script("sample", first, out / "theirs.gpkg")],
        ),
        "assess": Case(
            {"MAP": second, "SAMPLES": points, "CLASS_FIELD": "class"}
            | {"ASSESSMENT": out / "a.json"},
            "QGIS",
            tools=[("native:rasterlayeruniquevaluesreport", {"INPUT": second})],
        ),
        "export": Case({"INPUT": out / "a.json", "TABLES": out / "ours.xlsx"}),
        "legend": Case({"LEGEND": "CLCD", "OUTPUT": table}),
        "parceltables": Case({"WIDTHS": table}),
    }


def _files(side: int, names: str) -> list[Path]:
    return [layers(side) / name for name in names.split()]


def _classified(
    image: Path, model: Path, side: int, part: int, out: Path, *options: object
) -> Command | Part:
    def command(corner: int) -> Command:
        theirs = packed(out / "theirs.tif", corner), "uint8"
        return otb("ImageClassifier", "-in", image, "-model", model, *options, "-out", *theirs)

    return scaled(command, side, part)


def _mean_shift(side: int, out: Path) -> Command | Part:
    shift = "-filter.meanshift.ranger 240 -filter.meanshift.minsize 20 -mode raster"
    labels = "-mode.raster.out", packed(out / "theirs.tif"), "uint32"
    return scaled(
        lambda n: otb("Segmentation", "-in", *_files(n, "summer.tif"), shift, *labels), side, 1152
    )
