"""A trained model, as an object that maps images and is saved and loaded."""

from __future__ import annotations

import sys
from os import fspath
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Array
from ..catalogue import Layer
from ..errors import LandweaveError
from ..features.stack import ELEVATION, Stack
from ..feedback import Feedback
from ..learn import model as learnt
from ..learn import modelfile
from ..learn.sources import ImageFeatures
from ..legends.legend import Category, Legend
from ..methods.fusion.setup import FusionSetup
from ..methods.optical_thermal.setup import TwoLevelSetup
from ..methods.parcels.setup import ParcelSetup
from ..parallel import thread_map
from ..raster.grid import Window
from ..work.tiles import plan
from ..workflow import images as workflow
from ..workflow.drift import warn_of_drift
from ..workflow.labelling import map_bands, map_values
from .arrays import as_data_array
from .assessment import Assessment
from .images import Image, Images, as_images
from .session import FilePath, Session, argument, require_packages, session, write_whole

if TYPE_CHECKING:
    from collections.abc import Sequence

    from xarray import DataArray

MAX_BYTES = 8 * 2**30
_METHOD_OF: dict[type, str] = {
    FusionSetup: "fusemaps",
    TwoLevelSetup: "mapopticalthermal",
    ParcelSetup: "mapparcels",
}
_APPLIED_BY = {
    "fusemaps": "landweave.classify(MODEL=..., IMAGES=[the maps], OUTPUT=...)",
    "mapopticalthermal": "landweave.classify(MODEL=..., IMAGES=[optical, thermal], OUTPUT=...)",
    "mapparcels": "landweave.classifyparcels(MODEL=..., OSM=..., OUTPUT=...)",
    "trainphotos": "landweave.labelphotos(MODEL=..., PHOTOS=..., OUTPUT=...)",
}


class Model:
    """A trained model. `fit` and `load_model` make one."""

    def __init__(
        self,
        legend: Legend,
        trained: learnt.Model | None,
        method: str = "mapregion",
        assessment: Assessment | None = None,
        *,
        savable: bool = True,
    ) -> None:
        self.classes: tuple[Category, ...] = legend.categories
        """The code, name and colour of each class."""
        self.method = method
        """The algorithm that trains such a model."""
        self._trained, self._assessment, self._savable = trained, assessment, savable

    def __repr__(self) -> str:
        return f"<Model of {self.method}: {', '.join(c.name for c in self.classes)}>"

    @property
    def assessment(self) -> Assessment:
        """How well it agrees with samples that it did not learn from."""
        if not self._assessment:
            raise LandweaveError(
                "A model file holds no assessment: keep that of `fit` with assessment.save, or "
                "test the model's map with landweave.assess."
            )
        return self._assessment

    @property
    def feature_names(self) -> list[str]:
        """The bands and derived features that it uses."""
        return list(self._regional().features.names)

    def predict(
        self,
        images: Images | Image | Sequence[Image],
        *,
        threads: int | None = None,
        progress: bool | None = None,
        feedback: Feedback | None = None,
    ) -> DataArray:
        """Map the class codes, over y and x.

        The attributes `class_codes`, `class_names` and `class_colours` hold the legend.
        """
        return self._map("OUTPUT", "class", images, threads, progress, feedback)

    def predict_proba(
        self,
        images: Images | Image | Sequence[Image],
        *,
        threads: int | None = None,
        progress: bool | None = None,
        feedback: Feedback | None = None,
    ) -> DataArray:
        """Map each class's probability, over band, y and x. The bands bear the classes' names."""
        return self._map("PROBABILITIES", "probability", images, threads, progress, feedback)

    def predict_confidence(
        self,
        images: Images | Image | Sequence[Image],
        *,
        threads: int | None = None,
        progress: bool | None = None,
        feedback: Feedback | None = None,
    ) -> DataArray:
        """Map the calibrated chance that each pixel's class is right, over y and x."""
        return self._map("CONFIDENCE", "confidence", images, threads, progress, feedback)

    def save(self, path: FilePath) -> None:
        """Write a .lwmodel file, which `load_model` and `classify` open. It holds no code."""
        trained = self._regional()
        if not self._savable:
            raise LandweaveError(
                f"A model of {trained.about['learner']} cannot be saved, as its file would have to "
                "hold code: fit with a learner's name, or with scikit-learn's random forest, extra "
                "trees or decision tree."
            )
        target = argument("MODEL", fspath(path))
        write_whole("MODEL", target, lambda draft: modelfile.save_model(trained, draft))

    def _regional(self) -> learnt.Model:
        if self._trained is None:
            raise LandweaveError(
                f"This is a model of {self.method}, and only those of mapregion work as objects: "
                f"apply its file with {_APPLIED_BY[self.method]}."
            )
        return self._trained

    def _map(
        self,
        output: str,
        name: str,
        given: Images | Image | Sequence[Image],
        threads: int | None,
        progress: bool | None,
        feedback: Feedback | None,
    ) -> DataArray:
        model = self._regional()
        require_packages("xarray", "rioxarray")
        images, bands = as_images(given), map_bands(model.legend)[output]
        with session("Mapping", threads, progress, feedback) as call:
            stack = _stack_for(model, images, call)
            grid, source = stack.grid, ImageFeatures(stack, model.features)
            size = grid.window.size * len(bands.names) * np.dtype(bands.dtype).itemsize
            if size > MAX_BYTES:
                raise LandweaveError(
                    f"The result would take {size / 2**30:,.0f} GB of memory, and the limit is "
                    f"{MAX_BYTES // 2**30}: save the model, and map with landweave.classify."
                )
            warn_of_drift(model, stack, call.threads, call.feedback.silent())

            def compute(window: Window) -> Array:
                support = model.support(source, window)
                return map_values(support, model.legend, model.calibration, [output])[output]

            side, count = plan(model.bytes_per_pixel(source), call.threads)
            windows, values = list(grid.window.split(side)), bands.blank(grid.window.shape)
            parts = thread_map(compute, windows, count, call.feedback)
            for window, part in zip(windows, parts, strict=True):
                values[:, *window.within(grid.window)] = part
            return as_data_array(values, grid, bands, name)


def _stack_for(model: learnt.Model, images: Images, call: Session) -> Stack:
    """Stack the bands that a model was trained on."""
    if ELEVATION in model.bands and not images.dem:
        raise LandweaveError("The model was trained with an elevation model: give open_images dem.")
    read = images.read(call, workflow.reading_for(model, images.reading))
    entries = workflow.entries_for(model, read, call.feedback)
    sources, fixed = workflow.sources_of(entries), bool(images.resolution)
    grid = images.grid_of(sources)
    grid = workflow.grid_for(model, sources, grid, images.crs, call.feedback, fixed=fixed)
    dem = call.open(images.dem) if images.dem else None
    return Stack(grid, entries + workflow.elevation_for(model, dem, grid, call.feedback))


def load_model(path: FilePath) -> Model:
    """Open a .lwmodel file of any method or release. No code in it is run.

    Only a model of `fit`, `mapregion` or `train` can predict here. The others tell their classes,
    and name the algorithm that applies them.
    """
    file = Layer.at(fspath(path))
    if _is_for_photos(file):
        from ..methods.photos.classifier import Classifier

        return Model(Classifier.load(file).legend, None, "trainphotos")
    model = modelfile.load_model(file)
    if model.setup is None:
        return Model(model.legend, model)
    return Model(model.legend, None, _METHOD_OF[type(model.setup)])


def _is_for_photos(file: Layer) -> bool:
    try:
        return modelfile.read_model(file, "photos", sys.maxsize, lambda manifest: True)
    except LandweaveError:  # if it is no other model either, loading it as one says why
        return False
