"""Set-up compiles every kernel, so that no job has to, and a waiting engine loads them."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from making import TEN_METRES, job, landscape, logged, raster, square, vector

from landweave import core
from landweave.core.feedback import Feedback
from landweave.core.warming import imported_kernels, warming_steps


def never_run():
    root = Path(core.__file__).parent
    for path in sorted(root.rglob("*.py")):
        if "@kernel" in path.read_text("utf-8"):
            parts = path.relative_to(root).with_suffix("").parts
            importlib.import_module(".".join([core.__package__, *parts]))
    return [f"{own.__module__}.{own.__name__}" for own in imported_kernels() if not own.signatures]


def loaded():
    return {(kernel.__name__, own) for kernel in imported_kernels() for own in kernel.signatures}


def run_the_methods():
    """With their defaults, and on other inputs than set-up has."""
    image, truth = landscape()
    given = job(image, truth, ASSESSMENT="a.json", OUTPUT="map.tif", REPORT="report.html")
    images = given.pop("IMAGES")
    maps = [raster(f"{n}.tif", np.roll(truth, n, 0).astype(np.uint8)) for n in (1, 2)]
    thermal = raster("thermal.tif", image[3, ::3, ::3], transform=TEN_METRES @ TEN_METRES.scale(3))
    blocks = [square(row, col, 14) for row in range(0, 90, 15) for col in range(0, 120, 15)]
    parcels = {"PARCELS": vector("parcels.gpkg", blocks), "OUTPUT": "map.gpkg"}
    logged("mapregion", **given, IMAGES=images)
    logged("fusemaps", **given, MAPS=maps)
    logged("mapopticalthermal", **given, OPTICAL=images[0], THERMAL=thermal)
    logged("mapparcels", **given | parcels, IMAGES=images)


def set_up():
    from landweave.core import selfcheck

    assert never_run(), "The search finds no kernel."
    selfcheck.check([], Feedback())
    assert not never_run(), f"Call these in core/selfcheck.py: {never_run()}"
    compiled = loaded()
    run_the_methods()
    assert loaded() == compiled, f"Set-up calls these with other types: {loaded() - compiled}"


def wait():
    list(warming_steps())
    assert not any(kernel.stats.cache_misses for kernel in imported_kernels())
    ready = loaded()
    run_the_methods()
    assert loaded() == ready, f"A job loads these itself: {loaded() - ready}"
    assert "sklearn" not in sys.modules
    importlib.import_module("sklearn.svm")  # for a learner that needs it after all


def test_set_up_leaves_no_kernel_out_and_a_waiting_engine_loads_them():
    """Each in a process of its own, since other tests run kernels too."""
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    for step in ("set_up", "wait"):
        command = [sys.executable, __file__, step]
        child = subprocess.run(command, capture_output=True, text=True, check=False, env=variables)
        assert child.returncode == 0, child.stderr


if __name__ == "__main__":
    globals()[sys.argv[1]]()
