"""Hand jobs to the engine, each in a process of its own."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from typing import Any

from ...core.errors import LandweaveError
from ...core.feedback import Feedback
from .child import Child, ChildDiedError
from .home import REMEDY, Engine

_Start = tuple[Engine, Mapping[str, str]]


class Client:
    def __init__(self, proxy: Callable[[], Mapping[str, str]] = dict) -> None:
        """`proxy` gives the variables that let the engine download a photo model."""
        self._proxy = proxy
        self._spare: tuple[_Start, Child] | None = None
        self._lock = threading.Lock()

    def warm_up(self, algorithm: str | None = None) -> None:
        """Keep one idle process for the next job, with an algorithm's libraries loaded, or all."""
        start = Engine.find(), self._proxy()
        with self._lock:
            if not self._spare:
                self._spare = start, _start(*start, algorithm or "--warm")

    def close(self) -> None:
        if spare := self._take_spare():
            spare[1].stop()

    def run(
        self,
        algorithm: str,
        inputs: Mapping[str, Any],
        feedback: Feedback,
        let_go: Callable[[], object] = lambda: None,
    ) -> dict[str, Any]:
        """Run a job. `let_go` is called just before its outputs replace earlier files."""
        start = (Engine.find(), self._proxy())
        spare = self._take_spare()
        if spare and not (spare[0] == start and spare[1].alive):
            spare[1].stop()
            spare = None
        child = spare[1] if spare else _start(*start)
        child.send({"algorithm": algorithm, "inputs": inputs, "ask": True})
        try:
            return child.follow(feedback, let_go)
        except ChildDiedError as error:
            feedback.warn(f"The engine's last output, for a bug report:\n{error}")
            # Python exits with 1 if it cannot load its libraries, and the loader with 127.
            remedy = (
                f"It could not load its libraries, and needs repair. {REMEDY}"
                if child.exit_code in (1, 127)
                else "If the computer was short of memory, close other programs or lower THREADS. "
                "Else please report it with this log."
            )
            raise LandweaveError(
                f"The engine stopped unexpectedly ({str(error).splitlines()[-1]}), and no output "
                f"was written. {remedy}"
            ) from None

    def _take_spare(self) -> tuple[_Start, Child] | None:
        with self._lock:
            spare, self._spare = self._spare, None
        return spare


def _start(engine: Engine, proxy: Mapping[str, str], *options: str) -> Child:
    return Child(engine.command("serve", *options), {**engine.environment(), **proxy})
