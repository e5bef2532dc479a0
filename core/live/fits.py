"""The models of one state of the samples: a draft at once, and the full one soon after."""

import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future
from functools import cached_property

import numpy as np

from ..learn.model import Model
from ..vector.samples import Samples
from .images import Learning


class Fits:
    """Each kind of model is fitted once, and only if it is asked for."""

    def __init__(
        self, learning: Learning, samples: Samples, fitter: Executor, done: Callable[[], object]
    ) -> None:
        """`done` is called, on any thread, when a full model has been fitted."""
        self.learning, self.samples = learning, samples
        self._fitter, self._done = fitter, done
        self._drafts: dict[bool, Model] = {}
        self._full: dict[bool, Future[Model]] = {}
        self.seconds: float | None = None
        """How long a full fit took."""

    @cached_property
    def on_nodata(self) -> int:
        """Count the labels that have no pixel with data."""
        samples = self.samples
        has_data = self.learning.source.memo.at(samples.rows, samples.cols)[-1] > 0
        return len(np.setdiff1d(samples.features, samples.features[has_data]))

    def draft(self, *, coarse: bool) -> Model:
        if coarse not in self._drafts:
            self._drafts[coarse] = self.learning.fit(self.samples, draft=True, coarse=coarse)
        return self._drafts[coarse]

    def full(self, *, coarse: bool = False) -> Future[Model]:
        def fit() -> Model:
            start = time.monotonic()
            model = self.learning.fit(self.samples, coarse=coarse)
            self.seconds = time.monotonic() - start
            return model

        if coarse not in self._full:
            self._full[coarse] = self._fitter.submit(fit)
            self._full[coarse].add_done_callback(lambda _: self._done())
        return self._full[coarse]

    def has_full(self, *, coarse: bool = False) -> bool:
        return coarse in self._full and self._full[coarse].done()

    def wait(self) -> Model:
        """Give the full model, also if the samples have changed meanwhile."""
        try:
            return self.full().result()
        except CancelledError:
            return self.learning.fit(self.samples)

    def abandon(self) -> None:
        """Drop the fits that have not begun."""
        for fit in list(self._full.values()):
            fit.cancel()
