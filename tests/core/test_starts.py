"""Suggested points, clusters, and samples from a map."""

from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from affine import Affine
from making import (
    NORTH,
    ROLES,
    TEN_METRES,
    WEST,
    job,
    landscape,
    load,
    logged,
    points,
    raster,
    read,
    refused,
    square,
    vector,
)
from scipy.ndimage import maximum_filter, minimum_filter
from sklearn.cluster import KMeans

import landweave
from landweave.core.scenes.provenance import Provenance
from landweave.core.starts.choosing import choose
from landweave.core.starts.from_map import is_mixed
from landweave.core.work import tiles

IMAGE, TRUTH = landscape()


def written(path="p.gpkg", transform=TEN_METRES):
    """The rows, columns and fields of a layer of points."""
    meta, _, shapes, columns = pyogrio.raw.read(path)
    cols, rows = ~transform @ tuple(shapely.get_coordinates(shapely.from_wkb(shapes)).T)
    return rows.astype(int), cols.astype(int), dict(zip(meta["fields"], columns, strict=True))


def images(values=IMAGE, name="image.tif"):
    return [raster(name, values, ROLES)]


def purity(clusters, truth):
    return (
        sum(np.bincount(truth[clusters == own]).max() for own in np.unique(clusters)) / truth.size
    )


def test_without_a_model_each_kind_of_thing_is_chosen_once_unless_it_is_labelled():
    kinds = np.repeat(np.arange(4), [900, 50, 30, 20])
    features = 10 * np.eye(4)[:, kinds] + np.random.default_rng(0).normal(0, 0.1, (4, 1000))
    features[0, ::7] = np.nan
    assert set(kinds[choose(features[1:], None, features[1:, :0], 4)]) == {0, 1, 2, 3}
    assert set(kinds[choose(features[1:], None, features[1:, [0, 999]], 2)]) == {1, 2}
    assert sorted(choose(features[:, :3], None, features[:, :0], 9)) == [0, 1, 2]
    assert not len(choose(features[:, :0], np.empty((2, 0)), features, 9))


def test_with_a_model_the_choice_is_unsure_and_not_all_in_one_place():
    features = np.random.default_rng(0).uniform(-1, 1, (2, 5000))
    second = 1 / (1 + np.exp(-8 * features[0]))
    chosen = choose(features, np.array([1 - second, second]), features[:, :0], 10)
    assert len(set(chosen)) == 10
    assert np.abs(features[0, chosen]).max() < 0.2
    assert np.ptp(features[1, chosen]) > 1.4


def test_first_suggestions_find_a_rare_class_and_avoid_nodata():
    image = IMAGE.copy()
    image[:, 40:48, 40:48], image[:, :, 90:] = 5000, np.nan
    assert landweave.suggest(IMAGES=images(image), SIZE=8, OUTPUT="p.gpkg")["COUNT"] == 8
    rows, cols, fields = written()
    assert set(TRUTH[rows, cols]) == {1, 2, 3}
    assert (image[0, rows, cols] == 5000).any()
    assert cols.max() < 90
    assert fields["class"].tolist() == [None] * 8
    assert fields["suggested"].tolist() == list(range(1, 9))


def test_later_suggestions_lie_where_the_model_is_torn():
    ramp = np.tile(np.linspace(0, 1, 120, dtype=np.float32), (90, 1))
    image = IMAGE - IMAGE.round(-2) + 1000 + 3000 * ramp
    landweave.suggest(**job(image, 1 + (ramp > 0.5), 60), SIZE=10, OUTPUT="p.gpkg")
    _, cols, fields = written()
    assert abs(cols - 60).max() < 12
    assert np.isnan(fields["cover"]).all()


def test_no_labelled_or_skipped_place_is_suggested_again():
    drawn = [square(0, 0, 4, 6), *points([4, 4], [0, 1])]
    given = {"SAMPLES": vector("s.gpkg", drawn, cover=["Forest", "", ""]), "CLASS_FIELD": "cover"}
    log = logged("suggest", IMAGES=images(IMAGE[:, :5, :6]), **given, OUTPUT="p.gpkg")
    rows, cols, _ = written()
    assert sorted(zip(rows, cols, strict=True)) == [(4, 2), (4, 3), (4, 4), (4, 5)]
    assert "Only 4 places" in log


def test_suggestions_keep_to_a_mask_and_never_replace_labels():
    given = {"IMAGES": images(), "MASK": vector("m.gpkg", [square(20, 70, 15)], n=[1])}
    for _ in range(2):
        landweave.suggest(**given, OUTPUT="p.gpkg")
    rows, cols, _ = written()
    assert set(rows) <= set(range(20, 35))
    assert set(cols) <= set(range(70, 85))
    vector("done.gpkg", points([1], [1]), cover=["Water"], suggested=[1])
    refused("suggest", "holds labels", **given, OUTPUT="done.gpkg")
    refused("suggest", "CLASS_FIELD", **given, SAMPLES="done.gpkg", OUTPUT="q.gpkg")


def test_suggestions_for_fusion_go_where_the_maps_leave_doubt():
    first, second, truth = (TRUTH.astype(np.uint8) for _ in range(3))
    first[:30, :30], second[:30, :30] = 7, 9
    truth[:30, :30] = np.random.default_rng(0).integers(1, 3, (30, 30))
    maps = [raster("a.tif", first), raster("b.tif", second)]
    landweave.suggest(MAPS=maps, SIZE=6, OUTPUT="first.gpkg")
    assert set(first[written("first.gpkg")[:2]]) == {1, 2, 3, 7}
    samples = job(IMAGE, truth) | {"IMAGES": None}
    landweave.suggest(MAPS=maps, **samples, SIZE=10, OUTPUT="p.gpkg")
    assert np.mean(first[written()[:2]] == 7) >= 0.4  # a twelfth of the area
    refused("suggest", "FACTORS", MAPS=maps, IMAGES=images(), OUTPUT="q.gpkg")


def test_suggestions_for_parcels_are_one_to_a_parcel_that_has_no_label():
    blocks = [square(row, col, 15) for row in range(0, 90, 15) for col in range(0, 120, 15)]
    given = {"PARCELS": vector("blocks.gpkg", blocks, n=list(range(48))), "IMAGES": images()}
    landweave.suggest(**given, SIZE=12, OUTPUT="first.gpkg")
    rows, cols, _ = written("first.gpkg")
    assert set(TRUTH[rows, cols]) == {1, 2, 3}
    samples = vector("s.gpkg", points(rows + 3, cols + 3), cover=TRUTH[rows, cols])
    landweave.suggest(**given, SAMPLES=samples, CLASS_FIELD="cover", SIZE=99, OUTPUT="p.gpkg")
    more = written()
    parcels = np.r_[rows, more[0]] // 15 * 8 + np.r_[cols, more[1]] // 15
    assert sorted(parcels) == list(range(48))


@pytest.mark.parametrize("design", ["Simple random", "Stratified"])
@pytest.mark.parametrize("mark", [{}, {"suggested": [np.nan] * 59 + [1]}, {"from_map": ["a"] * 60}])
def test_points_chosen_for_training_give_no_figure_for_the_map(design, mark):
    rows, cols = np.random.default_rng(0).integers(TRUTH.shape, size=(60, 2)).T
    samples = vector("s.gpkg", points(rows, cols), cover=TRUTH[rows, cols], **mark)
    mapped = raster("map.tif", TRUTH.astype(np.uint8))
    landweave.assess(
        MAP=mapped, SAMPLES=samples, CLASS_FIELD="cover", DESIGN=design, ASSESSMENT="a.json"
    )
    assert load()["holds_for"] == ("samples" if mark else "map")
    assert ("weighted" in load()) == (not mark)


def test_clusters_are_a_styled_map_of_the_classes():
    image = IMAGE.copy()
    image[:, :10, :10] = np.nan
    landweave.cluster(IMAGES=images(image), CLUSTERS=8, OUTPUT="c.tif")
    clusters = read("c.tif", 1)
    assert np.array_equal(clusters == 0, np.isnan(image[0]))
    assert np.unique(clusters).tolist() == list(range(9))
    assert purity(clusters[10:], TRUTH[10:]) > 0.97
    with rasterio.open("c.tif") as file:
        assert len({file.colormap(1)[code] for code in range(1, 9)}) == 8
    assert "Cluster 8" in Path("c.tif.aux.xml").read_text()


def test_clusters_are_the_same_for_any_tiling_extent_and_threads(monkeypatch):
    given = {"IMAGES": images(landscape(150, 200, noise=400)[0])}
    landweave.cluster(**given, THREADS=1, OUTPUT="whole.tif")
    extent = f"{WEST + 330},{WEST + 1500},{NORTH - 1200},{NORTH - 170}"
    monkeypatch.setattr(tiles, "_MEMORY", 2**22)
    landweave.cluster(**given, THREADS=2, EXTENT=extent, OUTPUT="part.tif")
    assert np.array_equal(read("part.tif", 1), read("whole.tif", 1)[17:120, 33:150])


def test_a_gap_in_one_date_forms_no_cluster():
    cloudy = landscape(seed=1)[0]
    cloudy[:, 15:75, 10:70] = np.nan
    landweave.cluster(IMAGES=images() + images(cloudy, "b.tif"), CLUSTERS=3, OUTPUT="c.tif")
    assert purity(read("c.tif", 1), TRUTH) > 0.97


def test_an_image_without_variety_is_refused():
    flat = [raster("flat.tif", np.full((20, 20), 7, np.float32))]
    refused("cluster", "same values", IMAGES=flat, OUTPUT="c.tif")


def test_samples_from_a_map_avoid_its_edges_and_its_mistakes():
    old = TRUTH.astype(np.uint8)
    old[:30, :30], old[60:, 60:90] = 2, 3
    log = logged("samplesfrommap", MAP=raster("old.tif", old), IMAGES=images(), OUTPUT="p.gpkg")
    rows, cols, fields = written()
    assert len(rows) > 500
    assert np.mean(fields["class"] == TRUTH[rows, cols]) > 0.95  # the map has 0.83
    for down, across in np.ndindex(3, 3):
        assert np.array_equal(old[rows + down - 1, cols + across - 1], fields["class"])
    assert "looks like other classes" in log


def test_a_coarse_product_gives_samples_that_carry_its_legend_into_a_map():
    codes = np.array([0, 10, 40, 80], np.uint8)[TRUTH[1::3, 1::3]]
    old = raster("old.tif", codes, transform=TEN_METRES @ Affine.scale(3))
    given = {"IMAGES": images(), "LEGEND": "ESA WorldCover", "OWN_CLASSES": True}
    landweave.samplesfrommap(MAP=old, **given, PER_CLASS=30, OUTPUT="p.shp")
    assert np.unique(written("p.shp")[2]["class"], return_counts=True)[1].tolist() == [30] * 3
    landweave.mapregion(IMAGES=images(), SAMPLES="p.shp", CLASS_FIELD="class", OUTPUT="map.tif")
    assert np.mean(read("map.tif", 1) == np.array([0, 10, 40, 80])[TRUTH]) > 0.95
    assert "Tree cover" in Path("map.tif.aux.xml").read_text()
    with rasterio.open("map.tif") as file:
        assert file.colormap(1)[10][:3] == (0, 100, 0)


def test_a_product_is_named_and_credited_and_a_legend_merges_its_classes():
    old = raster("worldcover.tif", np.array([0, 10, 40, 80], np.uint8)[TRUTH])
    origin = Provenance("ESA WorldCover", "a catalogue", "CC BY 4.0", "ESA", {"a": "2021-01-01"})
    with rasterio.open(old, "r+") as file:
        file.update_tags(**origin.tags)
    given = {"MAP": old, "IMAGES": images(), "SIZE": 90, "OUTPUT": "p.gpkg"}
    landweave.samplesfrommap(**given)
    assert {"Tree cover", "Cropland"} < set(written()[2]["class_name"])
    assert Provenance.from_tags(pyogrio.read_info("p.gpkg")["layer_metadata"]) == origin
    Path("l.csv").write_text("code,class,name\n10,1,Land\n40,1,Land\n80,2,Water\n")
    landweave.samplesfrommap(**given, LEGEND="l.csv")
    rows, cols, fields = written()
    assert np.array_equal(fields["class_name"], np.where(TRUTH[rows, cols] == 3, "Water", "Land"))


def test_a_class_without_an_interior_still_gets_samples():
    old, image = TRUTH.astype(np.uint8), IMAGE.copy()
    old[44], image[:, 44] = 9, 5000
    log = logged("samplesfrommap", MAP=raster("o.tif", old), IMAGES=images(image), OUTPUT="p.gpkg")
    rows, _, fields = written()
    assert set(rows[fields["class"] == 9]) == {44}
    assert "near an edge" in log


def test_a_map_that_cannot_give_samples_is_refused():
    given = {"IMAGES": images(), "OUTPUT": "p.gpkg"}
    one = raster("one.tif", np.ones(TRUTH.shape, np.uint8))
    refused("samplesfrommap", "fewer than two classes", MAP=one, **given)
    far = raster(
        "far.tif", TRUTH.astype(np.uint8), transform=TEN_METRES @ Affine.translation(999, 0)
    )
    refused("samplesfrommap", "does not overlap", MAP=far, **given)


def test_clusters_are_purer_than_those_of_plain_k_means(carolina):
    image = carolina / "landsat_multiband.tif"
    landweave.cluster(IMAGES=[image], OUTPUT="c.tif")
    clusters, truth = read("c.tif", 1), read(carolina / "strata.tif", 1)
    known = (clusters > 0) & (truth > 0)
    clusters, truth = clusters[known][::9], truth[known][::9].astype(int)
    plain = KMeans(20, random_state=0).fit_predict(read(image)[:, known].T[::9])
    assert purity(clusters, truth) > purity(plain, truth)


def test_rounds_of_suggestions_beat_more_random_points(data):
    scenes, truth = [data / "slovenia/scene_4.tif"], read(data / "slovenia/reference.tif", 1)
    with rasterio.open(scenes[0]) as file:
        crs, transform = file.crs.to_wkt(), file.transform

    def labelled(name, rows, cols):
        cover = np.where(truth[rows, cols], truth[rows, cols], np.nan)
        samples = vector(name, points(rows, cols, transform), crs, cover=cover)
        return {"SAMPLES": samples, "CLASS_FIELD": "cover"}

    def accuracy(samples):
        landweave.mapregion(IMAGES=scenes, **samples, OUTPUT="map.tif")
        return np.mean((read("map.tif", 1) == truth)[truth > 0])

    pixels, samples = np.empty((2, 0), int), {}
    for turn in range(5):
        landweave.suggest(IMAGES=scenes, **samples, OUTPUT="p.gpkg")
        pixels = np.c_[pixels, written(transform=transform)[:2]]
        samples = labelled(f"{turn}.gpkg", *pixels)
    drawn = np.random.default_rng(0).permutation(np.argwhere(truth))[:200].T
    assert accuracy(samples) > accuracy(labelled("random.gpkg", *drawn))


@pytest.mark.parametrize("radius", [1, 2, 5])
def test_edges_are_where_scipys_least_and_greatest_labels_differ(radius):
    labels = np.random.default_rng(radius).integers(0, 256, (4, 5), np.uint8)
    labels = labels.repeat(15, axis=0).repeat(13, axis=1)
    side, inner = 2 * radius + 1, slice(radius, -radius)
    expected = minimum_filter(labels, side) != maximum_filter(labels, side)
    assert np.array_equal(is_mixed(labels, radius), expected[inner, inner])
