"""Classes keep their names, codes and colours from the samples to the assessment."""

from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
from hypothesis import given, settings
from hypothesis import strategies as st
from making import QUICK, load, logged, points, raster, refused, vector

import landweave
from landweave import Feedback
from landweave.core.catalogue import Layer
from landweave.core.catalogue.classes import format_classes, name_field_of, parse_classes
from landweave.core.legends.legend import Legend
from landweave.core.legends.stored import tagged_legend
from landweave.core.methods.parcels.levels import levelled
from landweave.core.vector.classes import link, read_classes
from landweave.core.vector.layer import Vectors

GREEN, BLUE, BROWN = "#006400", "#0000ff", "#8b4513"
SLOVENE = [(4, "Gozd", GREEN), (9, "Voda", BLUE)]
THIRDS = np.tile(np.repeat(np.uint8([0, 1, 2]), 10), (30, 1))
ROWS, COLS = (axis.ravel() for axis in np.mgrid[1:30:3, 1:30:3])


def categorised(field, categories):
    """A vector layer's style, laid out as QGIS saves it."""
    listed = symbols = ""
    for at, (value, label, colour) in enumerate(categories):
        listed += f'<category value="{value}" label="{label}" symbol="{at}" render="true"/>'
        parts = ",".join(map(str, bytes.fromhex(colour[1:])))
        symbols += (
            f'<symbol name="{at}" type="marker"><layer class="SimpleMarker"><Option type="Map">'
            f'<Option name="color" value="{parts},255"/></Option></layer></symbol>'
        )
    return (
        f'<qgis><renderer-v2 type="categorizedSymbol" attr="{field}"><categories>{listed}'
        f'<category value="" label="" symbol="99"/></categories><symbols>{symbols}</symbols>'
        "</renderer-v2></qgis>"
    )


def layer(path="s.gpkg", **fields):
    count = len(next(iter(fields.values())))
    return vector(path, points(range(count), range(count)), **fields)


def classes(source="s.gpkg", listed=None, field="cover", log=None, **more):
    log = [] if log is None else log
    vectors = Vectors.read(source if isinstance(source, Layer) else Layer.at(source))
    feedback = Feedback(log.append, log.append)
    return read_classes(vectors, field, feedback, class_list=listed and Layer.at(listed), **more)


def names(found):
    return {c.code: c.name for c in found.legend}


def mapped(covers, output="map.tif", **more):
    """A map of three stripes, from samples of those that `covers` names."""
    noise = np.random.default_rng(0).normal(0, 20, (4, 30, 30))
    raster("image.tif", (THIRDS * 1000.0 + 500 + noise).astype(np.uint16))
    labels = [covers[stripe] for stripe in THIRDS[ROWS, COLS]]
    Path("training.gpkg").unlink(missing_ok=True)
    vector("training.gpkg", points(ROWS, COLS), cover=labels)
    landweave.mapregion(
        IMAGES="image.tif",
        SAMPLES="training.gpkg",
        CLASS_FIELD="cover",
        OUTPUT=output,
        **QUICK | more,
    )
    with rasterio.open(output) as file:
        return list(tagged_legend(file)), file.read(1)[0, ::10].tolist()


@pytest.mark.parametrize("values", [[4, 9, 4], ["gozd", "Voda", "gozd"]])
@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("l.csv", "code,name,colour\n4,Gozd,#006400\n9,Voda,#0000FF\n12,Barje,#8b4513\n"),
        ("l.csv", "Classvalue;Classname;Red;Green;Blue\n4;Gozd;0;100;0\n9;Voda;0;0;255\n"),
        ("l.txt", "# QGIS\nINTERPOLATION:EXACT\n4,0,100,0,255,Gozd\n9,0,0,255,255,9 - Voda\n"),
        ("l.clr", "4 0 100 0 255 Gozd\n9 0 0 255 255 Voda\n"),
        ("l.qml", categorised("any", SLOVENE)),
    ],
)
def test_a_class_list_gives_codes_names_and_colours(file, text, values):
    Path(file).write_text(text)
    found = classes(layer(cover=values), file)
    assert (list(found.legend), found.codes.tolist()) == (SLOVENE, [4, 9, 4])


def test_a_built_in_class_list_gives_the_products_own_classes():
    found = classes(layer(cover=[10, 80]), "WorldCover")
    assert list(found.legend) == [
        (10, "Tree cover", GREEN),
        (80, "Permanent water bodies", "#0064c8"),
    ]


def test_a_list_of_names_numbers_them_in_its_order_and_an_unrelated_list_is_refused():
    Path("l.csv").write_text("name\nVoda\nBarje\nGozd\n")
    assert names(classes(layer(cover=["Gozd", "Voda"]), "l.csv")) == {1: "Voda", 3: "Gozd"}
    with pytest.raises(landweave.LandweaveError, match=r"l\.csv.*none of the classes.*Oak"):
        classes(layer("other.gpkg", cover=["Oak", "Elm"]), "l.csv")


def test_names_decide_where_the_list_has_other_codes_for_them():
    Path("l.csv").write_text("code,name\n1,Voda\n2,Gozd\n")
    found = classes(layer(cover=[1, 2], cover_name=["Gozd", "Voda"]), "l.csv")
    assert (names(found), found.codes.tolist()) == ({1: "Voda", 2: "Gozd"}, [2, 1])


def test_with_the_earlier_map_as_the_list_a_new_class_moves_no_other():
    before, _ = mapped(["Gozd", "Voda", None], "first.tif")
    after, stripes = mapped(["Gozd", "Voda", "Barje"], LEGEND="first.tif")
    assert (after[:2], after[2][:2], stripes) == (before, (3, "Barje"), [1, 2, 3])
    assert len({category.colour for category in after}) == 3


def test_the_style_is_the_same_beside_the_file_in_the_geopackage_and_from_the_desktop():
    style = categorised("cover", SLOVENE)
    assert list(classes(Layer(layer(cover=[4, 9]), "s", style=style)).legend) == SLOVENE
    Path("beside.qml").write_text(style)
    assert list(classes(layer("beside.shp", cover=[4, 9])).legend) == SLOVENE
    assert names(classes(Layer("beside.shp", "restyled", style=""))) == {4: "4", 9: "9"}
    saved = {
        "f_table_name": np.array(["s", "other"], object),
        "useAsDefault": np.array([True, True]),
        "styleQML": np.array([style, categorised("cover", [(4, "No", BLUE)])], object),
    }
    pyogrio.raw.write("s.gpkg", None, list(saved.values()), list(saved), layer="layer_styles")
    assert list(classes("s.gpkg").legend) == SLOVENE


def test_a_style_of_names_keeps_its_order_and_serves_the_validation_layer_too():
    Path("s.qml").write_text(categorised("cover", [("V", "Voda", BLUE), ("G", "Gozd", GREEN)]))
    training = classes(layer(cover=["G", "V", "Barje"]))
    assert [c[:2] for c in training.legend] == [(1, "Voda"), (2, "Gozd"), (3, "Barje")]
    other = classes(layer("v.gpkg", cover=["G", "V"]), like=Vectors.read(Layer.at("s.gpkg")))
    assert link(other, training.legend, "v", "it", Feedback()).codes.tolist() == [2, 1]


def test_a_style_by_the_name_field_colours_the_codes_and_one_by_another_field_does_not():
    layer(cover=[4, 9, 4], cover_name=["Gozd", "Voda", "Gozd"], who=["A", "A", "B"])
    by_name = categorised("cover_name", [(name, name, colour) for _, name, colour in SLOVENE])
    assert list(classes(Layer("s.gpkg", "s", style=by_name)).legend) == SLOVENE
    by_person = categorised("who", [("A", "A", GREEN), ("B", "B", BLUE)])
    assert classes(Layer("s.gpkg", "s", style=by_person)).legend == classes().legend


def test_parcels_take_any_class_list():
    Path("l.qml").write_text(categorised("any", SLOVENE))
    found, levels = levelled(classes(layer(cover=["Voda", "Gozd"])), Layer.at("l.qml"))
    assert (list(levels.legend), found.codes.tolist()) == (SLOVENE, [9, 4])


@pytest.mark.parametrize(
    "record",
    [
        {"ref_name": ["Forest", "Water"]},
        {"ref_name": ["", ""], "classes": ["1=Forest; 2=Water"] * 2},
        {"stratum": [1, 2], "strat_name": ["Forest", "Water"]},
    ],
)
def test_labels_stay_right_when_a_class_is_added_that_sorts_earlier(record):
    assert mapped(["Forest", "Water", "Crop"])[1] == [2, 3, 1]
    vector("ref.gpkg", points([5, 5], [5, 15]), reference=[1, 2], **record)
    assert landweave.assess(MAP="map.tif", SAMPLES="ref.gpkg")["OVERALL_ACCURACY"] == 1


def test_a_class_added_in_review_is_not_the_maps_new_class_of_that_code():
    found = classes(
        layer(reference=[1, 2, 3], ref_name=["Forest", "Water", "Wetland"]), field="reference"
    )
    legend = Legend.named({1: "Forest", 2: "Water", 3: "Urban"})
    assert names(link(found, legend, "s", "it", Feedback())) == {
        1: "Forest",
        2: "Water",
        4: "Wetland",
    }


def test_a_sample_labelled_in_another_scheme_than_its_maps_keeps_its_codes():
    drawn_on = ["1=trees; 3=flooded; 6=built; 7=bare"] * 3
    found = classes(layer(reference=[1, 3, 7], classes=drawn_on), field="reference")
    legend = Legend.named({1: "Artificial", 3: "Forest", 6: "Bare", 7: "Water"})
    assert link(found, legend, "s", "it", Feedback()).codes.tolist() == [1, 3, 7]


@pytest.mark.parametrize("field", ["cover_name", "label", "lc_type"])
def test_a_corrected_code_with_its_old_name_costs_no_class_its_name(field):
    log = []
    layer(cover=[1] * 4 + [2] * 5, **{field: ["Gozd"] * 5 + ["Voda"] * 4})
    assert names(classes(log=log)) == {1: "Gozd", 2: "Voda"}
    assert log[0].endswith("the code counts: 5.")


@pytest.mark.parametrize(
    "other",
    [
        {"notes": ["gate locked", "", "", "dog", "", ""]},
        {"label": ["gate locked", "", "", "dog", "", ""]},
        {"surveyor": ["A"] * 3 + ["B"] * 3},
        {"name": list("abcdef")},
    ],
)
def test_remarks_are_no_class_names(other):
    assert names(classes(layer(cover=[1, 1, 1, 2, 2, 2], **other))) == {1: "1", 2: "2"}


@pytest.mark.parametrize(("code", "name"), [("Classvalue", "Classname"), ("MC_ID", "MC_name")])
def test_either_field_of_arcgis_and_scp_gives_both_code_and_name(code, name):
    colours = {"RED": [0, 0, 0], "GREEN": [100, 0, 100], "BLUE": [0, 255, 0]}
    layer(**{code: [4, 9, 4], name: ["Gozd", "Voda", "Gozd"]}, **colours)
    assert list(classes(field=code).legend) == list(classes(field=name).legend) == SLOVENE
    assert name_field_of("GrndTruth", [code, name]) is None


@pytest.mark.parametrize(
    "values", [["9130", "9130", "91E0"], ["0201", "201", "0201"], ["1.1", "1.10"]]
)
def test_text_that_is_no_plain_whole_number_is_a_name(values):
    rows = "".join(f"14,46,{value}\n" for value in values)
    Path("s.csv").write_text(f"lon,lat,cover\n{rows}")
    for source in (layer(cover=values), "s.csv"):
        assert classes(source).legend.names == sorted(set(values))


def test_padded_and_mixed_numbers_still_find_a_maps_codes():
    legend = Legend.named({1: "Forest", 2: "Water", 3: "Crop"})
    for file, values in (("a.gpkg", ["01", "02", "03"]), ("b.gpkg", ["1", "2", "crop"])):
        found = link(classes(layer(file, cover=values)), legend, "s", "it", Feedback())
        assert found.codes.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "blank", [-1, -1.0, -9999, "-1", "N/A", "unknown", "??", "<Null>", "no label"]
)
def test_no_label_is_left_out_and_counted(blank):
    raster("map.tif", np.uint8([[1, 2, 1]]))
    cover = ["1", "2", blank] if isinstance(blank, str) else [1, 2, blank]
    vector("s.gpkg", points([0] * 3, range(3)), reference=cover)
    log = logged("assess", MAP="map.tif", SAMPLES="s.gpkg", ASSESSMENT="a.json")
    assert (load()["matrix"], load()["dropped"]) == ([[1, 0], [0, 1]], {"without a class": 1})
    assert "means no label" in log


def test_minus_one_is_a_class_where_the_map_or_the_list_has_it():
    raster("map.tif", np.int16([[-1, 1, 1]]))
    vector("s.gpkg", points([0] * 3, range(3)), reference=[-1, 1, -1])
    landweave.assess(MAP="map.tif", SAMPLES="s.gpkg", ASSESSMENT="a.json")
    assert (np.trace(load()["matrix"]), np.sum(load()["matrix"])) == (2, 3)
    Path("l.csv").write_text("code,name\n-1,Loss\n1,Gain\n")
    assert names(classes(listed="l.csv", field="reference")) == {-1: "Loss", 1: "Gain"}


def test_a_file_without_classes_is_no_class_list():
    raster("map.tif", np.uint8([[1, 2]]))
    Path("grey.qml").write_text("<qgis><pipe/></qgis>")
    Path("junk.pdf").write_bytes(bytes(range(256)))
    for file in ("grey.qml", "junk.pdf", "map.tif"):
        refused("harmonise", file, "lists no classes", MAP="map.tif", LEGEND=file, OUTPUT="o.tif")


@settings(derandomize=True)
@given(
    st.dictionaries(st.integers(-5, 999), st.text("aé水 ,;", min_size=1, max_size=6), max_size=9)
)
def test_the_classes_of_a_sample_read_back(listed):
    assert parse_classes(format_classes(listed)) == listed


def test_a_code_as_a_spreadsheet_shows_it_is_a_number_or_gets_a_question():
    found = classes(layer(cover=["4", "1.20E+03", "１２", "#DIV/0!"]))
    assert (found.codes[found.known].tolist(), found.known[-1]) == ([4, 1200, 12], False)
    with pytest.raises(landweave.LandweaveError, match=r"“1,200”.*thousands"):
        classes(layer("other.gpkg", cover=["4", "1,200"]))


def test_the_names_in_a_polygon_map_win_over_a_stale_style():
    Path("s.qml").write_text(categorised("class", [(1, "Forest", GREEN), (2, "Water", BLUE)]))
    layer(**{"class": [1, 2], "class_name": ["Crop", "Forest"]})
    assert names(classes(field="class")) == {1: "Crop", 2: "Forest"}


def test_a_map_may_know_a_class_by_its_value_and_not_by_its_label():
    Path("s.qml").write_text(categorised("cover", [("forest", "Gozd", GREEN)]))
    found = classes(layer(cover=["forest", "water"]))
    for forest in ("Forest", "Gozd"):
        legend = Legend.named({5: forest, 7: "Water"})
        assert link(found, legend, "s", "it", Feedback()).codes.tolist() == [5, 7]


def test_a_class_added_in_review_is_not_renamed_by_a_list_with_its_code():
    Path("l.csv").write_text("code,name\n1,Forest\n2,Urban\n")
    layer(reference=[1, 2], ref_name=["Forest", "Wetland"])
    assert names(classes(listed="l.csv", field="reference")) == {1: "Forest", 3: "Wetland"}
