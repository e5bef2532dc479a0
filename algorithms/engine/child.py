"""A child process that reports in lines of JSON and can be stopped at once."""

from __future__ import annotations

import json
import queue
import shutil
import subprocess  # nosec B404
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any, cast

from ...core.errors import CancelledError, LandweaveError
from ...core.feedback import Feedback

_POLL_SECONDS = 0.05


class ChildDiedError(LandweaveError):
    """The process failed without saying why. The message is the end of what it printed."""


class Child:
    """Each line that is one of our messages goes to the feedback; the last others are kept."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        try:
            self._process = subprocess.Popen(  # noqa: S603  # nosec B603
                command,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise LandweaveError(
                f"{command[0]} cannot be started ({error.strerror}): run set-up to repair it, and "
                "see that programs may run from that folder."
            ) from None
        self._stdin = cast("IO[str]", self._process.stdin)
        self._messages: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._printed: deque[str] = deque(maxlen=20)
        self._scratch: list[str] = []
        self._readers = [
            threading.Thread(target=self._read, args=(stream,), daemon=True)
            for stream in (self._process.stdout, self._process.stderr)
        ]
        for reader in self._readers:
            reader.start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @property
    def exit_code(self) -> int | None:
        return self._process.returncode

    def send(self, message: Mapping[str, Any]) -> None:
        with suppress(OSError):  # `follow` reports a process that has died
            self._stdin.write(json.dumps(message) + "\n")
            self._stdin.flush()

    def follow(
        self, feedback: Feedback, let_go: Callable[[], object] = lambda: None
    ) -> dict[str, Any]:
        """Relay messages until the results come or the process ends, which it then has.

        `let_go` is called when a job that was told to ask is about to replace files.
        """
        try:
            return self._relay(feedback, let_go)
        finally:
            self.stop()

    def stop(self) -> None:
        """End the process and remove the scratch folders that it announced."""
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._stdin.close()
        for reader in self._readers:
            reader.join(0.5)
        while not self._messages.empty():
            if folder := self._messages.get().get("scratch"):
                self._scratch.append(folder)
        for folder in self._scratch:
            shutil.rmtree(folder, ignore_errors=True)

    def _relay(self, feedback: Feedback, let_go: Callable[[], object]) -> dict[str, Any]:
        committing = False  # outputs are being renamed, which must not stop halfway
        while committing or not feedback.cancelled():
            ended = not any(reader.is_alive() for reader in self._readers)
            try:
                ((kind, value),) = self._messages.get(not ended, _POLL_SECONDS).items()
            except queue.Empty:
                if not ended:
                    continue
                if code := self._process.wait():
                    raise ChildDiedError("\n".join(self._printed) or f"exit code {code}") from None
                return {}
            if kind == "results":
                return dict(value)
            if kind == "error":
                raise LandweaveError(value)
            if kind == "scratch":
                self._scratch.append(value)
            elif kind == "replacing":
                let_go()
                committing = True
                self.send({"replace": True})
            else:
                committing = committing or (kind, value) == ("progress", 1)
                getattr(feedback, kind)(value)
        raise CancelledError

    def _read(self, stream: IO[str]) -> None:
        with stream:
            for line in stream:
                if stream is self._process.stdout and line.startswith('{"') and line[-1] == "\n":
                    self._messages.put(json.loads(line))
                elif line.strip():
                    self._printed.append(line.rstrip())
