"""The sieve gives GDAL's result, whatever the height of its strips."""

import numpy as np
import pytest
from rasterio.features import sieve

from landweave.core.objects.sieve import sieved
from landweave.core.raster.grid import Window


@pytest.mark.parametrize("rows", [1, 2, 7, 100])
def test_small_patches_go_where_gdal_sends_them(rows):
    random, changed = np.random.default_rng(rows), 0
    for _ in range(100):
        shape, grain = random.integers(6, 20, 2), random.integers(1, 4)
        labels = random.integers(random.integers(2), random.integers(2, 9), shape, "u1")
        labels = labels.repeat(grain, 0).repeat(grain, 1)
        noise = random.random(labels.shape) < random.choice([0, 0.1, 0.5])
        labels[noise] = random.choice([0, 1, 255], noise.sum())
        pixels, whole = int(random.integers(1, 30)), Window(0, 0, *labels.shape)
        strips = [
            Window(row, 0, rows, whole.width).clip(whole) for row in range(0, whole.height, rows)
        ]
        found = sieved(lambda window, a=labels, w=whole: a[window.within(w)], strips, pixels)
        expected = sieve(labels, pixels, mask=labels > 0)
        np.testing.assert_array_equal(np.concatenate(list(found)), expected)
        changed += (expected != labels).any()
    assert changed > 50
