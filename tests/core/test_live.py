"""The engine of the live dock, without QGIS."""

import base64
import queue
import zlib
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import shapely
from making import NORTH, ROLES, UTM, WEST, landscape, points, raster, read, square, vector
from rasterio.crs import CRS

import landweave
from landweave.core.catalogue import find
from landweave.core.jobs.job import opened
from landweave.core.live import drawing
from landweave.core.live.images import QUIET, Images
from landweave.core.live.session import Session


class Dock:
    """It talks to a session in this thread."""

    def __init__(self, job):
        self.inbox, self.said, self.number = queue.SimpleQueue(), [], 0
        self.session = Session(Images(job), 2, self.inbox, lambda *said: self.said.append(said))

    def until(self, kind, condition=lambda _: True, **message):
        self.said.clear()
        self.inbox.put(message)
        while not (found := [v for k, v in self.said if k == kind and condition(v)]):
            assert not [v for k, v in self.said if k in ("problem", "refusal")]
            self.session.step([self.inbox.get(timeout=60)])
        return found[-1]

    def label(self, shapes, classes):
        self.number += 1
        self.samples = vector(f"samples{self.number}.gpkg", shapes, cover=classes)
        inputs = {"SAMPLES": self.samples, "CLASS_FIELD": "cover"}
        self.inbox.put({"samples": {"revision": self.number, "inputs": inputs}})

    def look(self, row, col, height, width):
        """Give the final frame, and its codes."""
        self.number += 1
        bounds = square(row, col, height, width).bounds
        view = {
            "number": self.number,
            "crs": CRS.from_string(UTM).to_wkt(),
            "bounds": bounds,
            "shape": [50, 50],
        }
        frame = self.until("frame", lambda f: f["final"] and f["view"] == self.number, view=view)
        labels = np.frombuffer(zlib.decompress(base64.b64decode(frame["labels"])), np.uint8)
        codes = np.array([one["code"] for one in frame["classes"]] + [0])
        return frame, codes.take(labels, mode="clip").reshape(frame["shape"])

    def ask(self, question, **about):
        self.said.clear()
        self.session.step([{"ask": {"id": 0, "question": question, "about": about}}])
        self.session.wait_for_chores()
        (answer,) = [v["value"] for k, v in self.said if k in ("answer", "refusal")]
        return answer


@pytest.fixture
def open_dock():
    with ExitStack() as stack:

        def open_dock(**images):
            inputs = {**images, "SAMPLES": "-", "CLASS_FIELD": "-", "OUTPUT": "unused.tif"}
            return Dock(stack.enter_context(opened(find("mapregion"), inputs, QUIET)))

        yield open_dock


def some_labels(truth, count, seed=0):
    """Clicks, and every third a square of up to 20 pixels a side."""
    random = np.random.default_rng(seed)
    rows, cols = (random.integers(size // 30, size=count) * 30 + 5 for size in truth.shape)
    sides = np.where(np.arange(count) % 3, 1, random.integers(3, 20, size=count))
    return [square(*at) for at in zip(rows, cols, sides, strict=True)], truth[rows, cols]


def two_dates(height, width, noise):
    """The second has a gap, and there is a DEM with larger pixels."""
    (first, truth), (second, _) = (landscape(height, width, seed, noise) for seed in (0, 1))
    second[:, 20:50, 100:200], first[:, :6, :] = np.nan, np.nan
    second[:, :6, :] = np.nan
    names = "2023-04-01.tif", "2023-08-01.tif"
    images = [
        raster(Path(n).absolute(), v, ROLES) for n, v in zip(names, (first, second), strict=True)
    ]
    dem = raster("dem.tif", np.random.default_rng(0).random((height, width), np.float32))
    return {"IMAGES": images, "DEM": dem}, truth


def test_the_preview_is_the_delivered_map_in_any_view(open_dock):
    inputs, truth = two_dates(270, 300, noise=2500)
    dock = open_dock(**inputs)
    shapes, classes = some_labels(truth, 40)
    dock.label(shapes[:25], classes[:25])  # what was remembered for other labels must not count
    earlier = dock.look(0, 0, 270, 300)[1]
    dock.label(shapes, classes)
    part, whole = dock.look(240, 201, 25, 70)[1], dock.look(-20, -20, 400, 400)[1]
    more = {"SAMPLES": dock.samples, "CLASS_FIELD": "cover", **dock.ask("recipe")}
    landweave.mapregion(**inputs, **more, OUTPUT="map.tif")
    delivered = read("map.tif", 1)
    assert (delivered != truth).mean() > 0.02 and (earlier != delivered).any(), "it is no easy map"
    assert (whole == delivered).all() and (part == delivered[240:265, 201:271]).all()
    assert not whole[:6].any()


@pytest.mark.parametrize("masked", [False, True])
def test_a_view_from_far_away_is_coarse_and_right(open_dock, monkeypatch, masked):
    monkeypatch.setattr(drawing, "_MOST_PIXELS", 20_000)
    image, truth = landscape(240, 240)
    clouds = np.zeros(truth.shape, np.uint8)
    clouds[:60, :60] = masked
    more = {"CLOUD_MASKS": [raster("clouds.tif", clouds)]} if masked else {}
    dock = open_dock(IMAGES=[raster("image.tif", image, ROLES)], **more)
    dock.label(*some_labels(truth, 30))
    frame, codes = dock.look(0, 0, 240, 240)
    assert frame["step"] == 4 and frame["transform"] == [40, 0, WEST, 0, -40, NORTH]
    assert (codes == np.where(clouds, 0, truth)[2::4, 2::4]).mean() > 0.97
    assert dock.look(100, 100, 50, 50)[0]["step"] == 1


def test_a_click_grows_to_the_edges_of_its_field(open_dock):
    dock = open_dock(IMAGES=[raster("image.tif", landscape(noise=10)[0], ROLES)])
    x, y = shapely.get_coordinates(points([45], [45]))[0]
    assert shapely.from_wkt(dock.ask("grow", x=x, y=y, size=6)).equals(square(30, 30, 30))
    assert "no data" in dock.ask("grow", x=WEST - 500, y=y, size=6)


def test_places_are_suggested_where_the_labels_teach_nothing(open_dock):
    image, truth = landscape()
    dock = open_dock(IMAGES=[raster("image.tif", image, ROLES)])

    def classes_at(places):
        x, y = np.array(places).T
        return truth[((NORTH - y) // 10).astype(int), ((x - WEST) // 10).astype(int)]

    first = dock.ask("next", shown=[])
    assert set(classes_at(first)) == {1, 2, 3}
    assert not [place for place in dock.ask("next", shown=first) if place in first]


def test_the_change_dies_down_and_the_hard_pair_is_named(open_dock):
    image, truth = landscape(180, 180)
    dock = open_dock(IMAGES=[raster("image.tif", image, ROLES)])
    shapes, classes = some_labels(truth, 60)
    order = np.argsort(classes == 3, kind="stable")  # the third class comes late
    known = int((classes != 3).sum())
    for count in (known - 1, known, *range(known + 3, known + 10)):
        dock.label(np.take(shapes, order[:count]), classes[order[:count]])
        dock.look(0, 0, 10, 10)
        dock.session.wait_for_chores()
    changes = [value for kind, value in dock.said if kind == "changes"][-1]
    assert changes[0] > 0.25 and changes[-1] < 0.05

    random = np.random.default_rng(0)
    rows, cols = random.integers(180, size=(2, 150))
    twins = np.where((truth[rows, cols] == 3) & (random.random(150) < 0.5), 4, truth[rows, cols])
    dock.label(points(rows, cols), twins)
    found = dock.ask("spectra")
    assert [pair[:2] for pair in found["pairs"]] == [("3", "4")]
    (chart,) = found["charts"]
    assert chart["ticks"] == list(ROLES)
    assert chart["classes"][0]["quartiles"][1] == pytest.approx([300, 500, 400, 3000], abs=25)


def test_dates_are_plotted_as_a_time_series(open_dock):
    dates = [f"2023-0{month}-01" for month in range(3, 9)]
    images = [raster(f"{date}.tif", landscape(seed=n)[0], ROLES) for n, date in enumerate(dates)]
    dock = open_dock(IMAGES=images)
    dock.label(*some_labels(landscape()[1], 12))
    chart = dock.ask("spectra")["charts"][0]
    assert (chart["title"], chart["ticks"]) == ("NDVI", dates)
    assert chart["classes"][0]["quartiles"][1] == pytest.approx([2600 / 3400] * 6, abs=0.03)


def test_no_class_is_called_distinct_before_it_can_be_tested(open_dock):
    image, truth = landscape()
    dock = open_dock(IMAGES=[raster("image.tif", image, ROLES)])
    rows, cols = np.random.default_rng(0).integers(90, size=(2, 60))
    dock.label(points(rows, cols), truth[rows, cols])
    assert dock.ask("spectra")["pairs"] == []
    dock.label(points(rows, cols), np.r_[4, truth[rows, cols][1:]])
    assert dock.ask("spectra")["pairs"] is None
