"""Every algorithm through each interface, small and large, on two cores."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from pathlib import Path

import pyogrio
import rasterio
from cases import Case, cases, photo_cases
from scenes import ENV
from timing import Cost, algorithm, command, cores

import landweave.api

_CORES = 2
_COLUMNS = "Desktop | Python | `landweave` | `qgis_process` | Floor | MB | Peer | Its time | Ratio"
_SMALL, _LARGE, _FEW_PHOTOS, _MANY_PHOTOS = 512, 10_980, 32, 220
# Where a whole Sentinel-2 tile would take minutes, or more memory than the peer can have.
_SMALLER = {
    4608: ("mapregion", "train", "classify", "wavelets", "parcels"),
    2304: ("mapopticalthermal", "segment", "texture", "profiles"),
    1152: ("mapparcels",),
}


def seconds(function: Callable[[], object]) -> float:
    with cores(_CORES):
        start = time.perf_counter()
        function()
        return time.perf_counter() - start


def floor(case: Case, out: Path) -> float:
    """Only reading the inputs, and writing the result as it was, in a running Python."""
    given = {
        name: value for name, value in case.inputs.items() if name not in ("SNAP_TO", "OUTPUT")
    }
    files = [
        path for value in given.values() for path in (value if type(value) is list else [value])
    ]
    rasters = [rasterio.open(f, num_threads=_CORES) for f in files if str(f).endswith(".tif")]
    total = sum(seconds(raster.read) for raster in rasters)
    if (out / "ours.tif").exists():
        with rasterio.open(out / "ours.tif") as written:
            values = written.read()
            options = written.profile | {"zlevel": 1, "zstd_level": 1, "num_threads": _CORES}

        def write() -> None:
            with rasterio.open(out / "theirs.tif", "w", **options) as copy:
                copy.write(values)

        total += seconds(write)
    total += sum(seconds(partial(pyogrio.raw.read, f)) for f in files if str(f).endswith(".gpkg"))
    if (out / "ours.gpkg").exists():
        meta, _, shapes, columns = pyogrio.raw.read(out / "ours.gpkg")
        layer = {key: meta[key] for key in ("fields", "crs", "geometry_type")}
        total += seconds(partial(pyogrio.raw.write, out / "theirs.gpkg", shapes, columns, **layer))
    return total


def in_desktop(jobs: dict[str, Case], out: Path) -> dict[str, float]:
    file = out / "jobs.json"
    file.write_text(json.dumps({name: case.inputs for name, case in jobs.items()}, default=str))
    desktop = [sys.executable, ENV.parent / "tools/desktop.py", "table_in_qgis", file]
    with cores(_CORES):
        subprocess.run(desktop, check=True, capture_output=True)
    return json.loads(file.read_text())


def clear(out: Path) -> None:
    """So that no run pays for removing another's outputs, or finds its photos' vectors."""
    for path in (*out.glob("ours.*"), *out.glob("theirs.*")):
        path.unlink()
    shutil.rmtree(out / "vectors", ignore_errors=True)


@cache
def peer_seconds(arguments: tuple[object, ...], out: Path) -> float:
    """Jobs that share a command share its time, so commands of two sizes must differ."""
    clear(out)
    return command(arguments, count=_CORES).seconds


def row(name: str, case: Case, desktop: float, out: Path) -> str:
    """The ratio is of like to like: `qgis_process` if the peer runs in it, else our command."""

    def through(interface: str) -> Cost:
        clear(out)
        return algorithm(name, case.inputs, interface, _CORES)

    process, line = through("qgis_process"), through("landweave")
    clear(out)
    python = seconds(partial(landweave.api.run, name, case.inputs, landweave.Feedback(len, len)))
    times = desktop, python, line.seconds, process.seconds, floor(case, out)
    cells = [f"`{name}`", *(f"{one:.1f}" for one in times), f"{line.megabytes:.0f}", case.peer]
    peer = sum(peer_seconds(tuple(own), out) for own in case.commands)
    ours = process if case.peer == "QGIS" else line
    cells += [f"{peer:.1f}", f"{peer / ours.seconds:.1f}x"] if peer else ["", ""]
    return f"| {' | '.join(cells)} |"


def table(out: Path) -> None:
    """The variable ALGORITHMS may name some. A first pass, not timed, compiles the kernels."""
    os.environ |= {"LANDWEAVE_ENGINE": str(ENV), "LANDWEAVE_PHOTOS": str(out / "vectors")}
    large = cases(_LARGE, out) | photo_cases(_MANY_PHOTOS, out)
    for side, names in _SMALLER.items():
        large |= {name: cases(side, out)[name] for name in names}
    small = cases(_SMALL, out) | photo_cases(_FEW_PHOTOS, out)
    wanted = os.environ.get("ALGORITHMS", "").split() or list(small)
    for name, interface in product(wanted, ("landweave", "qgis_process")):
        algorithm(name, small[name].inputs, interface, _CORES)
    for title, every in (("Small", small), ("Large", large)):
        jobs = {name: every[name] for name in wanted}
        clear(out)
        desktop = in_desktop(jobs, out)
        print(f"| {title} | {_COLUMNS} |")
        for name, case in jobs.items():
            print(row(name, case, desktop[name], out), flush=True)
