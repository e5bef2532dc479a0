"""Complete an assessment for its readers, and say its headline."""

from collections.abc import Mapping
from datetime import datetime

from ..assess.assessment import Assessment, plain
from ..assess.views import compared, headline, next_step
from ..feedback import Feedback
from ..versions import versions


def completed(assessment: Assessment, algorithm: str, settings: Mapping[str, str]) -> Assessment:
    """Copy an assessment as plain data, with a record of how and when it was made."""
    copy: Assessment = plain(assessment)
    return copy | {
        "algorithm": algorithm,
        "created": datetime.now().astimezone().isoformat(timespec="seconds"),
        "settings": dict(settings),
        "versions": versions(),
    }


def log_assessment(assessment: Assessment, feedback: Feedback) -> None:
    """Say the headline, what it was measured on, the caveats and the next step."""
    for of_map in compared(assessment) or [assessment]:
        feedback.info(f"{of_map['title']}. {headline(of_map).text}.")
    feedback.info(assessment["basis"])
    for note in assessment["notes"]:
        feedback.warn(note)
    if advice := next_step(assessment):
        feedback.info(advice)


def warn_of_dropped(name: str, dropped: Mapping[str, int], feedback: Feedback) -> None:
    """Say how much of a layer was left out, for each reason."""
    if counts := "; ".join(f"{count:,} {reason}" for reason, count in dropped.items() if count):
        feedback.warn(f"Left out of “{name}”: {counts}.")
