from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from making import (
    NORTH,
    TEN_METRES,
    WEST,
    load,
    logged,
    points,
    raster,
    read,
    refused,
    square,
    vector,
)
from rasterio.warp import calculate_default_transform, reproject
from scipy import ndimage

import landweave
from landweave.core.assess.warped import WarpedClassMap
from landweave.core.catalogue import Layer
from landweave.core.methods.fusion.features import Shares
from landweave.core.methods.fusion.shares import NEIGHBOURHOODS
from landweave.core.objects.combining import certainty
from landweave.core.raster.classmap import ClassMap
from landweave.core.raster.source import Raster

RANDOM = np.random.default_rng(0)
TRUTH = ndimage.gaussian_filter(RANDOM.normal(size=(4, 150, 180)), (0, 2, 2)).argmax(axis=0) + 1


def flawed(seed, share=0.25):
    """The truth, with wrong patches."""
    random = np.random.default_rng(seed)
    patches = (random.random((30, 36)) < share) * random.integers(1, 4, (30, 36))
    return ((TRUTH - 1 + patches.repeat(5, 0).repeat(5, 1)) % 4 + 1).astype(np.uint8)


def samples(path="samples.gpkg", count=900, seed=1):
    rows, cols = np.divmod(
        np.random.default_rng(seed).choice(TRUTH.size, count, replace=False), 180
    )
    return vector(path, points(rows, cols), cover=TRUTH[rows, cols])


def job(*maps, **extra):
    maps = maps or [raster(f"{n}.tif", flawed(n) * 10**n * np.uint16(1)) for n in range(2)] + [
        raster("2.tif", 5 - flawed(2))
    ]
    return {
        "MAPS": list(maps),
        "SAMPLES": samples(),
        "CLASS_FIELD": "cover",
        "OUTPUT": "o.tif",
        "LEARNER": "Logistic regression",
        **extra,
    }


def section(key):
    return {
        row.get("name") or row["class"]: row
        for s in load()["sections"]
        if s["key"] == key
        for row in s["rows"]
    }


def in_degrees(path, values):
    bounds = WEST, NORTH - 1500, WEST + 1800, NORTH
    transform, width, height = calculate_default_transform(
        "EPSG:32633", "EPSG:4326", 180, 150, *bounds, resolution=1.3e-4
    )
    out = np.zeros((height, width), values.dtype)
    reproject(
        values, out, TEN_METRES, src_crs="EPSG:32633", dst_transform=transform, dst_crs="EPSG:4326"
    )
    return raster(path, out, crs="EPSG:4326", transform=transform, nodata=0)


@pytest.mark.parametrize("seed", range(3))
def test_shares_are_those_of_the_window_among_the_pixels_with_data(seed):
    random = np.random.default_rng(seed)
    codes = random.integers(17, size=(70, 80), dtype=np.uint8)
    source = ClassMap(Raster(Layer.at(raster("m.tif", codes, nodata=0))))
    shares = Shares(
        0,
        WarpedClassMap(source, source.grid, {c: c - 1 for c in range(1, 16)}, 15),
        15,
        NEIGHBOURHOODS,
    )
    rows, cols = random.integers(69, size=(2, 200)) + random.integers(5, size=(2, 200)) / 5 + 0.5
    found = shares.at(*source.grid.xy(rows, cols)).reshape(3, 15, -1)
    known = codes[rows.astype(int), cols.astype(int)] > 0
    assert not found[..., ~known].any()

    def around(mask, scale):
        if scale == 2:
            sums = ndimage.convolve(mask[::3, ::3] * 1.0, np.ones((15, 15)), mode="constant")
            return np.pad(sums, (0, 1), "edge")[
                ((rows + 1) // 3).astype(int), ((cols + 1) // 3).astype(int)
            ]
        sums = ndimage.convolve(mask * 1.0, np.ones((1 + 2 * scale,) * 2), mode="constant")
        return ndimage.map_coordinates(sums, [rows - 0.5, cols - 0.5], order=1)

    for scale, label in np.ndindex(3, 15):
        exact = around(codes == label + 1, scale)[known] / around(codes > 0, scale)[known]
        assert np.abs((found[scale, label, known] - 1) / 62 - exact).max() < 0.009


def test_maps_of_other_legends_grids_and_forms_fuse_into_a_better_one():
    shapes = [
        (shapely.geometry.shape(s), f"kind {code}")
        for s, code in rasterio.features.shapes(flawed(2), transform=TEN_METRES)
    ]
    maps = (
        raster("bands.tif", np.stack([TRUTH * 0, flawed(0) * 100.0]).astype(np.float32)),
        in_degrees("degrees.tif", 5 - flawed(1)),
        vector("drawn.gpkg", [shape for shape, _ in shapes], kind=[name for _, name in shapes]),
    )
    outputs = {
        "ASSESSMENT": "a.json",
        "REPORT": "r.html",
        "TABLES": "t.xlsx",
        "CONFIDENCE": "c.tif",
        "AGREEMENT": "g.tif",
    }
    extent = [WEST, WEST + 1800, NORTH - 1500, NORTH]
    found = landweave.fusemaps(
        **job(*maps, LEARNER=None, MAP_BANDS="2,-,-", EXTENT=extent), **outputs
    )
    right, ladder = read("o.tif", 1) == TRUTH, section("ladder")
    assert right.mean() > 0.85
    assert found["OVERALL_ACCURACY"] == pytest.approx(right.mean(), abs=0.03)
    assert list(ladder) == [
        "bands.tif",
        "degrees.tif",
        "drawn.gpkg",
        "Plain vote",
        "The paper's recipe",
        "Fused map",
    ]
    assert ladder["bands.tif"]["overall_accuracy"] == pytest.approx(
        (flawed(0) == TRUTH).mean(), abs=0.04
    )
    assert ladder["bands.tif"]["p_value"] < 0.001
    assert read("c.tif", 1).mean() == pytest.approx(right.mean(), abs=0.03)
    assert right[read("g.tif", 1) == 3].mean() > 0.98 > 0.6 > right[read("g.tif", 1) == 1].mean()
    assert section("areas_by_source")["1"]["bands.tif"] == pytest.approx(
        (flawed(0) == 1).sum() / 100
    )
    assert {row["moved"] for row in section("sources").values()} == {"no"}
    assert "The fused map beside its sources" in Path("r.html").read_text()


def test_a_source_out_of_register_is_found_and_moved_back():
    inputs = job(ASSESSMENT="a.json")
    raster("0.tif", flawed(0), transform=TEN_METRES @ Affine.translation(2, -1))
    assert "moved 20 m west and 10 m south" in logged("fusemaps", **inputs)
    aligned = load()["overall_accuracy"]
    assert [row["moved_east_m"] for row in section("sources").values()] == [-20, 0, 0]
    assert (
        aligned
        > landweave.fusemaps(**inputs | {"ASSESSMENT": None}, ALIGN=False)["OVERALL_ACCURACY"]
        + 0.03
    )


def test_a_gap_in_one_source_leaves_none_in_the_result():
    inputs, holed = job(), flawed(0)
    holed[:40, :40] = 0
    raster(
        "0.tif",
        holed[:, :100].repeat(2, 0).repeat(2, 1),
        transform=TEN_METRES @ Affine.scale(0.5),
        nodata=0,
    )
    for given in (inputs, {"MAPS": ["0.tif", raster("3.tif", flawed(3))], "OUTPUT": "o.tif"}):
        landweave.fusemaps(**given)
        fused = read("o.tif", 1)[::2, ::2]
        assert fused.all()
        assert min((fused == TRUTH)[:40, :40].mean(), (fused == TRUTH)[:, 100:].mean()) > 0.65


def test_factors_and_distances_count_and_the_report_says_how_much():
    rows, cols = np.indices(TRUTH.shape)
    truth = 1 + (rows > 75) + 2 * (abs(cols - 90) < 30)
    noise = RANDOM.integers(1, 4, TRUTH.shape, np.uint8)
    at = np.divmod(RANDOM.choice(truth.size, 500, replace=False), 180)
    inputs = job(
        raster("a.tif", noise),
        raster("b.tif", noise[::-1]),
        LEARNER="Automatic",
        ASSESSMENT="a.json",
    )
    vector("samples.gpkg", points(*at), cover=truth[at])
    road = vector("road.gpkg", [shapely.shortest_line(*points([-50, 200], [90, 90]))])
    landweave.fusemaps(
        **inputs, FACTORS=raster("dem.tif", rows.astype(np.float32)), DISTANCE_TO=road
    )
    assert (read("o.tif", 1) == truth).mean() > 0.94
    falls = {entry["feature"]: entry["value"] for entry in load()["importance"]}
    assert (
        min(falls["dem.tif"], falls["distance to road.gpkg"])
        > 0.3
        > 0.1
        > max(falls["a.tif"], falls["b.tif"])
    )


def test_trees_take_over_where_sources_interact():
    a, b = (RANDOM.integers(1, 3, (30, 36), np.uint8).repeat(5, 0).repeat(5, 1) for _ in "ab")
    inputs = job(raster("a.tif", a), raster("b.tif", b), LEARNER=None)
    at = np.divmod(np.arange(0, a.size, 31), 180)
    vector("samples.gpkg", points(*at), cover=1 + (a == b)[at])
    assert landweave.fusemaps(**inputs)["OVERALL_ACCURACY"] > 0.95


def test_a_fused_map_that_is_no_better_says_so():
    landweave.fusemaps(
        **job(raster("perfect.tif", TRUTH.astype(np.uint8)), raster("1.tif", flawed(1))),
        ASSESSMENT="a.json",
    )
    assert any("no better than “perfect.tif”" in note for note in load()["notes"])


def test_the_map_is_the_same_for_any_extent_and_threads_and_is_what_validation_scores():
    inputs = job(raster("0.tif", np.tile(flawed(0), (1, 4))), in_degrees("1.tif", flawed(1)))
    landweave.fusemaps(
        **inputs,
        VALIDATION=samples("other.gpkg", 300, 2),
        ASSESSMENT="a.json",
        PROBABILITIES="p.tif",
    )
    with rasterio.open("o.tif") as whole:
        at, listed = whole.index(WEST + 305, NORTH - 205), load()["samples"]
        assert [v[0] for v in whole.sample(zip(listed["x"], listed["y"], strict=True))] == listed[
            "map"
        ]
    extent = [WEST + 300, WEST + 900, NORTH - 700, NORTH - 200]
    landweave.fusemaps(**inputs, EXTENT=extent, THREADS=1, PROBABILITIES="part.tif")
    assert np.array_equal(
        read("part.tif"), read("p.tif")[:, at[0] : at[0] + 50, at[1] : at[1] + 60]
    )


def test_the_papers_recipe_and_other_learners_make_maps():
    landweave.fusemaps(**job(RECIPE="Fusion paper", COMPARE="Random forest", ASSESSMENT="a.json"))
    assert load()["model"]["options"]["hidden_layer_sizes"] == [64, 32]
    assert [row["overall_accuracy"] > 0.8 for row in load()["learners"]] == [True, True]


def test_without_samples_products_vote_through_their_legends():
    maps = [
        raster("clc.tif", np.array([[312, 512, 211, 999, 777]], np.uint16)),
        raster("esa.tif", np.array([[10, 80, 50, 50, 80]], np.uint8)),
        raster("modis.tif", np.array([[12, 17, 12, 13, 17]], np.uint8)),
    ]
    found = landweave.fusemaps(
        MAPS=maps,
        LEGENDS="CORINE; WorldCover; MODIS",
        OUTPUT="o.tif",
        AGREEMENT="g.tif",
        CONFIDENCE="c.tif",
        ASSESSMENT="a.json",
        REPORT="r.html",
    )
    assert read("o.tif", 1).tolist() == [[3, 7, 2, 1, 7]]
    assert read("g.tif", 1).tolist() == [[2, 3, 2, 2, 2]]
    assert np.allclose(read("c.tif", 1), [2 / 3, 1, 2 / 3, 1, 2 / 3])
    assert found["OVERALL_ACCURACY"] is None
    assert section("sources")["esa.tif"]["agreement"] == 0.8
    assert "777 (0.01 ha)" in load()["notes"][0]
    refused("fusemaps", "clc.tif", "LEGENDS", MAPS=maps, OUTPUT="p.tif")


def test_a_tie_goes_to_the_neighbours_then_to_the_earlier_map_and_is_never_nodata():
    first = np.array([[1, 1, 2, 2, 2, 3, 3]], np.uint8)
    second = np.array([[2, 1, 1, 1, 1, 2, 2]], np.uint8)
    landweave.combine(MAPS=[raster("a.tif", first), raster("b.tif", second)], OUTPUT="o.tif")
    assert read("o.tif", 1).tolist() == [[1, 1, 1, 2, 2, 2, 3]]


@pytest.mark.parametrize(
    ("rule", "classes"),
    [("Majority", [1, 2]), ("Summed probability", [1, 2]), ("Certainty-weighted", [2, 2])],
)
def test_the_three_rules(rule, classes):
    given = [
        [[0.6, 0.3, 0.1], [0.6, 0.4, 0]],
        [[0.6, 0.3, 0.1], [0, 90, 10]],
        [[0.15, 0.7, 0.15], [np.nan] * 3],
    ]
    given[1][0] = [60, 30, 10]
    maps = [raster(f"{n}.tif", np.array(one, np.float32).T[:, None]) for n, one in enumerate(given)]
    landweave.combine(
        MAPS=maps, RULE=rule, OUTPUT="o.tif", PROBABILITIES="p.tif", AGREEMENT="g.tif"
    )
    if rule == "Certainty-weighted":  # 2 * 0.4 * (0.6, 0.3, 0.1) + 0.55 * (0.15, 0.7, 0.15)
        assert np.allclose(
            read("p.tif")[:, 0, 0], np.array([0.5625, 0.625, 0.1625]) / 1.35, atol=1e-3
        )
    assert read("o.tif", 1).tolist() == [classes]
    assert read("g.tif", 1).tolist() == [[2, 1]]
    assert certainty(np.array([0.2, 0.5, 0.3], np.float32)) == pytest.approx(0.2 + 0.1 / 2)


def test_a_class_map_and_probabilities_combine_by_name():
    soft = raster(
        "soft.tif", np.array([[[0.9, 0.4]], [[0.1, 0.6]]], np.float32), ["Water", "Forest"]
    )
    hard = vector("hard.gpkg", [square(0, 0, 1)], kind=["Water"])
    landweave.combine(
        MAPS=[hard, soft], RULE="Summed probability", OUTPUT="o.tif", PROBABILITIES="p.tif"
    )
    assert np.allclose(read("p.tif")[:, 0], [[0.95, 0.4], [0.05, 0.6]])


def test_what_cannot_be_fused_is_refused():
    inputs = job()
    heights = raster("dem.tif", RANDOM.random(TRUTH.shape).astype(np.float32))
    percent = raster("cover.tif", RANDOM.integers(101, size=TRUTH.shape, dtype=np.uint8))
    far = raster("far.tif", flawed(0), transform=TEN_METRES @ Affine.translation(9000, 0))
    Path("twice.csv").write_text("code,name\n1,a\n1,b\n")
    for words, change in (
        (["dem.tif", "no class map"], {"MAPS": ["0.tif", heights]}),
        (["cover.tif", "FACTORS"], {"MAPS": ["0.tif", percent]}),
        (["far.tif", "does not overlap"], {"MAPS": ["0.tif", "1.tif", far]}),
        (["far.tif", "does not overlap"], {"FACTORS": far}),
        (["twice.csv", "repeats the code 1"], {"LEGENDS": ["twice.csv", None, "-"]}),
        (["1 entry for 3 maps"], {"LEGENDS": "CORINE"}),
        (["from 2 to 20"], {"MAPS": ["0.tif"]}),
        (["CLASS_FIELD"], {"CLASS_FIELD": None}),
        (["FACTORS", "SAMPLES"], {"SAMPLES": None, "FACTORS": heights}),
    ):
        refused("fusemaps", *words, **inputs | change)


def test_bavaria_gains_on_its_best_source_whatever_else_is_given(data):
    folder = data / "bavaria"
    maps = [folder / f"{name}.tif" for name in ("corine", "cci", "glc2000", "forest")]
    inputs = {
        "SAMPLES": folder / "lucas.gpkg",
        "CLASS_FIELD": "class",
        "OUTPUT": "o.tif",
        "EXTENT": "11,11.1,49,49.1 [EPSG:4326]",
    }
    fused = landweave.fusemaps(MAPS=maps, **inputs, ASSESSMENT="a.json")["OVERALL_ACCURACY"]
    assert fused > 0.81 > 0.8 > section("ladder")["corine.tif"]["overall_accuracy"] > 0.78
    with rasterio.open(maps[0]) as corine:
        values = corine.read(1)
        grid = {"crs": corine.crs, "transform": corine.transform, "nodata": 0}
    noise = raster("noise.tif", RANDOM.integers(1, 9, values.shape, np.uint8), **grid)
    moved = raster("moved.tif", np.roll(values, 1, axis=1), **grid)
    for others in ([*maps, noise], [*maps, maps[0]], [moved, *maps[1:]]):
        found = landweave.fusemaps(MAPS=others, **inputs, LEARNER="Logistic regression")
        assert found["OVERALL_ACCURACY"] > fused - 0.01
