"""Map fusion: learnt from samples, or else a vote."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from ..assess.agreement import agreement_bands
from ..assess.backdrops import map_backdrop
from ..assess.closeups import MapWithBackdrops
from ..assess.maps import Map, harmonised
from ..assess.warped import WarpedClassMap
from ..catalogue import Layer
from ..catalogue.fusing import PAPER
from ..catalogue.mapping import AUTOMATIC
from ..errors import LandweaveError
from ..features.distance import Distance
from ..feedback import Feedback
from ..learn.folds import Folds
from ..learn.learners import Learner
from ..learn.model import Model
from ..learn.training import Plan, require_two_classes, thinned
from ..legends.legend import Legend, check_size
from ..legends.table import Crosswalk
from ..methods.fusion.codes import CodeMapping
from ..methods.fusion.features import Factor, MapFeatures, RasterFactor, Shares
from ..methods.fusion.method import (
    PRESETS,
    FusionFit,
    Preset,
    covered_pixels,
    fit_fusion,
    learner_defaults,
)
from ..methods.fusion.setup import FusionSetup, StoredMap
from ..methods.fusion.shares import NEIGHBOURHOODS, ONE_HOT
from ..objects.smoothing import Support
from ..raster.classmap import ClassMap
from ..raster.grid import Grid, Window
from ..raster.region import Region, require_overlap
from ..vector.layer import Vectors
from ..vector.samples import Samples
from .job import Job
from .parameters import ClassifyParameters, FusemapsParameters, Learning, Parameters
from .reports.fusion import Compared, compare_sources
from .reports.vote import report_vote
from .shared.common import log_dropped
from .shared.delivering import assess_map, predictions, saved, write_prediction
from .shared.designs import check_design
from .shared.findings import importance
from .shared.opening import counted, open_source, recoded
from .shared.planning import read_plan
from .shared.publishing import publish, wants_details
from .shared.samples import SampleLayer, read_samples
from .shared.sources import (
    Source,
    agreement_output,
    as_given,
    open_sources,
    require_common_classes,
    shared_region,
    write_vote,
)


def fusemaps(job: Job[FusemapsParameters]) -> dict[str, Any]:
    if job.params.SAMPLES and not job.params.CLASS_FIELD:
        raise LandweaveError("SAMPLES needs CLASS_FIELD: choose the field that holds the class.")
    for_learning = {
        "FACTORS": job.params.FACTORS,
        "DISTANCE_TO": job.params.DISTANCE_TO,
        "VALIDATION": job.params.VALIDATION,
        "MODEL": job.wants("MODEL"),
        "APPLICABILITY": job.wants("APPLICABILITY"),
    }
    for name, value in for_learning.items():
        if value and not job.params.SAMPLES:
            raise LandweaveError(
                f"{name} serves only to learn from samples: give SAMPLES, or leave it empty."
            )
    check_design(job)
    sources, region = open_sources(job, job.feedback.stage(0, 0.1))
    job.feedback.info(
        f"Fusing {len(sources)} maps in {region.window.width:,} by {region.window.height:,} pixels."
    )
    return (_learn if job.params.SAMPLES else _vote)(
        job, sources, region, job.feedback.stage(0.1, 1)
    )


def _vote(
    job: Job[Parameters], sources: list[Source], region: Region, feedback: Feedback
) -> dict[str, Any]:
    maps, notes, taken = [], [], None
    for source in sources:
        mapped, lacking = (
            recoded(source.map, source.crosswalk, taken) if source.crosswalk else (source.map, "")
        )
        if lacking:
            notes.append(
                f"The legend of “{source.name}” lacks these codes, which stay classes of their "
                f"own: {lacking}."
            )
        maps.append(mapped)
        taken = taken.including(mapped.legend) if taken else mapped.legend
    maps, legend = harmonised(maps, feedback)
    check_size(legend, "MAPS")
    require_common_classes(maps, "give LEGENDS, or SAMPLES to learn from")
    legend = Legend(tuple(c for c in legend if any(c.code in one.code_of.values() for one in maps)))
    voters = [WarpedClassMap.of(one, region.grid, legend) for one in maps]
    write_vote(job, region, legend, voters, feedback.stage(0, 0.9))
    named = dict(zip((source.name for source in sources), maps, strict=True))
    return report_vote(job, named, region, notes, feedback.stage(0.9, 1))


class _Inputs(NamedTuple):
    """All that a fusion is trained on."""

    sources: list[Source]
    training: SampleLayer
    validation: SampleLayer | None
    samples: Samples
    mappings: list[CodeMapping]
    factors: list[Factor]
    folds: Folds
    plan: Plan
    preset: Preset

    @classmethod
    def read(cls, job: Job[FusemapsParameters], sources: list[Source], region: Region) -> Self:
        grid, preset, sources = region.grid, PRESETS[job.params.RECIPE], list(sources)
        preset = replace(preset, align=preset.align and job.params.ALIGN)
        training, validation = read_samples(job, region, "the maps")
        plan = _plan(job, preset, training.samples)
        factors = _factors(job, job.params.FACTORS, grid)
        samples, mappings = _mappings(sources, training, grid, plan.seed)
        for n, source in enumerate(sources):
            if source.recognised and mappings[n].contradicted(samples):
                job.feedback.warn(
                    f"The samples show that “{source.name}” does not follow the legend of "
                    f"{source.recognised}, so only they explain its codes."
                )
                sources[n] = as_given(job, n, source, region)
                samples, mappings = _mappings(sources, training, grid, plan.seed)
        log_dropped(job, training.vectors, samples)
        folds = plan.folds(grid, samples, *covered_pixels(mappings, grid))
        return cls(sources, training, validation, samples, mappings, factors, folds, plan, preset)

    def fit(self, preset: Preset, plan: Plan, threads: int, feedback: Feedback) -> FusionFit:
        given = self.mappings, self.factors, self.samples, self.folds
        return fit_fusion(*given, preset, plan, threads, feedback)


def _learn(
    job: Job[FusemapsParameters], sources: list[Source], region: Region, feedback: Feedback
) -> dict[str, Any]:
    grid, inputs = region.grid, _Inputs.read(job, sources, region)
    sources, training, validation, samples, mappings, _, _, plan, preset = inputs
    fit = inputs.fit(preset, plan, job.threads, feedback.stage(0, 0.2))
    network = None
    if job.params.RECIPE != PAPER and wants_details(job):
        paper = replace(PRESETS[PAPER], gaps=False)
        learner = Learner(paper.learner, {}, plan.seed, learner_defaults(samples)[paper.learner])
        network = inputs.fit(paper, Plan(learner), job.threads, feedback.stage(0.2, 0.3))
    names = [*(source.name for source in sources), *fit.source.factor_names]
    model = replace(fit.model, setup=_setup(job, sources, fit, preset))
    model.about.update(feature_names=names, features=", ".join(names))
    model = saved(job, model, fit.result)

    everyone = np.arange(len(samples))
    voters = [own.voter(own.table(samples, everyone)) for own in mappings]
    predict, size = predictions(job, model, fit.source)

    def support(window: Window) -> Support:
        found = predict(window)
        if not job.wants("AGREEMENT"):
            return found
        agreement = agreement_output(job, np.array([voter.labels(window) for voter in voters]))
        return found._replace(more={**found.more, **agreement})

    more = {"AGREEMENT": agreement_bands(len(sources))}
    unmerged = write_prediction(job, model, region, support, size, feedback.stage(0.3, 0.98), more)
    scored, assessment, delivered = assess_map(
        job, model, fit.result, grid, training, validation, unmerged
    )
    compare_sources(job, Compared(sources, mappings, fit, network), scored, assessment, delivered)
    assessment["importance"] = importance(job, fit.result, names)
    assessment["importance_of"] = "map or factor"
    given_maps = zip((source.name for source in sources), voters, strict=True)
    backdrops = [map_backdrop(name, voter, samples.legend) for name, voter in given_maps]
    return publish(job, assessment, MapWithBackdrops.of(delivered, backdrops))


def learn_fusion(
    job: Job[FusemapsParameters], sources: list[Source], region: Region, feedback: Feedback
) -> FusionFit:
    """Train the model that `fusemaps` would, and write nothing."""
    inputs = _Inputs.read(job, sources, region)
    return inputs.fit(inputs.preset, inputs.plan, job.threads, feedback)


def apply_fusion(job: Job[ClassifyParameters], model: Model, setup: FusionSetup) -> None:
    """Fuse other editions of the maps that a model was trained on."""
    given, count = job.params.IMAGES, len(setup.maps)
    names = [*(one.name for one in setup.maps), *setup.factors]
    if len(given) != len(names) or len(job.params.DISTANCE_TO) != len(setup.distances):
        distances = f", and as DISTANCE_TO: {', '.join(setup.distances)}" if setup.distances else ""
        raise LandweaveError(
            f"The model “{job.params.MODEL.name}” fuses maps. Give as IMAGES, in this order, "
            f"layers like these: {', '.join(names)}{distances}."
        )
    if sorted(layer.name for layer in given) == sorted(set(names)):
        given = sorted(given, key=lambda layer: names.index(layer.name))
    opened = [
        open_source(job, layer, stored.band, Crosswalk("", {}, Legend(()), tuple(stored.nodata)))
        for layer, stored in zip(given, setup.maps, strict=False)
    ]
    region, maps = shared_region(job, opened), []
    for number, (source, stored) in enumerate(zip(opened, setup.maps, strict=True)):
        hectares = counted(job, source, job.feedback.silent(), region).own.hectares
        if sum(hectares[code] for code in stored.seen) < 0.9 * hectares.total():
            raise LandweaveError(
                f"“{source.name}” has other codes than “{stored.name}”, which the model learnt in "
                f"its place: give the maps in the order {', '.join(names[:count])}."
            )
        if any(stored.shift):
            job.feedback.info(f"“{source.name}” is moved as “{stored.name}” was.")
        labels, table = max(stored.labels) + 1, dict(zip(stored.codes, stored.labels, strict=True))
        placed = WarpedClassMap(
            source, region.grid, table, labels, (stored.shift[0], stored.shift[1])
        )
        scales = NEIGHBOURHOODS if setup.neighbourhoods else ONE_HOT
        codes = dict(zip(stored.claiming, stored.bins, strict=True))
        maps.append(Shares(number, placed, labels, scales, codes))
    features = MapFeatures(maps, _factors(job, given[count:], region.grid))
    if len(features.names) != len(model.features.names):
        raise LandweaveError(
            f"The factors have other bands than the model “{job.params.MODEL.name}” was trained "
            f"on: give layers like {', '.join(setup.factors)}."
        )
    write_prediction(job, model, region, *predictions(job, model, features), job.feedback)


def _setup(
    job: Job[FusemapsParameters], sources: list[Source], fit: FusionFit, preset: Preset
) -> FusionSetup:
    maps = [
        StoredMap(
            source.name,
            source.map.source.band if isinstance(source.map.source, ClassMap) else None,
            source.crosswalk.nodata if source.crosswalk else (),
            sorted({*source.map.own.pixels, *shares.placed.table}),
            list(shares.placed.table),
            list(shares.placed.table.values()),
            shares.placed.shift,
            list(shares.codes),
            list(shares.codes.values()),
        )
        for source, shares in zip(sources, fit.source.maps, strict=True)
    ]
    factors, distances = (
        [one.name for one in job.params.FACTORS],
        [one.name for one in job.params.DISTANCE_TO],
    )
    return FusionSetup(maps, preset.neighbourhoods, factors, distances, fit.model.features.names)


def _mappings(
    sources: list[Source], training: SampleLayer, grid: Grid, seed: int
) -> tuple[Samples, list[CodeMapping]]:
    """Keep the samples that some map covers, and see what each map says of them."""
    samples, name = thinned(training.samples, seed), training.vectors.name
    covered = [own.map.source.at_places(samples.x, samples.y, grid.crs)[1] for own in sources]
    for source, own in zip(sources, covered, strict=True):
        if not own.any():
            raise LandweaveError(
                f"No sample of “{name}” lies on “{source.name}”: add some there, or leave it out."
            )
    samples = samples.drop(~np.any(covered, axis=0), "on nodata in all the maps")
    samples = require_two_classes(samples, name)
    return samples, [
        CodeMapping.read(_with_codes_at(own, samples, grid), own.crosswalk, grid, samples)
        for own in sources
    ]


def _plan(job: Job[Learning], preset: Preset, samples: Samples) -> Plan:
    defaults = learner_defaults(samples)
    if not preset.challenger:
        return read_plan(job, name=preset.learner, defaults=defaults)
    if job.params.LEARNER != AUTOMATIC:
        return read_plan(job, defaults=defaults)
    if job.params.LEARNER_OPTIONS:
        raise LandweaveError("LEARNER_OPTIONS belong to one learner: choose it in LEARNER.")
    challenger = Learner(preset.challenger, {}, job.params.SEED, defaults[preset.challenger])
    return replace(read_plan(job, name=preset.learner, defaults=defaults), challenger=challenger)


def _factors(
    job: Job[FusemapsParameters | ClassifyParameters], layers: Sequence[Layer], grid: Grid
) -> list[Factor]:
    rasters = [job.open(layer) for layer in layers]
    for raster in rasters:
        require_overlap(raster.name, raster.grid, grid, "the maps")
    distances = [Distance(Vectors.read(layer), grid) for layer in job.params.DISTANCE_TO]
    return [*(RasterFactor(raster, grid) for raster in rasters), *distances]


def _with_codes_at(source: Source, samples: Samples, grid: Grid) -> Map:
    """Add the codes at the samples: a preview has counted only its own part of the map."""
    codes, valid = source.map.source.at_places(samples.x, samples.y, grid.crs)
    pixels = source.map.own.pixels | Counter(codes[valid].tolist())
    return replace(
        source.map,
        own=replace(source.map.own, pixels=pixels),
        legend=source.map.source.legend(pixels),
    )
