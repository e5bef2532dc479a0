"""What the starts with few labels or none are worth. A reference map stands in for the user.

It needs ../shared/data.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyogrio
import rasterio
import shapely
from scenes import DATA, NORTH_CAROLINA, scene, write_points
from sklearn.cluster import KMeans
from sklearn.metrics import f1_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.preprocessing import scale
from timing import algorithm

import landweave
from landweave.core.arrays import Array

SEEDS = range(5)
QUIET = landweave.Feedback(len, len)


class Site(NamedTuple):
    name: str
    images: list[Path]
    reference: Path
    truth: Array
    """0 where the reference or an image has no data."""
    profile: dict

    def write_samples(self, path: Path, pixels: Array) -> dict[str, object]:
        path.unlink(missing_ok=True)
        place = self.profile["transform"], self.profile["crs"].to_wkt()
        write_points(path, *pixels.T, self.truth[*pixels.T], *place)
        return {"SAMPLES": path, "CLASS_FIELD": "class"}

    def read_pixels(self, path: Path) -> Array:
        xy = shapely.get_coordinates(shapely.from_wkb(pyogrio.raw.read(path)[2]))
        return np.column_stack(rasterio.transform.rowcol(self.profile["transform"], *xy.T))

    def score(self, samples: Path, seed: int) -> Array:
        """Map with the defaults. Give accuracy and macro F1 on the pixels without a sample."""
        given = {"SAMPLES": samples, "CLASS_FIELD": "class", "OUTPUT": samples.with_name("map.tif")}
        landweave.mapregion(IMAGES=self.images, **given, SEED=seed, feedback=QUIET)
        tested = self.truth > 0
        tested[*self.read_pixels(samples).T] = False
        truth, mapped = self.truth[tested], _read(given["OUTPUT"])[0][tested]
        return 100 * np.r_[np.mean(truth == mapped), f1_score(truth, mapped, average="macro")]


def sites() -> Iterator[Site]:
    for name, images, reference in (
        ("North Carolina", [NORTH_CAROLINA / "landsat_multiband.tif"], "strata.tif"),
        ("Slovenia", [DATA / f"slovenia/scene_{n}.tif" for n in (1, 4, 5)], "reference.tif"),
    ):
        with rasterio.open(images[0].with_name(reference)) as file:
            truth, profile = file.read(1, masked=True).filled(0).astype(np.uint8), file.profile
        with rasterio.open(images[0]) as file:
            truth[~file.read_masks().all(axis=0)] = 0
        profile |= {"dtype": "uint8", "nodata": 0}
        yield Site(name, images, images[0].with_name(reference), truth, profile)


def suggested(site: Site, out: Path, seed: int, size: int = 20, total: int = 200) -> Path:
    """Label in rounds, from no samples. A point without a reference is skipped, and counts."""
    pixels, samples, given = np.empty((0, 2), int), out / "samples.gpkg", {}
    for _ in range(total // size):
        given |= {"SIZE": size, "SEED": seed, "OUTPUT": out / "next.gpkg"}
        landweave.suggest(IMAGES=site.images, **given, feedback=QUIET)
        pixels = np.r_[pixels, site.read_pixels(out / "next.gpkg")]
        labels = site.truth[*pixels.T]
        given = site.write_samples(samples, pixels[labels > 0])
    return samples


def suggestions(out: Path) -> None:
    for site in sites():
        runs: dict[str, list[Array]] = {}
        for seed in SEEDS:
            pixels = np.random.default_rng(seed).permutation(np.argwhere(site.truth))
            for count in (200, 500):
                site.write_samples(out / "random.gpkg", pixels[:count])
                runs.setdefault(f"{count} random", []).append(site.score(out / "random.gpkg", seed))
            runs.setdefault("200 suggested", []).append(
                site.score(suggested(site, out, seed), seed)
            )
        _print(site, runs)


def clusters(out: Path) -> None:
    """Purity: the share of pixels in their cluster's commonest class."""
    for site in sites():
        known = site.truth > 0
        bands = np.concatenate([_read(path) for path in site.images])[:, known].T.astype(float)
        runs: dict[str, list[Array]] = {}
        for seed in SEEDS:
            landweave.cluster(IMAGES=site.images, SEED=seed, OUTPUT=out / "c.tif", feedback=QUIET)
            for name, labels in {
                "cluster": _read(out / "c.tif")[0][known],
                "k-means": KMeans(20, random_state=seed).fit_predict(bands),
                "k-means, standardised": KMeans(20, random_state=seed).fit_predict(scale(bands)),
            }.items():
                commonest = contingency_matrix(site.truth[known], labels).max(axis=0)
                runs.setdefault(name, []).append(np.array([100 * commonest.sum() / known.sum()]))
        _print(site, runs)


def large_clusters(out: Path) -> None:
    for side in (2500, 10_000):
        inputs = {"IMAGES": [scene(side) / "summer.tif"], "OUTPUT": out / "c.tif"}
        print(f"cluster, {side**2 / 1e6:.0f} Mpx: {algorithm('cluster', inputs, count=2)}")


def spoilt(truth: Array, seed: int) -> Array:
    """Give patches another class each, at random, until a fifth of the area is wrong.

    A patch is the part of one class in a square, of which 14 fit along the map.
    """
    rng, wrong = np.random.default_rng(seed), truth.copy()
    down, across = np.indices(truth.shape) // (max(truth.shape) // 14)
    patches, classes = (down * 100 + across) * 256 + truth, np.unique(truth[truth > 0])
    for patch in rng.permutation(np.unique(patches[truth > 0])):
        wrong[patches == patch] = rng.choice(classes[classes != patch % 256])
        if np.count_nonzero(wrong != truth) >= np.count_nonzero(truth) / 5:
            break
    return wrong


def wrong_maps(out: Path) -> None:
    for site in sites():
        runs: dict[str, list[Array]] = {}
        for seed in SEEDS:
            for name, codes in {
                "right": site.truth,
                "a fifth wrong": spoilt(site.truth, seed),
            }.items():
                with rasterio.open(out / "old.tif", "w", **site.profile) as file:
                    file.write(codes, 1)
                given = {"MAP": out / "old.tif", "SEED": seed, "OUTPUT": out / "taken.gpkg"}
                landweave.samplesfrommap(IMAGES=site.images, **given, feedback=QUIET)
                runs.setdefault(name, []).append(site.score(out / "taken.gpkg", seed))
        _print(site, runs)


def _read(path: Path) -> Array:
    with rasterio.open(path) as file:
        return file.read()


def _print(site: Site, runs: dict[str, list[Array]]) -> None:
    for name, own in runs.items():
        figures = zip(np.mean(own, axis=0), np.std(own, axis=0, ddof=1), strict=True)
        print(
            f"| {site.name} | {name} |", " | ".join(f"{m:.1f} ± {s:.1f}" for m, s in figures), "|"
        )
