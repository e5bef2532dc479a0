"""Run the jobs of a JSON file in the QGIS desktop, and replace them by their seconds.

A job is the inputs of our algorithm of that name, or a list of any algorithms with their inputs.
One that fails is left out.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

from qgis import processing, utils
from qgis.core import QgsProcessingException
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication


def wait_for_engine() -> None:
    """Let the waiting engine finish its start, as it does while a user fills in the dialog."""
    provider = utils.plugins["landweave"].provider
    provider.warm_up()
    status = Path(f"/proc/{provider.client._spare[1]._process.pid}/stat")
    while True:
        before = status.read_text()
        QTest.qWait(100)
        if status.read_text() == before:  # which holds its CPU time
            return


def seconds(steps: list[tuple[str, dict[str, Any]]]) -> float:
    wait_for_engine()
    start = time.perf_counter()
    for algorithm, inputs in steps:
        processing.run(algorithm, inputs)
    QApplication.processEvents()
    return time.perf_counter() - start


if __name__ == "__main__":
    file, times = Path(sys.argv[1]), {}
    for name, job in json.loads(file.read_text()).items():
        for earlier in (*file.parent.glob("ours.*"), *file.parent.glob("theirs.*")):
            earlier.unlink()
        try:
            times[name] = seconds([(f"landweave:{name}", job)] if isinstance(job, dict) else job)
        except QgsProcessingException as error:
            print(f"{name} failed in the desktop: {error}")
        file.write_text(json.dumps(times))
