"""The engine's packages in one file, for a computer without a network."""

from __future__ import annotations

import json
import shutil
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

from ...core.errors import LandweaveError
from .bootstrap import Installer
from .home import fingerprint, specs_for

_RECORD = "landweave-engine.json"


def write_pack(target: Path, extras: tuple[str, ...], installer: Installer, work: Path) -> None:
    """Write an offline pack: the installer, and the packages as a channel of their own."""
    draft = target.with_name(f".{target.name}.draft")
    try:
        with zipfile.ZipFile(draft, "w") as pack, tempfile.TemporaryDirectory(dir=work) as channel:
            installer.download(specs_for(extras), Path(channel))
            for name, folder in (("channel", Path(channel)), ("tools", installer.tools)):
                for path in sorted(folder.rglob("*")):
                    pack.write(path, Path(name, path.relative_to(folder)))
            pack.writestr(_RECORD, json.dumps(_record(extras)))
        draft.replace(target)
    except OSError as error:
        raise LandweaveError(
            f"PACK cannot be written to {target} ({error.strerror}): choose another place."
        ) from None
    finally:
        draft.unlink(missing_ok=True)


def pack_extras(source: Path) -> tuple[str, ...]:
    """Read what a pack has besides the plain engine. It must suit this release and system."""
    try:
        with zipfile.ZipFile(source) as pack:
            record = json.loads(pack.read(_RECORD))
        extras = tuple(record["extras"])
        ours = _record(extras)
        fits = record == ours
    except (OSError, zipfile.BadZipFile, KeyError, ValueError, TypeError):
        raise _not_a_pack(source) from None
    if not fits:
        raise LandweaveError(
            f"“{source.name}” was packed for another release of Landweave or another system: pack "
            f"it again with this release, on {ours['system']}."
        )
    return extras


def unpack(source: Path, installer: Installer, work: Path) -> None:
    """Unpack an offline pack, after which the installer needs no network."""
    shutil.rmtree(work, ignore_errors=True)
    try:
        with zipfile.ZipFile(source) as pack:
            pack.extractall(work)
    except zipfile.BadZipFile:
        raise _not_a_pack(source) from None
    installer.tools = work / "tools"
    installer.channel = (work / "channel").as_uri()


def _record(extras: tuple[str, ...]) -> dict[str, object]:
    system = f"{sys.platform} {sysconfig.get_platform().rpartition('-')[2]}"
    return {"extras": list(extras), "packages": fingerprint(specs_for(extras)), "system": system}


def _not_a_pack(source: Path) -> LandweaveError:
    return LandweaveError(
        f"“{source.name}” is missing, damaged or no packed engine: copy the file that PACK wrote "
        "again."
    )
