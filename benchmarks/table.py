"""Every algorithm through each interface, beside its peer, on two cores.

The variable ALGORITHMS may name the rows to time, and WITHOUT those to leave out. SIDE caps the
large inputs, for a trial run.
"""

import json
import math
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import pyogrio
import rasterio
from cases import Case, cases
from peers import Command, Part, qgis
from photo_cases import photo_cases
from scenes import ENV
from timing import Cost, algorithm, command, cores

import landweave.api
from landweave.core.selfcheck import check

_CORES = 2
_HEADER = """\
| | Small | Desktop | Python | `landweave` | `qgis_process` | Floor | MB | Peer | Ratio |
|---|--:|--:|--:|--:|--:|--:|--:|---|--:|"""
_SMALL, _LARGE, _FEW_PHOTOS, _MANY_PHOTOS = 512, 10_980, 32, 220
# Where a whole Sentinel-2 tile would take minutes, or more memory than the peer can have.
_SMALLER = {
    4608: "mapregion train classify suggest cluster samplesfrommap wavelets parcels",
    2304: "mapchange mapopticalthermal composite segment texture profiles",
    1152: "mapparcels classifyparcels",
}
_NEEDS = {"classify": "train", "classifyparcels": "mapparcels", "export": "assess"}
_COMPILE = """
import launcher
launcher.load_package()
from landweave import Feedback
from landweave.core.selfcheck import check
check([], Feedback())
"""
_QUIET = landweave.Feedback(lambda _: None, lambda _: None)


def table(out: Path) -> None:
    os.environ |= {"LANDWEAVE_ENGINE": str(ENV), "LANDWEAVE_PHOTOS": str(out / "vectors")}
    small, large = _chosen_cases(out)
    # Kernels are kept by their path, which differs between this Python and the desktop's engine.
    check(["photos"] if any("PHOTOS" in case.inputs for case in small.values()) else [], _QUIET)
    subprocess.run([sys.executable, "-c", _COMPILE], cwd=ENV.parent, check=True)
    desktop = in_desktop(small, large, out)
    print(_HEADER, flush=True)
    for name in small:
        try:
            cells = row(name, large[name], desktop, out) if name in large else [""] * 8
        except Exception as error:  # noqa: BLE001  # the other rows are still worth having
            cells = [f"Failed: {str(error).strip()[-500:]!r}"]
        first, *rest = name.split()
        label = " ".join([f"`{first}`", *rest])
        print(f"| {' | '.join([label, _shown(desktop[f'{name}, small']), *cells])} |", flush=True)


def _chosen_cases(out: Path) -> tuple[dict[str, Case], dict[str, Case]]:
    """Give the small jobs, and the large ones of those algorithms that have a peer."""
    cap = int(os.environ.get("SIDE", _LARGE))
    small = cases(_SMALL, out) | photo_cases(_FEW_PHOTOS, out)
    wanted = os.environ.get("ALGORITHMS", "").split() or list(map(_id, small))
    wanted = [name for name in wanted if name not in os.environ.get("WITHOUT", "").split()]
    wanted += [_NEEDS[name] for name in wanted if name in _NEEDS]
    small = {name: case for name, case in small.items() if _id(name) in wanted}
    sides = {name: side for side, names in _SMALLER.items() for name in names.split()}
    large = photo_cases(_MANY_PHOTOS if cap == _LARGE else _FEW_PHOTOS, out)
    for name in small.keys() - large.keys():
        if small[name].peer:
            large[name] = cases(min(sides.get(_id(name), _LARGE), cap), out)[name]
    return small, {name: large[name] for name in small if name in large}


def in_desktop(small: dict[str, Case], large: dict[str, Case], out: Path) -> dict[str, float]:
    """Time our jobs, and the peers that are tools of QGIS. One that fails takes NaN seconds."""
    jobs = {
        f"{name}, {size}": [(f"landweave:{_id(name)}", case.inputs)]
        for size, chosen in (("small", small), ("large", large))
        for name, case in chosen.items()
    }
    jobs |= {f"{name}, peer": case.tools for name, case in large.items() if case.tools}
    file = out / "jobs.json"
    file.write_text(json.dumps(jobs, default=str))
    desktop = [sys.executable, ENV.parent / "tools/desktop.py", "table_in_qgis", file]
    with cores(_CORES):
        done = subprocess.run(desktop, check=False, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        print(f"The desktop stopped early:\n{done.stderr[-2000:]}")
    found = json.loads(file.read_text()).items()
    return defaultdict(lambda: math.nan, {name: own for name, own in found if type(own) is float})


def row(name: str, case: Case, desktop: dict[str, float], out: Path) -> list[str]:
    """Compare a tool of QGIS in the desktop and in `qgis_process`, and others with our command."""

    def through(interface: str) -> Cost:
        clear(out)
        return algorithm(_id(name), case.inputs, interface, _CORES)

    process, line = through("qgis_process"), through("landweave")
    clear(out)
    python = seconds(partial(landweave.api.run, _id(name), case.inputs, _QUIET))
    times = desktop[f"{name}, large"], python, line.seconds, process.seconds, floor(case, out)
    clear(out)
    if case.tools:
        ours, theirs = [times[0], process.seconds], [desktop[f"{name}, peer"], in_process(case)]
    else:
        ours, theirs = [line.seconds], [sum(peer_seconds(own, out) for own in case.commands)]
    peer = f"{case.peer}: {', '.join(map(_shown, theirs))}"
    ratios = ", ".join(f"{slow / quick:.1f}x" for slow, quick in zip(theirs, ours, strict=True))
    return [*map(_shown, times), f"{line.megabytes:.0f}", peer, ratios]


def in_process(case: Case) -> float:
    """Time a peer's tools in `qgis_process`. A chain pays for one start, as a model would."""
    total = sum(algorithm(*tool, "qgis_process", _CORES).seconds for tool in case.tools)
    if len(case.tools) > 1:
        start = command(qgis("native:raisemessage", MESSAGE="Started"), count=_CORES).seconds
        total -= (len(case.tools) - 1) * start
    return total


def peer_seconds(step: Command | Part, out: Path) -> float:
    if isinstance(step, Part):
        return (peer_seconds(step.command, out) - peer_seconds(step.idle, out)) * step.scale
    return _once(tuple(step), out)


@cache
def _once(arguments: tuple[object, ...], out: Path) -> float:
    """Time a command once for all the rows that share it. Those of two sizes must differ."""
    clear(out)
    return command(arguments, count=_CORES).seconds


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


def clear(out: Path) -> None:
    """Spare each run the removal of another's outputs, and hide the photos' vectors from it."""
    for path in (*out.glob("ours.*"), *out.glob("theirs.*")):
        path.unlink()
    shutil.rmtree(out / "vectors", ignore_errors=True)


def _id(name: str) -> str:
    return name.split()[0]


def _shown(time: float) -> str:
    return f"{time:.2f}" if time < 1 else f"{time:.1f}" if time < 100 else f"{time:.0f}"
