"""What logs and reports say."""

from pathlib import Path

import pyogrio
import pytest
import rasterio
from making import job, logged

import landweave
from landweave.core.scenes.provenance import Provenance
from landweave.core.text import plural


@pytest.mark.parametrize(
    ("count", "text"), [(0, "0 classes"), (1, "1 class"), (1000, "1,000 classes")]
)
def test_a_noun_follows_its_count(count, text):
    assert plural(count, "class", "classes") == text


def test_one_of_a_thing_is_not_plural():
    image = job()["IMAGES"]
    assert "Apr-Sep: 1 scene," in logged("composite", SCENES=image, DATES="2020-06", OUTPUT="c.tif")


def test_downloaded_images_and_samples_are_credited_once_each():
    inputs = job(REPORT="r.html", TABLES="t.csv", OUTPUT="m.tif", FEATURES="Bands")
    images = Provenance("Landsat", "a catalogue", "Free", "The survey", {"LC1": "2021-01-01"})
    with rasterio.open(inputs["IMAGES"][0], "r+") as file:
        file.update_tags(**images.tags)
    meta, _, shapes, fields = pyogrio.raw.read(inputs["SAMPLES"])
    samples = Provenance("A map", "a catalogue", "CC BY 4.0", "The agency", {"N1": "2020-01-01"})
    pyogrio.raw.write(
        "taken.gpkg",
        shapes,
        fields,
        meta["fields"],
        crs=meta["crs"],
        geometry_type=meta["geometry_type"],
        layer_metadata=samples.tags,
    )
    landweave.mapregion(**inputs | {"SAMPLES": "taken.gpkg"})
    for name in ("r.html", "t.csv"):
        text = Path(name).read_text(encoding="utf-8")
        assert [text.count(words) for words in ("The survey", "The agency", "LC1")] == [1, 1, 1]
