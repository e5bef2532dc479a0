"""A pytest plugin that skips the tests whose libraries the engine under Wine does not have."""

import pytest

# GDAL's bindings have no wheel for Windows, and the others belong to the photo extra or a server.
MISSING = {"osgeo", "torch", "timm", "open_clip", "huggingface_hub", "safetensors", "rustac"}


def _lacking(error):
    while error:
        if isinstance(error, ModuleNotFoundError) and error.name in MISSING:
            return error.name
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
