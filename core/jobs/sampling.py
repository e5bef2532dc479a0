"""Draw a reference sample."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import shapely

from ..arrays import Array
from ..assess import design
from ..assess.census import Census
from ..assess.sampling import allocate, draw, size_for
from ..catalogue import Layer
from ..catalogue.assessing import MAX_SAMPLE, STRATIFIED
from ..catalogue.parsing import as_list
from ..errors import LandweaveError
from ..raster.classmap import ClassMap
from ..vector.layer import Vectors, texts_of
from ..vector.writing import write_vectors
from .job import Job
from .parameters import SampleParameters
from .shared.opening import counted, open_source


def sample(job: Job[SampleParameters]) -> dict[str, int]:
    _refuse_labelled(job.target("OUTPUT"))
    source = open_source(job, job.params.MAP, job.params.BAND)
    stratified = job.params.DESIGN == STRATIFIED
    if not isinstance(source, ClassMap):
        raise LandweaveError(f"“{source.name}” is a vector layer: rasterise it first.")
    mapped = counted(job, source, job.feedback.stage(0, 0.3))
    codes = mapped.legend.codes.tolist()
    hectares = mapped.own.hectares
    total = sum(hectares.values())
    shares = np.array([hectares[code] / total for code in codes])
    size = job.params.SIZE or size_for(
        job.params.TARGET_ERROR, shares, _expected(job, len(codes)), stratified=stratified
    )
    stratum_of = {code: code if stratified else 0 for code in codes}
    strata = mapped.own.recoded(stratum_of)
    if stratified and size < 2 * len(codes) and job.params.SIZE:
        raise LandweaveError(f"{size} points are too few for {len(codes)} classes: give two each.")
    keys = sorted(strata.pixels)
    pixels = np.array([strata.pixels[key] for key in keys])
    floor = job.params.MIN_PER_CLASS if stratified else 0
    counts = allocate(
        size, shares if stratified else np.ones(1), floor, pixels, fixed=bool(job.params.SIZE)
    )
    if counts.sum() > MAX_SAMPLE:
        raise LandweaveError(f"The sample would exceed {MAX_SAMPLE:,} points: ask for fewer.")
    wanted = dict(zip(keys, counts.tolist(), strict=True))

    step = job.feedback.stage(0.3, 1)
    found = draw(
        source,
        stratum_of,
        strata,
        wanted,
        job.params.MIN_DISTANCE,
        job.params.SEED,
        job.threads,
        step,
    )
    of = [stratum_of[code] for code in found[:, 2].tolist()]
    drawn = Counter(of)
    names = {c.code: c.name for c in mapped.legend} if stratified else {0: "all"}
    job.feedback.info(f"Points: {', '.join(f'{drawn[key]:,} in {names[key]}' for key in keys)}.")
    if short := [names[key] for key in keys if drawn[key] < wanted[key]]:
        job.feedback.warn(
            f"The minimum distance left room for fewer points in: {', '.join(short)}."
        )
    fields = _fields(of, strata, names, job.params.DESIGN, source.name)
    points = shapely.points(*source.grid.xy(found[:, 0] + 0.5, found[:, 1] + 0.5))
    write_vectors(job.draft("OUTPUT"), points, "Point", source.grid.crs, fields)
    return {"COUNT": len(of)}


def _fields(
    of: list[int], strata: Census, names: dict[int, str], kind: str, mapped: str
) -> dict[str, Array]:
    """From each point's stratum: an empty reference, and the record of the design."""
    drawn = Counter(of)
    return {
        "id": np.arange(1, len(of) + 1, dtype=np.int32),
        "reference": np.ma.masked_all(len(of), np.int32),
        design.DESIGN: np.full(len(of), kind, object),
        design.STRATUM: np.array(of, np.int32),
        design.NAME: np.array([names[key] for key in of], object),
        design.HECTARES: np.array([strata.hectares[key] for key in of]),
        design.PIXELS: np.array([strata.pixels[key] for key in of]),
        design.DRAWN: np.array([drawn[key] for key in of], np.int32),
        design.TOTAL: np.full(len(of), strata.hectares.total()),
        "map": np.full(len(of), mapped, object),
    }


def _refuse_labelled(target: Path) -> None:
    """Labels are days of work, and no run can make them again."""
    labels: list[str] = []
    with suppress(LandweaveError):
        labels = texts_of(Vectors.read(Layer.at(str(target))).field("reference"))
    if any(labels):
        raise LandweaveError(f"“{target.name}” holds a sample with labels: choose a new file.")


def _expected(job: Job[SampleParameters], classes: int) -> Array:
    text = job.params.EXPECTED_ACCURACY
    try:
        values = [float(value) for value in as_list(text)]
    except ValueError:
        values = []
    if len(values) not in (1, classes) or not all(0 < value < 1 for value in values):
        raise LandweaveError(
            f"EXPECTED_ACCURACY cannot be “{text}”: give one fraction, such as 0.8, or {classes}."
        )
    return np.resize(values, classes)
