"""A failed set-up names its true cause."""

import platform
import sys
from pathlib import Path

import pytest

import landweave
from landweave.algorithms.engine.home import Engine, fingerprint, specs_for
from landweave.algorithms.engine.remedies import remedy


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("failed to fetch python.conda: No space left on device (os error 28)", "disk is full"),
        ("failed to link numpy: Недостаточно места на диске. (os error 112)", "disk is full"),
        ("failed to link numpy: Zugriff verweigert (os error 5)", "may not write"),
        ("failed to link ca-certificates-2026.conda: Permission denied", "may not write"),
        ("failed to link gdal: (os error 32)", "virus scanner"),
        ("error sending request: invalid peer certificate: UnknownIssuer", "not trusted"),
        ("Tunnel connection failed: 407\nERROR: No matching distribution found", "wants a login"),
        ("NewConnectionError\nERROR: No matching distribution found", "Check the connection"),
        ("ERROR: No matching distribution found for py-rattler", "not on offer"),
        ("Cannot solve the request because of: No candidates were found", "not on offer"),
        ("something new", "not known"),
    ],
)
def test_each_failure_gets_its_own_remedy(said, cause):
    assert cause in remedy(said)


def test_a_file_in_the_engines_place_is_not_called_a_full_disk(monkeypatch):
    Path("engine").touch()
    monkeypatch.setenv("LANDWEAVE_ENGINE", "engine")
    with pytest.raises(landweave.LandweaveError, match="file is in the way"):
        landweave.setup()


def test_a_mac_is_told_at_once_that_it_has_no_gpu_build(monkeypatch):
    monkeypatch.setenv("LANDWEAVE_ENGINE", "engine")
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(landweave.LandweaveError, match="tick PHOTOS"):
        landweave.setup(GPU=True)
    assert not Path("engine").exists()


@pytest.mark.parametrize(
    ("built", "running", "is_current"),
    [("x86_64", "arm64", False), ("arm64", "x86_64", True), ("x86_64", "x86_64", True)],
)
def test_a_native_qgis_replaces_an_intel_engine(built, running, is_current, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(platform, "machine", lambda: built)
    engine = Engine(tmp_path / "env", (), fingerprint(specs_for(())))
    engine.python.parent.mkdir(parents=True)
    engine.python.touch()
    engine.record()
    monkeypatch.setattr(platform, "machine", lambda: running)
    assert Engine.recorded(tmp_path).current == is_current
