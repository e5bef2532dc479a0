"""The quick way onto pixels of half the size gives GDAL's very numbers."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from making import TEN_METRES, raster

from landweave.core.catalogue import Layer
from landweave.core.raster import doubling
from landweave.core.raster.aligned import Aligned
from landweave.core.raster.classmap import ClassMap
from landweave.core.raster.grid import Grid, Window
from landweave.core.raster.source import Raster


@given(st.builds(Window, *[st.integers(0, 50)] * 2, *[st.integers(1, 70)] * 2))
def test_values_and_codes_are_gdals(monkeypatch, window):
    random, coarse = np.random.default_rng(window.row), TEN_METRES @ TEN_METRES.scale(2)
    values = random.uniform(-0.1, 1, (2, 60, 60)).astype(np.float32)
    image = Raster(Layer.at(raster("a.tif", values, transform=coarse)))
    codes = Raster(Layer.at(raster("b.tif", np.uint8(abs(values[0]) * 9), transform=coarse)))
    grid = Grid(image.grid.crs, TEN_METRES, 120, 120)
    assert doubling.halves_in(image.grid, grid.crop(Window(1, 1, 118, 118)))

    def read():
        return Aligned(image, grid).read(window, [1, 2]), *ClassMap(codes).read_on(grid, window)

    quick = read()
    with monkeypatch.context() as patch:
        patch.setattr(doubling, "halves_in", lambda *_: None)
        for ours, gdals in zip(quick, read(), strict=True):
            np.testing.assert_array_equal(ours, gdals)
