"""Every raster algorithm through each interface, small and large, on two cores."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import rasterio
from cases import Case, cases
from scenes import ENV
from timing import algorithm, command, cores

import landweave.api

SMALL, LARGE, _CORES = 512, 4608, 2
_SMALLER = {"mapopticalthermal": 2304, "segment": 2304, "profiles": 2304}


def seconds(function: Callable[[], object]) -> float:
    with cores(_CORES):
        start = time.perf_counter()
        function()
        return time.perf_counter() - start


def floor(case: Case, out: Path) -> float:
    """Only reading the rasters, and writing the result as it was, in a running Python."""
    given = [
        path
        for value in case.inputs.values()
        for path in (value if isinstance(value, list) else [value])
    ]
    rasters = [
        path for path in given if str(path).endswith(".tif") and path != case.inputs.get("SNAP_TO")
    ]
    result = rasters.pop(rasters.index(out / "ours.tif")) if out / "ours.tif" in rasters else None
    total = sum(seconds(rasterio.open(path, num_threads=_CORES).read) for path in rasters)
    if result:
        with rasterio.open(result) as written:
            values = written.read()
            options = written.profile | {"zlevel": 1, "zstd_level": 1, "num_threads": _CORES}

        def write() -> None:
            with rasterio.open(out / "floor.tif", "w", **options) as copy:
                copy.write(values)

        total += seconds(write)
    return total


def in_desktop(jobs: dict[str, Case], out: Path) -> dict[str, float]:
    (out / "jobs.json").write_text(
        json.dumps({name: case.inputs for name, case in jobs.items()}, default=str)
    )
    desktop = [sys.executable, ENV.parent / "tools/desktop.py", "table_in_qgis", out / "jobs.json"]
    with cores(_CORES):
        subprocess.run(desktop, check=True, capture_output=True)
    return json.loads((out / "jobs.json").read_text())


def table(out: Path) -> None:
    quiet = landweave.Feedback(len, len)
    for size in (LARGE, SMALL):
        jobs = cases(size, out)
        jobs |= {name: cases(side, out)[name] for name, side in _SMALLER.items() if side < size}
        desktop = in_desktop(jobs, out)
        print(
            f"{size} pixels a side\n| Algorithm | Desktop | Python | `landweave` | "
            f"`qgis_process` | MB | Floor | Peer | Its time | Ratio |"
        )
        for name, case in jobs.items():
            line, process = (
                algorithm(name, case.inputs, how, _CORES) for how in ("landweave", "qgis_process")
            )
            python = seconds(
                lambda name=name, case=case: landweave.api.run(name, case.inputs, quiet)
            )
            peer = sum(command(own, count=_CORES).seconds for own in case.commands)
            against = f"{case.peer} | {peer:.1f} | {peer / line.seconds:.1f}x" if peer else " | | "
            print(
                f"| `{name}` | {desktop[name]:.1f} | "
                f"{python:.1f} | {line.seconds:.1f} | {process.seconds:.1f} | "
                f"{line.megabytes:.0f} | {floor(case, out):.1f} | {against} |"
            )
