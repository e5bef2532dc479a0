"""What the default labels and filter make of photos whose classes are known."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from making import load, raster
from photographs import at, points, store  # noqa: F401

import landweave
from landweave.core.methods.photos.photo import Photo
from landweave.core.methods.photos.sightings import Sighting, doubtful_spots

CODES = {"vegetated": 10, "artificial": 50, "bare": 60, "water": 80}
"""Of ESA WorldCover."""


@pytest.fixture
def scenes(data):
    """The test photos, 50 m apart, with a row of the map for each class."""
    folder = data / "scenes/test"
    rows = ["file,longitude,latitude"]
    for row, name in enumerate(CODES):
        for col, file in enumerate(sorted((folder / name).iterdir())):
            rows.append("{}/{},{},{}".format(name, file.name, *at(5 * row + 2, 5 * col + 2)))
    Path("t.csv").write_text("\n".join(rows))
    return {"PHOTOS": folder, "PHOTO_TABLE": "t.csv", "OUTPUT": "o.gpkg"}


def agreement(scenes, codes, **more):
    mapped = raster("m.tif", np.uint8(codes).repeat(5, axis=0).repeat(5, axis=1))
    inputs = {"MAP": mapped, "LEGEND": "ESA WorldCover", "ASSESSMENT": "a.json"}
    return landweave.verifymap(**scenes, **inputs, **more)["OVERALL_ACCURACY"]


TRUTH = np.repeat(list(CODES.values()), 50).reshape(4, 50)


@pytest.mark.parametrize("lost", CODES)
def test_a_map_that_lacks_a_class_is_found_three_quarters_right(scenes, lost):
    for instead in set(CODES.values()) - {CODES[lost]}:
        mapped = np.where(np.equal(TRUTH, CODES[lost]), instead, TRUTH)
        assert agreement(scenes, mapped) == pytest.approx(0.75, abs=0.05)
    counted = Counter(row["source"] for row in points().values() if row["agreement"])
    assert min(counted[name] for name in CODES) >= 20


def test_a_map_with_scattered_errors_is_found_three_quarters_right(scenes):
    """Each photo is wrongly mapped in one of four maps, so chance plays no part in their mean."""
    others = np.roll(TRUTH, 1, axis=0)
    turns = np.arange(TRUTH.size).reshape(TRUTH.shape) % 4
    found = [agreement(scenes, np.where(turns == turn, others, TRUTH)) for turn in range(4)]
    assert np.mean(found) == pytest.approx(0.75, abs=0.05)


def test_a_threshold_that_drops_a_class_is_named(scenes):
    agreement(scenes, TRUTH, MIN_CONFIDENCE=0.999)
    (note,) = (note for note in load()["notes"] if "threshold has dropped every photo" in note)
    assert "Bare" in note


def test_a_label_depends_on_its_photo_alone(scenes):
    landweave.labelphotos(**scenes)
    together = points()
    landweave.labelphotos(PHOTOS=scenes["PHOTOS"] / "bare", OUTPUT="o.gpkg")
    for name, alone in points().items():
        for field in ("class_name", "confidence"):
            assert alone[field] == pytest.approx(together[f"bare/{name}"][field], nan_ok=True)


def test_each_class_keeps_the_same_share_however_sure_the_model_is_of_it():
    random = np.random.default_rng(0)
    for _ in range(50):
        labels = np.repeat(np.arange(4), random.integers(1, 60, 4))
        confidence = 1 - random.random(4)[labels] * random.random(len(labels)) / 2
        sightings = [
            Sighting(Photo(Path(), "", label=label, confidence=sure), (0, 0), [], [], label, spot)
            for spot, (label, sure) in enumerate(zip(labels, confidence, strict=True))
        ]
        kept = ~np.isin(np.arange(len(labels)), list(doubtful_spots(sightings)))
        sizes = np.bincount(labels)
        shares = np.bincount(labels, kept) / sizes
        assert shares.min() >= 0.5
        assert (shares - shares.min() <= 2 / sizes).all()
        for own in (labels == label for label in range(4)):
            assert confidence[own & kept].min() > confidence[own & ~kept].max(initial=0)
