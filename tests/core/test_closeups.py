import base64
import re
from pathlib import Path

import numpy as np
from making import TEN_METRES, landscape, raster
from rasterio.io import MemoryFile

import landweave
from landweave.core.assess.backdrops import image_backdrop
from landweave.core.assess.closeups import MapWithBackdrops, close_ups, thin_things
from landweave.core.assess.maps import Map
from landweave.core.catalogue import Layer
from landweave.core.feedback import Feedback
from landweave.core.raster.classmap import ClassMap
from landweave.core.raster.source import Raster


def pixels(address):
    with MemoryFile(base64.b64decode(address.partition(",")[2])) as file, file.open() as png:
        return png.read()


def test_a_line_is_thin_and_neither_speckle_nor_a_field_is():
    labels = np.zeros((40, 40), int)
    labels[::18, ::8], labels[20:, 20:] = 1, 1
    assert thin_things(labels, 9) == 0
    labels[9, 3:33] = 2
    assert thin_things(labels, 9) == 30


def test_close_ups_find_the_pond_the_road_and_the_missed_sample_and_show_the_same_ground():
    classes = np.ones((400, 500), np.uint8)
    classes[300:310, 400:410], classes[:, :150], classes[50, 200:] = 3, 2, 2
    source = ClassMap(Raster(Layer.at(raster("m.tif", classes))))
    image = Raster(Layer.at(raster("i.tif", (classes == 3) * np.float32(50))))
    shown = MapWithBackdrops.of(
        Map.count(source, 1, Feedback()), [image_backdrop("Image", [[(image, 1)]])]
    )
    x, y = TEN_METRES @ (250.5, 380.5)
    samples = {"crs": source.grid.crs.to_wkt(), "x": [x], "y": [y], "reference": [3]}
    pond, _, road, missed = close_ups(shown, shown.legend, {"samples": samples})
    seen, mapped = (pixels(panel["address"]) for panel in pond["panels"])
    assert pond["title"].startswith("3, which is under 0.1%")
    assert (seen[0] == 255).sum() == 100
    assert np.array_equal(seen[0] == 255, (mapped != mapped[:, :1, :1]).any(axis=0))
    assert road["title"] == "Thin things"
    assert len(np.unique(pixels(road["panels"][1]["address"]).sum(axis=0))) == 2
    assert missed["title"] == "A sample of 3 (ringed), mapped as 1"
    assert np.allclose(missed["mark"], [(380.5 - 304) / 96, 48.5 / 96])


def test_a_vote_is_shown_beside_its_sources():
    truth = landscape()[1].astype(np.uint8)
    maps = [raster(f"{n}&amp.tif", truth) for n in "ab"]
    landweave.fusemaps(MAPS=maps, OUTPUT="o.tif", REPORT="r.html")
    names = re.findall(r'<img alt="(.*?)"', Path("r.html").read_text())
    assert names[1:4] == ["a&amp;amp.tif", "b&amp;amp.tif", "The map"]
