from functools import cache

import numpy as np
import pytest
from making import raster

from landweave import Feedback, LandweaveError
from landweave.core.catalogue import Layer
from landweave.core.features.bands import stack_entries
from landweave.core.features.matching import match_bands
from landweave.core.raster.source import Raster
from landweave.core.scenes.reading import Reading, read_scenes


def bands(files, roles=None):
    """`files` is text such as "a.tif:red,nir b.tif:3", with names or a number of bands."""
    layers = []
    for file, _, held in (part.partition(":") for part in files.split()):
        names = None if not held or held.isdigit() else held.split(",")
        values = np.ones((len(names) if names else int(held or 1), 2, 2), np.int16)
        layers.append(Layer.at(raster(file, values, names)))
    scenes, _ = read_scenes(layers, Reading(roles), cache(Raster))
    return [band for band, _, _ in stack_entries([[scene] for scene in scenes])]


@pytest.mark.parametrize(
    ("files", "given", "roles"),
    [
        (
            "a.tif:Blue,GREEN,red_edge,Near-infrared,SWIR_2,shared",
            None,
            "blue green rededge nir swir2 -",
        ),
        ("a.tif:B02,B04,B08,B8A,B11", None, "blue red nir - swir1"),
        ("a.tif:B3,B4", None, "- -"),
        ("LC08_x_SR_B4.tif LC08_x_SR_B5.tif", None, "red nir"),
        ("LE07_x_SR_B3.tif LE07_x_SR_B4.tif", None, "red nir"),
        ("red_river.tif:2", None, "- -"),
        ("a.tif:3 b.tif:3", "red, other, NIR", "red - nir red - nir"),
        ("a.tif:3 b.tif:3", "red, -, NIR", "red nir red nir"),
        ("a.tif:3 b.tif", "red,nir", "red nir - -"),
        ("a.tif:2 b.tif", "red;nir;thermal", "red nir thermal"),
        ("a.tif b.tif c.tif d.tif", "red nir", "red nir red nir"),
    ],
)
def test_roles(files, given, roles):
    assert [band.role or "-" for band in bands(files, given)] == roles.split()


def test_files_share_a_scene_until_a_role_repeats():
    found = bands("a.tif:red,nir b.tif:swir1 c.tif:red,nir d.tif:2 e.tif f.tif")
    assert [band.scene for band in found] == [0, 0, 0, 1, 1, 2, 2, 3, 3]
    assert len({band.label for band in bands("a.tif:x,x b.tif:x,x")}) == 4


@pytest.mark.parametrize(
    ("trained", "offered", "positions"),
    [
        ("x.tif:a,c", "y.tif:a,b,c", [0, 2]),
        ("a.tif c.tif", "c.tif b.tif a.tif", [2, 0]),
        ("x.tif:red,nir", "y.tif:B08,B02,B04", [2, 0]),
        ("x.tif:3", "y.tif:3", [0, 1, 2]),
        ("x.tif:red,nir", "y.tif:2", [0, 1]),
        (
            "summer.tif:red,nir winter.tif:red,nir",
            "winter.tif:red,nir summer.tif:red,nir",
            [2, 3, 0, 1],
        ),
        ("a.tif:red,nir b.tif:red,nir", "c.tif:nir,red d.tif:nir,red", [1, 0, 3, 2]),
        ("2019.tif:red,nir 2020.tif:red,nir", "2020.tif:red,nir 2021.tif:red,nir", [0, 1, 2, 3]),
        ("2019.tif:2 2020.tif:2", "2020.tif:2 2021.tif:2", [0, 1, 2, 3]),
        ("ndvi2020.tif soil.tif", "ndvi2021.tif soil.tif", [0, 1]),
    ],
)
def test_a_models_bands_are_found(trained, offered, positions):
    assert match_bands(bands(trained), bands(offered), Feedback()) == positions


@pytest.mark.parametrize(
    ("trained", "offered", "missing"),
    [
        ("x.tif:a,c", "y.tif:a,b", "c"),
        ("a.tif c.tif", "a.tif b.tif", "c"),
        ("x.tif:3", "y.tif:4", "band 1"),
        ("x.tif:red,nir", "y.tif:red,nir z.tif:red,nir", "red"),
    ],
)
def test_a_missing_or_ambiguous_band_is_named(trained, offered, missing):
    with pytest.raises(LandweaveError, match=f"needs the band “{missing}”"):
        match_bands(bands(trained), bands(offered), Feedback())
