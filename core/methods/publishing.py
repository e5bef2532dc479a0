"""Write an assessment as REPORT and ASSESSMENT, and say its headline in the log."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from ..assess.assessment import Assessment, plain
from ..assess.views import headline
from ..catalogue import Extent, Layer
from ..job import Job
from ..raster.classmap import ClassMap
from ..versions import versions


def publish(job: Job, assessment: Assessment, shown: ClassMap | None = None) -> dict[str, Any]:
    """Gives the number outputs. `shown` is the map that the report pictures."""
    assessment = plain(assessment) | {
        "algorithm": job.algorithm.id,
        "created": datetime.now().astimezone().isoformat(timespec="seconds"),
        "settings": {name: _text(value) for name, value in job.inputs.items() if value is not None},
        "versions": versions(),
    }
    top = headline(assessment)
    job.feedback.info(f"{top.text}. {assessment['basis']}")
    for note in assessment["notes"]:
        job.feedback.warn(note)
    if job["ASSESSMENT"]:
        text = json.dumps(assessment, ensure_ascii=False, allow_nan=False)
        job.draft("ASSESSMENT").write_text(text, encoding="utf-8")
    if job["REPORT"]:
        from ..assess.report import render_report

        job.draft("REPORT").write_text(render_report(assessment, shown), encoding="utf-8")
    return {"OVERALL_ACCURACY": assessment["overall_accuracy"], "KAPPA": assessment["kappa"]}


def _text(value: Any) -> str:
    """Files go by name: a report is passed on, and a path or connection is nobody's business."""
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, Extent):
        return "west {:.8g}, south {:.8g}, east {:.8g}, north {:.8g}".format(*value.bounds)
    return value.name if isinstance(value, Layer | Path) else str(value)
