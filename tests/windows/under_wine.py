"""A pytest plugin that leaves out the tests that cannot run under Wine, and says which and why."""

import _winapi
from collections import defaultdict
from fnmatch import fnmatchcase

import pytest

del _winapi.CopyFile2  # Wine 8 crashes in it, and without it shutil copies by itself

# Whole files, which are then not imported, or `file::test`. A star stands for any text.
LEFT_OUT = {
    "PyTorch is not installed": [
        "test_photo*.py",
        "test_stored_work.py::test_a_photo_model_*",
        "test_learners.py::test_convolutions_equal_torchs*",
        "test_library.py::test_the_models_of_other_methods_*",
        "*::test_the_cnn_*",
        "*::*CNN*",
    ],
    "PyPI has no GDAL bindings or programs for Windows": [
        "test_features.py::test_slope_and_aspect_equal_gdal",
        "test_rasters.py::test_a_class_map_is_tiled_and_compressed_*",
        "test_host.py::test_a_run_leaves_the_host_process_as_it_was",
        "test_host.py::test_a_buckets_login_holds_for_that_bucket_only",
        "test_imagery.py::test_a_missing_tile_of_a_virtual_mosaic_is_nodata",
        "test_replacing.py::test_a_replaced_shapefiles_indexes_go_with_it",
    ],
    "pyogrio's wheel has no XLS driver": [
        "test_sample_files.py::test_a_workbook_in_excels_old_format_is_read",
    ],
    "there is no browser": [
        "test_assess.py::test_class_names_stay_text_in_a_real_browser",
        "test_manual.py::test_it_can_be_searched_from_its_folder",
    ],
    "the STAC server rustac is not installed": [
        "test_download.py::test_a_real_server_gives_what_composite_gives_of_the_same_files",
        "test_download.py::test_each_way_of_handling_the_offset_*",
    ],
    "Windows cannot limit a file's size or the number of open files": [
        "test_composite.py::test_more_scenes_than_a_process_may_open_at_its_start",
        "test_replacing.py::test_a_disk_that_fills*",
    ],
}
left_out = defaultdict(set)


def _leave_out(name):
    """Tell whether a file or test is left out, and note it if so."""
    for reason, patterns in LEFT_OUT.items():
        if pattern := next((one for one in patterns if fnmatchcase(name, one)), None):
            left_out[reason, pattern].add(name)
            return True
    return False


class _Unread(pytest.Module):
    def collect(self):
        return []


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path, parent):
    return _Unread.from_parent(parent, path=module_path) if _leave_out(module_path.name) else None


def pytest_collection_modifyitems(config, items):
    dropped = [item for item in items if _leave_out(f"{item.path.name}::{item.name}")]
    items[:] = [item for item in items if item not in dropped]
    config.hook.pytest_deselected(items=dropped)


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("left out under Wine")
    for (reason, pattern), names in sorted(left_out.items()):
        terminalreporter.line(f"{pattern} ({len(names)}): {reason}")
