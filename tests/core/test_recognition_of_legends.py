import numpy as np
import pytest

from landweave.core.catalogue.classes import PRODUCTS
from landweave.core.legends.common import product_classes
from landweave.core.legends.legend import Legend
from landweave.core.legends.recognition import recognise

BARE = Legend(())


def meanings(product, codes):
    return [common for own, common in product_classes(product) if own.code in codes]


@pytest.mark.parametrize("product", [p for p in PRODUCTS if p != "LUCAS"])
def test_every_product_is_known_by_its_names(product):
    classes = [own for own, common in product_classes(product) if common]
    chosen = np.random.default_rng(0).permutation(len(classes))[:7]
    names = {classes[at].code: classes[at].name for at in chosen}
    found = recognise(names.keys(), Legend.named(names), "map.tif", 30)
    assert meanings(found.product, names) == meanings(product, names)


@pytest.mark.parametrize("product", ["ESA WorldCover", "Dynamic World", "Esri", "CLCD", "GLC2000"])
def test_a_colour_table_is_enough(product):
    colours = {own.code: own.colour for own, common in product_classes(product)[:6] if common}
    known = Legend.named({code: str(code) for code in colours}, colours)
    assert recognise(colours.keys(), known, "map.tif", 30) == (product, "colours")


@pytest.mark.parametrize(
    ("codes", "name", "metres", "product"),
    [
        ([112, 211, 312, 512], "map.tif", 100, "CORINE"),
        ([2, 12, 24, 41], "U2018_CLC2018_V2020_20u1.tif", 100, "CORINE grid codes"),
        ([10, 30, 40, 50, 80], "map.tif", 10, "ESA WorldCover"),
        ([10, 30, 70, 190, 210], "map.tif", 300, "CCI-LC"),
        ([11, 21, 41, 82, 90], "map.tif", 30, "NLCD"),
        ([1, 2, 5, 8], "CLCD_v01_2020.tif", 30, "CLCD"),
        ([10, 20, 30, 50, 60, 80], "map.tif", 30, None),  # GlobeLand30 has these too
        ([10, 20, 30, 40, 50], "map.tif", 10, None),
        ([1, 2, 5, 7, 8], "map.tif", 10, None),
        ([112, 211, 312, 777], "corine.tif", 100, None),
    ],
)
def test_codes_count_only_where_they_are_telling(codes, name, metres, product):
    found = recognise(codes, BARE, name, metres)
    assert (found and found.product) == product


def test_a_maps_own_names_outweigh_its_codes_and_its_file_name():
    names = {10: "Cropland", 30: "Forest", 50: "Water", 80: "Urban"}
    assert recognise(names.keys(), Legend.named(names), "worldcover.tif", 10) is None
