"""A pytest plugin that skips the tests whose libraries or programs are missing under Wine."""

import _winapi
import subprocess
from pathlib import Path

import pytest

from landweave import LandweaveError

del _winapi.CopyFile2  # Wine 8 crashes in it, and without it shutil copies by itself

# GDAL's bindings have no wheel for Windows, and the others belong to the photo extra.
MISSING = {"osgeo", "torch", "timm", "open_clip", "huggingface_hub", "safetensors"}
PROGRAMS = ("gdal", "ogr", "rustac")


@pytest.fixture(autouse=True)
def without_missing_programs(monkeypatch):
    start = subprocess.Popen.__init__

    def start_or_skip(process, command, *arguments, **options):
        if isinstance(command, list) and (name := Path(command[0]).name).startswith(PROGRAMS):
            pytest.skip(f"needs {name}")
        start(process, command, *arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", start_or_skip)


def _lacking(error):
    while error:
        if isinstance(error, ModuleNotFoundError) and error.name in MISSING:
            return error.name
        if isinstance(error, LandweaveError) and "PyTorch" in str(error):
            return "PyTorch"
        error = error.__cause__ or error.__context__
    return None


def _skip_if_lacking(report, call, path):
    if report.failed and call.excinfo and (name := _lacking(call.excinfo.value)):
        report.outcome, report.longrepr = "skipped", (str(path), 0, f"needs {name}")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    return _skip_if_lacking((yield), call, item.path)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    return _skip_if_lacking(report, report.call, collector.path)
