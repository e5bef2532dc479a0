"""The watershed paper's job at full size; other file layouts; growth; and small jobs."""

import json
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import lightgbm
import numpy as np
import rasterio
from mapping import SIDE, inputs, recipe
from objects import part
from peers import FOREST, HARALICK, gdal, otb
from released import COMMIT, released
from scenes import ENV, TRANSFORM, scene, write_points
from timing import algorithm, best_of, command, cores

import landweave

_SIDE, _SAMPLES, _PART = 12_690, 12_000, 1024  # 161 Mpx


def _extent(side: int) -> str:
    (west, north), (east, south) = TRANSFORM @ (0, 0), TRANSFORM @ (side, side)
    return f"{west},{east},{south},{north} [EPSG:32617]"


def _samples(folder: Path, path: Path, count: int, side: int) -> Path:
    """Five of the seven classes are split by their brightness, which makes twelve."""
    rows, cols = np.random.default_rng(0).integers(side, size=(2, count))
    with (
        rasterio.open(folder / "reference.tif") as classes,
        rasterio.open(folder / "summer.tif") as image,
    ):
        labels, nir = classes.read(1)[rows, cols], image.read(4)[rows, cols]
    for new, old in enumerate((1, 3, 4, 5, 6), 8):
        labels[(labels == old) & (nir > np.median(nir[labels == old]))] = new
    write_points(path, rows, cols, labels)
    return path


def _otb_chain(folder: Path, samples: Path, out: Path) -> float:
    """Texture of each season, and a forest on it with the bands and the DEM. Training is free."""
    files = [
        part(folder / f"{name}.tif", out / f"{name}.tif", _PART)
        for name in ("summer", "winter", "dem")
    ]
    textures = [out / f"texture{season}.tif" for season in (0, 1)]
    stack, forest = out / "stack.tif", out / "forest.txt"
    steps = [
        otb("HaralickTextureExtraction", "-in", file, "-channel 4", HARALICK, "-out", own)
        for file, own in zip(files, textures, strict=False)
    ]
    steps.append(otb("ConcatenateImages", "-il", *files, *textures, "-out", stack))
    total = sum(command(step).seconds for step in steps)
    command(
        otb("TrainImagesClassifier", "-io.il", stack, "-io.vd", samples, FOREST, "-io.out", forest)
    )
    applying = otb("ImageClassifier", "-in", stack, "-model", forest, "-out", out / "otb.tif")
    return (total + command(applying).seconds) / _PART**2


def watershed(out: Path) -> None:
    folder, pixels = scene(3 * SIDE), _SIDE**2
    job = inputs(folder) | {
        "SAMPLES": _samples(folder, out / "samples.gpkg", _SAMPLES, _SIDE),
        "CLASS_FIELD": "class",
    }
    job |= {
        "RECIPE": "Watershed paper",
        "COMPARE": "LightGBM",
        "EXTENT": _extent(_SIDE),
        "OUTPUT": out / "map.tif",
    }
    reported = job | {"REPORT": out / "report.html"}
    for root in (released(), ENV.parent):  # compiles the kernels, and brings the files into memory
        algorithm("mapregion", reported | {"EXTENT": _extent(600)}, "qgis_process", 2, root)
    before = algorithm("mapregion", reported, "qgis_process", 2, released())
    whole, alone = (algorithm("mapregion", reported, "qgis_process", count) for count in (2, 1))
    print(
        f"161 Mpx through qgis_process, two cores: {whole}; {COMMIT} {before}, "
        f"{before.seconds / whole.seconds:.2f}x; one core {alone}, "
        f"{alone.seconds / whole.seconds:.2f}x"
    )

    with rasterio.open(out / "map.tif") as written, cores(2):
        classes = written.read()
        options = written.profile | {"zlevel": 1, "num_threads": 2}
        start = time.perf_counter()
        for file in (*job["IMAGES"], job["DEM"]):
            with rasterio.open(file, num_threads=2) as image:
                for row in range(0, _SIDE, 1024):
                    image.read(window=((row, min(row + 1024, _SIDE)), (0, _SIDE)))
        with rasterio.open(out / "copy.tif", "w", **options) as copy:
            copy.write(classes)
        print(f"  only reading the inputs and writing the map: {time.perf_counter() - start:.1f} s")

    start, own = time.perf_counter(), time.thread_time()
    spent, lines = time.process_time(), []
    feedback = landweave.Feedback(
        lambda text: lines.append((time.perf_counter() - start, text)), len
    )
    boosters, train = [], lightgbm.train

    def kept(
        settings: dict[str, object], rows: lightgbm.Dataset, *rest: int, **more: bool
    ) -> lightgbm.Booster:
        values = rows.data.copy()
        boosters.append((values, train(settings, rows, *rest, **more)))
        return boosters[-1][1]

    with cores(2), mock.patch.object(lightgbm, "train", kept):
        landweave.mapregion(**reported, feedback=feedback)
    own, spent = time.thread_time() - own, time.process_time() - spent
    print(f"  on the main thread: {own:.1f} of {spent:.1f} s of CPU time, {own / spent:.1%}")
    for seconds, text in lines:
        print(f"  in Python, at {seconds:.1f} s: {text[:130]}")
    rows, booster = max(boosters, key=lambda pair: len(pair[0]) == _SAMPLES)
    theirs = best_of(lambda: booster.predict(rows, num_threads=1)) / len(rows) * pixels
    chain = _otb_chain(folder, _samples(folder, out / "near.gpkg", _SAMPLES, _PART), out) * pixels
    for name, seconds in (
        (f"LightGBM's predict, {booster.num_trees()} trees", theirs),
        ("Orfeo ToolBox", chain),
    ):
        print(
            f"  {name}: {seconds:,.0f} s on one core, {seconds / 2 / whole.seconds:.0f}x per core"
        )


def layouts(out: Path) -> None:
    """`indices` on 21 Mpx in each layout, beside reading that file once."""
    image = scene(SIDE) / "summer.tif"
    halves = [out / f"half{n}.tif" for n in (0, 1)]
    forms = {
        "strips.tif": "-co COMPRESS=DEFLATE",
        "image.jp2": "-co QUALITY=100 -co REVERSIBLE=YES",
    }
    for name, options in forms.items():
        command(gdal("gdal_translate", options, image, out / name), count=2)
    for n, half in enumerate(halves):
        window = f"-srcwin {n * SIDE // 2} 0 {SIDE // 2} {SIDE}"
        command(gdal("gdal_translate", forms["strips.tif"], window, image, half))
    command(gdal("gdalbuildvrt", out / "mosaic.vrt", *halves))
    for file in (image, *(out / name for name in (*forms, "mosaic.vrt"))):
        cost = algorithm(
            "indices",
            {
                "INPUT": file,
                "BANDS": "blue,green,red,nir",
                "INDICES": "NDVI",
                "OUTPUT": out / "ours.tif",
            },
        )
        print(
            f"{file.name}: {cost}; reading it "
            f"{best_of(lambda file=file: rasterio.open(file).read(), 1):.2f} s"
        )
    job = {"INPUT": scene(3 * SIDE) / "summer.tif", "WINDOW": 3, "OUTPUT": out / "large.tif"}
    cost = algorithm("wavelets", job, count=2)
    with rasterio.open(job["OUTPUT"]) as written:
        last = written.read(8, window=((3 * SIDE - 9, 3 * SIDE), (3 * SIDE - 9, 3 * SIDE)))
    print(
        f"wavelets, 191 Mpx: {cost}; {job['OUTPUT'].stat().st_size / 1e9:.1f} GB, whose end "
        f"reads: {np.isfinite(last).all()}"
    )


def growth(out: Path) -> None:
    """Ten times the samples, and ten times the pixels."""
    folder = scene(3 * SIDE)
    for count in (5000, 50_000):
        job = {
            "IMAGES": [folder / "summer.tif"],
            "SAMPLES": _samples(folder, out / f"{count}.gpkg", count, _SIDE),
            "CLASS_FIELD": "class",
        }
        print(
            f"train, {count:,} samples:",
            algorithm("train", job | {"MODEL": out / f"{count}.lwmodel"}, count=2),
        )
    for side in (4013, _SIDE):
        job = {
            "IMAGES": [folder / "summer.tif"],
            "MODEL": out / "5000.lwmodel",
            "EXTENT": _extent(side),
            "OUTPUT": out / "map.tif",
        }
        print(f"classify, {side**2 / 1e6:.0f} Mpx:", algorithm("classify", job, count=2))


def instant(out: Path) -> None:
    """A preview of 1 Mpx in the desktop, with 33 features and smoothing; and the plugin's start."""
    folder = scene(SIDE)
    job = inputs(folder) | {
        "EXTENT": _extent(1000),
        "OUTPUT": out / "map.tif",
        "MODEL": out / "m.lwmodel",
    }
    landweave.mapregion(**job | recipe(folder), feedback=landweave.Feedback(len, len))
    algorithm("classify", job, "qgis_process", 2)  # compiles the kernels
    (out / "jobs.json").write_text(json.dumps({"classify": job}, default=str))
    desktop = [sys.executable, ENV.parent / "tools/desktop.py"]
    subprocess.run([*desktop, "table_in_qgis", out / "jobs.json"], check=True, capture_output=True)
    print("Preview:", (out / "jobs.json").read_text())
    subprocess.run([*desktop, "start_in_qgis"], check=True, stderr=subprocess.DEVNULL)
