import csv
import re
from pathlib import Path

import browser
import numpy as np
import openpyxl
import pytest
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from making import NORTH, ROOT, TEN_METRES, WEST, load, points, raster, refused, square, vector
from pyproj import Geod
from scipy import stats
from sklearn import metrics

import landweave
from landweave.core.assess.intervals import wilson
from landweave.core.assess.matrix import confusion, measures


def inputs(values, cols, truth, nodata=None, dtype=np.uint8):
    """A map of one row, and a point in each of `cols`."""
    return {
        "MAP": raster("map.tif", np.array([values], dtype), nodata=nodata),
        "SAMPLES": vector("samples.gpkg", points([0] * len(cols), cols), reference=truth),
    }


def assess(given, **extra):
    landweave.assess(**given | extra, ASSESSMENT="a.json", REPORT="r.html", TABLES="t.xlsx")
    return load()


def names(found):
    return [entry["name"] for entry in found["classes"]]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=60))
@pytest.mark.filterwarnings("ignore")
def test_measures_equal_scikit_learn(pairs):
    mapped, truth = np.array(pairs).T
    ours, each = measures(confusion(mapped, truth, 4)), {"labels": range(4), "average": None}
    for key, score in (
        ("users_accuracy", metrics.precision_score),
        ("producers_accuracy", metrics.recall_score),
        ("f1", metrics.f1_score),
    ):
        np.testing.assert_allclose(ours[key], score(truth, mapped, zero_division=np.nan, **each))
    np.testing.assert_allclose(
        np.nan_to_num(ours["iou"]), metrics.jaccard_score(truth, mapped, **each)
    )
    np.testing.assert_allclose(ours["kappa"], metrics.cohen_kappa_score(truth, mapped), atol=1e-12)
    assert ours["average_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(truth, mapped))
    assert ours["quantity_disagreement"] + ours["allocation_disagreement"] == pytest.approx(
        np.mean(mapped != truth)
    )


def test_kappa_of_a_class_and_the_disagreements_by_hand():
    ours = measures(np.array([[40, 10], [20, 30]]))
    np.testing.assert_allclose(ours["users_kappa"], [(0.8 - 0.6) / 0.4, (0.6 - 0.4) / 0.6])
    np.testing.assert_allclose(ours["producers_kappa"], [(2 / 3 - 0.5) / 0.5, (0.75 - 0.5) / 0.5])
    assert (ours["quantity_disagreement"], ours["allocation_disagreement"]) == pytest.approx(
        (0.1, 0.2)
    )
    np.testing.assert_allclose(
        wilson(np.array(7), np.array(9)),
        stats.binomtest(7, 9).proportion_ci(method="wilson"),
        atol=1e-4,
    )


def test_rows_are_the_map_in_every_form_and_an_empty_ratio_is_undefined():
    found = assess(inputs([1, 1, 1], [0, 1, 2], [1, 1, 2]), MATRIX="m.csv")
    assert found["matrix"] == [[2, 1], [0, 0]]
    assert (found["users_accuracy"], found["producers_accuracy"]) == ([2 / 3, None], [1, 0])
    table = [["Map (rows) \\ Reference (columns)", "1", "2"], ["1", "2", "1"], ["2", "0", "0"]]
    assert list(csv.reader(Path("m.csv").read_text("utf-8-sig").splitlines())) == table
    assert [
        list(map(str, row)) for row in openpyxl.load_workbook("t.xlsx")["Matrix"].values
    ] == table
    page = " ".join(re.sub("<[^>]*>", " ", Path("r.html").read_text()).split())
    assert "Reference 1 2 Total Map 1 2 1 3 2 0 0 0 Total 2 1 3" in page


def test_zero_is_a_class_unless_it_is_nodata_and_then_the_cause_is_named():
    assert assess(inputs([0, 1], [0, 1], [0, 1]))["matrix"] == [[1, 0], [0, 1]]
    found = assess(inputs([0, 1], [0, 1], [0, 1], nodata=0))
    assert found["dropped"] == {"on nodata in “map.tif” (its nodata value is 0)": 1}
    assert np.sum(found["matrix"]) == 1


def test_a_float_map_with_a_fill_value():
    found = assess(inputs([0, 1, -1e9], [0, 1], [0, 1], -1e9, np.float32))
    assert (names(found), found["nodata_pixels"], found["mapped_pixels"]) == (["0", "1"], 1, [1, 1])


def test_weights_come_from_the_areas_and_never_from_nodata():
    given = inputs(
        [1] * 900 + [2] * 100 + [9] * 5000, [*range(10), *range(900, 910)], [1] * 15 + [2] * 5, 9
    )
    found = assess(given, DESIGN="Stratified")
    assert found["overall_accuracy"] == 0.75
    assert found["weighted"]["overall_accuracy"]["value"] == pytest.approx(0.95)
    assert [area["value"] for area in found["weighted"]["area_ha"]] == pytest.approx([9.5, 0.5])
    assert re.search(
        r"weighted by area.*95\.0%.*not weighted.*75\.0%", Path("r.html").read_text(), re.S
    )
    assert "weighted" not in assess(given)


def test_nine_of_ten_has_a_sample_variance_of_a_tenth():
    given = inputs([1] * 50 + [2] * 50, [*range(10), 60, 61], [1] * 9 + [2] * 3)
    assert assess(given, DESIGN="Stratified")["weighted"]["users_accuracy"][0][
        "se"
    ] ** 2 * 10 == pytest.approx(0.1)


@pytest.mark.parametrize("design", ["Unknown", "Stratified"])
def test_an_unsampled_class_is_named_and_no_estimate_hides_it(design):
    found = assess(inputs([1, 1, 1, 2, 2, 2, 3, 3], [0, 1, 3, 4], [1, 1, 2, 4]), DESIGN=design)
    assert names(found) == ["1", "2", "3", "4"]
    assert found["matrix"][1] == [0, 1, 0, 1]
    assert re.search(r"Unsampled.*: 3\.", " ".join(found["notes"]))
    assert "weighted" not in found
    assert ("of the sampled 75.0% of the map" in Path("r.html").read_text()) == (
        design == "Stratified"
    )


def test_a_stratum_of_one_sample_has_no_standard_error_and_a_wide_interval():
    found = assess(inputs([1, 1, 1, 2, 2], [0, 1, 3], [1, 2, 2]), DESIGN="Stratified")
    overall = found["weighted"]["overall_accuracy"]
    assert (overall["value"], overall["se"]) == (pytest.approx(0.7), None)
    assert overall["high"] - overall["low"] > 0.6


def test_strata_that_are_the_map_give_olofssons_result():
    given = inputs([1] * 70 + [2] * 30, [0, 1, 2, 80, 81, 82], [1, 1, 2, 2, 2, 1])
    assert (
        assess(given, STRATA=given["MAP"])["weighted"]
        == assess(given, DESIGN="Stratified")["weighted"]
    )


def test_samples_that_a_map_does_not_cover_still_count_in_their_stratum():
    given = inputs([1] * 50, [0, 1, 2, 3, 60, 61, 62, 63], [1] * 8)
    found = assess(given, STRATA=raster("strata.tif", np.ones((1, 100), np.uint8)))
    assert found["weighted"]["area_ha"][0]["value"] == pytest.approx(0.5)


def test_polygons_count_all_their_pixels_but_their_interval_is_that_of_polygons():
    shapes = [square(0, 30 * n, 30) for n in range(10)]
    given = {
        "MAP": raster("m.tif", np.ones((30, 300), np.uint8)),
        "SAMPLES": vector("p.gpkg", shapes, reference=[1] * 7 + [2] * 3),
    }
    found = assess(given, DESIGN="Simple random")
    assert found["matrix"] == [[6300, 2700], [0, 0]]
    assert found["overall_interval"][0] < 0.5 < 0.85 < found["overall_interval"][1]
    assert "weighted" not in found
    assert found["samples"]["id"] == list(range(1, 11))


def test_a_polygon_map_is_assessed_exactly_and_an_overlap_counts_once():
    shapes = [square(0, 0, 10, 30), square(0, 20, 10, 20), None]
    near_edge = shapely.points([WEST + 199.999, WEST + 200.001, WEST + 350, WEST + 5], NORTH - 50)
    given = {
        "MAP": vector("m.gpkg", shapes, cover=["Wood", "Lake", "Lake"], note=list("abc")),
        "SAMPLES": vector("s.gpkg", near_edge, reference=["wood", "LAKE", "Wood", "Wood"]),
    }
    refused("assess", "MAP_FIELD", "cover", **given)
    found = assess(given, MAP_FIELD="cover", DESIGN="Stratified")
    assert (names(found), found["matrix"]) == (["Lake", "Wood"], [[1, 1], [0, 2]])
    assert found["mapped_area_ha"] == pytest.approx([2, 2])
    assert found["weighted"]["overall_accuracy"]["value"] == pytest.approx(0.75)


def test_a_reference_raster_is_compared_on_the_finer_grid():
    truth = np.uint16([[1, 1, 2, 2], [1, 300, 2, 0]])
    given = {
        "MAP": raster("m.tif", np.uint8([[1, 2]]), transform=TEN_METRES @ Affine.scale(2)),
        "REFERENCE": raster("r.tif", truth, nodata=0),
    }
    found = assess(given)
    assert found["matrix"] == [[3, 0, 1], [0, 3, 0], [0, 0, 0]]
    assert sum(found["dropped"].values()) == 1


def test_areas_and_weights_are_true_in_degrees():
    values, degrees = np.uint8([[1] * 4] * 30 + [[2] * 4] * 30), Affine(1, 0, 10, 0, -1, 60)
    mapped = raster("m.tif", values, crs="EPSG:4326", transform=degrees)
    samples = vector(
        "s.gpkg", points([0, 1, 40, 41], [0] * 4, degrees), "EPSG:4326", reference=[1, 1, 1, 2]
    )
    north, south = (
        abs(
            Geod(ellps="WGS84").geometry_area_perimeter(
                shapely.box(10, lat, 14, lat + 30).segmentize(0.01)
            )[0]
        )
        / 1e4
        for lat in (30, 0)
    )
    found = assess({"MAP": mapped, "SAMPLES": samples}, DESIGN="Stratified")
    assert found["mapped_area_ha"] == pytest.approx([north, south], rel=1e-4)
    assert found["weighted"]["overall_accuracy"]["value"] == pytest.approx(
        (north + south / 2) / (north + south), rel=1e-4
    )
    ones = raster("r.tif", np.ones_like(values), crs="EPSG:4326", transform=degrees)
    found = assess({"MAP": mapped, "REFERENCE": ones})
    assert found["weighted"]["overall_accuracy"]["value"] == pytest.approx(
        north / (north + south), rel=1e-4
    )


LEGENDS = {
    "plain": "code,name\n1,forest\n2,other\n3,other\n4,water\n",
    "semicolons": (
        "\ufeffOur legend;;\n\nCODE; Class name ;Note\n"
        "4;Water;a, b\n;;\n1;Forest;\n2,0;other;\n3;OTHER ;\n"
    ),
    "tabs": "Value\tClass\r\n1\tforest\r\n2\tother\r\n3\tother\r\n4\twater\r\n",
}


@pytest.mark.parametrize("form", [*LEGENDS, "xlsx"])
def test_a_legend_names_and_merges_codes_however_it_was_saved(form):
    if form == "xlsx":
        book = openpyxl.Workbook()
        book.active.append(["Read me"])
        sheet = book.create_sheet()
        for row in (
            ["Title"],
            [],
            ["Code", "Name"],
            [1, "forest"],
            [2.0, "other"],
            ["3", "other"],
            [4, "water"],
        ):
            sheet.append(row)
        book.save(legend := "l.xlsx")
    else:
        Path(legend := "l.csv").write_text(LEGENDS[form], newline="")
    found = assess(
        inputs([1, 2, 3, 4], range(4), ["Forest", "other", "other", "water"]), LEGEND=legend
    )
    assert [(c["code"], c["name"].lower()) for c in found["classes"]] == [
        (1, "forest"),
        (2, "other"),
        (4, "water"),
    ]
    assert found["overall_accuracy"] == 1


def test_a_code_that_the_legend_lacks_is_reported_and_matches_nothing():
    Path("l.csv").write_text("code,class,name,colour\n3.11E+02,1E+00,Wood,#00AA00\n312,1,Wood,\n")
    found = assess(inputs([311, 312, 2], range(3), [1, 1, 2], dtype=np.uint16), LEGEND="l.csv")
    assert found["overall_accuracy"] == 2 / 3
    assert found["classes"][0] == {"code": 1, "name": "Wood", "colour": "#00aa00"}
    assert "2 (0.01 ha)" in " ".join(found["notes"])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"code,name\n1,a\n1,b\n", ["Row 3", "repeats the code 1"]),
        (b"code,name\n1.234,a\n", ["Row 2", "1.234"]),
        (b"code,name\n1,bare, rocky\n", ["Row 2", "quotes"]),
        (b"code,name,colour\n1,a,red;x\n", ["Row 2", "#rrggbb"]),
        (b"number,name\n1,a\n", ["no header row with code"]),
        (b"code,name\n", ["no rows"]),
        (b"code,name\n1,For\xeat\n", ["UTF-8"]),
    ],
)
def test_a_legend_that_is_unclear_is_refused(content, words):
    Path("l.csv").write_bytes(content)
    refused("assess", "l.csv", *words, **inputs([1], [0], [1]), LEGEND="l.csv")


def test_names_come_from_another_programs_files_and_decide_when_codes_clash():
    given = inputs([1, 2], [0, 1], [2, 1])
    given["SAMPLES"] = vector(
        "n.gpkg", points([0, 0], [0, 1]), reference=[2, 1], label=["Wood", "Lake"]
    )
    assert assess(given)["overall_accuracy"] == 0
    categories = "".join(f"<Category>{name}</Category>" for name in ("", "Wood", "Lake"))
    Path("map.tif.aux.xml").write_text(
        f'<PAMDataset><PAMRasterBand band="1">'
        f"<CategoryNames>{categories}</CategoryNames></PAMRasterBand></PAMDataset>"
    )
    assert (names(assess(given)), load()["overall_accuracy"]) == (["Wood", "Lake"], 1)


def test_codes_that_cannot_be_the_same_legend_are_pointed_out():
    assert "different codes" in assess(inputs([2, 4, 6, 16], range(4), [2, 3, 3, 1]))["notes"][0]


def test_what_cannot_be_assessed_is_named():
    given = inputs([1, 2], [0, 1], ["Wood", "Lake"])
    refused("assess", "are names", "legend", **given)
    refused("assess", "SAMPLES or a REFERENCE", MAP=given["MAP"])
    refused("assess", "no class map", "0.5", **inputs([0.5], [0], [1], dtype=np.float32))
    refused("assess", "no class map", **inputs(range(999), [0], [1], dtype=np.int16))
    refused("assess", "lies on nodata", **inputs([0, 1], [0], [1], nodata=0))
    refused("assess", "3 bands", **given | {"MAP": raster("rgb.tif", np.ones((3, 2, 2), np.uint8))})


def hostile():
    Path("l.csv").write_text("code,name\n1,<b>=1+1\n2,=2+2\n3,<script>document.title=7</script>\n")
    return assess(inputs([1, 2, 3], range(3), [1, 2, 3]), LEGEND="l.csv", MATRIX="m.csv")


def test_class_names_stay_text_in_spreadsheets():
    hostile()
    book = openpyxl.load_workbook("t.xlsx")
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert next(book["Matrix"].values)[1:3] == ("<b>=1+1", "=2+2")
    assert ",<b>=1+1,'=2+2," in Path("m.csv").read_text()


def test_class_names_stay_text_in_a_real_browser(tmp_path):
    hostile()
    shown = browser.shown((tmp_path / "r.html").as_uri())
    assert "<title>Assessment of map</title>" in shown
    assert "&lt;b&gt;=1+1</th>" in shown
    assert "<script" not in shown
    assert not re.search(r'(src|href)="(?!data:)', shown)
    assert str(tmp_path) not in shown


@pytest.mark.parametrize(
    "stored", sorted((ROOT / "tests/stored").glob("*.json")), ids=lambda path: path.stem
)
def test_an_assessment_from_an_earlier_release_exports(stored):
    landweave.export(INPUT=stored, TABLES="t.xlsx")
    matrix = [list(row[1:]) for row in openpyxl.load_workbook("t.xlsx")["Matrix"].values][1:]
    assert matrix == load(stored)["matrix"]


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": 1}', '{"format": 1, "classes": [], "matrix": [[1]]}']
)
def test_a_file_that_is_no_assessment_is_refused(text):
    Path("a.json").write_text(text)
    refused("export", "a.json", "not an assessment", INPUT="a.json", TABLES="t.xlsx")
