"""Outputs that appear whole or not at all."""

from __future__ import annotations

import glob
import itertools
import os
import secrets
import shutil
import socket
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import LandweaveError
from .feedback import Feedback
from .files import extended, on_disk, refuse_held, sidecars, sources_behind
from .protection import refuse_users_work

_HIDDEN = ".landweave-"
_VECTOR_FILES = (".gpkg", ".shp", ".geojson")
_PAUSES = (0.05, 0.2, 0.75, 2)  # seconds


def is_scratch(path: Path) -> bool:
    """Whether it is one of a running job's own files or folders."""
    return any(part.startswith(_HIDDEN) for part in path.parts[-2:])


class Outputs:
    """Each output is drafted in a hidden folder beside its target, and moved there at the end."""

    def __init__(self, targets: Mapping[str, Path], feedback: Feedback) -> None:
        self.targets, self._feedback = dict(targets), feedback
        self._files = {name: extended(target) for name, target in targets.items()}
        self._folders: dict[str, Path] = {}
        self._scratch: list[Path] = []
        self._inputs: set[tuple[int, int | Path]] = set()

    def protect(self, sources: Iterable[str]) -> None:
        """Refuse to replace any file that these sources are read from."""
        behind = (on_disk(one) for source in sources for one in sources_behind(source))
        files = [path for path in behind if path and path.is_file()]
        if not files:
            return
        # A table's coordinate system has the name of a shapefile's.
        described = [file.with_suffix(".prj") for file in files if file.suffix.lower() == ".csv"]
        self._inputs |= {_inode(file) for file in (*files, *described) if file.is_file()}
        for name, target in self._files.items():
            for file in (target, *sidecars(target)):
                if file.is_file() and _inode(file) in self._inputs:
                    raise LandweaveError(
                        f"{name} would overwrite the input “{file.name}”: choose another name."
                    )

    def prepare(self) -> None:
        """See that every target can be written, before any work is done."""
        taken: dict[tuple[object, str], str] = {}
        for name, target in self._files.items():
            folder = _hidden_beside(target)
            self._feedback.scratch(str(folder))
            try:
                # On Windows, macOS and most shared drives, Map.tif is map.tif.
                place = _inode(target.parent), target.name.lower()
                if (other := taken.setdefault(place, name)) != name:
                    raise LandweaveError(
                        f"{name} and {other} are both “{target.name}”: give each its own file."
                    )
                if not self._feedback.lets_go:
                    refuse_held(name, target)
                if target.exists():
                    target.open("r+b").close()
                    refuse_users_work(name, target)
                _remove_abandoned(target.parent)
                folder.mkdir()
            except OSError as error:
                raise _unwritable(name, self.targets[name], error) from None
            self._folders[name] = folder

    def draft(self, name: str) -> Path:
        return self._folders[name] / self.targets[name].name

    def scratch(self) -> Path:
        """A new folder for work in progress, on the outputs' disk, which has room for such."""
        folder = _hidden_beside(next(iter(self._files.values())))
        self._feedback.scratch(str(folder))
        self._scratch.append(folder)
        folder.mkdir()
        return folder

    def commit(self) -> dict[str, Path]:
        """Move the drafts into place, and give their paths.

        If one cannot go, the earlier files all come back, and the new ones are kept beside them.
        """
        written = {name: path for name, path in self._files.items() if self.draft(name).exists()}
        for name, target in self._files.items():
            if name not in written:
                kept = f" “{target.name}” is still the earlier file." if target.exists() else ""
                self._feedback.warn(f"{name} was not written: this run has nothing for it.{kept}")
        try:
            # Again, as labels may have been added while the job ran.
            for name, target in written.items():
                refuse_users_work(name, target, self.draft(name))
            self._feedback.progress(1)
            self._move_into_place(written)
        except LandweaveError as error:
            raise LandweaveError(f"{error} {self._keep(written)}") from None
        return {name: self.targets[name] for name in written}

    def _move_into_place(self, written: Mapping[str, Path]) -> None:
        styles = {style for target in written.values() if (style := self._stale_style(target))}
        moves: list[tuple[Path, Path]] = []
        for name, target in written.items():
            folder = self._folders[name]
            drafts = sorted(folder.iterdir(), key=lambda draft: draft.name == target.name)
            replaced = [target.with_name(draft.name) for draft in drafts]
            earlier = {_inode(old): old for old in (*replaced, *sidecars(target)) if old.exists()}
            style = target.with_suffix(".qml")
            set_aside = [(style, _unused(style))] if style in styles and style.exists() else []
            try:
                for move in (
                    *((old, folder / f"earlier-{old.name}") for old in earlier.values()),
                    *set_aside,
                    *((draft, target.with_name(draft.name)) for draft in drafts),
                ):
                    _move(*move)
                    moves.append(move)
            except OSError as error:
                for start, end in reversed(moves):
                    with suppress(OSError):  # an earlier file that stays behind is kept too
                        _move(end, start)
                raise _unwritable(name, self.targets[name], error) from None
            for old, new in set_aside:
                self._feedback.info(f"The earlier style “{old.name}” is now “{new.name}”.")

    def _keep(self, written: Mapping[str, Path]) -> str:
        """Move finished drafts to a new folder beside their targets, and say where that is."""
        kept: dict[Path, Path] = {}
        try:
            for name, target in written.items():
                if target.parent not in kept:
                    kept[target.parent] = _unused(target.with_name(target.stem), "-finished")
                    kept[target.parent].mkdir()
                for draft in list(self._folders[name].iterdir()):
                    try:
                        draft.replace(kept[target.parent] / draft.name)
                    except PermissionError:  # a virus scanner is reading it
                        shutil.copy(draft, kept[target.parent])
        except OSError as error:
            return f"The finished files could not be kept either ({error.strerror})."
        places = (
            str(self.targets[name].with_name(kept[target.parent].name))
            for name, target in written.items()
        )
        return f"The finished files are kept in {' and '.join(dict.fromkeys(places))}"

    def _stale_style(self, target: Path) -> Path | None:
        """Find the style that QGIS would give the new file, unless it is an input or another's."""
        style = target.with_suffix(".qml")
        if not style.is_file() or _inode(style) in self._inputs:
            return None
        ends = (".tif", ".tiff") if b"<rasterrenderer" in style.read_bytes() else _VECTOR_FILES
        if target.suffix.lower() not in ends:
            return None
        alike = target.parent.glob(f"{glob.escape(target.stem)}.*")
        orphaned = all(".qml" in path.suffixes or ".aux" in path.suffixes for path in alike)
        return style if target.exists() or orphaned else None

    def discard(self) -> None:
        for folder in (*self._folders.values(), *self._scratch):
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def explaining_failure(path: Path, *kinds: type[Exception]) -> Iterator[None]:
    """Turn the system's errors in writing a file, and a library's `kinds`, into a remedy."""
    caught: tuple[type[Exception], ...] = (OSError, *kinds)
    try:
        yield
    except caught as error:
        cause = " ".join(str(error.__cause__ or error).split()).replace(
            f"{path.parent}{os.sep}", ""
        )
        raise LandweaveError(
            f"“{path.name}” could not be written ({cause[-200:]}): free some disk space or choose "
            "another folder."
        ) from None


def _hidden_beside(target: Path) -> Path:
    """Named after this computer and process, so that a later job can tell if it was abandoned."""
    return target.with_name(f"{_HIDDEN}{_host()}-{os.getpid()}-{secrets.token_hex(4)}")


def _host() -> str:
    return f"{zlib.crc32(socket.gethostname().encode()):08x}"


def _remove_abandoned(parent: Path) -> None:
    """What a killed job left. One that died while moving its outputs holds the earlier files."""
    for folder in parent.glob(f"{_HIDDEN}{_host()}-*-*"):
        import psutil

        process = folder.name.split("-")[2]
        if (
            process.isdecimal()
            and not psutil.pid_exists(int(process))
            and not any(folder.glob("earlier-*"))
        ):
            shutil.rmtree(folder, ignore_errors=True)


def _inode(path: Path) -> tuple[int, int | Path]:
    """Identify a file under any of its names. Some network drives have no numbers for files."""
    status = path.stat()
    return status.st_dev, status.st_ino or path.resolve()


def _move(start: Path, end: Path) -> None:
    """Rename a file, and wait a little for a virus scanner or a map canvas that has it open."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            start.replace(end)
            return
        time.sleep(pause)
    start.replace(end)


def _unused(path: Path, ending: str = ".old") -> Path:
    """Give a new name for what is set aside."""
    names = (path.with_name(f"{path.name}{ending}{number or ''}") for number in itertools.count())
    return next(name for name in names if not name.exists())


def _unwritable(name: str, target: Path, error: OSError) -> LandweaveError:
    cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
    return LandweaveError(
        f"{name} cannot be written to {target} ({cause}): choose another place, or close the "
        "file if a program has it open."
    )
