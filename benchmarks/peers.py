"""The commands of the programs that we are timed against."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from scenes import ENV

type Command = list[object]

OTB_FILE = "?&gdal:co:TILED=YES&gdal:co:COMPRESS=ZSTD&gdal:co:ZSTD_LEVEL=1"
GDAL_FILE = "-co TILED=YES -co COMPRESS=ZSTD -co ZSTD_LEVEL=1"
FOREST = "-sample.vfn class -classifier rf -classifier.rf.max 12 -sample.bm 0 -sample.mt -1"
HARALICK = "-parameters.xrad 3 -parameters.yrad 3 -parameters.nbbin 32 -parameters.max 2000"
_PROXIMITY = "import sys; from osgeo_utils.gdal_proximity import main; main(sys.argv)"
_LEAST_SIDE = 64


class Part(NamedTuple):
    """A command of which only the work counts: its time beyond that of `idle`, times `scale`."""

    command: Command
    idle: Command
    scale: float = 1


def scaled(command: Callable[[int], Command], side: int, part: int) -> Command | Part:
    """Time a slow command on a square of `part` pixels, in place of the whole `side`."""
    if side <= part:
        return command(side)
    return Part(command(part), command(_LEAST_SIDE), side**2 / (part**2 - _LEAST_SIDE**2))


def words(*parts: object) -> Command:
    """Text is split into words, and a path stays whole."""
    return [word for part in parts for word in (shlex.split(part) if type(part) is str else [part])]


def gdal(program: str, *arguments: object) -> Command:
    start = ["env", f"PROJ_DATA={ENV / 'dev/share/proj'}", ENV / "dev/bin" / program]
    return start + words(*arguments)


def otb(application: str, *arguments: object) -> Command:
    return [f"otbcli_{application}", *words(*arguments)]


def packed(path: Path, side: int | None = None) -> Path:
    """Name an output of Orfeo ToolBox. With a `side`, it computes only a corner."""
    corner = f"&box=0:0:{side}:{side}" if side else ""
    return path.with_name(path.name + OTB_FILE + corner)


def qgis(algorithm: str, **inputs: object) -> Command:
    return [ENV / "bin/qgis_process", "run", algorithm, *(f"--{k}={v}" for k, v in inputs.items())]


def script(name: str, *files: Path) -> Command:
    return gdal("python", "-W ignore", Path(__file__).with_name("chains.py"), name, *files)


def proximity(burnt: Path, output: Path) -> Command:
    return [*gdal("python", "-c"), _PROXIMITY, *words(burnt, output, "-distunits GEO", GDAL_FILE)]
