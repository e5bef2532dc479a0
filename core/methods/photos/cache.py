"""Vectors that were computed before, in one SQLite file."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from ...arrays import Floats
from ...feedback import Feedback
from .photo import store

FORMAT = 1
"""It also stands for the way in which photos are prepared."""


class Cache:
    """The vectors of one network. If the file cannot be used, work goes on without it."""

    def __init__(self, network: str, feedback: Feedback) -> None:
        self._network, self._feedback = network, feedback
        self._path = store() / f"vectors-{FORMAT}.sqlite"
        self._usable = True
        with self._guarded():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = sqlite3.connect(self._path, timeout=30)
            self._file.execute(
                "CREATE TABLE IF NOT EXISTS vectors (network TEXT, key TEXT, vector BLOB, "
                "PRIMARY KEY (network, key))"
            )

    def get(self, key: str) -> Floats | None:
        if self._usable:
            with self._guarded():
                query = "SELECT vector FROM vectors WHERE network = ? AND key = ?"
                row = self._file.execute(query, (self._network, key)).fetchone()
                return np.frombuffer(row[0], "<f4") if row else None
        return None

    def put(self, vectors: Mapping[str, Floats]) -> None:
        """Save vectors at once, so that a cancelled run goes on where it stopped."""
        rows = [(self._network, key, v.astype("<f4").tobytes()) for key, v in vectors.items()]
        if self._usable:
            with self._guarded(), self._file:
                self._file.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        if "_file" in vars(self):
            self._file.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self._usable = False
            self._feedback.warn(
                f"Nothing is kept for the next run, as {self._path} cannot be used ({error}): "
                "delete it, or name another folder in the environment variable LANDWEAVE_PHOTOS."
            )
