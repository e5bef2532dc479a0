"""Photos: accuracy on the scene set, speed against a plain loop, and memory."""

import json
import os
import shutil
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pyogrio
from photo_cases import peer
from PIL import Image
from scenes import DATA, ENV
from timing import Cost, command, report

import landweave
from landweave.core.learn.calibration import reliability


def photos(folder: Path) -> None:
    """The training split chose the defaults, and the test split only scores them."""
    os.environ["LANDWEAVE_PHOTOS"] = str(folder)
    for backbone, split in product(("SigLIP", "CLIP"), ("train", "test")):
        _labelled(folder, f"{backbone}, {split} split", split, BACKBONE=backbone)
    for split in ("train", "test"):
        _labelled(folder, f"SigLIP, {split} split, 10 neighbours", split, NEIGHBOURS=10)
    own = "Artificial; Vegetated: a forest; Bare: a mountain; Water: the sea, a glacier"
    _labelled(folder, "SigLIP, test split, the set's own words", "test", CLASSES=own)
    for backbone in ("CLIP", "SigLIP"):
        _trained(folder, "cross-validated probe", BACKBONE=backbone)
        _trained(folder, "probe", BACKBONE=backbone, VALIDATION=DATA / "scenes/test")


def finetuning(folder: Path) -> None:
    os.environ["LANDWEAVE_PHOTOS"] = str(folder)
    inputs = {"METHOD": "Fine-tuning", "VALIDATION": DATA / "scenes/test"}
    for backbone in ("Inception V3", "ResNet50", "VGG16"):
        _trained(folder, "fine-tuned", BACKBONE=backbone, **inputs)


def cameras(folder: Path, count: int = 150) -> None:
    """Whole commands on 12-megapixel JPEGs, with nothing cached but the model."""
    (large := folder / "large").mkdir()
    sources = sorted((DATA / "lucas/photos").iterdir())[:10]
    grain = np.random.default_rng(0).normal(0, 4, (3000, 4000, 1)).astype(np.float32)
    for number, source in enumerate(sources):
        view = np.asarray(Image.open(source).resize((4000, 3000))) + grain
        Image.fromarray(view.clip(0, 255).astype("u1")).save(large / f"{number}.jpg", quality=92)
    for number in range(len(sources), count):
        os.link(large / f"{number % len(sources)}.jpg", large / f"{number}.jpg")
    print(f"{count} photos of {(large / '0.jpg').stat().st_size / 1e6:.1f} MB")
    for backbone in ("CLIP", "SigLIP"):
        ours = _label(folder, large, 1, f"--BACKBONE={backbone}")
        print(f"{backbone} on one core: {ours}, {count / ours.seconds:.1f} photos/s")
    theirs = command(peer("label", large, folder / "theirs.csv"))
    report("SigLIP", ours, "OpenCLIP", theirs.seconds)


def crowd(folder: Path, count: int = 10_000) -> None:
    """Memory, and the runs that follow the first, with the quickest model."""
    (many := folder / "many").mkdir()
    sources = sorted((DATA / "lucas/photos").iterdir())
    for number in range(count):
        shutil.copyfile(sources[number % len(sources)], many / f"{number}.jpg")
    cores = len(os.sched_getaffinity(0))
    label = partial(_label, folder, many, cores, "--BACKBONE=CLIP")
    print(f"{count:,} photos: {label()}")
    print(f"  again: {label()}")
    print(f"  other classes: {label('--CLASSES=Maize; Barley; Road')}")


def _label(folder: Path, source: Path, cores: int, *more: str) -> Cost:
    start = ["env", f"LANDWEAVE_PHOTOS={folder / 'store'}", ENV / "bin/python", "-m", "landweave"]
    options = [f"--PHOTOS={source}", f"--OUTPUT={folder / 'o.gpkg'}", *more]
    return command([*start, "run", "labelphotos", *options], count=cores)


def _labelled(folder: Path, label: str, split: str, **inputs: object) -> None:
    """A photo that is set aside counts as wrong."""
    landweave.labelphotos(PHOTOS=DATA / "scenes" / split, OUTPUT=folder / "o.gpkg", **inputs)
    columns = ["class_name", "confidence", "source"]
    names, confidence, truth = pyogrio.raw.read(folder / "o.gpkg", columns=columns)[3]
    right, sure = np.array([str(name).lower() for name in names]) == truth, confidence >= 0.9
    error = reliability(confidence[confidence > 0], right[confidence > 0])["error"]
    print(
        f"{label}: {right.mean():.1%} right; at 0.9, {sure.mean():.1%} kept and "
        f"{right[sure].mean():.1%} right; calibration error {error:.3f}"
    )


def _trained(folder: Path, label: str, **inputs: object) -> None:
    outputs = {"MODEL": folder / "m.lwmodel", "ASSESSMENT": folder / "a.json"}
    landweave.trainphotos(PHOTOS=DATA / "scenes/train", **inputs, **outputs)
    found = json.loads(outputs["ASSESSMENT"].read_bytes())
    (sure,) = (row for row in found["sections"][0]["rows"] if row["least"] == 0.9)
    print(
        f"{inputs['BACKBONE']}, {label}: {found['overall_accuracy']:.1%} right; at 0.9, "
        f"{sure['kept']:.1%} kept and {sure['right'] or 0:.1%} right; calibration error "
        f"{found['calibration']['error']:.3f}"
    )
