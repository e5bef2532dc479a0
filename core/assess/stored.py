"""Open an ASSESSMENT file. Standard library only, so that the docks share it."""

from __future__ import annotations

import json
from pathlib import Path

from .. import text as forms
from ..errors import LandweaveError
from . import views
from .schema import Assessment

FORMAT = 1
MAX_BYTES = 500 * 2**20


def read_assessment(path: Path) -> Assessment:
    """Read an assessment, and refuse one that some view could not show."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(path)
        assessment: Assessment = json.loads(path.read_bytes())
        if assessment["format"] > FORMAT:
            raise LandweaveError(f"“{path.name}” comes from a later Landweave: update the plugin.")
        assessment.setdefault("title", path.stem)
        for part in (assessment, *views.compared(assessment)):
            _try_out(part)
    except OSError as error:
        raise LandweaveError(
            f"“{path.name}” cannot be read ({error.strerror}): check its path."
        ) from None
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise LandweaveError(
            f"“{path.name}” is damaged or is not an assessment: choose the ASSESSMENT output of a "
            "Landweave algorithm."
        ) from None
    return assessment


def _try_out(assessment: Assessment) -> None:
    size = len(assessment["classes"])
    for mode in views.modes(assessment):
        values = views.matrix_values(assessment, mode)
        if not size or [len(row) for row in views.heat(values)] != [size] * size:
            raise ValueError("the matrix does not fit the classes")
    views.figures(assessment)
    shown = [views.headline(assessment).text, *assessment["dropped"].keys()]
    for row in views.class_rows(assessment):
        shown += [row.users.percent, row.users.range, row.producers.percent, row.producers.range]
        shown += [forms.percent(row.f1), forms.hectares(row.mapped_ha), f"{row.code:d}"]
