"""The finished tiles of a long step, kept until its job ends well."""

import os
import secrets
import shutil
import time
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from ..arrays import Array

_KEPT_DAYS = 7
_KEY = "[0-9a-f]" * 32
_SPARE_BYTES = 2 * 2**30  # of the disk, which a journal never takes


def journals() -> Path:
    return (
        Path(os.environ.get("LANDWEAVE_RESUME") or user_cache_path("landweave", False))
        / "unfinished"
    )


def any_journal() -> bool:
    return any(journals().glob(_KEY))


class Journal:
    """A file for each item. It only saves time, so an item that is missing or damaged is redone."""

    def __init__(self, key: str) -> None:
        self.folder = journals() / key
        self._writable = True

    def finished(self) -> set[int]:
        return {int(path.stem) for path in self.folder.glob("*.npz") if path.stem.isdecimal()}

    def size(self, number: int) -> int:
        return (self.folder / f"{number}.npz").stat().st_size

    def read(self, number: int) -> dict[str, Array] | None:
        try:
            with np.load(self.folder / f"{number}.npz", allow_pickle=False) as arrays:
                return dict(arrays)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None

    def write(self, number: int, arrays: Mapping[str, Array]) -> None:
        if not self._writable:
            return
        draft = self.folder / secrets.token_hex(8)
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._writable = shutil.disk_usage(self.folder).free > _SPARE_BYTES
            with draft.open("wb") as file:  # compressing would take longer than writing the map
                np.savez(file, allow_pickle=False, **arrays)
            draft.replace(self.folder / f"{number}.npz")
        except OSError:
            self._writable = False
        if not self._writable:  # the outputs may need the room
            self.remove()

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def remove_old_journals() -> None:
    for folder in journals().glob(_KEY):
        with suppress(FileNotFoundError):  # another job was quicker
            if folder.stat().st_mtime < time.time() - _KEPT_DAYS * 86_400:
                shutil.rmtree(folder, ignore_errors=True)
