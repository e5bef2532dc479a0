"""Build the development environments under .env, with the code that users' set-up runs."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from landweave.algorithms.engine.bootstrap import Installer
from landweave.algorithms.engine.home import LAUNCHER, Engine, fingerprint, specs_for, write_command
from landweave.core.errors import LandweaveError
from landweave.core.feedback import Feedback

ROOT = LAUNCHER.parent
ENV = ROOT / ".env"
CHECKS = [
    "pytest >=9,<10",
    "hypothesis",
    "ruff 0.16.*",
    "mypy 1.20.*",
    "scikit-image",
    "pywavelets",
    "geopandas-base",
    "rioxarray",
    "pip",
    "libblas * *openblas",
]
FROM_PYPI = ["rustac>=0.9,<0.10"]  # a STAC server for the tests
QGIS = [f"qgis {os.environ.get('QGIS', '3.44')}.*", "sqlite >=3.45", "pytest >=8", "pip"]


def build(name: str, specs: list[str]) -> Path:
    prefix = ENV / name
    stamp = prefix / "specs.json"
    if not (stamp.exists() and json.loads(stamp.read_text()) == specs):
        print(f"Building {prefix}")
        shutil.rmtree(prefix, ignore_errors=True)
        Installer(ENV / "downloads", {}, Feedback(print)).install(specs, prefix)
        stamp.write_text(json.dumps(specs))
    return prefix


def script(
    name: str, command: list[object], variables: dict[str, str], defaults: dict[str, object]
) -> Path:
    """A command in .env/bin. The caller's environment may override the `defaults`."""
    (ENV / "bin").mkdir(exist_ok=True)
    lines = (
        f'[ -n "${key}" ] || export {key}={shlex.quote(str(value))}'
        for key, value in defaults.items()
    )
    return write_command(ENV / "bin" / name, command, variables, *lines)


def engine() -> None:
    import landweave

    os.environ["LANDWEAVE_ENGINE"] = str(ENV / "engine")
    landweave.setup(feedback=Feedback(print, print))
    found = Engine.find()
    script("landweave", [*found.command()], found.variables(), {"LANDWEAVE_ENGINE": ENV / "engine"})


def qgis() -> None:
    prefix, profiles = build("qgis", QGIS), ENV / "profile"
    variables = Engine(prefix, (), "").variables()
    del variables["NUMBA_CACHE_DIR"]
    python = [prefix / "share/qgis/python", prefix / "share/qgis/python/plugins"]
    variables |= {"QGIS_PREFIX_PATH": str(prefix), "PYTHONPATH": os.pathsep.join(map(str, python))}
    defaults: dict[str, object] = {
        "LANDWEAVE_ENGINE": ENV / "engine",
        "QGIS_CUSTOM_CONFIG_PATH": profiles,
    }
    script("qgis", [prefix / "bin/qgis"], variables, defaults)
    defaults["QT_QPA_PLATFORM"] = "offscreen"
    script("qgis-python", [prefix / "bin/python"], variables, defaults)
    process = script("qgis_process", [prefix / "bin/qgis_process"], variables, defaults)
    link = profiles / "profiles/default/python/plugins/landweave"
    if not link.is_symlink():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(ROOT)
    clean = {name: value for name, value in os.environ.items() if name not in defaults}
    # This fails if the plugin is already enabled, so the next line is the check.
    subprocess.run(
        [process, "plugins", "enable", "landweave"], env=clean, capture_output=True, check=False
    )
    subprocess.run([process, "help", "landweave:setup"], env=clean, capture_output=True, check=True)


def checks() -> None:
    """The engine's packages, with the tools that test them."""
    prefix = build("dev", [*specs_for(("photos",)), *CHECKS])
    variables = {**Engine(prefix, (), "").variables(), "PYTHONPATH": str(ENV / "src")}
    python = script("python", [prefix / "bin/python"], variables, {})
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-deps", *FROM_PYPI], check=True)
    # So LANDWEAVE_ENGINE=.env is an engine with PyTorch.
    Engine(prefix, ("photos",), fingerprint(specs_for(("photos",)))).record()


def solve() -> None:
    """Show that the engine's packages exist, and agree, on each platform."""
    installer = Installer(ENV / "downloads", {}, Feedback())
    failed = False
    for platform in ("linux-64", "win-64", "osx-arm64", "osx-64"):
        for extras in ((), ("photos",)):
            try:
                outcome = f"{len(installer.solve(specs_for(extras), platform))} packages"
            except LandweaveError as error:
                outcome, failed = str(error), True
            print(platform, *extras, outcome)
    sys.exit(failed)


if __name__ == "__main__":
    {step.__name__: step for step in (engine, qgis, checks, solve)}[sys.argv[1]]()
