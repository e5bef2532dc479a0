import numpy as np
import pyogrio
import pytest
from making import NORTH, WEST, raster, read
from scipy import ndimage
from skimage.measure import label

import landweave
from landweave.core.objects import segmentation
from landweave.core.objects.merging import Criterion, Graph


def heterogeneity(values, inside, shape, compactness):
    """From its definition."""
    pixels, padded = inside.sum(), np.pad(inside, 1).astype(int)
    border = abs(np.diff(padded, axis=0)).sum() + abs(np.diff(padded, axis=1)).sum()
    box = 2 * sum(np.ptp(at) + 1 for at in np.nonzero(inside))
    form = compactness * border / np.sqrt(pixels) + (1 - compactness) * border / box
    return pixels * ((1 - shape) * values[:, inside].std(axis=1).mean() + shape * form)


@pytest.mark.parametrize("seed", range(4))
def test_merging_ends_when_no_two_neighbours_are_within_the_scale(seed):
    random = np.random.default_rng(seed)
    values = ndimage.gaussian_filter(random.normal(0, 90, (3, 24, 30)), (0, 1, 1)).astype(
        np.float32
    )
    free = random.random((24, 30)) > 0.05
    criterion = Criterion(8, 0.1 + 0.2 * seed, seed / 3)
    graph, objects = Graph.of_pixels(values, free).merged(criterion)
    labels = np.full(free.shape, -1)
    labels[free] = objects
    assert 10 < len(graph.regions) == label(labels, -1, connectivity=1).max() < 200
    own = [heterogeneity(values, labels == n, *criterion[1:]) for n in range(len(graph.regions))]
    assert np.allclose(graph.regions[:, 6], own, rtol=1e-4)
    pairs = np.r_[
        np.c_[labels[1:].ravel(), labels[:-1].ravel()],
        np.c_[labels[:, 1:].ravel(), labels[:, :-1].ravel()],
    ]
    for a, b in {tuple(pair) for pair in pairs if min(pair) >= 0 and pair[0] != pair[1]}:
        assert (
            heterogeneity(values, (labels == a) | (labels == b), *criterion[1:]) - own[a] - own[b]
            > 63.9
        )


@pytest.fixture
def small_cells(monkeypatch):
    monkeypatch.setattr(segmentation, "CELL", 128)
    monkeypatch.setattr(segmentation, "_MARGINS", (32, 56))
    monkeypatch.setattr(segmentation, "_WHOLE", 0)


def test_edges_are_no_likelier_on_the_borders_of_cells_and_threads_change_nothing(small_cells):
    values = ndimage.gaussian_filter(
        np.random.default_rng(0).normal(size=(2, 900, 900)), (0, 2, 2)
    ).astype(np.float32)
    inputs = {"INPUT": raster("a.tif", values), "SCALE": 20}
    count = landweave.segment(**inputs, OUTPUT="o.tif")["COUNT"]
    objects = read("o.tif", 1)
    assert np.array_equal(np.unique(objects), np.arange(1, count + 1))
    assert label(objects, connectivity=1).max() == count
    edges = (
        (
            (np.diff(objects, axis=0) != 0).mean(axis=1)
            + (np.diff(objects, axis=1) != 0).mean(axis=0)
        )[128:896]
        .reshape(6, 128)
        .mean(axis=0)
    )
    assert abs(edges / edges.mean() - 1).max() < 0.1  # at any distance from a border
    landweave.segment(**inputs, OUTPUT="one.tif", THREADS=1)
    assert np.array_equal(read("one.tif", 1), objects)


def test_an_object_across_many_cells_stays_one(small_cells):
    values = np.random.default_rng(0).integers(100, 255, (500, 600), np.uint8)
    values[100:400, 20:580], values[:, 300] = 10, 0
    landweave.segment(INPUT=raster("a.tif", values, nodata=0), SCALE=10, SHAPE=0, OUTPUT="o.tif")
    objects = read("o.tif", 1)
    assert len(np.unique(objects[100:400, 20:580])) == 3  # two halves, and nodata between them
    assert np.array_equal(objects == 0, values == 0)
    assert label(objects, connectivity=1).max() == objects.max() == len(np.unique(objects)) - 1


def test_the_chosen_scale_finds_fields_in_any_unit_and_with_any_number_of_bands():
    random = np.random.default_rng(0)
    fields = np.arange(144).reshape(12, 12).repeat(15, 0).repeat(15, 1)
    values = (
        random.uniform(0, 200, (20, 144))[:, fields] + random.normal(0, 4, (20, 180, 180))
    ).astype(np.float32)
    for image in (values[:3], values[:3] / 1e4 + 1, values):
        found = landweave.segment(INPUT=raster("a.tif", image), OUTPUT="o.tif", POLYGONS="o.gpkg")
        assert (
            found["COUNT"]
            == pytest.approx(144, abs=12)
            == len(np.unique(read("o.tif", 1) * 144 + fields))
        )
    *_, (ids, hectares) = pyogrio.raw.read("o.gpkg")
    assert (len(ids), hectares.sum()) == (found["COUNT"], pytest.approx(324))
    landweave.segment(
        INPUT="a.tif",
        SCALE=found["SCALE_USED"],
        EXTENT=[WEST, WEST + 300, NORTH - 150, NORTH],
        OUTPUT="o.tif",
    )
    assert (read("o.tif").shape, read("o.tif").max()) == ((1, 15, 30), 2)
