"""What a job is spared at its start, and the shortcuts that must not change its numbers."""

import json
import subprocess
import sys

import numpy as np
import pytest
from making import ROOT

from landweave.core.assess.census import Census
from landweave.core.features.density import Density

_VOTE = """
import sys, numpy as np
from landweave.core.objects.combining import majority
labels = np.array([3, 5, 5], np.uint8).repeat(9).reshape(3, 3, 3)
print(majority(labels).item(), "numba.np.linalg" in sys.modules)
"""


def printed(code):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def test_a_kept_kernel_runs_without_the_compiler():
    printed(_VOTE)  # which compiles it, if need be
    assert printed(_VOTE) == ["5", "False"]


@pytest.mark.parametrize("module", ["proximity", "features", "applying", "clustering"])
def test_a_job_that_trains_nothing_does_not_load_scipys_trees(module):
    code = f"import sys, landweave.core.jobs.{module}; print('scipy.spatial' in sys.modules)"
    assert printed(code) == ["False"]


def test_an_engine_that_expects_one_algorithm_runs_any(tmp_path):
    """A model in `qgis_process` may bring another job first."""
    command = [sys.executable, ROOT / "launcher.py", "serve", "areas"]
    job = {"algorithm": "legend", "inputs": {"OUTPUT": str(tmp_path / "legend.csv")}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as engine:
        print(json.dumps(job), file=engine.stdin, flush=True)
        last = json.loads(engine.stdout.readlines()[-1])
    assert last == {"results": job["inputs"]}


@pytest.mark.parametrize("highest", [0, 7, 16, 17, 255])
@pytest.mark.parametrize("side", [300, 301])
def test_each_way_of_counting_gives_the_same_census(highest, side):
    random = np.random.default_rng(highest)
    codes = random.integers(highest + 1, size=(side, side)).astype(np.uint8)
    for valid in (np.ones(codes.shape, bool), random.random(codes.shape) < 0.9):
        expected = dict(zip(*np.unique(codes[valid], return_counts=True), strict=True))
        assert Census.count(codes, valid, 100.0).pixels == expected


@pytest.mark.parametrize("spread", [(9000, 900), (900, 9000), (900, 900, 9000)])
def test_density_finds_every_point_in_reach(spread):
    random = np.random.default_rng(0)
    points, places = (random.random((count, len(spread))) * spread for count in (400, 300))
    shares = np.linalg.norm(points[:, None] - places, axis=2) / 500
    expected = (np.maximum(1 - shares**2, 0) ** 2).sum(axis=0) * 3e6 / (np.pi * 500**2)
    found = Density(points, np.ones((len(points), 1)), 500).at(places)[0]
    np.testing.assert_allclose(found, expected, atol=1e-3)
