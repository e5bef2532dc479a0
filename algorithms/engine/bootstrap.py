"""Fetch py-rattler with the host's own Python, and run the installer on it."""

from __future__ import annotations

import importlib.util
import json
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ...core.errors import LandweaveError
from ...core.feedback import Feedback
from .child import Child, ChildDiedError
from .home import PACKAGES, fingerprint
from .remedies import remedy

_SCRIPT = Path(__file__).with_name("installer.py")


def host_python() -> Path:
    """Find the interpreter behind this process. `sys.executable` may be QGIS itself."""
    running, prefix = Path(sys.executable), Path(sys.exec_prefix)
    versioned = f"python{sys.version_info[0]}.{sys.version_info[1]}"
    candidates = [
        *([running] if running.name.lower().startswith("python") else []),
        prefix / "python.exe",
        prefix / "bin" / versioned,
        running.with_name(versioned),
        running.parent / "bin" / versioned,
        prefix / "bin" / "python3",
    ]
    for candidate in candidates:
        if candidate.is_file():
            return candidate
    raise LandweaveError(f"QGIS's Python was not found under {prefix}. Reinstall QGIS.")


def _pip() -> list[str]:
    """Give the arguments that start pip, also where Python only bundles it."""
    if importlib.util.find_spec("pip"):
        return ["-m", "pip"]
    for wheel in Path(os.__file__).parent.glob("ensurepip/_bundled/pip-*.whl"):
        return [str(wheel / "pip")]
    raise LandweaveError(
        "QGIS's Python has no pip, which set-up needs once. Install it (on Debian and Ubuntu, "
        "the package python3-pip) and run set-up again."
    )


class Installer:
    """Builds conda-forge environments. It keeps its tools and downloads under `folder`."""

    def __init__(self, folder: Path, proxy: Mapping[str, str], feedback: Feedback) -> None:
        self._folder, self._feedback = folder, feedback
        self.tools = folder / f"tools-{fingerprint(PACKAGES['installer'])}"
        self.channel = os.environ.get("LANDWEAVE_CHANNEL", "conda-forge")
        self._environment = {**os.environ, **proxy, "PYTHONUTF8": "1"}
        self._environment.pop("PYTHONEXECUTABLE", None)
        if sys.platform == "darwin":
            self._environment.setdefault("PYTHONHOME", sys.base_prefix)

    def install(self, specs: list[str], prefix: Path, platform: str = "") -> dict[str, str]:
        """Install into `prefix`, for this platform or another, and give each package's version."""
        request = {"specs": specs, "prefix": str(prefix), "platform": platform}
        try:
            return self._run(request)
        except LandweaveError as error:
            if "failed to link" not in str(error):
                raise
        self._feedback.warn("An earlier download is incomplete, so all are fetched again.")
        self.forget_downloads()
        return self._run(request)

    def download(self, specs: list[str], channel: Path) -> None:
        """Make a folder into a channel with just these packages."""
        self._run({"specs": specs, "download": str(channel)})

    def forget_downloads(self) -> None:
        for kept in ("packages", "index"):
            shutil.rmtree(self._folder / kept, ignore_errors=True)

    def solve(self, specs: list[str], platform: str) -> dict[str, str]:
        """List the packages that another platform, such as `win-64`, would get."""
        return self._run({"specs": specs, "platform": platform})

    def _run(self, request: dict[str, Any]) -> dict[str, str]:
        self._fetch_tools()
        self._feedback.info("Finding the packages.")
        request["cache"] = str(self._folder)
        request["channel"] = self.channel
        failure: LandweaveError
        for python, environment in self._interpreters():
            command = [str(python), "-S", str(_SCRIPT), str(self.tools), json.dumps(request)]
            try:
                return Child(command, environment).follow(self._feedback)
            except LandweaveError as error:
                failure = error
                if "code signature" not in str(error):
                    break
        raise LandweaveError(
            f"The engine's packages could not be installed ({failure}). {remedy(str(failure))}. "
            "Then run set-up again: it keeps what it has downloaded."
        )

    def _interpreters(self) -> Iterator[tuple[Path, dict[str, str]]]:
        yield host_python(), self._environment
        # QGIS for macOS signs its Python to load only QGIS's modules. Our own copy has no such tie.
        copy = self._folder / "python"
        shutil.copy(host_python().resolve(), copy)
        sign = ["/usr/bin/codesign", "--force", "--sign", "-", str(copy)]
        Child(sign, os.environ).follow(self._feedback)
        libraries = [Path(sys.base_prefix), Path(sys.base_prefix, "lib")]
        fallback = os.pathsep.join(map(str, libraries))
        yield copy, {**self._environment, "DYLD_FALLBACK_LIBRARY_PATH": fallback}

    def pip(self, what: str, command: str, *arguments: str) -> None:
        """Run pip with wheels only and no dependencies, so that nothing is built or run."""
        options = ["--no-deps", "--only-binary=:all:", "--no-input", "--retries=2"]
        try:
            Child(
                [str(host_python()), *_pip(), command, *options, *arguments], self._environment
            ).follow(self._feedback)
        except ChildDiedError as error:
            errors = [line for line in str(error).splitlines() if line.startswith("ERROR")]
            raise LandweaveError(
                f"{what} could not be fetched from PyPI ({errors[-1] if errors else error})."
                f" {remedy(str(error))}. Then try again."
            ) from None

    def _fetch_tools(self) -> None:
        if self.tools.exists():
            return
        self._feedback.info("Fetching the installer from PyPI.")
        draft = self._folder / "tools-draft"
        shutil.rmtree(draft, ignore_errors=True)
        self.pip(
            "The installer", "install", "--no-user", f"--target={draft}", *PACKAGES["installer"]
        )
        draft.replace(self.tools)
