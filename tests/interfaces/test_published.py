"""The published examples, to their printed digits, through both commands."""

import json

import numpy as np
import pytest
from affine import Affine
from making import NORTH, WEST, load, points, raster, vector
from running import succeeds

THIRTY_METRES = Affine(30, 0, WEST, 0, -30, NORTH)


def example(data, name):
    return json.loads((data / "accuracy/examples.json").read_text())[name]


def files(sizes, strata, mapped, reference):
    """A raster of strata of these sizes, a map, and a point for each sample. Codes run from 1."""
    layer = np.repeat(np.arange(1, len(sizes) + 1, dtype=np.uint8), sizes)
    cells = np.cumsum([0, *sizes])[np.subtract(strata, 1)] + np.arange(len(strata))
    classes = layer.copy()
    classes[cells] = mapped
    shapes = points(*np.divmod(cells, 1000), THIRTY_METRES)
    raster("strata.tif", layer.reshape(-1, 1000), transform=THIRTY_METRES)
    return {
        "MAP": raster("map.tif", classes.reshape(-1, 1000), transform=THIRTY_METRES),
        "SAMPLES": vector("samples.gpkg", shapes, truth=reference),
        "CLASS_FIELD": "truth",
        "ASSESSMENT": "a.json",
    }


def from_matrix(matrix, sizes):
    mapped, reference = np.repeat(
        np.indices(np.shape(matrix)).reshape(2, -1) + 1, np.ravel(matrix), axis=1
    )
    return files(sizes, mapped, mapped, reference)


def part(entries, key, scale=1):
    return [entry[key] * scale for entry in entries]


def check_olofsson(data, run):
    paper = example(data, "olofsson_2014")
    found = run(
        from_matrix(paper["inputs"]["matrix"], paper["inputs"]["stratum_pixels"])
        | {"DESIGN": "Stratified"}
    )
    weighted = found["weighted"] | {"overall_accuracy": [found["weighted"]["overall_accuracy"]]}
    ours = {"area_proportion_matrix": weighted["matrix"]}
    for key in ("overall_accuracy", "users_accuracy", "producers_accuracy", "area_ha"):
        ours |= {key: part(weighted[key], "value"), f"{key}_ci95": part(weighted[key], "se", 1.96)}
    for key, printed in paper["published"].items():
        assert (
            np.round(ours[key], 0 if "area" in key else 2).tolist() == np.ravel(printed).tolist()
        ), key
    for key, value in paper["recomputed"].items():
        np.testing.assert_allclose(ours[key], value, atol=0.01 if "_ha" in key else 1e-6)


def check_stehman(data, run):
    paper = example(data, "stehman_2014")
    codes = (
        [" ABCD".index(c) for c in paper["inputs"][key]] for key in ("stratum", "map", "reference")
    )
    found = run(
        files(list(paper["inputs"]["stratum_pixels"].values()), *codes) | {"STRATA": "strata.tif"}
    )["weighted"]
    ours = {
        "overall_accuracy": found["overall_accuracy"]["value"],
        "overall_accuracy_se": found["overall_accuracy"]["se"],
        "cell_map_B_reference_C": found["matrix"][1][2],
    }
    for key, own, scale in (
        ("area_proportion", "area_ha", 1 / 9000),
        ("users_accuracy",) * 2 + (1,),
        ("producers_accuracy",) * 2 + (1,),
    ):
        ours[key] = dict(zip("ABCD", part(found[own], "value", scale), strict=True))
        ours[f"{key}_se"] = dict(zip("ABCD", part(found[own], "se", scale), strict=True))
    np.testing.assert_allclose(
        found["matrix"], paper["recomputed"].pop("area_proportion_matrix"), atol=1e-9
    )
    for source, tolerance in (("published", 5e-4), ("recomputed", 1e-6)):
        for key, value in paper[source].items():
            mine = (
                {name: ours[key][name] for name in value} if isinstance(value, dict) else ours[key]
            )
            assert mine == pytest.approx(value, abs=tolerance), key


def check_congalton(data, run):
    paper = example(data, "congalton_1991")
    found = run(from_matrix(paper["inputs"]["matrix"], [1000] * 4))
    assert found["matrix"] == paper["inputs"]["matrix"]
    assert "weighted" not in found
    for key, printed in paper["published"].items():
        assert np.round(found[key], 2).tolist() == printed
    for key, value in paper["recomputed"].items():
        assert found[key] == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize("program", ["landweave", "qgis_process"])
@pytest.mark.parametrize("check", [check_olofsson, check_stehman, check_congalton])
def test_published_results_are_reproduced(data, check, program):
    check(data, lambda inputs: load(succeeds(program, "assess", inputs)["ASSESSMENT"]))
