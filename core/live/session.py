"""The loop that serves the dock: the newest labels and the newest view come first."""

import queue
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ..catalogue import find
from ..catalogue.mapping import OFF
from ..errors import CancelledError, explained
from ..feedback import Feedback
from ..jobs.job import opened
from ..learn.model import Model
from ..learn.sources import pixels_of
from ..parallel import single_threaded
from .classes import layer_classes, listed_classes
from .drawing import Painter, screen_grid, step_for
from .fits import Fits
from .growing import grow
from .images import Images, Learning
from .pool import Pool
from .protocol import Frame, Question, SamplesFact, Say, View
from .spectra import compare_classes

type Inbox = queue.SimpleQueue[dict[str, Any]]

_QUICK = 0.3  # seconds for a full fit and its frame, within which no draft is shown first
_PLACES = 5  # suggested at a time


def serve(inbox: Inbox, say: Say, feedback: Feedback) -> NoReturn:
    """Wait for the images, open them, and serve until the process is ended."""
    early = []
    while "images" not in (message := inbox.get()):
        early.append(message)
    folder = tempfile.mkdtemp()
    feedback.scratch(folder)
    later = {"SAMPLES": "none", "CLASS_FIELD": "none", "OUTPUT": str(Path(folder, "map.tif"))}
    with opened(find("mapregion"), message["images"] | later, feedback) as job:
        session = Session(Images(job), job.threads, inbox, say)
        session.step(early)
        while True:
            session.step([inbox.get()])


class Session:
    """This thread reads labels and draws. One more fits full models, and one does what can wait."""

    def __init__(self, images: Images, threads: int, inbox: Inbox, say: Say) -> None:
        self._images, self._inbox, self._say = images, inbox, say
        self._painter = Painter(threads)
        self._fitter = ThreadPoolExecutor(1, initializer=single_threaded)
        self._chores = ThreadPoolExecutor(1, initializer=single_threaded)
        self._revision = 0
        self._fits: Fits | None = None
        self._view: View | None = None
        self._drawn: tuple[object, ...] = ()
        self._seconds_for_a_sample = 0.0
        """What the last full fit and its frame took, by the pixels that it learnt from."""
        self._pool: Pool | None = None
        self._measured = b""
        self._changes: list[float] = []
        grid, bands = images.stack.grid, len(images.stack.bands)
        summary = (
            f"{grid.width:,} by {grid.height:,} pixels of {grid.metres:.3g} m. Bands: {bands}."
        )
        where = {
            "crs": grid.crs.to_wkt(),
            "transform": grid.transform[:6],
            "shape": grid.window.shape,
        }
        say("opened", {**where, "summary": summary})
        self._chores.submit(self._pool_of, images.learning)  # while the user types the classes

    def step(self, messages: list[dict[str, Any]]) -> None:
        """Take in all that has come, and draw until there is more."""
        while not self._inbox.empty():
            messages.append(self._inbox.get())
        facts = {kind: value for message in messages for kind, value in message.items()}
        self._view = facts.get("view", self._view)
        if "samples" in facts:
            self._guarded(partial(self._read_samples, facts["samples"]))
        for message in messages:
            if "ask" in message:
                self._take_question(message["ask"])
        if self._view:
            self._guarded(partial(self._draw, self._view))

    def wait_for_chores(self) -> None:
        self._chores.submit(int).result()

    def _guarded(self, step: Callable[[], None]) -> None:
        try:
            step()
        except CancelledError:
            pass  # there is news
        except Exception as error:  # noqa: BLE001  # the next label may mend it
            self._fits = None
            self._say("problem", explained(error))

    def _read_samples(self, fact: SamplesFact) -> None:
        if self._fits:
            self._fits.abandon()
        self._revision, self._fits = fact["revision"], None
        if fact["inputs"]:
            samples = self._images.read_samples(fact["inputs"])
            wake = partial(self._inbox.put, {})
            self._fits = Fits(self._images.learning, samples, self._fitter, wake)

    def _draw(self, view: View) -> None:
        fits, learning = self._fits, self._images.learning
        coarse = step_for(screen_grid(view, learning.stack.grid), learning.source) > 1
        if not fits:
            self._paint(learning.stand_in, view, None)
            return
        if len(fits.samples) * self._seconds_for_a_sample < _QUICK and self._seconds_for_a_sample:
            fits.full(coarse=coarse).result()
        if not fits.has_full(coarse=coarse):
            self._paint(fits.draft(coarse=coarse), view, final=False)
            fits.full(coarse=coarse)
            return
        seconds = self._paint(fits.full(coarse=coarse).result(), view, final=True)
        if seconds and fits.seconds:
            self._seconds_for_a_sample = (fits.seconds + seconds) / len(fits.samples)
        labels = np.r_[fits.samples.pixel_keys(), fits.samples.codes].tobytes()
        if labels != self._measured:  # a new name or colour is no new label
            self._measured = labels
            self._chores.submit(self._guarded_chore, partial(self._measure_change, fits))

    def _paint(self, model: Model, view: View, final: bool | None) -> float:
        """Send a model's frames, unless `final` is None, and give the seconds that they took."""
        if self._drawn == (key := (self._revision, view["number"], final)):
            return 0
        start, learning = time.monotonic(), self._images.learning
        screen = screen_grid(view, learning.stack.grid)
        level = learning.level(step_for(screen, learning.source))
        until_news = Feedback(cancelled=lambda: not self._inbox.empty())
        for picture in self._painter.draw(model, level, screen, until_news):
            if final is not None:
                frame = Frame(
                    revision=self._revision,
                    view=view["number"],
                    final=final and picture.is_whole,
                    step=level.step,
                    on_nodata=self._fits.on_nodata if self._fits else 0,
                    crs=view["crs"],
                    transform=list(picture.grid.transform[:6]),
                    shape=list(picture.grid.window.shape),
                    classes=model.legend.to_json(),
                    labels=picture.packed(0),
                    margins=picture.packed(1),
                )
                self._say("frame", frame)
        self._drawn = key
        return time.monotonic() - start

    def _pool_of(self, learning: Learning) -> Pool:
        if not (self._pool and self._pool.learning is learning):
            self._pool = Pool(learning)
        return self._pool

    def _guarded_chore(self, chore: Callable[[], None]) -> None:
        try:
            chore()
        except Exception as error:  # noqa: BLE001  # the preview goes on without it
            self._say("warn", explained(error))

    def _measure_change(self, fits: Fits) -> None:
        if fits is self._fits or fits.has_full():
            share = self._pool_of(fits.learning).change(fits.wait())
            if share is not None:
                self._changes = [*self._changes[-99:], share]
                self._say("changes", self._changes)

    def _take_question(self, question: Question) -> None:
        learning, fits = self._images.learning, self._fits
        at_once: dict[str, Callable[..., object]] = {
            "class_list": listed_classes,
            "classes": layer_classes,
            "grow": lambda **at: grow(learning.stack, learning.prepared.pixel_sample, **at).wkt,
            "recipe": lambda: {"PIXELS_PER_POLYGON": self._images.cap, "OFFSETS": OFF},
        }
        in_turn: dict[str, Callable[..., object]] = {
            "next": partial(self._next_places, learning, fits),
            "spectra": lambda: compare_classes(learning, fits.samples) if fits else None,
        }

        def answer() -> None:
            try:
                value = (at_once | in_turn)[question["question"]](**question["about"])
                self._say("answer", {"id": question["id"], "value": value})
            except Exception as error:  # noqa: BLE001
                self._say("refusal", {"id": question["id"], "value": explained(error)})

        if question["question"] in at_once:
            answer()
        else:
            self._chores.submit(answer)

    def _next_places(
        self, learning: Learning, fits: Fits | None, shown: list[list[float]]
    ) -> object:
        rows, cols = pixels_of(learning.stack.grid, np.reshape(shown, (-1, 2)))
        if fits:
            rows, cols = np.r_[rows, fits.samples.rows], np.r_[cols, fits.samples.cols]
        model = fits.wait() if fits else None
        return self._pool_of(learning).suggest(model, rows, cols, _PLACES).tolist()
