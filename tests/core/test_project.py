"""Rules about the code itself."""

import ast
import configparser
import graphlib
import re
import runpy
import subprocess
import sys
import tomllib
import zipfile
from collections import defaultdict
from pathlib import Path

import pytest
from making import ROOT, job

import landweave
from landweave.core.catalogue import CATALOGUE


def imports(path):
    """Everything that a file imports, with our own modules by their full names."""
    package = ["landweave", *path.relative_to(ROOT).parts[:-1]]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            yield from (".".join(filter(None, [*base, node.module, a.name])) for a in node.names)


def test_the_qgis_side_needs_only_the_standard_library_and_qgis():
    plain = [
        ROOT / "core" / name
        for name in (
            "errors.py",
            "feedback.py",
            "files.py",
            "text.py",
            "assess/views.py",
            "assess/stored.py",
            "assess/schema.py",
            "legends/colours.py",
            "scenes/names.py",
        )
    ]
    folders = [
        path
        for name in ("algorithms", "ui", "core/catalogue")
        for path in (ROOT / name).rglob("*.py")
    ]
    ours = [".".join(["landweave", *p.relative_to(ROOT).with_suffix("").parts]) for p in plain]
    allowed = (
        "qgis",
        "processing",
        "landweave.algorithms",
        "landweave.ui",
        "landweave.core.catalogue",
        *ours,
    )
    for path in (ROOT / "plugin.py", *plain, *folders):
        for name in imports(path):
            if path.name != "installer.py" or not name.startswith("rattler"):
                assert name.split(".")[0] in sys.stdlib_module_names or name.startswith(allowed), (
                    path,
                    name,
                )


def test_the_core_knows_nothing_of_qgis():
    for path in (ROOT / "core").rglob("*.py"):
        foreign = ("qgis", "PyQt", "landweave.algorithms", "landweave.ui", "pickle")
        assert not [name for name in imports(path) if name.startswith(foreign)], path


def test_imports_between_the_cores_packages_point_one_way():
    uses = defaultdict(set)
    for path in (ROOT / "core").rglob("*.py"):
        own = Path(path.relative_to(ROOT).parts[1]).stem
        ours = (name.split(".")[2] for name in imports(path) if name.startswith("landweave.core."))
        uses[own] |= set(ours) - {own}
    assert len(list(graphlib.TopologicalSorter(uses).static_order())) >= len(uses) > 10


def test_only_the_job_layer_knows_a_job_and_no_method_knows_another():
    for path in (ROOT / "core").rglob("*.py"):
        parts = path.relative_to(ROOT / "core").parts
        ours = [name.split(".")[2:] for name in imports(path) if name.startswith("landweave.core.")]
        if parts[0] not in ("jobs", "live", "server.py", "selfcheck.py"):
            assert "jobs" not in [name[0] for name in ours], path
        if parts[0] == "methods":
            assert {name[1] for name in ours if name[0] == "methods"} <= {parts[1]}, path


def test_no_modules_import_each_other_in_a_circle():
    paths = {
        ".".join(["landweave", *p.relative_to(ROOT).with_suffix("").parts]): p
        for p in (ROOT / "core").rglob("*.py")
    }
    uses = {
        module: {
            one
            for name in imports(path)
            for one in (name, name.rpartition(".")[0])
            if one in paths and one != module
        }
        for module, path in paths.items()
    }
    assert len(list(graphlib.TopologicalSorter(uses).static_order())) == len(paths)


def test_the_qgis_side_names_no_version_of_qt():
    for path in (*(ROOT / "ui").glob("*.py"), *(ROOT / "algorithms").glob("*.py")):
        assert not re.search(
            r"PyQt5|\.exec_\(|QRegExp\b|\bQt\.(?!Key\b|ItemDataRole\b)\w+\b(?![.\w])",
            path.read_text(),
        ), path


@pytest.mark.parametrize("name", ["api.pyi", "core/jobs/parameters.py", "docs/reference.md"])
def test_what_derives_from_the_catalogue_is_current(name, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    derived = runpy.run_path(str(ROOT / "tools/derive.py"))["derived"]()
    assert (ROOT / name).read_text() == derived[name], "run `make docs`"


def test_every_algorithm_is_a_python_call():
    assert [getattr(landweave, name).__name__ for name in CATALOGUE] == list(CATALOGUE)


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [
        p.parent.relative_to(ROOT).parts
        for top in ("algorithms", "core")
        for p in (ROOT / top).rglob("__init__.py")
    ]
    assert set(listed) == {"landweave", *(".".join(["landweave", *parts]) for parts in found)}


def test_the_zip_is_a_whole_plugin():
    runpy.run_path(str(ROOT / "tools/package.py"))["package"](
        Path("landweave.zip"), "https://example.org/landweave/", "office@example.org"
    )
    with zipfile.ZipFile("landweave.zip") as archive:
        names = archive.namelist()
        archive.extractall()
    assert not [name for name in names if "__pycache__" in name or "/tests/" in name]
    metadata = configparser.ConfigParser()
    metadata.read("landweave/metadata.txt")
    assert metadata["general"]["version"] == landweave.__version__
    required = "name description about qgisMinimumVersion author email homepage repository tracker"
    assert all(metadata["general"][key] for key in required.split())
    assert metadata["general"]["tracker"] == "https://example.org/landweave/issues"
    assert {"landweave/LICENSE", f"landweave/{metadata['general']['icon']}"} <= set(names)
    assert all(
        f">{icon}<" in Path("landweave/resources.qrc").read_text()
        for icon in Path("landweave").glob("icons/*")
        for icon in [icon.relative_to("landweave").as_posix()]
    )
    inputs = job(MODEL="m.lwmodel", REPORT="r.html")
    arguments = [f"--{k}={v[0] if isinstance(v, list) else v}" for k, v in inputs.items()]
    subprocess.run(
        [sys.executable, "-I", "landweave/launcher.py", "run", "train", *arguments], check=True
    )
    assert "Confusion matrix" in Path("r.html").read_text()
