"""Map change from the images of two dates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..catalogue import Layer
from ..catalogue.mapping import NEIGHBOURHOOD, OURS
from ..errors import LandweaveError
from ..features.stack import Stack
from ..feedback import Feedback
from ..learn.model import Model
from ..legends.legend import Legend
from ..methods.change.method import ChangeModel, fit_change
from ..methods.regional.method import PRESETS, fit_region
from ..raster.classmap import ClassMap
from ..raster.grid import Window
from ..raster.region import Region, require_overlap
from ..raster.writer import Bands
from ..text import plural
from ..vector.samples import Samples
from ..work.tiles import COUNTS, write_tiles
from .job import Job
from .parameters import MapchangeParameters
from .shared.common import job_region, log_left_out
from .shared.images import open_stack, without_unseen
from .shared.opening import counted
from .shared.planning import read_plan
from .shared.samples import read_samples
from .transitions import write_transitions

_EARLIER = PRESETS[OURS]
_LATER = _EARLIER.overruled([one for one in _EARLIER.families if one != NEIGHBOURHOOD], radius=0)
"""A small new clearing is unlike its surroundings, so the later date goes by pixels alone."""


def mapchange(job: Job[MapchangeParameters]) -> dict[str, float]:
    plan, feedback = read_plan(job), job.feedback
    before = _open_date(job, job.params.BEFORE, job.params.BEFORE_MASKS, feedback.stage(0, 0.05))
    region = job_region(job, before.grid)
    training, _ = read_samples(job, region, "the earlier images")
    samples, layer = training.samples, training.vectors.name
    after = _open_date(job, job.params.AFTER, job.params.AFTER_MASKS, feedback.stage(0.05, 0.1))
    require_overlap(job.params.AFTER[0].name, after.grid, before.grid, "the earlier images")
    before, after = (
        without_unseen(job, stack, samples.rows, samples.cols, samples.labels)
        for stack in (before, Stack(before.grid, after.entries, after.table))
    )

    def fit(stack: Stack, own: Samples, step: Feedback) -> Model:
        date, preset = ("earlier", _EARLIER) if stack is before else ("later", _LATER)
        name = f"{layer}, at the {date} date"
        model, result = fit_region(stack, own, name, preset, plan, job.threads, step)
        log_left_out(job, name, result.samples.dropped)
        if len(result.held):
            step.info(f"The {date} date agrees with {result.right.mean():.0%} of held-out samples.")
        return model

    expected = job.params.EXPECTED_CHANGE
    model = fit_change(before, after, samples, fit, expected, job.threads, feedback.stage(0.1, 0.5))
    legend = model.first.legend
    if lacking := [c.name for c in legend if c.code not in model.second.legend.codes]:
        feedback.warn(
            "No sample of these classes is clear and unchanged at the later date, so no change to "
            f"them can be found: {', '.join(lacking)}. Add samples elsewhere."
        )
    _log_sensitivity(model, feedback)
    earlier, later = (
        counted(job, source, feedback.silent())
        for source in _write_dates(job, model, legend, region, feedback.stage(0.5, 0.9))
    )
    changed, _ = write_transitions(
        job, earlier, later, legend, region.output, feedback.stage(0.9, 1)
    )
    feedback.info(
        "Mapped hectares include the map's errors. For figures to quote: “Draw a sample” on the "
        "from-to map, label it in “Review samples”, then “Assess a map”."
    )
    return {"CHANGED_HA": changed}


def _log_sensitivity(model: ChangeModel, feedback: Feedback) -> None:
    pairs = zip(model.first.legend.names, model.sensitivity, strict=True)
    shares = {name: share for name, share in pairs if np.isfinite(share)}
    listed = ", ".join(f"{share:.0%} for {name}" for name, share in shares.items())
    feedback.info(f"How much of a class's loss these images can show, roughly: {listed}.")
    if blind := [name for name, share in shares.items() if share < 0.5]:
        feedback.warn(
            f"Most loss of these classes will be missed: {', '.join(blind)}. They vary too much "
            "between the dates, or look like other classes at the later one. Choose images of one "
            "season, or raise EXPECTED_CHANGE."
        )


def _open_date(
    job: Job[MapchangeParameters],
    images: Sequence[Layer],
    masks: Sequence[Layer],
    feedback: Feedback,
) -> Stack:
    params = replace(job.params, IMAGES=images, CLOUD_MASKS=masks)
    return open_stack(replace(job, params=params), feedback)


def _write_dates(
    job: Job[MapchangeParameters],
    model: ChangeModel,
    legend: Legend,
    region: Region,
    feedback: Feedback,
) -> list[ClassMap]:
    """Write each date's map to a scratch file, since the legend needs the pairs that occur."""
    folder = job.scratch()
    bands = Bands(["class"], legend, scratch=True)
    outputs = {name: (folder / f"{name}.tif", bands) for name in ("before", "after")}

    def compute(window: Window) -> dict[str, Array]:
        before, after, lone = model.decide(window)
        inside = region.inside(window)
        return {
            "before": legend.encode(before),
            "after": legend.encode(after),
            COUNTS: np.array([(inside & (before < len(legend))).sum(), (inside & lone).sum()]),
        }

    both, lone = write_tiles(region, outputs, compute, model.bytes_per_pixel, job.workers, feedback)
    if not both:
        raise LandweaveError(
            "No pixel of the part to map is clear at both dates: widen EXTENT or MASK, or add "
            "images."
        )
    if lone:
        feedback.warn(
            f"Not mapped, for clouds or no data at one date: {plural(lone, 'pixel')} "
            f"({lone / (both + lone):.0%}). More images of that date fill such gaps."
        )
    return [ClassMap(job.open(Layer.at(str(path)))) for path, _ in outputs.values()]
