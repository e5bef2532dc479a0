"""The engine process that stays open for the dock. `core/live/protocol.py` lists the messages."""

from __future__ import annotations

import itertools
import json
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from qgis.core import QgsMessageLog
from qgis.PyQt.QtCore import QObject, QProcess, QProcessEnvironment, pyqtSignal

from ...algorithms.engine.home import Engine, NoEngineError
from ...algorithms.language import tr
from ...algorithms.proxy import proxy_variables
from ...core.errors import redacted

_RESTARTS, _WITHIN_SECONDS = 2, 60
_LAST_OUTPUT = 4000  # characters kept for a bug report

Answer = Callable[[Any], object]
Refusal = Callable[[str], object]


class LiveEngine(QObject):
    """Nothing here waits for the engine. One that dies is started again and told what it knew."""

    heard = pyqtSignal(str, object)
    """With the kind and the value of a message that answers no question."""
    failed = pyqtSignal(str)
    """It has died too often to be started again unasked."""

    def __init__(self) -> None:
        super().__init__()
        self._process: Any = None
        self._facts: dict[str, Any] = {}
        self._questions: dict[int, tuple[Answer, Refusal]] = {}
        self._numbers = itertools.count()
        self._scratch: list[str] = []
        self._deaths: list[float] = []
        self._printed = ""

    @property
    def pid(self) -> int:
        """0 unless it runs."""
        return int(self._process.processId()) if self._process else 0

    def start(self) -> None:
        """Start it, unless it runs. Raises NoEngineError before set-up."""
        if self._process:
            return
        engine, environment = Engine.find(), QProcessEnvironment()
        for name, value in {**engine.environment(), **proxy_variables()}.items():
            environment.insert(name, value)
        self._process = process = QProcess(self)
        process.setProcessEnvironment(environment)
        process.readyReadStandardOutput.connect(self._read)
        process.readyReadStandardError.connect(self._keep_output)
        process.finished.connect(self._died)
        process.errorOccurred.connect(self._not_started)
        program, *arguments = engine.command("serve")
        process.start(program, arguments)
        for kind, value in {"live": True, **self._facts}.items():
            self._send(kind, value)

    def stop(self) -> None:
        """End the process, and forget what it was told and asked."""
        self._facts, self._deaths, self._questions = {}, [], {}
        self._end()

    def tell(self, kind: str, value: Any) -> None:
        """State a fact, which replaces the last one of its kind."""
        self._facts[kind] = value
        self._send(kind, value)

    def ask(self, question: str, about: dict[str, Any], answer: Answer, refusal: Refusal) -> None:
        if not self._process:
            refusal(tr("The engine is not running."))
            return
        number = next(self._numbers)
        self._questions[number] = answer, refusal
        self._send("ask", {"id": number, "question": question, "about": about})

    def _send(self, kind: str, value: Any) -> None:
        if self._process:
            self._process.write(f"{json.dumps({kind: value})}\n".encode())

    def _read(self) -> None:
        while self._process and self._process.canReadLine():
            line = bytes(self._process.readLine())
            if line.startswith(b'{"'):
                ((kind, value),) = json.loads(line).items()
                self._receive(kind, value)

    def _receive(self, kind: str, value: Any) -> None:
        if kind == "scratch":
            self._scratch.append(value)
        elif kind == "answer":
            self._questions.pop(value["id"])[0](value["value"])
        elif kind == "refusal":
            self._questions.pop(value["id"])[1](value["value"])
        else:
            self.heard.emit(kind, value)

    def _keep_output(self) -> None:
        text = bytes(self._process.readAllStandardError()).decode(errors="replace")
        self._printed = (self._printed + text)[-_LAST_OUTPUT:]

    def _not_started(self, error: Any) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self._end()
            self.failed.emit(tr("The engine cannot be started: run “Set up the engine” again."))

    def _died(self) -> None:
        self._read()
        self._end()
        QgsMessageLog.logMessage(redacted(f"The engine stopped.\n{self._printed}"), "Landweave")
        now = time.monotonic()
        self._deaths = [then for then in self._deaths if now - then < _WITHIN_SECONDS] + [now]
        unanswered, self._questions = self._questions, {}
        for _, refusal in unanswered.values():
            refusal(tr("The engine stopped, and is starting again. Your labels are saved."))
        if len(self._deaths) <= _RESTARTS:
            with suppress(NoEngineError):
                self.start()
        if not self._process:
            self.failed.emit(
                tr(
                    "The engine keeps stopping. Your labels are saved. Close other programs, or "
                    "set up the engine again."
                )
            )

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            process.blockSignals(True)
            process.kill()
            process.waitForFinished(1000)
            process.deleteLater()
        while self._scratch:
            shutil.rmtree(self._scratch.pop(), ignore_errors=True)
