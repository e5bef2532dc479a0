"""A job for each photo algorithm, and its peer's command."""

import shutil
from pathlib import Path

from cases import Case
from scenes import DATA, ENV

from landweave import Feedback
from landweave.core.catalogue.photos import FOR_LABELLING
from landweave.core.methods.photos.hub import find_backbone


def peer(task: str, *arguments: object) -> list[object]:
    """Give the command of a plain script that runs our default model."""
    model = find_backbone(FOR_LABELLING, Feedback()).folder
    return [ENV / "bin/python", Path(__file__).with_name("photo_peers.py"), task, model, *arguments]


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
    table, mapped, theirs = root / "verify.csv", DATA / "lucas/modis.tif", out / "theirs.csv"
    located = {"PHOTOS": root / "verify", "PHOTO_TABLE": table, "MAP": mapped}
    return {
        "labelphotos": Case(
            ours | {"PHOTOS": root / "label"}, "OpenCLIP", [peer("label", root / "label", theirs)]
        ),
        "trainphotos": Case(
            {"PHOTOS": root / "train", "MODEL": out / "ours.lwmodel"},
            "OpenCLIP, scikit-learn",
            [peer("train", root / "train", out / "theirs.npy")],
        ),
        "verifymap": Case(
            ours | located | {"LEGEND": "MODIS IGBP"},
            "OpenCLIP, rasterio",
            [peer("verify", root / "verify", theirs, table, mapped)],
        ),
    }
