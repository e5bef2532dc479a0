"""The four methods on small inputs in the QGIS desktop, beside the first release."""

import json
import os
import subprocess
import sys
from pathlib import Path

from cases import cases
from released import COMMIT, released
from scenes import ENV
from timing import cores

_METHODS = ("mapregion", "fusemaps", "mapopticalthermal", "mapparcels")
_SIDE, _TURNS = 512, 2


def _in_desktop(root: Path, jobs: dict[str, object], out: Path) -> dict[str, float]:
    """Time each job with the plugin in `root`. Its engine gets ready before each."""
    file = out / "jobs.json"
    file.write_text(json.dumps(jobs, default=str))
    desktop = [sys.executable, root / "tools/desktop.py", "table_in_qgis", file]
    variables = {name: value for name, value in os.environ.items() if name != "LANDWEAVE_ENGINE"}
    with cores(2):
        subprocess.run(desktop, check=True, capture_output=True, env=variables)
    return json.loads(file.read_text())


def small_jobs(out: Path) -> None:
    """Give the best of two turns, since the first may compile kernels that set-up would have."""
    every = cases(_SIDE, out)
    # The first release could save a model of only some of the methods.
    jobs = {
        name: {key: value for key, value in every[name].inputs.items() if key != "MODEL"}
        for name in _METHODS
    }
    turns = [
        [_in_desktop(root, jobs, out) for root in (ENV.parent, released())] for _ in range(_TURNS)
    ]
    for name in _METHODS:
        now, before = (min(own[name] for own in times) for times in zip(*turns, strict=True))
        print(f"{name}, desktop: {now:.2f} s; {COMMIT} {before:.2f} s; {before / now:.1f}x")
