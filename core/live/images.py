"""Images that stay open: samples are read, and models fitted, as `mapregion` would do it."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from ..arrays import interleave_groups
from ..catalogue.parsing import parse_value
from ..features.coverage import clear_scenes, unseen_among
from ..features.stack import Stack
from ..feedback import Feedback
from ..jobs.job import Job
from ..jobs.parameters import MapregionParameters
from ..jobs.regional import read_preset
from ..jobs.shared.images import open_stack
from ..jobs.shared.planning import read_plan
from ..jobs.shared.samples import read_samples
from ..learn.model import Model
from ..learn.sources import ImageFeatures
from ..legends.legend import Legend
from ..methods.regional.method import fit_model, prepare
from ..raster.region import Region
from ..raster.source import make_room
from ..vector.layer import Vectors
from ..vector.placing import shapes_on
from ..vector.samples import Samples, usual_cap
from .coarse import decimated
from .sources import Level, PixelMemo, SampleFeatures, depends_on_scale

QUIET = Feedback(info=lambda _: None, warn=lambda _: None)
_GDAL_CACHE = 48 * 2**20  # the view's features are kept, so its blocks need not be
_LEAST_CAP, _MOST_PIXELS = 25, 50_000
_DRAFT_PIXELS, _DRAFT_RADIUS = 1000, 2
_DRAFT_CUTS = {"n_estimators": 4, "n_components": 2}
"""What a draft divides a learner's options by."""


class Learning:
    """A stack with all that is worked out without labels, on which models are fitted quickly."""

    def __init__(self, job: Job[MapregionParameters], stack: Stack, feedback: Feedback) -> None:
        prepared = prepare(stack, read_preset(job), job.threads, feedback)
        self.stack, self.plan = stack, read_plan(job)
        self.source = SampleFeatures.of(prepared.source, job.threads)
        self.prepared = replace(prepared, source=self.source)
        self._levels = {
            1: Level(1, self.source, tuple(range(len(self.source.names))), prepared.preset.radius)
        }

    def fit(self, samples: Samples, *, draft: bool = False, coarse: bool = False) -> Model:
        """Fit the model that `mapregion` would, or a quick `draft` of it.

        A `coarse` one is for a view that skips pixels, so it does not look at their neighbours.
        """
        prepared, plan = self.prepared, self.plan
        if draft:
            samples, learner = _fewer(samples), plan.learner
            settings = learner.settings
            lighter = {
                name: max(settings[name] // by, 1)
                for name, by in _DRAFT_CUTS.items()
                if name in settings
            }
            plan = replace(plan, learner=replace(learner, options=lighter))
        image = prepared.inputs.image
        if coarse:
            source = self._without_neighbours
            prepared = replace(prepared, source=source)
            image = image and image._replace(values=source.blanked(image.values))
        if draft or coarse:  # both do without the smoothing that keeps details, which is slow
            prepared = replace(
                prepared,
                preset=prepared.preset.overruled(None, 0 if coarse else _DRAFT_RADIUS),
                inputs=prepared.inputs._replace(image=image and image._replace(steps=None)),
            )
        return fit_model(prepared, samples, "Samples", plan, 1, QUIET)

    def level(self, step: int) -> Level:
        if step not in self._levels:
            source = ImageFeatures(decimated(self.stack, step), self.source.features)
            wanted = np.flatnonzero(~depends_on_scale(source.features))
            self._levels[step] = Level(step, source, tuple(wanted.tolist()))
        return self._levels[step]

    @cached_property
    def stand_in(self) -> Model:
        """A model of made-up labels, never shown. It gets the libraries and the view loaded."""
        rows, cols = self.prepared.pixel_sample.some(4)
        each, legend = np.arange(len(rows)), Legend.named({1: "1", 2: "2"})
        places = rows, cols, *self.stack.grid.xy(rows + 0.5, cols + 0.5)
        return self.fit(
            Samples(*places, 1 + each % 2, each, each, each < 0, legend, Counter()), draft=True
        )

    @cached_property
    def _without_neighbours(self) -> SampleFeatures:
        return SampleFeatures(self.source, self.source.memo, depends_on_scale(self.source.features))


class Images:
    def __init__(self, job: Job[MapregionParameters]) -> None:
        self._job = job
        self.stack = open_stack(job, job.feedback.stage(0, 0.8))
        make_room(job.rasters, _GDAL_CACHE)
        self.learning = Learning(job, self.stack, job.feedback.stage(0.8, 1))
        self.cap = _LEAST_CAP
        """The most pixels from one polygon, for the samples that were last read."""
        self._unseen: list[int] = []
        self._clear = PixelMemo(
            lambda rows, cols: clear_scenes(self.stack, rows, cols, job.threads, QUIET)
        )

    def read_samples(self, inputs: dict[str, Any]) -> Samples:
        """Read SAMPLES, and leave the scenes of which they teach nothing out of `learning`."""
        job, grid = self._job, self.stack.grid
        given = {
            p.name: parse_value(p, inputs[p.name])
            for p in job.algorithm.parameters
            if p.name in inputs
        }
        self.cap = _steady_cap(Vectors.read(given["SAMPLES"]), self.stack)
        params = replace(job.params, **given, PIXELS_PER_POLYGON=self.cap)
        quiet = replace(job, params=params, feedback=QUIET)
        samples = read_samples(quiet, Region.select(grid), "the images")[0].samples
        unseen = unseen_among(
            self.stack, self._clear.at(samples.rows, samples.cols), samples.labels
        )
        if unseen != self._unseen:
            kept = [entry for entry in self.stack.entries if entry[0].scene not in unseen]
            self.learning, self._unseen = Learning(job, Stack(grid, kept), QUIET), unseen
        return samples


def _steady_cap(vectors: Vectors, stack: Stack) -> int:
    """Round the usual cap coarsely. Each change of it draws the pixels of all polygons anew."""
    areas = np.nan_to_num(shapely.area(stack.grid.in_pixels(shapes_on(vectors, stack.grid))))
    cap = _LEAST_CAP * 2 ** round(np.log2(usual_cap(np.maximum(areas, 1)) / _LEAST_CAP))
    while cap > 1 and np.minimum(areas, cap).sum() > _MOST_PIXELS:
        cap //= 2
    return int(cap)


def _fewer(samples: Samples) -> Samples:
    """Keep the newest label whole, and some pixels of as many others as there is room for."""
    chosen = interleave_groups(samples.features, np.arange(len(samples)), 0)
    of_each_class = chosen[np.unique(samples.codes[chosen], return_index=True)[1]]
    newest = np.flatnonzero(samples.features == samples.features.max())
    return samples.take(np.unique(np.r_[chosen[:_DRAFT_PIXELS], of_each_class, newest]))
