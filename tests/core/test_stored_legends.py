"""The names and fill values of other programs' maps, and styles that are out of date."""

import csv
import os
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import rasterio
from affine import Affine
from making import NORTH, WEST, logged, points, raster, read, vector

import landweave
from landweave.core.catalogue import Layer
from landweave.core.legends.legend import Legend
from landweave.core.legends.stored import store_legend
from landweave.core.raster.classmap import ClassMap
from landweave.core.raster.source import Raster

VALUES = np.uint8([[0, 1, 2, 2]])


def paletted(path, names):
    entries = "".join(
        f'<paletteEntry value="{code}" label="{name}" color="#00{code}000" alpha="255"/>'
        for code, name in names.items()
    )
    Path(path).write_text(
        f'<qgis><pipe><rasterrenderer type="paletted"><colorPalette>{entries}</colorPalette>'
        "</rasterrenderer></pipe></qgis>"
    )


def described(path, inside):
    Path(f"{path}.aux.xml").write_text(
        f'<PAMDataset><PAMRasterBand band="1">{inside}</PAMRasterBand></PAMDataset>'
    )
    return path


def attribute_table(path, columns, rows):
    header = "".join(
        f'<FieldDefn index="{at}"><Name>{name}</Name><Type>{kind}</Type><Usage>{use}</Usage>'
        "</FieldDefn>"
        for at, (name, kind, use) in enumerate(columns)
    )
    body = "".join(
        f'<Row index="{at}">{"".join(f"<F>{cell}</F>" for cell in row)}</Row>'
        for at, row in enumerate(rows)
    )
    return described(path, f"<GDALRasterAttributeTable>{header}{body}</GDALRasterAttributeTable>")


def ours(names):
    with rasterio.open(raster("map.tif", VALUES, nodata=0), "r+") as file:
        store_legend(file, Legend.named(names))
    return "map.tif"


def known(layer):
    layer = layer if isinstance(layer, Layer) else Layer.at(layer)
    return {c.code: c.name for c in ClassMap(Raster(layer)).known if c.is_named}


def measured(path):
    landweave.areas(MAP=path, OUTPUT="areas.csv")
    rows = csv.DictReader(Path("areas.csv").read_text("utf-8-sig").splitlines())
    return [int(row["class"]) for row in rows]


def test_a_files_own_names_win_over_a_stale_style():
    names = {1: "Crop", 2: "Forest"}
    stale = Layer(ours(names), "map", classes=((1, "Forest", "#006400"), (2, "Water", "#0000ff")))
    assert known(stale) == names
    assert "The file's names are used" in logged("areas", MAP=stale, OUTPUT="areas.csv")
    paletted("map.qml", {1: "Forest", 2: "Water"})
    assert known("map.tif") == names


def test_a_style_names_our_bare_codes_unless_it_is_older_than_the_map():
    ours({1: "1", 2: "2"})
    paletted("map.qml", {1: "Forest", 2: "Water"})
    assert known("map.tif") == {1: "Forest", 2: "Water"}
    os.utime("map.qml", (0, 0))
    assert known("map.tif") == {}


def test_maps_are_matched_by_the_names_in_the_styles_beside_them():
    for name, codes in (("before", [1, 2]), ("after", [2, 1])):
        raster(f"{name}.tif", np.uint8([codes]))
        paletted(f"{name}.qml", dict(zip(codes, ["Forest", "Water"], strict=True)))
    assert (
        landweave.change(BEFORE="before.tif", AFTER="after.tif", OUTPUT="c.tif")["CHANGED_HA"] == 0
    )


@pytest.mark.parametrize(
    ("labels", "names"),
    [(["Forest", "2 - Water"], {1: "Forest", 2: "Water"}), (["1.00 metres", "&lt;= 2"], {})],
)
def test_a_colour_ramp_names_classes_only_if_its_labels_are_words(labels, names):
    items = "".join(
        f'<item value="{code}" label="{label}" color="#006400"/>'
        for code, label in enumerate(labels, 1)
    )
    Path("m.qml").write_text(
        f'<qgis><colorrampshader colorRampType="INTERPOLATED">{items}</colorrampshader></qgis>'
    )
    assert known(raster("m.tif", VALUES)) == names


@pytest.mark.parametrize("labels", [["Water", "Forest"], ["1 - Water", "2 - Forest"]])
def test_a_label_that_repeats_its_code_is_the_same_class(labels):
    listed = "".join(f"<Category>{name}</Category>" for name in ("", "1 - Water", "2 - Forest"))
    described(raster("m.tif", VALUES), f"<CategoryNames>{listed}</CategoryNames>")
    vector("s.gpkg", points([0, 0], [1, 2]), reference=labels)
    assert landweave.assess(MAP="m.tif", SAMPLES="s.gpkg")["OVERALL_ACCURACY"] == 1


def test_an_attribute_table_gives_the_column_of_names_and_its_colours():
    columns = [("Value", 0, 0), ("CODE_18", 2, 0), ("Source", 2, 0), ("LABEL3", 2, 0)]
    columns += [(part, 1, 0) for part in ("Red", "Green", "Blue")]
    rows = [[1, "311", "survey", "Forest", 0, 0.4, 0], [2, "512", "photo", "Water", 0, 0, 1]]
    path = attribute_table(raster("m.tif", VALUES), columns, rows)
    assert list(ClassMap(Raster(Layer.at(path))).known) == [
        (1, "Forest", "#006600"),
        (2, "Water", "#0000ff"),
    ]


def test_arcgis_table_serves_beside_its_map_and_as_a_legend():
    fields = {
        "Value": [1, 2],
        "Count": [1.0, 2.0],
        "Class_name": np.array(["Forest", "Water"], object),
    }
    pyogrio.raw.write(
        "m.tif.vat.dbf",
        None,
        [np.array(v) for v in fields.values()],
        list(fields),
        driver="ESRI Shapefile",
    )
    assert known(raster("m.tif", VALUES, nodata=0)) == {1: "Forest", 2: "Water"}
    landweave.harmonise(
        MAP=raster("n.tif", VALUES, nodata=0), LEGEND="m.tif.vat.dbf", OUTPUT="o.tif"
    )
    assert known("o.tif") == {1: "Forest", 2: "Water"}


@pytest.mark.parametrize(("name", "encoding"), [("Forêt", "cp1252"), ("林地", "gbk")])
def test_names_in_another_encoding_cost_only_those_names(name, encoding):
    VALUES.tofile("map.dat")
    header = (
        "ENVI\nsamples = 4\nlines = 1\nbands = 1\nfile type = ENVI Classification\ndata type = 1\n"
        f"interleave = bsq\nclasses = 3\nclass names = {{Unclassified, {name}, Eau}}\n"
        f"map info = {{UTM, 1, 1, {WEST}, {NORTH}, 10, 10, 33, North, WGS-84}}\n"
    )
    Path("map.hdr").write_bytes(header.encode(encoding))
    assert "encoding UTF-8" in logged("areas", MAP="map.dat", OUTPUT="a.csv")
    assert (known("map.dat"), measured("map.dat")) == ({0: "Unclassified", 2: "Eau"}, [1, 2])


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_scps_fill_is_no_class_beside_a_declared_nodata(dtype):
    values = np.array([[-999, -1000, -32768, -1, 2]], dtype)
    assert measured(raster("m.tif", values, nodata=-32768)) == [-1, 2]


@pytest.mark.parametrize(
    ("rows", "codes"),
    [
        ([["Background", 0], ["Maize", 1], ["Wheat", 1]], [1, 2]),
        ([["", 0], ["Maize", 1], ["Wheat", 1]], [1, 2]),
        ([["Water", 0], ["Maize", 1], ["Wheat", 1]], [0, 1, 2]),
        ([["Background", 0], ["Building", 1]], [0, 1]),
    ],
)
def test_a_background_is_no_class_unless_it_is_one_of_two(rows, codes):
    path = raster("m.tif", VALUES[:, : len(rows)])
    attribute_table(path, [("Class_Names", 2, 2), ("Opacity", 1, 9)], rows)
    assert measured(path) == codes


@pytest.mark.parametrize(
    ("product", "water", "file"),
    [
        ("CORINE", 512, "U2018_CLC2018_V2020_20u1"),
        ("WorldCover", 80, "ESA_WorldCover_10m_2021_v200_N45E012_Map"),
        ("NLCD", 11, "nlcd_2021_land_cover_l48_20230630"),
        ("CLCD", 5, "CLCD_v01_2020_albert"),
        ("MCD12Q1", 17, "MCD12Q1.061_LC_Type1_doy2020001_aid0001"),
    ],
)
def test_a_products_zero_is_fill_by_its_legend_or_its_files_name(product, water, file):
    values = np.uint16([[0, water]])
    landweave.harmonise(MAP=raster("m.tif", values), LEGEND=product, OUTPUT="o.tif")
    assert (read("o.tif", 1).tolist(), known("o.tif")) == ([[0, 7]], {7: "Water"})
    assert (measured(raster(f"{file}.tif", values)), measured("m.tif")) == ([water], [0, water])


def test_the_real_corine_tile_has_no_class_zero(data):
    tile = data / "products/maps/U2018_CLC2018_V2020_20u1_FR_GLP.tif"
    total = landweave.areas(MAP=tile, OUTPUT="a.csv")["TOTAL_HA"]
    assert total == pytest.approx(np.count_nonzero(read(tile, 1)), rel=2e-3)


def test_cnlucc_has_the_third_level_of_cropland():
    raster("m.tif", np.uint8([[111, 112, 113, 114, 121, 122, 123, 124]]))
    landweave.harmonise(MAP="m.tif", LEGEND="CNLUCC", OUTPUT="o.tif")
    assert known("o.tif") == {2: "Cropland"}


@pytest.mark.parametrize(("metres", "zero"), [(500, 0), (5000, 7)])
def test_modis_zero_is_fill_in_the_fine_product_and_water_in_the_coarse(metres, zero):
    raster("m.tif", np.uint8([[0, 1]]), transform=Affine(metres, 0, WEST, 0, -metres, NORTH))
    landweave.harmonise(MAP="m.tif", LEGEND="MODIS IGBP", OUTPUT="o.tif")
    assert read("o.tif", 1).tolist() == [[zero, 3]]
