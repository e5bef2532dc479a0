"""How the CPU time grows with ten times the polygons, points, zones, vertices or classes.

Each case writes its inputs at a scale of 1 or 10, and gives the algorithm to run on them. The runs
share one process, so that no start-up time hides the growth.
"""

import contextlib
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import rasterio
import shapely
from affine import Affine

import landweave
import landweave.api

type Run = tuple[str, dict[str, Any]]
_CRS, _WEST, _SOUTH, _SIDE = "EPSG:32633", 500_000, 5_000_000, 10_000


def _layer(path: str, shapes: Any, classes: int = 5) -> str:
    shapes = shapely.transform(np.atleast_1d(shapes), lambda xy: np.add(xy, (_WEST, _SOUTH)))
    codes = np.random.default_rng(len(shapes)).integers(1, classes + 1, len(shapes))
    Path(path).unlink(missing_ok=True)
    wkb = shapely.to_wkb(shapes)
    pyogrio.raw.write(path, wkb, [codes], ["class"], geometry_type="Unknown", crs=_CRS)
    return path


def _raster(classes: int = 5, path: str = "map.tif", side: int = 1000) -> str:
    codes = np.random.default_rng(0).integers(1, classes + 1, (side // 10, side // 10), np.uint8)
    transform = Affine(_SIDE / side, 0, _WEST, 0, -_SIDE / side, _SOUTH + _SIDE)
    with rasterio.open(path, "w", "GTiff", side, side, 1, _CRS, transform, "uint8") as file:
        file.write(codes.repeat(10, axis=0).repeat(10, axis=1), 1)
    return path


def _squares(count: int, filled: float = 1) -> Any:
    across = round(count**0.5)
    x, y = np.indices((across, across)).reshape(2, -1) + (1 - filled) / 2
    return shapely.box(*(np.array([x, y, x + filled, y + filled]) * _SIDE / across))


def _holed(count: int) -> Any:
    """Patches, and the background that has a hole for each, as in a traced raster."""
    patches = _squares(count, 0.5)
    frame = shapely.box(0, 0, _SIDE, _SIDE).exterior
    return np.r_[[shapely.Polygon(frame, shapely.get_exterior_ring(patches))], patches]


def _wavy(vertices: int) -> Any:
    turn = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    radius = _SIDE * (0.45 + 0.02 * np.sin(50 * turn))
    return shapely.Polygon(_SIDE / 2 + radius[:, None] * np.c_[np.cos(turn), np.sin(turn)])


def _points(count: int, classes: int = 5) -> str:
    xy = np.random.default_rng(1).uniform(0, _SIDE, (count, 2))
    return _layer("points.gpkg", shapely.points(xy), classes)


def _areas(source: str, zones: Any = None) -> Run:
    given = {} if zones is None else {"ZONES": _layer("zones.gpkg", zones)}
    return "areas", {"MAP": source, "OUTPUT": "areas.csv", **given}


def _assess(source: str, points: str) -> Run:
    return "assess", {"MAP": source, "SAMPLES": points, "CLASS_FIELD": "class"}


def _vote(source: str, zones: Any) -> Run:
    outputs = {"OUTPUT": "voted.gpkg", "RASTER": "voted.tif"}
    return "vote", {"MAP": source, "ZONES": _layer("zones.gpkg", zones), **outputs}


def _masked(shapes: Any) -> Run:
    return "smooth", {"INPUT": _raster(), "MASK": _layer("mask.gpkg", shapes), "OUTPUT": "s.tif"}


def _combined(shapes: Any, mask: Any) -> Run:
    maps = [_raster(), _layer("map.gpkg", shapes)]
    return "combine", {"MAPS": maps, "MASK": _layer("mask.gpkg", mask), "OUTPUT": "c.tif"}


def _regions(vertices: int, points: int) -> Run:
    return "train", {
        "IMAGES": [_raster()],
        "SAMPLES": _points(points, 2),
        "CLASS_FIELD": "class",
        "REGIONS": _layer("regions.gpkg", _wavy(vertices)),
        "LEARNER_OPTIONS": "n_estimators=5",
        "MODEL": "model.lwmodel",
    }


def _parcels(count: int, vertices: int) -> Run:
    return "parcels", {
        "ROADS": [_layer("roads.gpkg", shapely.get_exterior_ring(_squares(100)))],
        "BUILT_UP": _layer("land.gpkg", _squares(count, 0.9)),
        "MASK": _layer("mask.gpkg", _wavy(vertices)),
        "OUTPUT": "parcels.gpkg",
    }


def _distance(shapes: Any) -> Run:
    return "distance", {"INPUT": _drawn(shapes), "SNAP_TO": _raster(), "OUTPUT": "d.tif"}


def _drawn(shapes: Any) -> str:
    return _layer("map.gpkg", shapes)


CASES: dict[str, Callable[[int], Run]] = {
    "areas, squares": lambda n: _areas(_drawn(_squares(5000 * n))),
    "areas, patches in holes": lambda n: _areas(_drawn(_holed(2000 * n))),
    "areas, patches on a background": lambda n: _areas(
        _drawn(np.r_[_squares(1), _squares(2000 * n, 0.5)])
    ),
    "areas, squares in one zone of many vertices": lambda n: _areas(
        _drawn(_squares(5000 * n)), _wavy(2000 * n)
    ),
    "areas, patches in holes, by zones": lambda n: _areas(
        _drawn(_holed(1000 * n)), _squares(300 * n)
    ),
    "areas, a raster by zones": lambda n: _areas(_raster(), _squares(5000 * n)),
    "areas, a raster in one zone of many vertices": lambda n: _areas(_raster(), _wavy(50_000 * n)),
    "assess, patches in holes, and points": lambda n: _assess(
        _drawn(_holed(2000 * n)), _points(2000 * n)
    ),
    "assess, a multipolygon for each class, and points": lambda n: _assess(
        _drawn([shapely.multipolygons(_squares(2000 * n, 0.9)[at::5]) for at in range(5)]),
        _points(2000 * n),
    ),
    "assess, classes and points": lambda n: _assess(_raster(25 * n), _points(2000 * n, 25 * n)),
    "vote, a raster by zones": lambda n: _vote(_raster(), _squares(2000 * n)),
    "vote, patches in holes, by zones": lambda n: _vote(
        _drawn(_holed(1000 * n)), _squares(300 * n)
    ),
    "smooth, polygons of MASK": lambda n: _masked(_squares(2000 * n, 0.5)),
    "smooth, vertices of MASK": lambda n: _masked(_wavy(20_000 * n)),
    "smooth, classes": lambda n: ("smooth", {"INPUT": _raster(10 * n), "OUTPUT": "s.tif"}),
    "combine, squares and vertices of MASK": lambda n: _combined(
        _squares(2000 * n), _wavy(2000 * n)
    ),
    "combine, squares and polygons of MASK": lambda n: _combined(
        _squares(1000 * n), _squares(500 * n, 0.5)
    ),
    "areas, zones that are merged by name": lambda n: (
        "areas",
        {**_areas(_raster(), _squares(2000 * n))[1], "ZONE_FIELD": "class"},
    ),
    "distance, patches in holes": lambda n: _distance(_holed(2000 * n)),
    "parcels, built-up patches and vertices of MASK": lambda n: _parcels(500 * n, 2000 * n),
    "train, points and vertices of REGIONS": lambda n: _regions(10_000 * n, 500 * n),
}


def _seconds(name: str, inputs: dict[str, Any]) -> float:
    start = time.process_time()
    landweave.api.run(name, inputs, landweave.Feedback(info=len, warn=len))
    return time.process_time() - start


def scaling(folder: Path, word: str = "") -> None:
    """Print the ratio of each case that has the word in its name."""
    with contextlib.chdir(folder):
        for title, case in CASES.items():
            if word in title:
                run = case(1)
                small = min(_seconds(*run) for _ in range(3))
                run = case(10)
                large = min(_seconds(*run) for _ in range(2))
                print(
                    f"{title}: {small:.2f} s to {large:.2f} s, {large / small:.1f} times",
                    flush=True,
                )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        scaling(Path(scratch), *sys.argv[1:])
