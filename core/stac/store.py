"""The folder in which a download keeps its files until it has ended well."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from ..work.journal import journals


@contextmanager
def store(*request: object) -> Iterator[Path]:
    """Give the folder of an earlier run of this request, unless that run is still using it."""
    folder = journals() / hashlib.sha256(ascii(request).encode()).hexdigest()[:32]
    if not _claim(folder):
        folder = folder.with_name(secrets.token_hex(16))
        _claim(folder)
    for draft in folder.glob("*.part"):
        draft.unlink()
    try:
        yield folder
    finally:
        (folder / "user").unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)


def _claim(folder: Path) -> bool:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    user = folder / "user"
    with suppress(FileNotFoundError, ValueError):
        if not psutil.pid_exists(int(user.read_text())):  # it was killed
            user.unlink()
    try:
        with user.open("x") as file:
            file.write(str(os.getpid()))
    except FileExistsError:
        return False
    return True
