"""Layers in the project, and algorithms run as the toolbox runs them."""

import time
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtTest import QTest

gdal.UseExceptions()
WEST, NORTH = 500_000, 5_000_000
TRUTH = np.tile(np.repeat([1, 2, 3], 20), (60, 1))
QUICK = {"FEATURES": [0], "SMOOTHING": 0, "LEARNER_OPTIONS": "n_estimators=20"}


def raster(name, values, crs="EPSG:32633"):
    path = str(Path(f"{name}.tif").absolute())
    with gdal.GetDriverByName("GTiff").Create(path, *values.shape[::-1], 1, gdal.GDT_Int16) as file:
        file.SetGeoTransform([WEST, 10, 0, NORTH, 0, -10])
        file.SetProjection(crs)
        file.WriteArray(values)
    return QgsProject.instance().addMapLayer(QgsRasterLayer(path, name))


def point(layer, row, col, *values):
    feature = QgsFeature(layer.fields())
    feature.setGeometry(QgsGeometry.fromWkt(f"Point({WEST + 10 * col + 5} {NORTH - 10 * row - 5})"))
    feature.setAttributes(list(values))
    return feature


def samples(names=("Forest", "Town", "Water")):
    """A memory layer of 12 points for each class of TRUTH."""
    layer = QgsVectorLayer(
        "Point?crs=EPSG:32633&field=fid:string&field=cover:string", "field", "memory"
    )
    places = [(row, col) for row in range(3, 60, 10) for col in range(4, 60, 10)]
    layer.dataProvider().addFeatures(
        [point(layer, *at, "x", names[TRUTH[at] - 1]) for at in places]
    )
    return QgsProject.instance().addMapLayer(layer)


def job(**extra):
    image = raster("image", TRUTH * 100 + np.random.default_rng(0).integers(30, size=TRUTH.shape))
    return {"IMAGES": [image], "SAMPLES": samples(), "CLASS_FIELD": "cover", **QUICK, **extra}


def read(path):
    with gdal.Open(path) as file:
        return file.ReadAsArray()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        QTest.qWait(10)


class Task:
    """An algorithm on a worker thread."""

    def __init__(self, algorithm, inputs):
        if isinstance(algorithm, str):
            algorithm = QgsApplication.processingRegistry().algorithmById(f"landweave:{algorithm}")
        self.context, self.feedback = QgsProcessingContext(), QgsProcessingFeedback()
        self.context.setProject(QgsProject.instance())
        self.outcome = None
        self.task = QgsProcessingAlgRunnerTask(algorithm, inputs, self.context, self.feedback)
        self.task.executed.connect(lambda *outcome: setattr(self, "outcome", outcome))
        QgsApplication.taskManager().addTask(self.task)

    def results(self):
        wait_for(lambda: self.outcome)
        assert self.outcome[0], self.feedback.textLog()
        return self.outcome[1]

    def error(self, seconds=120):
        wait_for(lambda: self.outcome, seconds)
        assert not self.outcome[0]
        assert "Traceback" not in self.feedback.textLog()
        return self.feedback.textLog()
