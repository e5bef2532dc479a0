"""The parts of a download that need no server."""

from datetime import date

import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from making import TEN_METRES, raster
from stac_records import recorded

from landweave.core.feedback import Feedback
from landweave.core.raster.grid import Window
from landweave.core.stac.copies import Copier
from landweave.core.stac.datasets import DATASETS
from landweave.core.stac.items import parse_item
from landweave.core.stac.period import Period
from landweave.core.stac.store import store
from landweave.core.stac.web import Web

LAYOUTS = st.fixed_dictionaries(
    {
        "tiled": st.booleans(),
        "blockxsize": st.just(32),
        "blockysize": st.sampled_from([16, 48]),
        "bigtiff": st.sampled_from(["yes", "no"]),
        "endianness": st.sampled_from(["little", "big"]),
        "compress": st.sampled_from(["none", "lzw", "deflate", "zstd"]),
    }
)


@given(LAYOUTS, st.sampled_from(["uint8", "uint16", "float32"]), *[st.integers(0, 80)] * 2)
def test_a_copy_of_any_tiff_has_its_pixels_and_its_place(tmp_path, layout, dtype, row, col):
    values = np.random.default_rng(row).integers(1, 255, (150, 110)).astype(dtype)
    with rasterio.open(raster("a.tif", values, nodata=0, **layout), "r+") as file:
        file.update_tags(NOTE="x" * 300)  # which moves the directory to the file's end
    content = (tmp_path / "a.tif").read_bytes()
    with store(row) as folder:
        copier = Copier(Web(Feedback()), lambda _, span: content[span.start : span.stop], folder)
        remote, window = copier.inspect(["a"])["a"], Window(row, col, 20, 25)
        copy = copier.plan(remote, remote.grid.crop(window))
        assert not copier.fetch([copy], Feedback())
        with rasterio.open(copy.path) as file:
            assert file.transform == TEN_METRES
            copied = file.read(1)
    at = window.within(remote.grid.window)
    assert np.array_equal(copied[at], values[at])
    assert ((copied == values) | (copied == 0)).all()
    assert not copied[-1].any()


def test_the_recorded_items_are_understood_as_they_were_served(data):
    def item(name, product):
        return parse_item(recorded(name), DATASETS[product])

    new, old = (item(f"earth-search_sentinel-2-{end}", "Sentinel-2") for end in ("c1-l2a", "l2a"))
    assert (new.offset, old.offset, new.date) == (-0.1, 0, "2025-07-31")
    assert new.acquisition == old.acquisition
    assert len(old.files) == 8
    assert all(address.endswith(".tif") for address in old.files.values())
    assert item("planetary-computer_sentinel-2-l2a", "Sentinel-2").offset == 0
    assert "thermal" not in item("planetary-computer_landsat-c2-l2", "Landsat").files
    (heights,) = item("earth-search_cop-dem-glo-30", "Elevation").files.values()
    assert heights.startswith("https://copernicus-dem-30m.s3.amazonaws.com/Copernicus_DSM_COG_10")


@pytest.mark.parametrize(
    ("start", "end", "first", "last"),
    [
        ("2023", None, "2023-01-01", "2023-12-31"),
        (None, "2024-02", "2024-02-01", "2024-02-29"),
        ("2022-10-01", None, "2022-10-01", "2023-09-30"),
        ("2022-11", "2023", "2022-11-01", "2023-12-31"),
    ],
)
def test_a_period_includes_both_of_its_ends(start, end, first, last):
    assert Period.between(start, end) == Period(*map(date.fromisoformat, (first, last)))


def test_a_run_takes_over_the_files_of_a_killed_one_but_not_of_one_that_is_running():
    with pytest.raises(KeyboardInterrupt), store("job") as first:
        (first / "kept.tif").touch()
        with store("job") as other:
            assert other != first
        raise KeyboardInterrupt
    (first / "user").write_text(str(2**22 + 1))
    with store("job") as again:
        assert (again / "kept.tif").exists()
    assert not again.exists()
