"""Mistakes that mypy must catch. It fails on an `ignore` that silences nothing."""

import shapely

from landweave.core.assess.schema import Assessment
from landweave.core.catalogue import fusing
from landweave.core.jobs.job import Job
from landweave.core.jobs.parameters import MapregionParameters
from landweave.core.learn.predictor import TrainingSet
from landweave.core.vector.samples import Samples


def planted(
    job: Job[MapregionParameters], assessment: Assessment, samples: Samples, known: TrainingSet
) -> list[object]:
    assessment["note"] = []  # type: ignore[typeddict-unknown-key]
    return [
        job.params.SMOTHING,  # type: ignore[attr-defined]
        job.wants("CONFIDENSE"),  # type: ignore[arg-type]
        range(job.params.CLASS_FIELD),  # type: ignore[call-overload]
        assessment["overal_accuracy"],  # type: ignore[typeddict-item]
        TrainingSet(known.bins, samples.groups, samples.labels, 2, 0),  # type: ignore[arg-type]
        job.params.RECIPE == fusing.PAPER,  # type: ignore[comparison-overlap]
        shapely.aera,  # type: ignore[attr-defined]
    ]
