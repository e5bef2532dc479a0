"""The library: the same results as the algorithms, from files, arrays and data frames."""

import gc
import html
import json
import re
import subprocess
import sys
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio
import rioxarray
import xarray
from making import (
    ROLES,
    ROOT,
    TEN_METRES,
    job,
    landscape,
    load,
    points,
    raster,
    read,
    square,
    vector,
)
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import landweave
from landweave import LandweaveError
from landweave.core.learn.predictor import TrainingSet
from landweave.core.library.estimators import EstimatorLearner

STORED = ROOT / "tests/stored"
NAMES = np.array(["", "forest", "town", "water"])


def quick(images="image.tif", samples="samples.gpkg", **options):
    options = {"learner": DecisionTreeClassifier(), "smoothing": 0, "threads": 1, **options}
    return landweave.fit(images, samples, "cover", **options)


def stack_of(images):
    """Each band's label and values, as the models get them."""
    from landweave.core.library.session import session

    with session("", 1, False, None) as call:
        entries = images.read(call, images.reading).entries
        return [
            (band, source.grid, source.read(source.grid.window, [number])[0])
            for band, source, number in entries
        ]


def assert_read_alike(first, second):
    pairs = zip(*(stack_of(landweave.open_images(one)) for one in (first, second)), strict=True)
    for (band, grid, values), (other, other_grid, other_values) in pairs:
        assert (band.name, band.role, band.date) == (other.name, other.role, other.date)
        assert grid == other_grid
        np.testing.assert_array_equal(values, other_values)


@pytest.mark.parametrize("validated", [False, True])
def test_fit_gives_the_map_and_the_figures_of_mapregion(validated):
    image, truth = landscape(noise=700)
    image[:, :9, :9] = np.nan
    inputs = job(image, truth, DEM=raster("dem.tif", np.indices(truth.shape).sum(axis=0) * 1.0))
    options = {}
    if validated:
        squares = [square(row, col, 3) for row in (13, 43, 73) for col in (13, 43, 73, 103)]
        vector("test.gpkg", squares, cover=truth[13::30, 13::30].ravel())
        inputs |= {"VALIDATION": "test.gpkg", "LEARNER": "Logistic regression", "SEED": 3}
        options = {"validation": "test.gpkg", "learner": "Logistic regression", "seed": 3}
    outputs = {"OUTPUT": "o.tif", "PROBABILITIES": "p.tif", "CONFIDENCE": "c.tif"}
    landweave.mapregion(**inputs, **outputs, ASSESSMENT="a.json", MODEL="theirs.lwmodel")

    array = rioxarray.open_rasterio("image.tif", chunks=50)
    images = landweave.open_images(array, dem="dem.tif")
    model = landweave.fit(images, geopandas.read_file("samples.gpkg"), "cover", **options)
    model.predict(images).rio.to_raster("map.tif")
    np.testing.assert_array_equal(read("map.tif"), read("o.tif"))
    np.testing.assert_array_equal(model.predict_proba(images), read("p.tif"))
    np.testing.assert_array_equal(model.predict_confidence(images), read("c.tif", 1))
    with rasterio.open("map.tif") as ours, rasterio.open("o.tif") as theirs:
        for key in ("crs", "transform", "nodata", "dtypes"):
            assert getattr(ours, key) == getattr(theirs, key)
        assert ours.tags()["LANDWEAVE_LEGEND"] == theirs.tags()["LANDWEAVE_LEGEND"]
    ours, theirs = model.assessment.to_dict(), load()
    assert 0.4 < model.assessment.overall_accuracy == theirs["overall_accuracy"]
    for key in ("matrix", "kappa", "overall_interval", "dropped", "importance", "model"):
        assert json.loads(json.dumps(ours[key])) == theirs[key], key
    tested = model.assessment.samples
    assert tested.correct.mean() == pytest.approx(theirs["overall_accuracy"])
    assert (
        truth[rasterio.transform.rowcol(TEN_METRES, tested.geometry.x, tested.geometry.y)]
        == tested.reference
    ).all()

    model.save("ours")
    landweave.classify(
        MODEL="ours.lwmodel",
        IMAGES="image.tif",
        DEM="dem.tif",
        OUTPUT="again.tif",
        APPLICABILITY="far.tif",
    )
    np.testing.assert_array_equal(read("again.tif"), read("o.tif"))
    np.testing.assert_array_equal(
        landweave.load_model("theirs.lwmodel").predict(images), read("o.tif", 1)
    )


@pytest.mark.filterwarnings("ignore:Scales differ")
def test_arrays_are_read_as_their_files_are():
    image = landscape()[0].clip(1).astype(np.uint16)
    image[:, 5:9, 5:9] = 9
    raster("image.tif", image, ROLES, nodata=9)
    with rasterio.open("image.tif", "r+") as file:
        file.scales = [0.5, 0.5, 0.25, 0.125]
    for options in ({}, {"masked": True}, {"chunks": 37}):
        assert_read_alike(rioxarray.open_rasterio("image.tif", **options), "image.tif")
    array = rioxarray.open_rasterio("image.tif")
    assert_read_alike(array.transpose("x", "band", "y"), "image.tif")
    chosen = stack_of(landweave.open_images(array.sel(band=[4, 1])))
    assert {band.role: np.nanmax(values) for band, _, values in chosen} == {
        "nir": image[3].max() / 8,
        "blue": image[0].max() / 2,
    }


def test_times_are_scenes_and_a_band_coordinate_names_the_bands():
    days = ["2023-01-10", "2023-07-01"]
    files = [raster(f"{day}.tif", landscape(seed=n)[0], ROLES) for n, day in enumerate(days)]
    arrays = [rioxarray.open_rasterio(file).assign_coords(band=list(ROLES)) for file in files]
    cube = xarray.concat(arrays, pd.Index(pd.to_datetime(days), name="time")).drop_attrs(deep=False)
    assert_read_alike(cube.chunk(x=50), files)
    assert_read_alike(cube.isel(time=1), files[1])


def test_joined_files_do_not_all_take_the_first_ones_band_name():
    image = landscape()[0]
    files = [raster(f"{name}.tif", image[at], [name]) for at, name in ((2, "red"), (3, "nir"))]
    joined = xarray.concat([rioxarray.open_rasterio(file) for file in files], "band")
    assert [band.role for band, _, _ in stack_of(landweave.open_images(joined))] == [None, None]


def test_a_recorded_design_and_the_papers_recipe_act_as_in_mapregion():
    image, truth = landscape(noise=900)
    inputs = job(image, truth)
    landweave.sample(
        MAP=raster("strata.tif", np.minimum(truth, 2).astype("uint8")), SIZE=90, OUTPUT="drawn.gpkg"
    )
    frame = geopandas.read_file("drawn.gpkg")
    frame["cover"] = truth[
        rasterio.transform.rowcol(TEN_METRES, frame.geometry.x, frame.geometry.y)
    ]
    frame.to_file("labelled.gpkg")
    inputs |= {
        "SAMPLES": "labelled.gpkg",
        "RECIPE": "Watershed paper",
        "LEARNER": "Logistic regression",
    }
    landweave.mapregion(**inputs, COMPARE=["SVM"], OUTPUT="o.tif", ASSESSMENT="a.json")
    model = landweave.fit(
        "image.tif", frame, "cover", recipe="Watershed paper", learner="Logistic regression"
    )
    assert model.assessment.to_dict()["offsets"] == load()["offsets"]
    np.testing.assert_array_equal(model.predict("image.tif"), read("o.tif", 1))


def test_a_thinned_or_flipped_array_keeps_its_place():
    job()
    model, truth = quick(), landscape()[1]
    array = rioxarray.open_rasterio("image.tif")
    (_, grid, _), *_ = stack_of(landweave.open_images(array[:, 1::3, 1::3]))
    assert grid.transform == array.rio.transform() @ rasterio.Affine.scale(3)
    mapped = model.predict(array[:, ::-1]).sortby("y", ascending=False)
    np.testing.assert_allclose(mapped.y, array.y)
    assert (mapped == truth).mean() > 0.9


def test_an_arrays_copy_goes_with_the_images():
    job()
    images = landweave.open_images(rioxarray.open_rasterio("image.tif"))
    copy = Path(images.layers[0].source)
    assert copy.exists()
    del images
    gc.collect()
    assert not copy.exists()


@pytest.mark.parametrize("dtype", ["category", "string", object, "Int64"])
def test_a_frames_missing_classes_are_counted_in_any_type_of_column(dtype):
    job()
    frame = geopandas.read_file("samples.gpkg").to_crs(4326)
    values = frame.cover if dtype == "Int64" else pd.Series(NAMES[frame.cover])
    frame["cover"] = values.astype(dtype).mask(frame.index < 4)
    frame.index = frame.index[::-1].astype(str)
    assessment = quick(samples=frame.rename_geometry("place")).assessment
    assert assessment.to_dict()["dropped"] == {"without a class": 4}
    assert assessment.classes == (["1", "2", "3"] if dtype == "Int64" else list(NAMES[1:]))
    assert assessment.samples.feature.min() == 4


@pytest.mark.parametrize(
    "classifier", [ExtraTreesClassifier(30), DecisionTreeClassifier(max_depth=4)]
)
def test_converted_trees_predict_as_scikit_learn_does(classifier):
    random = np.random.default_rng(0)
    bins, others = random.integers(0, 64, (2, 5, 400), np.uint8)
    labels = random.choice([0, 2, 3], 400)
    learner = EstimatorLearner.of(classifier, 7)
    ours = learner.fit(TrainingSet(bins, labels, np.arange(400), 4, 7)).predict_proba(others)
    theirs = learner.estimator.fit(bins.T, labels).predict_proba(others.T).T
    np.testing.assert_allclose(ours[[0, 2, 3]], theirs, atol=0.005)
    assert not ours[1].any()
    assert classifier.random_state is None


@pytest.mark.parametrize(
    "classifier",
    [
        SVC(),
        make_pipeline(StandardScaler(), LogisticRegression()),
        HistGradientBoostingClassifier(max_iter=5),
    ],
)
def test_any_classifier_maps_and_is_never_pickled(classifier):
    job()
    model = quick(learner=classifier)
    assert (model.predict("image.tif") == landscape()[1]).mean() > 0.9
    Path("m.lwmodel").write_text("earlier")
    with pytest.raises(LandweaveError, match=r"cannot be saved.*random forest"):
        model.save("m.lwmodel")
    assert Path("m.lwmodel").read_text() == "earlier"


@pytest.mark.parametrize(
    "file", sorted(STORED.glob("format1-*.lwmodel")), ids=lambda file: file.stem
)
def test_a_stored_model_gives_the_probabilities_that_it_gave(file):
    images = landweave.open_images(STORED / "image.tif", dem=STORED / "dem.tif")
    probabilities = landweave.load_model(file).predict_proba(images)
    np.testing.assert_allclose(probabilities, read(file.with_suffix(".tif")), atol=1e-5)


def test_the_models_of_other_methods_open_and_name_their_algorithm():
    inputs, truth = job(), landscape()[1].astype(np.uint8)
    maps = [raster("a.tif", truth), raster("b.tif", truth % 2 + 1)]
    landweave.fusemaps(
        MAPS=maps, SAMPLES=inputs["SAMPLES"], CLASS_FIELD="cover", OUTPUT="o.tif", MODEL="f.lwmodel"
    )
    for file, method, remedy in (
        ("f.lwmodel", "fusemaps", "classify"),
        (STORED / "photos/format1-probe.lwmodel", "trainphotos", "labelphotos"),
    ):
        model = landweave.load_model(file)
        assert (model.method, len(model.classes)) == (method, 3)
        with pytest.raises(LandweaveError, match=rf"landweave\.{remedy}\("):
            model.predict("image.tif")


def test_bad_input_gets_one_line_with_a_remedy():
    job()
    array, frame = rioxarray.open_rasterio("image.tif"), geopandas.read_file("samples.gpkg")
    stored = landweave.load_model(STORED / "format1-svm.lwmodel")
    for call, words in (
        (lambda: landweave.open_images([]), "one or more"),
        (lambda: landweave.open_images("absent.tif"), "not found"),
        (lambda: landweave.open_images("."), "composite"),
        (lambda: landweave.open_images(array.values), "cannot be a ndarray"),
        (lambda: landweave.open_images(array.drop_vars("spatial_ref")), "write_crs"),
        (lambda: landweave.open_images(xarray.DataArray(array.values)), "no grid"),
        (lambda: landweave.open_images(array.isel(x=[0, 1, 2, 9])), "evenly"),
        (lambda: landweave.open_images(array.expand_dims(run=2)), "band and time"),
        (lambda: quick(samples=pd.DataFrame(frame)), "GeoDataFrame"),
        (lambda: quick(samples=frame[:0]), "no geometries"),
        (lambda: quick(samples=frame.set_crs(None, allow_override=True)), "set_crs"),
        (lambda: quick(samples=frame.rename(columns={"cover": "kind"})), "fields kind"),
        (lambda: quick(learner="Forest"), "Random forest"),
        (lambda: quick(learner=LinearRegression()), "classifier"),
        (lambda: quick(learner=SVC), "classifier"),
        (lambda: quick(learner=SVC(), tune=3), "own parameters"),
        (lambda: landweave.load_model("image.tif"), "not a Landweave model"),
        (lambda: stored.predict(STORED / "image.tif"), "elevation"),
        (lambda: stored.assessment, "landweave.assess"),
        (lambda: stored.save("image.tif"), "lwmodel"),
    ):
        with pytest.raises(LandweaveError, match=words) as caught:
            call()
        assert "\n" not in str(caught.value)


def test_a_notebook_gets_the_report_in_a_sandbox_with_names_as_text():
    job()
    frame = geopandas.read_file("samples.gpkg")
    frame["cover"] = np.array(["", 'a"></iframe><script>x</script>', "b & c", "d"])[frame.cover]
    shown = quick(samples=frame).assessment._repr_html_()
    page = html.unescape(
        re.fullmatch(r'<iframe sandbox="" [^<>]* srcdoc="([^"<>]*)"></iframe>', shown)[1]
    )
    assert "Confusion matrix" in page
    assert "&lt;script&gt;x" in page
    assert "<script" not in page


def test_progress_is_shown_on_request_and_a_call_can_be_cancelled(capsys):
    job()
    model = quick()
    assert not capsys.readouterr().err
    model.predict("image.tif", progress=True)
    assert "Mapping: 100%" in capsys.readouterr().err
    with pytest.raises(landweave.CancelledError):
        quick(feedback=landweave.Feedback(cancelled=lambda: True))


HOST = """
import logging, multiprocessing, os, sys, threading, warnings
import numba, numpy, psutil, pyogrio, rasterio, shapely, sklearn.ensemble, threadpoolctl

if os.name == "posix":
    from resource import RLIMIT_NOFILE, getrlimit, setrlimit
    setrlimit(RLIMIT_NOFILE, (300, getrlimit(RLIMIT_NOFILE)[1]))

def state():
    return (
        list(warnings.filters), dict(os.environ), numpy.geterr(), list(logging.root.handlers),
        os.name == "posix" and getrlimit(RLIMIT_NOFILE),
        rasterio.env.get_gdal_config("GDAL_CACHEMAX"),
        rasterio.env.hasenv(), threading.active_count(), list(sys.path),
        multiprocessing.get_start_method(allow_none=True), numpy.random.get_state()[1].tolist(),
        [pool["num_threads"] for pool in threadpoolctl.threadpool_info()],
        [file.path for file in psutil.Process().open_files() if os.getcwd() in file.path],
    )

rasterio.open("image.tif").close()
before = state()
import landweave
trees = sklearn.ensemble.ExtraTreesClassifier(5)
model = landweave.fit("image.tif", "samples.gpkg", "cover", learner=trees, progress=True)
model.save("m.lwmodel")
assert not {"xarray", "rioxarray", "dask"} & set(sys.modules)
for now, then in zip(state(), before):
    assert now == then, (now, then)
import rioxarray
before = state()
with rioxarray.open_rasterio("image.tif") as array:
    model.predict(array)
for now, then in zip(state(), before):
    assert now == then, (now, then)
"""


def test_the_library_leaves_the_host_process_as_it_was():
    job()
    subprocess.run([sys.executable, "-c", HOST], check=True)


def test_geopandas_and_xarray_are_imported_only_on_use():
    job()
    script = """
import sys, landweave
assert "numpy" not in sys.modules
sys.modules["geopandas"] = None  # as in the engine, for pyogrio imports it wherever it can
landweave.fit("image.tif", "samples.gpkg", "cover", learner="Logistic regression").save("m")
landweave.load_model("m.lwmodel")
loaded = {"xarray", "rioxarray", "tqdm"} & set(sys.modules)
assert not loaded, loaded
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_page_runs():
    (summer, truth), winter = landscape(), landscape(seed=1)[0]
    raster("summer.tif", summer, ROLES)
    raster("winter.tif", winter, ROLES)
    raster("dem.tif", np.indices(truth.shape).sum(axis=0) * 1.0)
    rows, cols = np.random.default_rng(0).integers(truth.shape, size=(60, 2)).T
    vector("field.gpkg", points(rows, cols), cover=NAMES[truth[rows, cols]].tolist())
    page, names = (ROOT / "docs/library.md").read_text(encoding="utf-8"), {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    assert (read("map.tif", 1) == truth).mean() > 0.9
    assert names["classes"].class_names == ["forest", "town", "water"]
    np.testing.assert_array_equal(read("styled.tif", 1), names["model"].predict(names["images"]))
    assert load("assessment.json")["overall_accuracy"] == names["assessment"].overall_accuracy
