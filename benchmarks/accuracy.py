"""The regional default on every labelled set, against a scikit-learn forest on the raw bands.

Overall accuracy and macro F1 are set against the forest with a 5 by 5 majority filter, and the
accuracy on thin things against the unfiltered forest. Training pixels are never scored. Each map
is drawn beside its image and reference, in .env/bench/accuracy.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import rasterio
import shapely
from labelled import Labelled, labelled_sets
from PIL import Image, ImageDraw
from rasterio.features import rasterize
from rasterio.vrt import WarpedVRT
from scenes import ENV
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score

import landweave
from landweave.core.arrays import Array

SEEDS = range(3)
PICTURES = ENV / "bench" / "accuracy"
_SQUARE = np.ones((5, 5), np.uint8)
_PANEL = 490  # pixels across
_COLOURS = (
    "000000 d62728 f0dc50 a0dc6e 96963c 146428 285af0 e6e6e6 9467bd ff7f0e 17becf e377c2 8c564b "
    "7f7f7f aec7e8 ffbb78 00a080"
)


def accuracy(out: Path) -> None:
    runs: dict[tuple[bool, str], list[Array]] = {}
    for seed in SEEDS:
        for case in labelled_sets(out, seed):
            runs.setdefault((case.unseen, case.name), []).append(measure(case, out, SEED=seed))
    print("| Set | Overall accuracy | Macro F1 | Thin things |\n|---|--:|--:|--:|")
    means = {key: np.mean(own, axis=0) for key, own in runs.items()}
    for unseen, title in ((False, "on which it was chosen"), (True, "that were set aside")):
        own = {name: scores for (aside, name), scores in means.items() if aside == unseen}
        for name, scores in own.items():
            print(row(name, scores))
        print(row(f"**Mean of the sets {title}**", np.nanmean(list(own.values()), axis=0)))
    print(row("**Mean of all**", np.nanmean(list(means.values()), axis=0)))
    print(f"\nThe maps are in {PICTURES}.")


def row(name: str, scores: Array) -> str:
    cells = ("" if np.isnan(a) else f"{a:.1f} ({a - b:+.1f})" for a, b in scores.T)
    return f"| {name} | {' | '.join(cells)} |"


def measure(case: Labelled, out: Path, **options: Any) -> Array:
    """Give the three measures in percent: a row for the default, and one for the baselines."""
    inputs = {"IMAGES": case.images, "SAMPLES": case.samples, "CLASS_FIELD": case.field}
    quiet = landweave.Feedback(len, len)
    landweave.mapregion(**inputs, **options, OUTPUT=out / "map.tif", feedback=quiet)
    with rasterio.open(out / "map.tif") as file:
        mapped = file.read(1)
        grid = {name: getattr(file, name) for name in ("crs", "transform", "width", "height")}
    bands = np.concatenate([_read(image, grid) for image in case.images])
    training, truth = (_classes(path, case.field, grid) for path in (case.samples, case.reference))
    training[mapped == 0] = 0
    plain, filtered = _forest(bands, training, mapped > 0, options.get("SEED", 0))
    scored = (truth > 0) & (mapped > 0) & (training == 0)
    thin = np.zeros_like(scored)
    if case.reference.suffix == ".tif":
        thin = scored & _is_thin(_classes(case.shapes or case.reference, case.field, grid))
    _draw(case.name, bands, {"Reference": truth, "Landweave": mapped, "Filtered forest": filtered})

    def scores(whole: Array, fine: Array) -> list[float]:
        true, given = truth[scored], whole[scored]
        return [
            np.mean(true == given),
            f1_score(true, given, labels=np.unique(true), average="macro"),
            np.mean(truth[thin] == fine[thin]) if thin.any() else np.nan,
        ]

    return 100 * np.array([scores(mapped, mapped), scores(filtered, plain)])


def _read(path: Path, grid: dict[str, Any]) -> Array:
    with rasterio.open(path) as file, WarpedVRT(file, **grid) as warped:
        return warped.read(masked=True).astype(np.float32).filled(np.nan)


def _classes(path: Path, field: str, grid: dict[str, Any]) -> Array:
    if path.suffix == ".tif":
        return np.nan_to_num(_read(path, grid)[0]).clip(0).astype(np.uint8)
    _, _, shapes, (codes,) = pyogrio.raw.read(path, columns=[field])
    pairs = zip(shapely.from_wkb(shapes), codes.tolist(), strict=True)
    shape = grid["height"], grid["width"]
    return rasterize(pairs, shape, transform=grid["transform"], dtype="uint8")


def _forest(bands: Array, training: Array, valid: Array, seed: int) -> tuple[Array, Array]:
    """Map with the forest, without and with the filter. In a tie, a pixel keeps its class."""
    forest = RandomForestClassifier(random_state=seed)
    forest.fit(bands[:, training > 0].T, training[training > 0])
    plain = np.zeros_like(training)
    plain[valid] = forest.predict(bands[:, valid].T)
    layers = ((plain == code).astype(np.uint8) for code in forest.classes_)
    votes = [2 * ndimage.correlate(own, _SQUARE, mode="constant") + own for own in layers]
    return plain, forest.classes_[np.argmax(votes, axis=0)] * valid


def _is_thin(classes: Array) -> Array:
    """Find the pixels that no 5 by 5 square of their own class covers."""
    wide = [ndimage.binary_opening(classes == code, _SQUARE) for code in np.unique(classes)]
    return ~np.any(wide, axis=0)


def _draw(name: str, bands: Array, maps: dict[str, Array]) -> None:
    whole = np.flatnonzero(np.isnan(bands).mean(axis=(1, 2)) <= np.isnan(bands[0]).mean())
    shown = bands[whole[np.linspace(len(whole) - 1, 0, 4).astype(int)[1:]]]
    low, high = np.nanquantile(shown, [0.02, 0.98], axis=(1, 2), keepdims=True)
    image = np.nan_to_num(255 * (shown - low) / (high - low)).clip(0, 255).astype(np.uint8)
    colours = np.frombuffer(bytes.fromhex(_COLOURS), np.uint8).reshape(-1, 3)
    panels = {name: np.moveaxis(image, 0, -1)} | {key: colours[own] for key, own in maps.items()}
    PICTURES.mkdir(parents=True, exist_ok=True)
    _side_by_side(panels.items(), *bands.shape[1:]).save(PICTURES / f"{name}.png")


def _side_by_side(panels: Iterable[tuple[str, Array]], rows: int, cols: int) -> Image.Image:
    size = _PANEL, _PANEL * rows // cols
    picture = Image.new("RGB", (4 * (_PANEL + 4), size[1] + 20), "white")
    for number, (title, pixels) in enumerate(panels):
        left = number * (_PANEL + 4)
        picture.paste(Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST), (left, 20))
        ImageDraw.Draw(picture).text((left + 4, 2), title, "black", font_size=14)
    return picture
