"""The engine's side of the pipe: one job in as a line of JSON, and messages out.

Or, for the live dock, the conversation of `live/protocol.py`.
The process ends with its job, or at once when its standard input closes.
"""

import json
import os
import queue
import shutil
import threading
import traceback
from contextlib import suppress
from dataclasses import replace
from typing import Any, NoReturn

from .catalogue import find
from .errors import explained
from .feedback import Feedback
from .warming import warming_steps


class _Pipe:
    def __init__(self) -> None:
        # Libraries may print to descriptor 1, and on Windows hang if 0 is being read as they load.
        self._in, self._out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.requests: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._scratch: list[str] = []
        self._permille = -1
        self.asks = False
        """Whether the caller must answer before any file is replaced."""
        self._lock, self._committing = threading.Lock(), threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()

    def say(self, kind: str, value: object) -> None:
        with self._lock, suppress(OSError):  # `_listen` deals with a caller that has gone
            self._out.write(f"{json.dumps({kind: value})}\n".encode())

    def feedback(self) -> Feedback:
        return Feedback(
            info=lambda text: self.say("info", text),
            warn=lambda text: self.say("warn", text),
            progress=self._progress,
            scratch=self._announce,
            lets_go=self.asks,
        )

    def _progress(self, fraction: float) -> None:
        if (permille := int(fraction * 1000)) > self._permille:
            self._permille = permille
            if permille == 1000 and self.asks:
                self.say("replacing", True)
                self.requests.get()
            if permille == 1000:
                self._committing.acquire()  # held until the process ends
            self.say("progress", permille / 1000)

    def _announce(self, folder: str) -> None:
        self._scratch.append(folder)
        self.say("scratch", folder)

    def _listen(self) -> NoReturn:
        for line in self._in:
            self.requests.put(json.loads(line))
        self._committing.acquire()
        for folder in self._scratch:
            shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)


def serve(*, warm: bool) -> NoReturn:
    """If `warm`, load libraries and kernels while waiting for the job."""
    pipe = _Pipe()
    try:
        for _ in warming_steps() if warm else ():
            if not pipe.requests.empty():
                break
        request = pipe.requests.get()
        pipe.asks = bool(request.get("ask"))
        if "check" in request:
            from .selfcheck import check

            pipe.say("results", check(request["check"], pipe.feedback()))
        elif "live" in request:
            from .live import session

            opening = replace(pipe.feedback(), progress=lambda done: pipe.say("progress", done))
            session.serve(pipe.requests, pipe.say, opening)
        else:
            from .jobs.job import run

            pipe.say("results", run(find(request["algorithm"]), request["inputs"], pipe.feedback()))
    except ImportError:  # the engine is damaged, and the caller says how to repair it
        traceback.print_exc()
        os._exit(1)
    except Exception as error:  # noqa: BLE001
        pipe.say("error", explained(error))
    os._exit(0)
