"""How a job tells its caller what it is doing."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

from .errors import CancelledError, redacted
from .text import plural

_log = logging.getLogger("landweave")


def duration(seconds: float) -> str:
    """As roughly as an estimate deserves."""
    if seconds < 90:
        step = 1 if seconds < 15 else 5
        return plural(max(round(seconds / step), 1) * step, "second")
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"


@dataclass(frozen=True)
class Feedback:
    """Callbacks of one job. By default, messages go to the `landweave` logger."""

    info: Callable[[str], object] = _log.info
    warn: Callable[[str], object] = _log.warning
    progress: Callable[[float], object] = lambda fraction: None
    cancelled: Callable[[], bool] = lambda: False
    scratch: Callable[[str], object] = lambda folder: None
    """Told of each folder that must be removed if the job is killed."""
    lets_go: bool = False
    """Whether the caller may hold earlier outputs open until the progress is 1. It then sees for
    itself, before the job, that no other program does."""

    def stage(self, start: float, end: float) -> Feedback:
        """The same feedback for a step that takes the job from `start` to `end`."""
        return replace(self, progress=lambda done: self.progress(start + done * (end - start)))

    def silent(self) -> Feedback:
        """For a step whose progress is not the job's."""
        return replace(self, progress=lambda _: None)

    def without_secrets(self) -> Feedback:
        """The same feedback, with passwords and signatures taken out of every message."""
        return replace(
            self,
            info=lambda text: self.info(redacted(text)),
            warn=lambda text: self.warn(redacted(text)),
        )

    def check(self) -> None:
        if self.cancelled():
            raise CancelledError

    def __reduce__(self) -> tuple[type[Feedback], tuple[()]]:
        """A worker has no way back to the user."""
        return Feedback, ()

    def stages(self, count: int) -> list[Feedback]:
        """For that many equal steps."""
        return [self.stage(step / count, (step + 1) / count) for step in range(count)]
