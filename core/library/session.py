"""One call of the library: its checked arguments, its open files and its progress bar."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from os import PathLike, cpu_count
from pathlib import Path
from typing import Any

from ..catalogue import Layer, find
from ..catalogue.parsing import parse_value
from ..errors import LandweaveError
from ..feedback import Feedback
from ..outputs import Outputs, explaining_failure
from ..parallel import single_threaded
from ..process import job_settings
from ..raster.source import Raster, gdal_settings, make_room

type FilePath = str | PathLike[str]


def argument(name: str, value: object) -> Any:
    """Check a value as the parameter of `mapregion` with this name. None gives its default."""
    (parameter,) = (p for p in find("mapregion").parameters if p.name == name)
    return parse_value(parameter, value)


def require_packages(*names: str) -> None:
    """Refuse to go on without these optional packages."""
    if missing := [name for name in names if not find_spec(name)]:
        raise LandweaveError(f"This needs {' and '.join(missing)}: pip install {' '.join(missing)}")


class Session:
    """What lasts until the call returns."""

    def __init__(self, threads: int, feedback: Feedback, resources: ExitStack) -> None:
        self.threads, self.feedback, self._resources = threads, feedback, resources
        self._rasters: dict[Layer, Raster] = {}

    @property
    def rasters(self) -> list[Raster]:
        """Those that were opened so far."""
        return list(self._rasters.values())

    def open(self, layer: Layer) -> Raster:
        """Open a raster, once however often it is asked for."""
        if layer not in self._rasters:
            self._rasters[layer] = Raster(layer)
            self._resources.callback(self._rasters[layer].close)
            make_room(self._rasters.values())
        return self._rasters[layer]


@contextmanager
def session(
    doing: str, threads: int | None, progress: bool | None, feedback: Feedback | None
) -> Iterator[Session]:
    """Take the process's settings that the work needs, and give them back afterwards."""
    count = argument("THREADS", threads) or cpu_count() or 1
    feedback = (feedback or Feedback()).without_secrets()
    with job_settings, gdal_settings(), single_threaded(), ExitStack() as resources:
        if _is_watched() if progress is None else progress:
            feedback = resources.enter_context(_with_bar(doing, feedback))
        yield Session(count, feedback, resources)
        feedback.progress(1)


def _is_watched() -> bool:
    """Tell whether a bar can be shown, in a terminal or a notebook."""
    in_terminal = sys.stderr is not None and sys.stderr.isatty()
    return (in_terminal or "ipykernel" in sys.modules) and find_spec("tqdm") is not None


@contextmanager
def _with_bar(doing: str, feedback: Feedback) -> Iterator[Feedback]:
    """Show the feedback's progress in a bar too."""
    require_packages("tqdm")
    from tqdm.auto import tqdm

    class Bar(tqdm):
        monitor_interval = 0  # else a thread would outlive the call

    Bar.set_lock(threading.RLock())  # its own lock would fix multiprocessing's start method
    with Bar(desc=doing, total=100, bar_format="{l_bar}{bar}| {elapsed}", miniters=0) as bar:

        def advance(done: float) -> None:
            bar.update(max(round(100 * done) - bar.n, 0))
            feedback.progress(done)

        yield replace(feedback, progress=advance)


def write_whole(name: str, path: Path, write: Callable[[Path], object]) -> None:
    """Write a file, which appears whole or leaves the earlier one as it was."""
    outputs = Outputs({name: path}, Feedback())
    try:
        outputs.prepare()
        with explaining_failure(path):
            write(outputs.draft(name))
        outputs.commit()
    finally:
        outputs.discard()
