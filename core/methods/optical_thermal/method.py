"""Classify the coarse pixels with both sensors, and let them vote in the fine objects."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from ...arrays import Indices, Mask
from ...catalogue.mapping import OURS
from ...catalogue.objects import JOINT, OPTICAL, PAPER, THERMAL
from ...errors import LandweaveError
from ...feedback import Feedback
from ...learn.aggregators import Vote
from ...learn.clusters import pixels_between
from ...learn.forests import Options
from ...learn.learners import Learner
from ...learn.model import Model
from ...learn.sources import ImageFeatures, Inputs, centres_of
from ...learn.table import FeatureTable, PointFeatures
from ...learn.training import Plan, train
from ...learn.validation import CVResult
from ...text import plural
from ...vector.samples import Samples
from .ensemble import EnsembleLearner
from .levels import Levels, SegmentOverlap
from .members import FeatureSets, Strategy
from .verdict import Step, Verdict, ensemble_of, judge

FUSED, OBJECTS, WITHOUT = "Fused", "Objects", "Objects without thermal"
_ENOUGH = 30  # polygons or points for each class
_REPEATS, _MANY_GROUPS = 3, 200  # the folds of few groups differ much from one deal to the next


@dataclass(frozen=True)
class Preset:
    components: int
    """Of the thermal image, in joint classifiers."""
    spatial_shares: tuple[float, float] | None
    """The weight of spatial features with few samples, which learn the places, and with many."""
    single_sensors: bool
    """Whether classifiers of one sensor take part in the fusion."""
    soft_vote: bool
    learner_defaults: Mapping[str, Options] = field(default_factory=lambda: {"SVM": {"C": 100.0}})


PRESETS = {
    OURS: Preset(components=6, spatial_shares=(0.1, 0.5), single_sensors=False, soft_vote=True),
    PAPER: Preset(components=3, spatial_shares=None, single_sensors=True, soft_vote=False),
}


@dataclass(frozen=True)
class TwoLevelFit:
    model: Model
    result: CVResult
    steps: dict[str, Step]
    validation: FeatureTable | None
    verdict: Verdict | None


def fit_two_levels(
    levels: Levels,
    sets: FeatureSets,
    strategy: Strategy,
    samples: Samples,
    validation: Samples | None,
    preset: Preset,
    plan: Plan,
    threads: int,
    feedback: Feedback,
    *,
    ladder: bool,
) -> TwoLevelFit:
    """Train and validate the strategy. With `ladder`, the paper's lesser steps are trained too."""
    optical_only = {
        OPTICAL: Step([sets.single(OPTICAL)], in_objects=False),
        "Optical, voted in objects": Step([sets.single(OPTICAL)], in_objects=True),
        "Fused without thermal": Step(strategy.stand_ins, in_objects=False),
        WITHOUT: Step(strategy.stand_ins, in_objects=True),
    }
    steps = optical_only | {FUSED: Step(strategy.voters, False, strategy.stand_ins)}
    if ladder:
        steps[THERMAL] = Step([sets.single(THERMAL)], in_objects=False)
        steps[JOINT] = Step([sets.joint([OPTICAL], sets.families[:1])], in_objects=False)
    classifiers = list(dict.fromkeys(own for step in steps.values() for own in step.voters))
    source = ImageFeatures(levels.coarse, sets.features(classifiers))
    feedback.info(
        f"Training {plural(len(classifiers), 'classifier')} on pixels of "
        f"{source.grid.metres:.3g} m."
    )
    inputs = Inputs(np.ones((1, len(source.names)), bool), families=sets.family_of(source.names))
    step = feedback.stage(0, 0.3)
    table, tested = _tables(levels, source, inputs, samples, validation, plan, threads, step)

    few = len(np.unique(samples.groups)) < _ENOUGH * len(samples.legend)

    def ensemble(learner: Learner) -> Learner:
        return EnsembleLearner(
            **asdict(learner),
            strategy=strategy,
            others=classifiers,
            names=source.names,
            centres=table.training.binner.centres(),
            spatial_share=preset.spatial_shares and preset.spatial_shares[0 if few else 1],
        )

    plan = replace(plan, learner=ensemble(plan.learner), rivals=list(map(ensemble, plan.rivals)))
    area = levels.segments.grid, samples, levels.pixels.rows, levels.pixels.cols
    result = train(table, plan, plan.folds(*area), threads, feedback.stage(0.3, 0.6))
    voters = ensemble_of(result.final)
    if not voters.only(voters.voters).members:
        raise LandweaveError(
            f"Samples of fewer than two classes lie on “{levels.thermal}”: add some there, or use "
            "“Map a region” with the optical image."
        )
    results = [result]
    if not validation and len(np.unique(samples.groups)) < _MANY_GROUPS:
        again = Plan(result.final.learner, random_split=plan.random_split)
        for repeat, step in enumerate(feedback.stage(0.6, 1).stages(_REPEATS - 1), 1):
            folds = plan.folds(*area, repeat)
            results.append(train(table, again, folds, threads, step, final=False))
    model = Model.of(result, source.features, levels.segments.grid.metres)
    model = replace(model, predictor=voters.only(voters.voters, voters.stand_ins))
    return TwoLevelFit(model, result, steps, tested, _verdict(results, optical_only, tested))


def _tables(
    levels: Levels,
    source: ImageFeatures,
    inputs: Inputs,
    samples: Samples,
    validation: Samples | None,
    plan: Plan,
    threads: int,
    feedback: Feedback,
) -> tuple[FeatureTable, FeatureTable | None]:
    """Read the coarse pixels under the samples and under their objects, all in one pass."""
    *between, nearest = pixels_between(samples, levels.fine, plan.seed, threads, feedback.silent())
    others = validation or samples.take(np.arange(0))
    rows, cols = np.c_[[samples.rows, samples.cols], between, [others.rows, others.cols]]
    overlap = SegmentOverlap.find(
        levels.segments, source.grid, rows, cols, threads, feedback.silent()
    )
    learnt, tested = np.split(np.arange(len(rows)), [len(samples) + len(nearest)])
    places = centres_of(source.grid, overlap.rows, overlap.cols)
    points = PointFeatures.read(
        source, places, plan.halo, threads, feedback, fit_on=overlap.own[learnt]
    )

    def table(own: Samples, pixels: Indices, owners: Indices) -> FeatureTable:
        vote = Vote(overlap.weights[overlap.objects[pixels[: len(own)]]], levels.setup.soft_vote)
        return FeatureTable(own, inputs, points.take(overlap.own[pixels]), owners, points, vote)

    return (
        table(samples, learnt, np.r_[np.arange(len(samples)), nearest]),
        table(validation, tested, np.arange(len(tested))) if validation else None,
    )


def on_thermal(result: CVResult, validation: FeatureTable | None) -> tuple[Mask, Samples]:
    """Find the tested samples, and which of them the thermal image covers."""
    table = validation or result.table
    tested = np.arange(table.size) if validation else result.held
    return table.training.seen(tested, 0)[1] > 0, table.samples.take(tested)


def _verdict(
    results: list[CVResult], steps: dict[str, Step], validation: FeatureTable | None
) -> Verdict | None:
    right, groups = [], []
    for result in results:
        covered, samples = on_thermal(result, validation)
        ours = (
            result.variant(table=validation, held_out=False) if validation else result.probabilities
        )
        predicted = np.array([ours, *(step.predict(result, validation) for step in steps.values())])
        codes = result.samples.legend.codes[predicted.argmax(axis=1)]
        right.append((codes == samples.codes)[:, covered])
        groups.append(samples.groups[covered])
    ours, *theirs = np.concatenate(right, axis=1)
    if not len(ours):
        return None
    verdict = judge(ours, dict(zip(steps, theirs, strict=True)), np.concatenate(groups))
    return verdict._replace(repeats=len(results))
