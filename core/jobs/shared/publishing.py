"""Write an assessment as the files that were asked for, and say its headline in the log."""

import json
from pathlib import Path
from typing import Any

from ...assess.assessment import Assessment
from ...assess.language import Translator
from ...assess.maps import Map
from ...assess.sheets import sheets
from ...assess.views import COUNTS, headline, kappa, matrix_table
from ...catalogue import Extent, Layer
from ...errors import LandweaveError
from ...tables.writing import write_tables
from ...workflow.credits import downloaded_scenes
from ...workflow.publishing import completed, log_assessment
from ..job import Job
from ..parameters import Parameters
from .lineage import job_sources


def publish(
    job: Job[Parameters], assessment: Assessment, shown: Map | None = None
) -> dict[str, Any]:
    """Write the assessment's files, and give the number outputs. The report pictures `shown`."""
    assessment = completed(assessment, job.algorithm.id, _settings(job))
    if wants_details(job):
        if scenes := downloaded_scenes(job.rasters, getattr(job.params, "SAMPLES", None)):
            assessment["sections"] = [*assessment.get("sections", []), *scenes]
        assessment["sources"] = job_sources(job)
        assessment["heading"] = job.params.TITLE or ""
        assessment["author"] = job.params.AUTHOR or ""
        assessment["credit"] = job.params.CREDIT or ""
    log_assessment(assessment, job.feedback)
    if job.wants("ASSESSMENT"):
        text = json.dumps(assessment, ensure_ascii=False, allow_nan=False)
        job.draft("ASSESSMENT").write_text(text, encoding="utf-8")
    write_sheets(job, assessment)
    if job.wants("REPORT"):
        from ...assess.report import render_report

        page = render_report(assessment, shown, _translator(job))
        job.draft("REPORT").write_text(page, encoding="utf-8")
    return {"OVERALL_ACCURACY": headline(assessment).estimate.value, "KAPPA": kappa(assessment)}


def wants_details(job: Job[Parameters]) -> bool:
    """Whether any output would show what is measured besides the accuracy."""
    return job.wants("REPORT") or job.wants("ASSESSMENT") or job.wants("TABLES")


def write_sheets(job: Job[Parameters], assessment: Assessment) -> None:
    if job.wants("MATRIX"):
        write_tables(job.draft("MATRIX"), {"Matrix": matrix_table(assessment, COUNTS)})
    if job.wants("TABLES"):
        write_tables(job.draft("TABLES"), sheets(assessment))


def _translator(job: Job[Parameters]) -> Translator:
    """Read the report's language. A wrong one is no reason to lose a finished map."""
    try:
        return Translator(job.params.LANGUAGE)
    except LandweaveError as error:
        job.feedback.warn(f"{error} The report is in English.")
        return Translator()


def _settings(job: Job[Parameters]) -> dict[str, str]:
    values = {**vars(job.params), **job.targets, "LANGUAGE": None}  # which may be a path
    given = ((p.name, values.get(p.name)) for p in job.algorithm.parameters)
    return {name: _text(value) for name, value in given if value not in (None, ())}


def _text(value: Any) -> str:
    """Files go by name: a report is passed on, and a path or connection is nobody's business."""
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, Extent):
        return "west {:.8g}, south {:.8g}, east {:.8g}, north {:.8g}".format(*value.bounds)
    return value.name if isinstance(value, Layer | Path) else str(value)
