"""Labelling and training, with real networks."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
from making import job, load, logged, refused
from photographs import SMALL, copied, photo, points, store  # noqa: F401
from PIL import Image

import landweave
from landweave.core.catalogue import Layer
from landweave.core.methods.photos import hub, networks
from landweave.core.methods.photos.classifier import Classifier

KINDS = ("forest", "sea", "street")


def test_every_file_is_used_or_listed_and_none_lands_at_zero(data):
    Path("p").mkdir()
    for name in ("DSCN0025.jpg", "IMG_5195.HEIC", "landscape_1.jpg", "Canon_40D.jpg"):
        shutil.copyfile(data / "geotags" / name, f"p/{name}")
    for name in ("DSCN0025.jpg", "IMG_5195.HEIC"):
        whole = Path("p", name).read_bytes()
        Path(f"p/cut {name}").write_bytes(whole[: len(whole) // 2])
    Path("p/notes.txt").write_text("a note")
    Path("p/empty.jpg").touch()
    Image.new("RGB", (64, 48)).save("p/pocket.jpg")
    Image.new("1", (30_000, 30_000)).save("p/enormous.png")
    shutil.copyfile("p/landscape_1.jpg", os.fsdecode(b"p/caf\xe9.jpg"))
    log = logged("labelphotos", PHOTOS="p", OUTPUT="o.gpkg")
    found = points()
    assert {
        name: (row["status"][:10], row["class_name"], bool(row["place"]))
        for name, row in found.items()
    } == {
        "DSCN0025.jpg": ("used", "Artificial", True),
        "IMG_5195.HEIC": ("no land co", None, True),
        "Canon_40D.jpg": ("no land co", None, False),
        "landscape_1.jpg": ("no positio", "Water", False),
        "caf?.jpg": ("no positio", "Water", False),
        "cut DSCN0025.jpg": ("damaged or", None, True),
        "cut IMG_5195.HEIC": ("damaged or", None, found["cut IMG_5195.HEIC"]["place"] is not None),
        "empty.jpg": ("damaged or", None, False),
        "enormous.png": ("too many p", None, False),
        "pocket.jpg": ("no land co", None, False),
        "notes.txt": ("not a JPEG", None, False),
    }
    assert all(abs(row["place"][1]) > 30 for row in found.values() if row["place"])
    assert "3 damaged or incomplete" in log


def test_other_classes_need_no_photo_again_and_a_changed_file_is_seen_anew(data):
    inputs = {"PHOTOS": copied(data, "p", KINDS, 2, skip=1), "OUTPUT": "o.gpkg"}
    assert "6 photos are new" in logged("labelphotos", **inputs, DESCRIPTIONS="d.csv")
    names = [row["class_name"] for row in points().values()]
    assert names == ["Vegetated"] * 2 + ["Water"] * 2 + ["Artificial"] * 2
    assert "0 photos are new" in logged(
        "labelphotos", **inputs, CLASSES="Forest; Town: a street; Sea"
    )
    assert [row["class"] for row in points().values()] == [1] * 2 + [3] * 2 + [2] * 2
    first, *_, last = sorted(Path("p").rglob("*.jpg"))
    shutil.copyfile(last, first)
    assert "1 photo is new" in logged("labelphotos", **inputs, CLASS_TABLE="d.csv")
    assert [row["class_name"] for row in points().values()] == ["Artificial", *names[1:]]


def test_offline_the_message_says_what_to_fetch_and_doing_so_works(tmp_path):
    photo("p/a.jpg")
    variables = {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path / "hub"),
        "LANDWEAVE_PHOTOS": str(tmp_path / "own"),
    }

    def run():
        command = [
            sys.executable,
            "-m",
            "landweave",
            "run",
            "labelphotos",
            "--PHOTOS=p",
            "--OUTPUT=o.gpkg",
        ]
        return subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True, check=False
        )

    message = run().stderr.splitlines()[-1]
    assert "timm/ViT-B-16-SigLIP is not on this computer" in message
    files = message.split("the files ")[1].split(" from")[0].split(", ")
    (folder := Path(message.split("put them in ")[1])).mkdir(parents=True)
    for name in files:
        (folder / name).symlink_to(hub.find_backbone("SigLIP", landweave.Feedback()).folder / name)
    assert run().returncode == 0
    assert list(points()) == ["a.jpg"]


def test_a_probe_is_measured_on_unseen_photos_and_labels_new_ones(data):
    copied(data, "p", KINDS, 10), copied(data, "new", KINDS, 3, skip=10)
    first = next(Path("p/sea").iterdir())
    shutil.copyfile(first, "p/sea/z copy.jpg"), photo("p/loose.jpg")
    inputs = {"PHOTOS": "p", "BACKBONE": SMALL, "MODEL": "m.lwmodel", "ASSESSMENT": "a.json"}
    assert landweave.trainphotos(**inputs, REPORT="r.html")["OVERALL_ACCURACY"] >= 0.9
    assert load()["dropped"] == {"in no class's folder": 1, "a copy of another photo": 1}
    assert load()["count"] == 30
    assert "sea/z copy.jpg" in Path("r.html").read_text()
    landweave.labelphotos(PHOTOS="new", MODEL="m.lwmodel", OUTPUT="o.gpkg")
    assert all(row["class_name"] == row["source"] for row in points().values())

    shutil.copy(first, "new/sea")
    landweave.trainphotos(**inputs, VALIDATION="new")
    assert (load()["count"], load()["dropped"]["a copy of another photo"]) == (9, 2)
    refused(
        "labelphotos",
        "other weights",
        PHOTOS="new",
        MODEL="m.lwmodel",
        BACKBONE="CLIP",
        OUTPUT="x.gpkg",
    )
    refused(
        "classify",
        "not trained on images",
        MODEL="m.lwmodel",
        IMAGES=job()["IMAGES"],
        OUTPUT="x.tif",
    )


def test_near_copies_from_one_spot_do_not_flatter_the_model(data):
    """The labels are arbitrary, so only a leak can score above chance."""
    for spot, file in enumerate(sorted(data.glob("scenes/train/vegetated/*"))[:16]):
        for shot in range(2):
            photo(f"p/{spot % 2}/{spot}-{shot}.jpg", file, (10, 40 + spot + shot / 1e5))
    inputs = {"PHOTOS": "p", "BACKBONE": SMALL, "MODEL": "m.lwmodel"}
    assert landweave.trainphotos(**inputs)["OVERALL_ACCURACY"] < 0.7
    assert landweave.trainphotos(**inputs, SPOT=0)["OVERALL_ACCURACY"] > 0.8


def test_fine_tuning_changes_the_backbone_and_its_file_stands_alone(data, monkeypatch):
    """The network takes small photos here, which makes it quick."""
    published = hub.find_backbone(SMALL, landweave.Feedback())
    Path("net").mkdir()
    configuration = json.loads(published.files[0].read_bytes())
    configuration["pretrained_cfg"]["input_size"] = [3, 96, 96]
    Path("net/config.json").write_text(json.dumps(configuration))
    Path("net/model.safetensors").symlink_to(published.files[1])
    inputs = {
        "PHOTOS": copied(data, "p", ("forest", "street"), 15),
        "BACKBONE": "net",
        "METHOD": "Fine-tuning",
        "EPOCHS": 2,
    }
    landweave.trainphotos(**inputs, THREADS=1, MODEL="one.lwmodel", ASSESSMENT="a.json")
    landweave.trainphotos(**inputs, THREADS=3, MODEL="three.lwmodel")
    one, three = (Classifier.load(Layer.at(f"{name}.lwmodel")) for name in ("one", "three"))
    assert one.tuned.fingerprint == three.tuned.fingerprint
    history = load()["sections"][1]["rows"]
    assert len({row["loss"] for row in history}) == 3
    before = networks.arrays_of(networks.tunable_encoder(published)[0].network)["body.conv1.weight"]
    assert np.array_equal(one.tuned.weights["body.conv1.weight"], before) == history[0]["kept"]
    assert {Path(name).suffix for name in zipfile.ZipFile("one.lwmodel").namelist()} == {
        ".json",
        ".npy",
    }

    shutil.rmtree("net")
    landweave.labelphotos(
        PHOTOS=copied(data, "new", ("forest", "street"), 3, 15),
        MODEL="one.lwmodel",
        SET_ASIDE=False,
        OUTPUT="o.gpkg",
    )
    assert all(row["class_name"] == row["source"] for row in points().values())


def test_bad_models_and_folders_are_refused():
    for name in ("a/1", "a/2", "b/1"):
        photo(f"p/{name}.jpg")
    Path("empty").mkdir(), Path("broken").mkdir()
    for name in hub.OPEN_CLIP + hub.TOKENIZER:
        Path("broken", name).write_text("{}")
    Path("m.lwmodel").write_text("nothing")
    label = {"PHOTOS": "p", "OUTPUT": "o.gpkg"}
    refused("labelphotos", "no photo that can be read", **label | {"PHOTOS": "empty"})
    refused("labelphotos", "not a folder", **label | {"PHOTOS": "p/a/1.jpg"})
    refused("labelphotos", "lacks some", "open_clip_model.safetensors", **label, BACKBONE="empty")
    refused("labelphotos", "“broken” is damaged", **label, BACKBONE="broken")
    refused("labelphotos", "was not found", **label, BACKBONE="/no/such/folder")
    refused("labelphotos", "no backbone called", **label, BACKBONE="nonesuch")
    refused("labelphotos", "cannot read descriptions", **label, BACKBONE=SMALL)
    refused("labelphotos", "damaged", **label, MODEL="m.lwmodel")
    refused("labelphotos", "give one", **label, MODEL="m.lwmodel", CLASSES="a; b")
    refused("trainphotos", "“a” from only 2", PHOTOS="p", MODEL="x.lwmodel")
    refused("trainphotos", "0 subfolders", PHOTOS="p/a", MODEL="x.lwmodel")
