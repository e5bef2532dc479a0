"""Real schedulers and workers on this computer, and runs that go on after a kill."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from making import QUICK, ROOT, job, landscape, points, raster, read, refused, square, vector
from running import BIN, environment, fails, start, succeeds, wait_for

import landweave
from landweave.core.catalogue import CATALOGUE
from landweave.core.objects import segmentation
from landweave.core.work import workers
from landweave.core.work.journal import journals


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def launch(tmp_path_factory):
    """Starts a process in another folder, and waits until it is ready."""
    processes = []

    def launch(*arguments, program=(BIN / "landweave",), ready="Registered to"):
        log = tmp_path_factory.mktemp("process") / "log"
        with log.open("w") as file:
            processes.append(
                subprocess.Popen(
                    [*program, *arguments], env=environment(), stderr=file, cwd=log.parent
                )
            )
        wait_for(lambda: ready in log.read_text())
        return processes[-1]

    yield launch
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(launch):
    """The scheduler's address, what starts a worker, and the scheduler."""
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    scheduler = launch("scheduler", f"--port={port}", ready="Scheduler at")
    return address, lambda **how: launch("worker", address, "--nthreads=1", **how), scheduler


def listening(process):
    """The addresses, in Linux's own hexadecimal."""
    own = {path.readlink().name for path in Path(f"/proc/{process.pid}/fd").iterdir()}
    rows = (
        line.split()
        for name in ("tcp", "tcp6")
        for line in Path("/proc/net", name).read_text().splitlines()[1:]
    )
    return {
        row[1].partition(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own
    }


def test_every_tiled_algorithm_gives_the_local_result_also_when_a_worker_is_killed(cluster):
    address, worker, scheduler = cluster
    processes = [victim := worker(), worker(), scheduler]
    assert [listening(process) for process in processes] == [{"0100007F"}] * 3
    image, truth = landscape(530, 1600, noise=600)
    inputs, one, seen = job(image, truth, **QUICK | {"SMOOTHING": 2}), {"INPUT": "image.tif"}, []
    labelled = {key: inputs[key] for key in ("SAMPLES", "CLASS_FIELD")}
    both = {"MAPS": ["mapregion.tif", "smooth.tif"]}
    spots = {"INPUT": vector("spots.gpkg", points([5, 400], [9, 900])), "SNAP_TO": "image.tif"}
    corner = "500000,506000,4999000,5000000 [EPSG:32633]"
    raster("small.tif", image[:, :90, :120])
    runs = {
        "mapregion": inputs | {"MODEL": "m.lwmodel", "FEATURES": "Texture"},
        "classify": {
            "MODEL": "m.lwmodel",
            "IMAGES": "image.tif",
            "MASK": vector("mask.gpkg", [square(20, 20, 900)]),
        },
        "smooth": {"INPUT": "mapregion.tif", "MIN_AREA": 1},
        "composite": {"SCENES": ["image.tif"]},
        **dict.fromkeys(("indices", "components", "texture", "wavelets"), one),
        **{name: {"INPUT": "small.tif"} for name in ("profiles", "segment")},
        **dict.fromkeys(("distance", "density"), spots),
        "terrain": {"DEM": "image.tif"},
        "cluster": {"IMAGES": ["image.tif"]},
        "harmonise": {"MAP": "smooth.tif", "LEGEND": "CLCD"},
        "combine": both,
        "compare": both,
        "change": {"BEFORE": "mapregion.tif", "AFTER": "smooth.tif"},
        "mapchange": labelled
        | {"BEFORE": "image.tif", "AFTER": raster("later.tif", image[:, ::-1]), "EXTENT": corner}
        | {"LEARNER": "Logistic regression"},
        "fusemaps": both
        | labelled
        | {"LEARNER": "Logistic regression", "DISTANCE_TO": "spots.gpkg"},
        "vote": {"MAP": "mapregion.tif", "ZONES": "segment.tif"},
        "mapopticalthermal": labelled
        | {
            "OPTICAL": "image.tif",
            "THERMAL": raster("t.tif", image[3]),
            "STRATEGY": "Spectral",
            "SCALE": 30,
        },
    }
    assert set(runs) == {name for name, entry in CATALOGUE.items() if entry.parameter("SCHEDULER")}

    def kill_halfway(done):
        seen.append("tile" * any(line.startswith("Mapping") for line in seen))
        if seen.count("tile") == 3:
            victim.kill()

    for name, given in runs.items():
        output = "AGREEMENT" if name == "compare" else "OUTPUT"
        landweave.api.run(name, given | {output: f"{name}.tif"})
        landweave.api.run(
            name,
            given | {output: "remote.tif", "SCHEDULER": address},
            landweave.Feedback(seen.append, seen.append, kill_halfway),
        )
        assert np.array_equal(read("remote.tif"), read(f"{name}.tif"), equal_nan=True), name
    assert victim.poll() == -signal.SIGKILL
    assert "Tiles go to 2 workers with 2 threads." in seen


def test_no_scheduler_no_worker_or_a_worker_of_another_release_is_refused(cluster):
    address, worker, _ = cluster
    inputs = {"DEM": raster("dem.tif", np.ones((5, 5), np.uint8)), "OUTPUT": "o.tif"}
    assert "No Dask scheduler answers" in fails(
        "qgis_process", "terrain", inputs | {"SCHEDULER": f"tcp://127.0.0.1:{free_port()}"}
    )
    refused("terrain", "No Dask scheduler", **inputs, SCHEDULER="what://ever")
    refused("terrain", "has no workers", "landweave worker", **inputs, SCHEDULER=address)
    other = Path("other").absolute()
    shutil.copytree(ROOT, other, ignore=shutil.ignore_patterns(".*", "tests", "docs"))
    (other / "__init__.py").write_text(
        (other / "__init__.py").read_text().replace(landweave.__version__, "0.0.9")
    )
    worker(program=(sys.executable, "-I", other / "launcher.py"))
    refused("terrain", "has Landweave 0.0.9", "same release", **inputs, SCHEDULER=address)


def test_over_tls_only_a_computer_with_the_certificate_is_served(launch):
    key, certificate = Path("key.pem").absolute(), Path("certificate.pem").absolute()
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=office"]
    subprocess.run(["openssl", *request, "-keyout", key, "-out", certificate], check=True)
    tls = f"--tls-ca-file={certificate}", f"--tls-cert={certificate}", f"--tls-key={key}"
    address = f"tls://127.0.0.1:{(port := free_port())}"
    launch("scheduler", f"--port={port}", *tls, ready="Scheduler at")
    launch("worker", address, *tls)
    heights = np.arange(25, dtype=np.uint8).reshape(5, 5)
    inputs = {"DEM": raster("dem.tif", heights), "OUTPUT": "o.tif", "SCHEDULER": address}
    assert "distributed.comm.tls" in fails("qgis_process", "terrain", inputs)
    client = {"ca-file": str(certificate), "client": {"cert": str(certificate), "key": str(key)}}
    Path("dask.json").write_text(json.dumps({"distributed": {"comm": {"tls": client}}}))
    succeeds("qgis_process", "terrain", inputs, DASK_CONFIG=str(Path("dask.json").absolute()))
    assert np.array_equal(read("o.tif", 1), heights)


def test_a_killed_run_goes_on_from_its_tiles_through_another_interface():
    inputs = job(
        *landscape(2500, 3000, noise=600),
        600,
        FEATURES="Texture,Neighbourhood",
        SMOOTHING=1,
        THREADS=1,
        LEARNER="SVM",
        OUTPUT="o.tif",
    )
    process = start("landweave", "mapregion", inputs)
    assert any(line.startswith("Mapping") for line in process.stderr)

    def kept_after_a_pause():
        """Only long steps keep tiles, and pauses make this one long on any computer."""
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.2)
        process.send_signal(signal.SIGCONT)
        return len(list(journals().glob("*/*.npz"))) >= 3

    wait_for(kept_after_a_pause)
    process.kill()
    process.communicate()
    again = start("qgis_process", "mapregion", inputs | {"THREADS": 2})
    assert "Going on from an earlier run" in "".join(again.communicate(timeout=300))
    assert (read("o.tif", 1) == landscape(2500, 3000)[1]).mean() > 0.85
    assert not list(journals().iterdir())
    assert not list(Path().glob(".landweave-*"))


@pytest.fixture
def stopped(monkeypatch):
    """Cancels a run after a few tiles, as if it were a long one."""
    monkeypatch.setattr(workers, "_SETTLED_SECONDS", 0)
    monkeypatch.setattr(workers, "_LONG_SECONDS", 0)
    monkeypatch.setattr(workers, "_CHEAP", 1e15)

    def stop(algorithm, inputs):
        feedback = landweave.Feedback(cancelled=lambda: len(list(journals().glob("*/*.npz"))) > 2)
        with pytest.raises(landweave.CancelledError):
            landweave.api.run(algorithm, inputs, feedback)

    return stop


def goes_on(algorithm, inputs):
    """Whether it used earlier tiles. In any case, the result must be that of a fresh run."""
    lines = []
    landweave.api.run(algorithm, inputs, landweave.Feedback(lines.append))
    shutil.rmtree(journals())
    landweave.api.run(algorithm, inputs | {"OUTPUT": "fresh.tif"})
    assert np.array_equal(read(inputs["OUTPUT"]), read("fresh.tif"), equal_nan=True)
    return "Going on" in "".join(lines)


def test_tiles_of_other_inputs_or_settings_and_damaged_ones_are_never_used(stopped):
    image, truth = landscape(20, 9000, noise=600)
    inputs = job(image, truth, **QUICK, OUTPUT="o.tif")
    for change in ({"SEED": 1}, {"SMOOTHING": 1}, {"CONFIDENCE": "c.tif"}, {"REPORT": "r.html"}):
        stopped("mapregion", inputs)
        assert goes_on("mapregion", inputs | change) == ("REPORT" in change)
    texture = {"INPUT": "image.tif", "OUTPUT": "o.tif", "MINIMUM": 0, "MAXIMUM": 2000}
    stopped("texture", texture)
    earlier = Path("image.tif").stat()
    raster("image.tif", image[::-1], ("blue", "green", "red", "nir"))
    os.utime("image.tif", ns=(earlier.st_atime_ns, earlier.st_mtime_ns))
    assert not goes_on("texture", texture)
    stopped("texture", texture)
    first, second, *_ = journals().glob("*/*.npz")
    first.write_bytes(first.read_bytes()[:500])
    second.write_bytes(second.read_bytes()[:900] + bytes(100) + second.read_bytes()[1000:])
    assert goes_on("texture", texture)


def test_segmentation_goes_on_too(stopped, monkeypatch):
    monkeypatch.setattr(segmentation, "CELL", 128)
    monkeypatch.setattr(segmentation, "_MARGINS", (32, 56))
    monkeypatch.setattr(segmentation, "_WHOLE", 0)
    inputs = {"INPUT": raster("a.tif", landscape(700, 700)[0]), "SCALE": 20, "OUTPUT": "o.tif"}
    stopped("segment", inputs)
    assert goes_on("segment", inputs)
