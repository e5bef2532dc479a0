"""Set-up: build or repair the engine, never harming one that works."""

from __future__ import annotations

import os
import secrets
import shutil
import sqlite3
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ...core.errors import LandweaveError
from ...core.feedback import Feedback
from .bootstrap import Installer
from .child import Child
from .home import Engine, engine_home, fingerprint, specs_for, write_command
from .pack import pack_extras, unpack, write_pack
from .remedies import remedy

_DOWNLOADS = "landweave-downloads"
_OURS = "built-by-landweave"  # marks the folders that set-up may remove


def set_up(
    inputs: Mapping[str, Any], proxy: Mapping[str, str], feedback: Feedback
) -> dict[str, str]:
    """Run the `setup` algorithm."""
    if inputs["GPU"] and sys.platform == "darwin":
        raise LandweaveError(
            "GPU needs an NVIDIA card, which macOS cannot use: tick PHOTOS instead."
        )
    home = engine_home()
    try:
        home.mkdir(parents=True, exist_ok=True)
        with _alone(home):
            if inputs["PACK"]:
                installer = Installer(home / _DOWNLOADS, proxy, feedback)
                write_pack(inputs["PACK"], _extras(inputs, None), installer, home)
                feedback.info("On the other computer, run set-up with this file as FROM.")
                return {"PACK": str(inputs["PACK"])}
            engine, versions = _ensure(home, inputs, proxy, feedback)
            command = write_command(home / "landweave", engine.command(), engine.variables())
    except (OSError, sqlite3.Error) as error:
        raise LandweaveError(
            f"The engine cannot be written to {home} ({error}). {remedy(_in_english(error))}."
        ) from None
    summary = ", ".join(f"{name} {version}" for name, version in versions.items())
    feedback.info(f"The engine is ready in {home}. It has {summary}.")
    feedback.progress(1)
    return {
        "FOLDER": str(home),
        "PYTHON": str(engine.python),
        "COMMAND": str(command),
        "VERSIONS": summary,
    }


def _ensure(
    home: Path, inputs: Mapping[str, Any], proxy: Mapping[str, str], feedback: Feedback
) -> tuple[Engine, dict[str, str]]:
    old = Engine.recorded(home)
    pack = inputs["FROM"] and Path(inputs["FROM"].path)
    extras = pack_extras(pack) if pack else _extras(inputs, old)
    if pack and extras != _extras({**inputs, **dict.fromkeys(map(str.upper, extras), True)}, old):
        raise LandweaveError(
            f"“{pack.name}” lacks PyTorch as this engine needs it: pack it again with the same "
            "boxes ticked."
        )
    if old and old.current and old.extras == extras and not inputs["REPAIR"]:
        try:
            return old, _check(old, feedback)
        except LandweaveError as error:
            feedback.warn(f"The engine is damaged and will be rebuilt: {_last_line(error)}")

    # A running job may still import from the old engine, so that one stays until the next build.
    for marker in home.glob(f"env-*/{_OURS}"):
        if not old or marker.parent != old.prefix:
            shutil.rmtree(marker.parent, ignore_errors=True)
    specs, downloads = specs_for(extras), home / _DOWNLOADS
    new = Engine(home / f"env-{secrets.token_hex(3)}", extras, fingerprint(specs))
    new.prefix.mkdir()
    (new.prefix / _OURS).touch()
    installer = Installer(downloads, proxy, feedback.stage(0.05, 0.7))
    try:
        if pack:
            unpack(pack, installer, downloads / "pack")
        installer.install(specs, new.prefix)
    finally:
        shutil.rmtree(downloads / "pack", ignore_errors=True)
    # Installed files are hard links to the downloads, so a repair could not trust those.
    installer.forget_downloads()
    try:
        versions = _check(new, feedback.stage(0.7, 0.99))
    except LandweaveError as error:
        raise LandweaveError(
            f"The new engine failed its check ({_last_line(error)}). Run set-up again, and if "
            "that fails too, see whether a virus scanner blocks the engine's folder."
        ) from None
    new.record()
    return new, versions


def _extras(inputs: Mapping[str, Any], old: Engine | None) -> tuple[str, ...]:
    """Set-up adds torch when asked, and never takes it away."""
    held = old.extras if old else ()
    if inputs["GPU"] or "gpu" in held:
        return ("gpu",)
    return ("photos",) if inputs["PHOTOS"] else held


def _check(engine: Engine, feedback: Feedback) -> dict[str, str]:
    feedback.info("Checking the engine and compiling its kernels for this processor.")
    child = Child(engine.command("serve"), engine.environment())
    child.send({"check": engine.extras})
    return child.follow(feedback)


def _in_english(error: Exception) -> str:
    """Word a system's error in English, which Windows gives in the user's language."""
    return os.strerror(error.errno) if isinstance(error, OSError) and error.errno else str(error)


def _last_line(error: Exception) -> str:
    return str(error).splitlines()[-1]


@contextmanager
def _alone(home: Path) -> Iterator[None]:
    """Hold a lock that the system releases if this process dies. SQLite has one everywhere."""
    with closing(sqlite3.connect(home / "setup.lock", timeout=0)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if "locked" not in str(error):
                raise
            raise LandweaveError("Another set-up is running. Wait for it to finish.") from None
        yield
