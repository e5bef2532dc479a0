"""Train a photo model in either way, and test it on photos that it has not seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Labels
from ...assess.sections import Section
from ...feedback import Feedback
from ...learn.calibration import Calibration, held_out_confidence
from ...learn.crossval import ALL
from ...learn.folds import group_folds
from ...parallel import thread_map
from ...text import plural
from . import report_parts
from .applicability import Prototypes
from .classifier import Classifier, predict_proba
from .embedding import backbone_vectors
from .examples import Examples, PhotoSet
from .hub import Backbone
from .images import is_whole
from .probe import Embeddings


@dataclass(frozen=True)
class FitResult:
    """A model, and what it says of photos that played no part in it."""

    model: Classifier
    tested: PhotoSet
    predicted: Labels
    confidence: Floats
    basis: str
    sections: Sequence[Section] = ()


def train_probe(
    examples: Examples, backbone: Backbone, feedback: Feedback, trials: int, seed: int, threads: int
) -> FitResult:
    """Fit a probe, and calibrate it by cross-validation. That tests it too, if no others do."""
    vectors = backbone_vectors(examples.files, backbone, threads, feedback.stage(0, 0.9))
    training, testing = examples.usable()
    vectors, others = np.split(vectors, [len(training.photos)])
    folds = group_folds(training.spots, training.labels, np.random.default_rng(seed)).of
    embeddings = Embeddings(vectors, training.labels, training.spots, folds, len(examples.legend))
    result = embeddings.cross_validate(trials, feedback.stage(0.9, 1))
    probe, tested = result.models[ALL], training.subset(result.tested)
    top, predicted = result.predictions.max(axis=0), result.predictions.argmax(axis=0)
    right = predicted == tested.labels
    model = Classifier(
        examples.legend,
        backbone.name,
        backbone.fingerprint,
        probe.layers,
        Calibration.fit(top, right),
        prototypes=Prototypes.fit(vectors, training.labels, folds),
        shortcuts=backbone.shortcuts,
    )
    searched = f" with C = {probe.c:.3g} from inner folds" if trials else ""
    what = f"A probe on {backbone.name}{searched}, trained on {len(vectors):,} photos"
    if testing.photos:
        basis = (
            f"{what} and measured on {plural(len(others), 'other')}, of “{examples.folders[1]}”."
        )
        return FitResult(model, testing, *model.label(others), basis)
    basis = f"{what} and cross-validated in {folds.max() + 1} folds, with each spot kept whole."
    return FitResult(model, tested, predicted, held_out_confidence(top, right, result.folds), basis)


def fine_tune(
    examples: Examples,
    backbone: Backbone,
    feedback: Feedback,
    epochs: int,
    rate: float,
    seed: int,
    threads: int,
) -> FitResult:
    """Train all layers on eight tenths. One decides when to stop; one tests, if no others do."""
    from .finetuning import FineTuning

    used = [photo for photo in examples.files if photo.used]
    list(thread_map(is_whole, used, threads, feedback.stage(0, 0.02)))
    photos, testing = examples.usable()
    tenths = group_folds(photos.spots, photos.labels, np.random.default_rng(seed), count=10).of
    training = photos.subset(np.flatnonzero(tenths > 1))
    stopping = photos.subset(np.flatnonzero(tenths < 2 if testing.photos else tenths == 1))
    tested = testing if testing.photos else photos.subset(np.flatnonzero(tenths == 0))
    tuning = FineTuning(backbone, threads, seed, feedback.stage(0.02, 1))
    tuned, layers, history = tuning.run(training, stopping, len(examples.legend), epochs, rate)
    probabilities = predict_proba(layers, tuning.vectors(stopping.photos))
    calibration = Calibration.fit(
        probabilities.max(axis=0), probabilities.argmax(axis=0) == stopping.labels
    )
    model = Classifier(
        examples.legend, backbone.name, tuned.fingerprint, layers, calibration, tuned
    )
    basis = (
        f"{backbone.name}, fine-tuned on {len(training.photos):,} photos, stopped and calibrated "
        f"on {len(stopping.photos):,}, and measured on {plural(len(tested.photos), 'other')}."
    )
    predicted, confidence = model.label(tuning.vectors(tested.photos))
    return FitResult(model, tested, predicted, confidence, basis, [report_parts.epochs(history)])
