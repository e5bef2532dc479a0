"""Memory where the work is on shapes: patches of a growing map, and a million zones."""

from pathlib import Path

from layers import crowded_zones
from scenes import scene
from timing import algorithm

_SIDES = 4608, 10_980, 13_824


def shapes(out: Path) -> None:
    patches = {"MIN_AREA": 1, "POLYGONS": out / "patches.gpkg", "OUTPUT": out / "map.tif"}
    for side in _SIDES:
        cost = algorithm("smooth", patches | {"INPUT": scene(side) / "reference.tif"}, count=2)
        print(f"smooth with MIN_AREA and POLYGONS, {side**2 / 1e6:.0f} Mpx: {cost}", flush=True)
    largest = max(_SIDES)
    job = {"MAP": scene(largest) / "reference.tif", "ZONES": crowded_zones(largest, 10**6)}
    for name, file in (("vote", "voted.gpkg"), ("areas", "areas.csv")):
        print(f"{name}, a million zones:", algorithm(name, job | {"OUTPUT": out / file}, count=2))
