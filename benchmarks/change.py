"""Planted clearings in Slovenia: change from images, against two maps that are made apart."""

import sys
from pathlib import Path

import numpy as np
import rasterio
from scenes import DATA

import landweave

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from clearings import plant

_FOUR_BANDS = "-,blue,green,red,-,-,-,nir,-,-,-,-,-"
_SEED = 201  # nothing was chosen on these plantings


def _read(path: Path) -> np.ndarray:
    with rasterio.open(path) as raster:
        return raster.read(1)


def clearings(folder: Path) -> None:
    source, quiet = DATA / "slovenia", landweave.Feedback(lambda _: None, lambda _: None)
    after, out, changed = (folder / f"{name}.tif" for name in ("after", "out", "changed"))
    given = {"SAMPLES": source / "reference.gpkg", "CLASS_FIELD": "class", "OUTPUT": out}
    scores: dict[str, list[tuple[float, float]]] = {}
    for turn, (first, second) in enumerate([(1, 4), (1, 5), (4, 5)]):
        before = source / f"scene_{first}.tif"
        planted = plant(source, second, after, seed=_SEED + turn)
        found, dates = {}, {"BEFORE": before, "AFTER": after, "CHANGED": changed}
        for name, bands in ("mapchange", None), ("mapchange, 10 m bands", _FOUR_BANDS):
            landweave.api.run("mapchange", given | dates | {"BANDS": bands}, quiet)
            found[name] = _read(changed) == 1
        maps = []
        for image in before, after:
            landweave.api.run("mapregion", given | {"IMAGES": image}, quiet)
            maps.append(_read(out))
        found["two maps"] = maps[0] != maps[1]
        for name, mask in found.items():
            scores.setdefault(name, []).append((mask[planted].mean(), mask[~planted].mean()))
    for name, pairs in scores.items():
        print(
            f"{name}: " + "; ".join(f"{hit:.1%} found, {false:.2%} false" for hit, false in pairs)
        )
