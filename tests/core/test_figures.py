"""What a figure is called, and that it is the right one, in `assess`, `compare` and the methods."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pyogrio
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from making import (
    NORTH,
    QUICK,
    ROOT,
    WEST,
    job,
    landscape,
    load,
    logged,
    points,
    raster,
    refused,
    square,
    vector,
)

import landweave
from landweave.core.assess import views
from landweave.core.assess.mcnemar import mcnemar
from landweave.core.assess.sections import ladder
from landweave.core.assess.stored import read_assessment
from landweave.core.assess.strata import Strata

AGREEMENT = "Agreement with the samples"
OUT = {"ASSESSMENT": "a.json", "REPORT": "r.html", "TABLES": "t.xlsx"}
RARE = np.tile(np.uint8([1] * 90 + [2] * 10), (100, 1))


def texts(log):
    """The log, the report and the summary table."""
    summary = str(list(openpyxl.load_workbook("t.xlsx")["Summary"].values))
    return log, Path("r.html").read_text(), summary


def width(found):
    estimate = views.headline(found).estimate
    return estimate.high - estimate.low


def reference(rows, cols, truth, path="s.gpkg", **fields):
    return vector(path, points(rows, cols), reference=truth[rows, cols].astype(int), **fields)


def stratified_on(strata, count, seed=0):
    random = np.random.default_rng(seed)
    cells = [
        random.choice(np.flatnonzero(strata == code), count, replace=False)
        for code in np.unique(strata)
    ]
    return np.divmod(np.concatenate(cells), strata.shape[1])


def drawn_and_labelled(mapped, truth, **inputs):
    landweave.sample(MAP=mapped, OUTPUT="drawn.gpkg", **inputs)
    meta, _, shapes, columns = pyogrio.raw.read("drawn.gpkg")
    x, y = shapely.get_coordinates(shapes := shapely.from_wkb(shapes)).T
    labels = truth[((NORTH - y) // 10).astype(int), ((x - WEST) // 10).astype(int)].astype(int)
    fields = dict(zip(meta["fields"], columns, strict=True)) | {"reference": labels}
    return shapes, fields


def test_the_outputs_are_the_headline_and_only_a_probability_sample_gives_accuracy():
    truth = np.where(np.arange(100)[:, None] < 50, 1, RARE)
    inputs = {"MAP": raster("m.tif", RARE), "SAMPLES": reference(*stratified_on(RARE, 50), truth)}
    results = landweave.assess(**inputs, DESIGN="Stratified", **OUT)
    found = load()
    assert found["holds_for"] == "map"
    assert results["OVERALL_ACCURACY"] == found["weighted"]["overall_accuracy"]["value"]
    assert results["OVERALL_ACCURACY"] == pytest.approx(0.95, abs=0.02)
    assert results["KAPPA"] == found["weighted"]["kappa"] != found["kappa"]
    page = Path("r.html").read_text()
    assert f"<strong>{results['OVERALL_ACCURACY']:.1%}" in page
    assert f"{results['KAPPA']:.3f}" in page
    assert "random check" not in page
    for text in texts(logged("assess", **inputs, **OUT)):
        assert AGREEMENT in text
        assert "Draw a sample" in text
        assert "Overall accuracy" not in text
    assert load()["holds_for"] == "samples"


@pytest.mark.parametrize(("rows", "holds_for"), [(100, "map"), (30, "samples")])
def test_a_reference_speaks_for_the_map_only_if_it_covers_it(rows, holds_for):
    mapped = raster("m.tif", RARE)
    landweave.assess(MAP=mapped, REFERENCE=raster("r.tif", RARE[:rows]), ASSESSMENT="a.json")
    assert load()["holds_for"] == holds_for
    polygons = vector("p.gpkg", [square(0, 0, rows, 90), square(0, 90, rows, 10)], reference=[1, 2])
    landweave.assess(MAP=mapped, SAMPLES=polygons, ASSESSMENT="a.json")
    assert load()["holds_for"] == holds_for


def test_assessments_of_format_1_are_named_rightly():
    weighted, plain = (
        read_assessment(ROOT / f"tests/stored/format1-{name}.json")
        for name in ("assess", "compare")
    )
    assert views.headline(weighted).text == (
        "Overall accuracy, weighted by area: 85.3% (95% interval 76.6% to 94.1%)"
    )
    assert views.headline(plain).label == AGREEMENT
    weighted["settings"]["VALIDATION"] = "samples.gpkg"  # with the new map taken as the strata
    assert views.holds_for(weighted) == "samples"


def test_the_carolina_polygons_give_agreement_and_lead_to_a_random_check(carolina):
    log = logged(
        "mapregion",
        IMAGES=carolina / "landsat_multiband.tif",
        SAMPLES=carolina / "landsat96_polygons.shp",
        CLASS_FIELD="id",
        OUTPUT="m.tif",
        **QUICK,
        **OUT,
    )
    assert load()["holds_for"] == "samples"
    for text in texts(log):
        assert AGREEMENT in text
        assert "random check" in text
        assert "Overall accuracy" not in text


def test_validation_samples_are_weighted_by_their_own_strata_and_never_by_the_new_map():
    image, truth = landscape()
    earlier = np.where(np.indices(truth.shape)[1] < 6, 2, 1).astype(np.uint8)
    rows, cols = stratified_on(earlier, 200)
    labels = np.where(cols < 6, truth[rows, cols] % 3 + 1, truth[rows, cols])  # wrong in 5%
    inputs = job(image, truth, 60, **QUICK, OUTPUT="m.tif", DESIGN="Stratified")
    inputs["VALIDATION"] = vector("v.gpkg", points(rows, cols), cover=labels)
    assert "%" not in refused("mapregion", "v.gpkg", "STRATA", **inputs)
    results = landweave.mapregion(**inputs, STRATA=raster("e.tif", earlier), **OUT)
    found = load()
    assert found["overall_accuracy"] == pytest.approx(0.5, abs=0.02)
    assert results["OVERALL_ACCURACY"] == pytest.approx(0.95, abs=0.01)
    assert found["holds_for"] == "map"
    assert sum(area["value"] for area in found["weighted"]["area_ha"]) == pytest.approx(108)


def test_a_recorded_design_needs_no_strata():
    image, truth = landscape()
    shapes, fields = drawn_and_labelled(raster("e.tif", np.uint8(truth == 1) + 1), truth, SIZE=100)
    inputs = job(image, truth, 60, **QUICK, OUTPUT="m.tif", DESIGN="Stratified")
    landweave.mapregion(**inputs, VALIDATION=vector("v.gpkg", shapes, **fields), **OUT)
    assert (load()["holds_for"], load()["weighted"]["design"]) == ("map", "Stratified")


@pytest.mark.parametrize("design", ["Unknown", "Simple random"])
def test_validation_points_beside_the_training_points_are_not_called_independent(design):
    image, truth = landscape()
    rows, cols = (at.ravel() for at in np.mgrid[15:90:30, 15:120:30])
    inputs = job(image, truth, **QUICK, OUTPUT="m.tif", DESIGN=design)
    inputs["SAMPLES"] = vector("t.gpkg", points(rows, cols), cover=truth[rows, cols])
    inputs["VALIDATION"] = vector("v.gpkg", points(rows + 1, cols), cover=truth[rows, cols])
    log = logged("mapregion", **inputs, **OUT)
    assert load()["holds_for"] == "samples"
    assert "flatter the map" in log
    assert "independent" not in "".join(texts(log))
    rows, cols = np.random.default_rng(0).integers(truth.shape, size=(80, 2)).T
    inputs["VALIDATION"] = vector("w.gpkg", points(rows, cols), cover=truth[rows, cols])
    assert "flatter" not in logged("mapregion", **inputs, **OUT)
    assert (load()["holds_for"] == "map") == (design == "Simple random")


def test_points_in_the_carolina_polygons_split_at_random_do_not_give_accuracy(carolina):
    meta, _, shapes, columns = pyogrio.raw.read(carolina / "landsat96_polygons.shp")
    random, places, codes = np.random.default_rng(0), [], []
    for polygon, code in zip(
        shapely.from_wkb(shapes), columns[list(meta["fields"]).index("id")], strict=True
    ):
        tries = shapely.points(random.uniform(polygon.bounds[:2], polygon.bounds[2:], (200, 2)))
        places += list(tries[polygon.contains(tries)][:10])
        codes += [int(code)] * 10
    places, codes, held = np.array(places), np.array(codes), random.random(len(codes)) < 0.3
    log = logged(
        "mapregion",
        IMAGES=carolina / "landsat_multiband.tif",
        SAMPLES=vector("t.gpkg", places[~held], meta["crs"], cover=codes[~held]),
        VALIDATION=vector("v.gpkg", places[held], meta["crs"], cover=codes[held]),
        CLASS_FIELD="cover",
        OUTPUT="m.tif",
        **QUICK,
        **OUT,
    )
    assert load()["holds_for"] == "samples"
    assert "flatter the map" in log
    assert "independent" not in "".join(texts(log))


@pytest.mark.parametrize("method", ["train", "mapregion", "fusemaps", "mapopticalthermal"])
def test_every_method_refuses_unknown_strata_before_it_trains(method):
    image, truth = landscape()
    inputs = job(image, truth, DESIGN="Stratified")
    inputs["VALIDATION"] = vector("v.gpkg", points([1, 2], [1, 50]), cover=[1, 2])
    inputs |= {"MODEL": "m.lwmodel"} if method == "train" else {"OUTPUT": "m.tif"}
    if method == "fusemaps":
        inputs["MAPS"] = [raster(f"{name}.tif", truth.astype(np.uint8)) for name in "ab"]
        del inputs["IMAGES"]
    if method == "mapopticalthermal":
        inputs |= {"OPTICAL": inputs.pop("IMAGES")[0], "THERMAL": raster("t.tif", image[3])}
    lines = []
    with pytest.raises(landweave.LandweaveError, match="STRATA"):
        landweave.api.run(method, inputs, landweave.Feedback(lines.append, lines.append))
    assert "Training" not in " ".join(lines)


def test_a_class_in_one_polygon_is_named_and_left_out_of_the_figure():
    places = [(5, 5), (35, 65), (65, 35), (5, 35), (35, 5), (65, 65), (5, 65)]
    inputs = job(**QUICK, OUTPUT="m.tif")
    shapes = [square(*place, 12) for place in places]
    inputs["SAMPLES"] = vector("p.gpkg", shapes, cover=[1, 1, 1, 2, 2, 2, 3])
    assert landweave.mapregion(**inputs, **OUT)["OVERALL_ACCURACY"] == 1
    assert load()["untested"] == [3]
    assert "left out of the figures: 3." in " ".join(load()["notes"])


def test_with_one_polygon_for_every_class_there_is_a_map_and_no_figure():
    inputs = job(**QUICK, OUTPUT="m.tif")
    shapes = [square(5, col, 12) for col in (5, 35, 65)]
    inputs["SAMPLES"] = vector("p.gpkg", shapes, cover=[1, 2, 3])
    assert landweave.mapregion(**inputs, **OUT)["OVERALL_ACCURACY"] is None
    assert read_assessment(Path("a.json"))["untested"] == [1, 2, 3]


def test_a_class_that_the_minimum_area_removes_is_named(data):
    log = logged(
        "mapregion",
        IMAGES=data / "chiapas" / "optical_1999.tif",
        SAMPLES=data / "chiapas" / "samples.gpkg",
        CLASS_FIELD="class",
        LEARNER="LightGBM",
        MIN_AREA=25,
        OUTPUT="m.tif",
        **QUICK,
        **OUT,
    )
    found = load()
    (water,) = (row for row in views.class_rows(found) if row.name.lower() == "water")
    assert water.code in found["lost"]
    assert not water.producers.value
    assert "nowhere on the map" in log


@pytest.mark.parametrize(("wrong", "best"), [(10, "b.tif"), (20, "a.tif")])
def test_compare_tests_the_weighted_difference_that_it_shows(wrong, best):
    """B is far better in the rare stratum, which has half of the points, and worse in the other."""
    rows, cols = stratified_on(RARE, 200)
    truth, second = RARE.copy(), RARE.copy()
    truth[rows[200:291], cols[200:291]] = second[rows[200:291], cols[200:291]] = 1
    second[rows[:wrong], cols[:wrong]] = 2
    maps = [raster("a.tif", RARE), raster("b.tif", second)]
    results = landweave.compare(
        MAPS=maps, SAMPLES=reference(rows, cols, truth), DESIGN="Stratified", **OUT
    )
    comparison = load()["comparison"]
    first, other = (views.headline(one).estimate.value for one in comparison["maps"])
    (pair,) = comparison["pairs"]
    assert pair["difference"] == pytest.approx(first - other)
    assert pair["difference"] == pytest.approx(0.9 * wrong / 200 - 0.1 * 91 / 200)
    assert results["BEST"] == best
    assert (results["P_VALUE"] > 0.9) if wrong == 10 else (results["P_VALUE"] < 0.05)
    assert (pair["low"] < 0 < pair["high"]) == (wrong == 10)
    assert views.difference(pair) in Path("r.html").read_text()


@given(st.integers(0, 999), st.sampled_from(["points", "polygons", "strata"]))
def test_a_ladder_tests_the_difference_of_its_rows(seed, kind):
    random = np.random.default_rng(seed)
    truth = np.ones(120, int)
    mapped = {name: (random.random(120) < random.uniform(0.7, 1)).astype(int) for name in "ab"}
    units = np.arange(120) // (4 if kind == "polygons" else 1)
    strata = Strata(units % 2, np.array([9.0, 1]), np.full(2, 60.0), np.full(2, np.inf))
    row, result = ladder("", "", mapped, "b", truth, units, strata if kind == "strata" else None)[
        "rows"
    ]
    assert row["difference"] == pytest.approx(row["overall_accuracy"] - result["overall_accuracy"])
    assert row["low"] < row["difference"] < row["high"]
    assert (row["low"] <= 0 <= row["high"]) == (row["p_value"] >= 0.05)


def test_the_exact_test_and_its_interval_agree():
    for only_first in range(40):
        for only_second in range(40):
            first = np.arange(200) < only_first
            found = mcnemar(first, np.arange(200) >= 200 - only_second, np.arange(200))
            assert (found["low"] <= 0 <= found["high"]) == (found["p_value"] > 0.05), found


def test_no_interval_has_zero_width_even_if_every_sample_is_right():
    inputs = {"MAP": raster("m.tif", RARE), "SAMPLES": reference(*stratified_on(RARE, 50), RARE)}
    landweave.assess(**inputs, DESIGN="Stratified", **OUT)
    weighted = load()["weighted"]
    each = [weighted["overall_accuracy"], *weighted["users_accuracy"], *weighted["area_ha"]]
    assert all(one["low"] < one["high"] for one in each + weighted["producers_accuracy"])
    # None of 50 points in 90 ha leaves room for about 7% of them.
    assert weighted["area_ha"][1]["high"] == pytest.approx(10 + 0.071 * 90, abs=0.5)


@pytest.mark.parametrize("recorded", [True, False])
def test_the_areas_of_a_clipped_map_add_up_to_its_own(recorded):
    whole = raster("m.tif", RARE)
    shapes, fields = drawn_and_labelled(whole, RARE, SIZE=300)
    inputs = {"MAP": raster("zone.tif", RARE[:18]), "ASSESSMENT": "a.json"}
    if not recorded:
        fields, inputs["STRATA"] = {"reference": fields["reference"]}, whole
    landweave.assess(**inputs, SAMPLES=vector("s.gpkg", shapes, **fields))
    areas = load()["weighted"]["area_ha"]
    assert sum(area["value"] for area in areas) == pytest.approx(18)
    assert areas[0]["low"] < 16.2 < areas[0]["high"] <= 18


@pytest.mark.parametrize("design", ["Unknown", "Simple random", "Stratified"])
def test_repeats_count_once_and_clusters_do_not_shrink_the_interval(design):
    classes = np.kron(RARE, np.ones((4, 4), np.uint8))
    truth = np.where(np.arange(400)[:, None] < 100, 3 - classes, classes)
    rows, cols = (4 * at for at in stratified_on(RARE, 20))
    inputs = {"MAP": raster("m.tif", classes), "DESIGN": design, "ASSESSMENT": "a.json"}
    found = []
    for n, (down, across) in enumerate(
        [([0], [0]), ([0] * 3, [0] * 3), ([0, 0, 1, 1], [0, 1] * 2)]
    ):
        at = np.add.outer(rows, down).ravel(), np.add.outer(cols, across).ravel()
        landweave.assess(**inputs, SAMPLES=reference(*at, truth, f"{n}.gpkg"))
        found.append(load())
    once, repeated, clustered = found
    assert repeated["dropped"] == {"that repeat another sample": 80}
    assert views.headline(repeated) == views.headline(once)
    assert width(clustered) > 0.9 * width(once)


def test_points_that_the_design_drew_twice_count_twice():
    mapped = np.ones((50, 50), np.uint8)
    mapped[0, :4] = 2
    rows, cols = np.r_[[0] * 20, 1:21], np.r_[np.arange(20) % 4, 1:41:2]
    inputs = {"MAP": raster("m.tif", mapped), "SAMPLES": reference(rows, cols, mapped)}
    landweave.assess(**inputs, DESIGN="Stratified", ASSESSMENT="a.json")
    assert load()["count"] == 40


def test_a_copy_of_a_drawn_point_counts_once():
    shapes, fields = drawn_and_labelled(mapped := raster("m.tif", RARE), RARE, SIZE=200)
    found = []
    for n, kept in enumerate((np.arange(60), np.arange(120) % 60)):
        layer = vector(f"{n}.gpkg", shapes[kept], **{k: v[kept] for k, v in fields.items()})
        landweave.assess(MAP=mapped, SAMPLES=layer, ASSESSMENT="a.json")
        found.append(json.dumps(load()["weighted"]))
    assert found[0] == found[1]


def test_a_map_is_not_taken_as_the_strata_if_the_layer_says_otherwise():
    rows, cols = stratified_on(RARE, 30)
    samples = reference(rows, cols, RARE, stratum=RARE[rows, cols].astype(int))
    inputs = {"MAP": raster("new.tif", RARE.T.copy()), "SAMPLES": samples, "DESIGN": "Stratified"}
    refused("assess", "new.tif", "STRATA", **inputs)


@pytest.mark.parametrize(("missed", "is_named"), [(1, False), (8, True), (30, True)])
def test_one_miss_does_not_call_a_class_often_missed(missed, is_named):
    places = [(row, col) for row in range(0, 100, 8) for col in range(0, 90, 8)]
    samples = vector(
        "s.gpkg",
        [shapely.Point(WEST + 10 * col + 5, NORTH - 10 * row - 5) for row, col in places],
        cover=[3 if n < missed else 1 for n in range(len(places))],
    )
    landweave.assess(MAP=raster("map.tif", RARE), SAMPLES=samples, CLASS_FIELD="cover", **OUT)
    page = Path("r.html").read_text()
    assert ("Often missed" in page) == is_named
    assert ("Only rough figures" in page) == (missed < 10)
