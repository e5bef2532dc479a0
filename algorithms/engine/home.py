"""Where the engine lives, what it holds and how its Python is started."""

from __future__ import annotations

import hashlib
import json
import os
import platform
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import LandweaveError

PACKAGES: dict[str, list[str]] = json.loads(Path(__file__).with_name("packages.json").read_bytes())
LAUNCHER = Path(__file__).resolve().parents[2] / "launcher.py"
REMEDY = (
    "Run “Set up the engine” under Landweave in the Processing Toolbox, "
    "or: qgis_process run landweave:setup"
)

# These point at the host's Python, PROJ, GDAL and libraries, which the engine must not load.
_HOST_PREFIXES = ("PYTHON", "PROJ_", "QT_", "DYLD_", "CONDA_")
_HOST_NAMES = {"GDAL_DATA", "GDAL_DRIVER_PATH", "GEOTIFF_CSV", "LD_LIBRARY_PATH", "LD_PRELOAD"}
_UNSET = ("PYTHONHOME", "PYTHONPATH", "PROJ_LIB")


class NoEngineError(LandweaveError):
    """The engine is absent, or was built for another release."""


def engine_home() -> Path:
    """Give the engine's folder, which all of a user's QGIS profiles share."""
    if chosen := os.environ.get("LANDWEAVE_ENGINE"):
        return Path(chosen).expanduser().absolute()
    if os.name == "nt":
        return Path(os.environ["LOCALAPPDATA"], "landweave")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Landweave"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "landweave")


def specs_for(extras: tuple[str, ...]) -> list[str]:
    """List the conda-forge packages of an engine with these extras."""
    groups = ("engine", *extras, "beside-torch") if extras else ("engine",)
    return [spec for group in groups for spec in PACKAGES[group]]


def fingerprint(specs: list[str]) -> str:
    """Hash the packages, so that a release that needs others shows."""
    return hashlib.sha256("\n".join(specs).encode()).hexdigest()[:16]


def write_command(
    path: Path, command: Sequence[object], variables: Mapping[str, str], *more: str
) -> Path:
    """Write a script that runs a command with these variables, and `more` lines for Unix."""
    words = list(map(str, command))
    if os.name == "nt":
        path = path.with_suffix(".bat")
        unset = dict.fromkeys(_UNSET, "")
        lines = [f'set "{name}={value}"' for name, value in {**unset, **variables}.items()]
        body = "\n".join([*lines, " ".join(f'"{word}"' for word in words)]).replace("%", "%%")
        path.write_text(f"@echo off\nchcp 65001 >nul\nsetlocal\n{body} %*\n", encoding="utf-8")
        return path
    lines = [
        f"export {name}={shlex.quote(value)}" + (':"$PATH"' if name == "PATH" else "")
        for name, value in variables.items()
    ]
    lines = [
        "#!/bin/sh",
        f"unset {' '.join(_UNSET)}",
        *lines,
        *more,
        f'exec {shlex.join(words)} "$@"',
    ]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    path.chmod(0o755)
    return path


def _mac_processor() -> str:
    """Name the processor that this program was built for. Only macOS runs two kinds."""
    return platform.machine() if sys.platform == "darwin" else ""


@dataclass(frozen=True)
class Engine:
    """One built environment."""

    prefix: Path
    extras: tuple[str, ...]
    built_for: str
    machine: str = field(default_factory=_mac_processor)

    @classmethod
    def recorded(cls, home: Path) -> Engine | None:
        """Find the engine that set-up last finished in `home`, if it is still there."""
        try:
            record = json.loads((home / "engine.json").read_bytes())
            engine = cls(
                home / record["folder"],
                tuple(record["extras"]),
                record["built_for"],
                record.get("machine", ""),
            )
        except (OSError, ValueError, KeyError):
            return None
        return engine if engine.python.exists() else None

    @classmethod
    def find(cls) -> Engine:
        """Find the engine that runs jobs."""
        engine = cls.recorded(engine_home())
        if engine is None:
            raise NoEngineError(f"Landweave's engine is not set up yet. {REMEDY}")
        if not engine.current:
            raise NoEngineError(f"This release of Landweave needs an updated engine. {REMEDY}")
        return engine

    def record(self) -> None:
        """Make this the engine that runs jobs, in one step."""
        draft = self.prefix.with_name("engine.json.new")
        record = {"folder": self.prefix.name, "extras": self.extras, "built_for": self.built_for}
        draft.write_text(json.dumps({**record, "machine": self.machine}), encoding="utf-8")
        draft.replace(draft.with_name("engine.json"))

    @property
    def current(self) -> bool:
        """Whether it suits this release, and is no Intel engine under a QGIS for Apple Silicon."""
        is_emulated = (self.machine, _mac_processor()) == ("x86_64", "arm64")
        return self.built_for == fingerprint(specs_for(self.extras)) and not is_emulated

    @property
    def python(self) -> Path:
        return self.prefix / ("python.exe" if os.name == "nt" else "bin/python")

    def command(self, *arguments: str) -> list[str]:
        return [str(self.python), "-I", "-X", "utf8", str(LAUNCHER), *arguments]

    def variables(self) -> dict[str, str]:
        """List what activating the environment would set, but with PROJ kept off the network."""
        if os.name == "nt":
            root = self.prefix / "Library"
            path = [self.prefix, root / "bin", Path(os.environ["SYSTEMROOT"], "System32")]
        else:
            root = self.prefix
            path = [root / "bin", Path("/usr/bin"), Path("/bin")]
        return {
            "PATH": os.pathsep.join(map(str, path)),
            "CONDA_PREFIX": str(self.prefix),
            "PROJ_DATA": str(root / "share" / "proj"),
            "PROJ_NETWORK": os.environ.get("LANDWEAVE_PROJ_NETWORK", "OFF"),
            "GDAL_DATA": str(root / "share" / "gdal"),
            "GDAL_DRIVER_PATH": str(root / "lib" / "gdalplugins"),
            "NUMBA_CACHE_DIR": str(self.prefix / "kernels"),
        }

    def environment(self) -> dict[str, str]:
        """Copy this process's variables, with the host's libraries swapped for the engine's."""
        kept = {
            name: value
            for name, value in os.environ.items()
            if name not in _HOST_NAMES and not name.startswith(_HOST_PREFIXES)
        }
        return {**kept, **self.variables()}
