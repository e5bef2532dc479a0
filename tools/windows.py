"""Run tests in Windows' own Python under Wine, as a user whose name is in Cyrillic.

`.env/bin/python tools/windows.py [pytest's arguments]` runs tests/windows and tests/core, unless
files are given. The first call builds .env/windows, with Python from conda-forge and its libraries
from PyPI. tests/windows/under_wine.py lists the tests that cannot run there.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path, PureWindowsPath

from landweave.algorithms.engine.bootstrap import Installer
from landweave.algorithms.engine.home import LAUNCHER, PACKAGES, Engine, fingerprint, specs_for
from landweave.core.feedback import Feedback

ROOT = LAUNCHER.parent
HOME = ROOT / ".env" / "windows"
USER = "Иван Петров"
# Where the plugin looks for an engine.
ENGINE = HOME / "drive_c/users" / USER / "AppData/Local/landweave/env-wine"
LIBRARIES = ENGINE / "Lib/site-packages"
ON_PYPI = {"py-xgboost": "xgboost-cpu", "dask-core": "dask"}
NOT_ON_PYPI = ("python", "gdal", "libgdal", "sqlite")
# pip reads a package's conditions for this system, and so leaves out what only Windows needs.
FOR_WINDOWS = ["colorama", "tzdata"]
FOR_TESTS = ["pytest>=9,<10", "hypothesis", "scikit-image", "pywavelets", "geopandas", "rioxarray"]
# Linux's other variables are not for Windows' libraries: OPENBLAS_CORETYPE can crash its NumPy.
KEPT = ("PATH", "HOME", "CI")
# A test that hangs ends the run, with each thread's traceback.
HANGS = ("-o", "faulthandler_timeout=900", "-o", "faulthandler_exit_on_timeout=true")


def wheels() -> list[str]:
    """List the engine's packages as pip names them, with the same bounds."""
    specs = (spec.split() for spec in PACKAGES["engine"] if not spec.startswith(NOT_ON_PYPI))
    return [ON_PYPI.get(name, name) + bounds for name, bounds, *_ in specs]


def on_drive_c(path: Path) -> str:
    return str(PureWindowsPath("C:/", path.relative_to(HOME / "drive_c")))


def wine(*command: str, minutes: int) -> int:
    """Run a Windows program, end all that it leaves running, and give its exit code."""
    kept = {name: value for name, value in os.environ.items() if name in KEPT}
    variables = kept | {
        "USER": USER,
        "LC_ALL": "C.UTF-8",
        "WINEPREFIX": str(HOME),
        "WINEDEBUG": "-all",
        # Wine 8's C runtime and WMI lack functions that NumPy and Python call. A crash must not
        # wait for a debugger, nor the first start for a download of .NET or a browser.
        "WINEDLLOVERRIDES": "ucrtbase=n,b;wbemprox,winedbg.exe,mscoree,mshtml=d;"
        "winemenubuilder.exe=d",
        "PYTHONPATH": f"Z:{ROOT / '.env/src'};Z:{ROOT / 'tests/windows'}",
        # Compiled tests remember their paths, so those of Linux must not be shared.
        "PYTHONPYCACHEPREFIX": on_drive_c(HOME / "drive_c/pycache"),
        "NUMBA_CACHE_DIR": on_drive_c(ENGINE / "kernels"),
        "PYTHONUTF8": "1",
        "PYTHONUNBUFFERED": "1",
        "PROJ_NETWORK": "OFF",
    }
    # Under Wine, Python cannot start with a file as its output, so it gets a pipe.
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as relay:
        streams = {"stdin": subprocess.DEVNULL, "stdout": relay.stdin, "stderr": relay.stdin}
        try:
            return subprocess.call(
                ["wine", *command], cwd=ROOT, env=variables, timeout=60 * minutes, **streams
            )
        except subprocess.TimeoutExpired:
            sys.exit(f"Wine was stopped after {minutes} minutes.")
        finally:
            for option in ("--kill", "--wait"):  # the server of this Windows alone
                subprocess.call(["wineserver", option], env=variables)


def install_wine() -> None:
    if shutil.which("wine"):
        return
    if os.geteuid() or not shutil.which("apt-get"):
        sys.exit("Install Wine first. On Debian and Ubuntu: sudo apt-get install wine wine64")
    subprocess.run(["apt-get", "update", "-qq"], check=True)
    packages = ["--no-install-recommends", "wine", "wine64"]
    unattended = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(["apt-get", "install", "-y", "-qq", *packages], env=unattended, check=True)


def build() -> None:
    """Make a Windows with an engine in it, unless there is one with these packages."""
    python = [spec for spec in PACKAGES["engine"] if spec.startswith("python ")]
    libraries = [*wheels(), *FOR_WINDOWS, *FOR_TESTS]
    stamp, wanted = HOME / "specs.json", json.dumps(python + libraries)
    if not (stamp.exists() and stamp.read_text("utf-8") == wanted):
        print(f"Building {HOME}", flush=True)
        shutil.rmtree(HOME, ignore_errors=True)
        HOME.mkdir(parents=True)
        as_windows_10 = ("add", r"HKCU\Software\Wine", "/v", "Version", "/d", "win10", "/f")
        if wine("reg", *as_windows_10, minutes=10):
            sys.exit("Wine does not start.")
        Installer(HOME / "downloads", {}, Feedback(print)).install(python, ENGINE, "win-64")
        target = ["--platform=win_amd64", f"--target={LIBRARIES}"]
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
        subprocess.run([*pip, "--only-binary=:all:", *target, *libraries], check=True)
        for name in ("proj", "gdal"):  # to where a real engine has them
            shutil.copytree(LIBRARIES / f"rasterio/{name}_data", ENGINE / "Library/share" / name)
        stamp.write_text(wanted, "utf-8")
    Engine(ENGINE, (), fingerprint(specs_for(()))).record()


def main(arguments: list[str]) -> int:
    install_wine()
    build()
    if not any(Path(ROOT, argument.partition("::")[0]).exists() for argument in arguments):
        arguments = [*arguments, "tests/windows", "tests/core"]
    python = on_drive_c(ENGINE / "python.exe")
    return wine(python, "-m", "pytest", "-p", "under_wine", *HANGS, *arguments, minutes=60)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
