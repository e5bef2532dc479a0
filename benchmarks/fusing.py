"""Map fusion, against gdalwarp with scikit-learn, and on Bavaria."""

import json
import time
from pathlib import Path

import numpy as np
import pyogrio
import rasterio
from peers import gdal
from rasterio.warp import transform
from scenes import DATA, ENV, TRANSFORM, class_mosaic, write, write_points
from sklearn.neural_network import MLPClassifier
from timing import algorithm, command, cores, report

import landweave
from landweave.core.parallel import single_threaded

_SIDE, _PART = 10_000, 10
_WARP = gdal("gdalwarp")
_FILE = ["-co", "TILED=YES", "-co", "COMPRESS=DEFLATE", "-co", "ZLEVEL=1"]
_GRIDS = {"degrees": ("EPSG:4326", 0.0004), "albers": ("EPSG:5070", 100)}


def sources() -> Path:
    """Three maps with their own errors, in patches; and two of them again on other grids."""
    folder = ENV / "bench" / "maps"
    if (folder / "samples.gpkg").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    truth, random = class_mosaic(_SIDE), np.random.default_rng(0)
    for name in ("utm", *_GRIDS):
        wrong = (
            random.integers(35, size=(_SIDE // 4,) * 2, dtype=np.uint8).repeat(4, 0).repeat(4, 1)
        )
        write(folder / f"{name}-same.tif", np.where(wrong < 7, wrong + 1, truth)[None], ("class",))
    for name, (crs, size) in _GRIDS.items():
        files = folder / f"{name}-same.tif", folder / f"{name}.tif"
        command([*_WARP, "-t_srs", crs, "-tr", size, size, *_FILE, *files])
    rows, cols = random.integers(_SIDE, size=(2, 6000))
    write_points(folder / "samples.gpkg", rows, cols, truth[rows, cols])
    return folder


def network_seconds(maps: list[Path]) -> float:
    """Reading, one-hot coding and `predict` on a tenth of the rows, scaled. Training is free."""
    one_hot = np.eye(8, dtype=np.float32)[:, 1:]

    def rows(first: int) -> np.ndarray:
        parts = [file.read(1, window=((first, first + 2), (0, _SIDE))).ravel() for file in files]
        return np.hstack([one_hot[part] for part in parts])

    files = [rasterio.open(path) for path in maps]
    some = rows(0)
    network = MLPClassifier((64, 32), max_iter=3).fit(some, some[:, :7].argmax(axis=1))
    with cores(1), single_threaded():
        start = time.perf_counter()
        for first in range(0, _SIDE // _PART, 2):
            network.predict(rows(first))
        return (time.perf_counter() - start) * _PART


def fusion(out: Path) -> None:
    folder, ours = sources(), {"OUTPUT": out / "ours.tif"}
    maps = [folder / "utm-same.tif", *(folder / f"{name}.tif" for name in _GRIDS)]
    (west, north), (east, south) = TRANSFORM @ (0, 0), TRANSFORM @ (_SIDE, _SIDE)
    onto = ["-t_srs", "EPSG:32617", "-tr", 30, 30, "-te", west, south, east, north, *_FILE]
    warping = sum(command([*_WARP, *onto, path, out / path.name]).seconds for path in maps[1:])
    theirs = warping + network_seconds([maps[0], *(out / path.name for path in maps[1:])])
    job = ours | {"MAPS": maps, "SAMPLES": folder / "samples.gpkg", "CLASS_FIELD": "class"}
    job["EXTENT"] = f"{west},{east},{south},{north} [EPSG:32617]"
    for through in ("landweave", "qgis_process"):
        report(
            f"fusemaps, {through}",
            algorithm("fusemaps", job, through),
            "gdalwarp and the MLP",
            theirs,
        )


def water_kept(path: Path) -> list[float]:
    """The share of CORINE's rivers, and of its lakes, that a fused map has as water."""
    with rasterio.open(DATA / "bavaria" / "corine.tif") as corine, rasterio.open(path) as fused:
        codes, mapped, kept = corine.read(1), fused.read(1), []
        for code in (511, 512):
            rows, cols = np.nonzero(codes == code)
            x, y = transform(corine.crs, fused.crs, *(corine.transform @ (cols + 0.5, rows + 0.5)))
            cols, rows = ~fused.transform @ (np.array(x), np.array(y))
            kept.append(float(np.mean(mapped[rows.astype(int), cols.astype(int)] == 7)))
    return kept


def rivers(out: Path) -> None:
    """Map all of Bavaria, from all the points and from either half of them."""
    folder = DATA / "bavaria"
    meta, _, shapes, columns = pyogrio.raw.read(folder / "lucas.gpkg")
    for name, part in (("All", np.s_[:]), ("Even", np.s_[::2]), ("Odd", np.s_[1::2])):
        points = out / f"{name}.gpkg"
        own = shapes[part], [column[part] for column in columns], meta["fields"]
        pyogrio.raw.write(points, *own, geometry_type="Point", crs=meta["crs"])
        found = landweave.fusemaps(
            MAPS=[folder / f"{name}.tif" for name in ("corine", "cci", "glc2000", "forest")],
            SAMPLES=points,
            CLASS_FIELD="class",
            OUTPUT=out / "map.tif",
            feedback=landweave.Feedback(len, len),
        )
        print(
            "{} points: agreement {:.1%}, rivers kept {:.1%}, lakes kept {:.1%}".format(
                name, found["OVERALL_ACCURACY"], *water_kept(out / "map.tif")
            )
        )


def bavaria(out: Path) -> None:
    folder = DATA / "bavaria"
    job = {
        "MAPS": [folder / f"{name}.tif" for name in ("corine", "cci", "glc2000", "forest")],
        "SAMPLES": folder / "lucas.gpkg",
        "CLASS_FIELD": "class",
        "EXTENT": "11,11.1,49,49.1",
        "OUTPUT": out / "map.tif",
        "ASSESSMENT": out / "a.json",
    }
    for name, more in (
        ("Maps", {}),
        ("With factors", {"FACTORS": folder / "dem.tif", "DISTANCE_TO": folder / "roads.gpkg"}),
    ):
        rows = []
        for seed in range(5):
            landweave.fusemaps(**job, **more, SEED=seed, feedback=landweave.Feedback(len, len))
            found = json.loads(job["ASSESSMENT"].read_text())
            ladder = {row["name"]: row["overall_accuracy"] for row in found["sections"][0]["rows"]}
            rows.append(ladder | {"Fused map, all samples": found["overall_accuracy"]})
        for key in rows[0]:
            values = [100 * row[key] for row in rows]
            print(f"{name}, {key}: {np.mean(values):.1f} ({min(values):.1f} to {max(values):.1f})")
