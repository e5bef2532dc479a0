"""Hand jobs to the engine, each in a process of its own."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import Any

from ...core.errors import LandweaveError
from ...core.feedback import Feedback
from .child import Child, ChildDiedError
from .home import REMEDY, Engine


class Client:
    def __init__(self) -> None:
        self._spare: tuple[Engine, Child] | None = None
        self._lock = threading.Lock()

    def warm_up(self) -> None:
        """Keep one idle process with its libraries loaded, for the next job."""
        engine = Engine.find()
        with self._lock:
            if not self._spare:
                self._spare = engine, _start(engine, "--warm")

    def close(self) -> None:
        if spare := self._take_spare():
            spare[1].stop()

    def run(self, algorithm: str, inputs: Mapping[str, Any], feedback: Feedback) -> dict[str, Any]:
        engine, spare = Engine.find(), self._take_spare()
        if spare and not (spare[0] == engine and spare[1].alive):
            spare[1].stop()
            spare = None
        child = spare[1] if spare else _start(engine)
        child.send({"algorithm": algorithm, "inputs": inputs})
        try:
            return child.follow(feedback)
        except ChildDiedError as error:
            feedback.warn(f"The engine's last output, for a bug report:\n{error}")
            raise LandweaveError(
                f"The engine stopped unexpectedly ({str(error).splitlines()[-1]}), and no output "
                "was written. If the computer was "
                f"not short of memory, the engine may need repair. {REMEDY}"
            ) from None

    def _take_spare(self) -> tuple[Engine, Child] | None:
        with self._lock:
            spare, self._spare = self._spare, None
        return spare


def _start(engine: Engine, *options: str) -> Child:
    return Child(engine.command("serve", *options), engine.environment())
