"""Segmentation against Orfeo ToolBox and GRASS, and attribute profiles against scikit-image."""

import time
from pathlib import Path

import numpy as np
import rasterio
from peers import otb
from scenes import scene, write
from skimage.morphology import area_opening
from timing import algorithm, command, report

import landweave

_SIDE = 1536 + 512


def part(source: Path, target: Path, side: int, bands: list[int] | None = None) -> Path:
    with rasterio.open(source) as image:
        values = image.read(bands, window=((0, side), (0, side)))
    write(target, values, ("",) * len(values))
    return target


def quality(path: Path, truth: np.ndarray) -> tuple[int, float]:
    """The number of objects, and the share of the pixels that have their object's commonest
    class."""
    with rasterio.open(path) as file:
        objects = np.unique(file.read(1), return_inverse=True)[1].ravel()
    counts = np.bincount(objects * 8 + truth.ravel(), minlength=8 * (objects.max() + 1)).reshape(
        -1, 8
    )
    return len(counts), counts.max(axis=1).sum() / truth.size


def segmentation(out: Path) -> None:
    folder = scene(4608)
    image = part(folder / "summer.tif", out / "image.tif", _SIDE)
    with rasterio.open(folder / "reference.tif") as reference:
        truth = reference.read(1, window=((0, _SIDE), (0, _SIDE)))
    shift = "-filter.meanshift.ranger 240 -filter.meanshift.minsize 20 -mode raster"
    labels = "-mode.raster.out", out / "Orfeo ToolBox.tif", "uint32"
    peers = {"Orfeo ToolBox": command(otb("Segmentation", "-in", image, shift, *labels)).seconds}
    script = (
        f"r.in.gdal {image} out=i && g.region raster=i.1 && s=$(date +%s.%N) && "
        "i.segment group=i output=s threshold=0.05 minsize=10 memory=4000 && "
        f"echo $s $(date +%s.%N) > {out}/times && r.out.gdal -c s out={out}/GRASS.tif"
    )
    command(["grass", "--tmp-location", image, "--exec", "sh", "-c", script])
    start, end = map(float, (out / "times").read_text().split())
    for peer, seconds in (peers | {"GRASS": end - start}).items():
        count, purity = quality(out / f"{peer}.tif", truth)
        job = {"INPUT": image, "OUTPUT": out / "ours.tif", "SCALE": 14.0}
        for _ in range(2):  # the number of objects falls nearly with the square of the scale
            job["SCALE"] *= (landweave.segment(**job)["COUNT"] / count) ** 0.52
        report("segment", algorithm("segment", job), peer, seconds)
        print(
            "  objects and purity: {:,} and {:.1%};".format(*quality(job["OUTPUT"], truth)),
            f"{peer} {count:,} and {purity:.1%}",
        )


def seams(out: Path) -> None:
    image = part(scene(13824) / "summer.tif", out / "image.tif", 10_000)
    print(
        "segment, 100 Mpx, two cores:",
        algorithm("segment", {"INPUT": image, "OUTPUT": out / "ours.tif"}, count=2),
    )
    with rasterio.open(out / "ours.tif") as file:
        objects = file.read(1)
    edges = (
        (objects[1:] != objects[:-1]).mean(axis=1)
        + (objects[:, 1:] != objects[:, :-1]).mean(axis=0)
    ) / 2
    lines = np.arange(1, 10_000)
    own = lines % 384 > 0  # the test image has real edges where its patches meet
    print(
        f"  edges on cell borders {edges[own & (lines % 1024 == 0)].mean():.4f}, elsewhere "
        f"{edges[own].mean():.4f}"
    )


def profiles(out: Path) -> None:
    image = part(scene(4608) / "summer.tif", out / "nir.tif", _SIDE, [4])
    job = {"INPUT": image, "OUTPUT": out / "ours.tif"}
    with rasterio.open(image) as file:
        values = file.read(1, window=((0, 1024), (0, 1024)))
        start = time.perf_counter()
    area_opening(values, 100)
    theirs = (time.perf_counter() - start) * (_SIDE / 1024) ** 2
    ours = algorithm("profiles", job | {"PROFILES": "Attribute"})
    report(
        "attribute profiles, each of 16",
        ours._replace(seconds=ours.seconds / 16),
        "scikit-image",
        theirs,
    )
