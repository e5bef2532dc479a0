"""The work in the open project: its images and labels, and the engine's preview of them."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsGeometry,
    QgsMessageLog,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsProject,
)
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ...algorithms.engine.home import NoEngineError
from ...algorithms.language import tr
from ...algorithms.layers import Layers, file_of, wkt
from ...core.errors import LandweaveError
from ..tasks import Background
from .classes import LabelClass
from .engine import LiveEngine
from .labels import CLASS, NAME, Labels, create_layer
from .overlay import Overlay
from .places import Pixels, projected
from .work import Work, add_layer, find, free_path

_SETTLE_MS = 30  # a wheel sends many extents
_CLOSE_UP = 7  # screen pixels for each of the image's


class Session(QObject):
    """The pages show it and call it. It has no widgets."""

    changed = pyqtSignal()
    reset = pyqtSignal()
    """Another project, other images or another layer of samples: what was under way is void."""
    engine_missing = pyqtSignal()

    def __init__(self, iface: Any) -> None:
        super().__init__()
        self.iface, self.canvas = iface, iface.mapCanvas()
        self.engine, self.overlay = LiveEngine(), Overlay(self.canvas)
        self.work = Work()
        self.samples: Labels | None = None
        self.corrections: Labels | None = None
        self.pixels: Pixels | None = None
        self.summary = self.activity = ""
        self.problem = ""
        """Why the user's last action failed."""
        self.fault = ""
        """Why there is no preview."""
        self.progress = 0.0
        self.changes: list[float] = []
        """After each label, the share of the map that the last few labels changed."""
        self.suggested: list[list[float]] = []
        """The places that the user has been taken to."""
        self.revision = self.correction_edits = 0
        self.job: Background | None = None
        self.running = False
        self._previewing = False
        self._view = 0
        self._opened: tuple[dict[str, Any], list[float]] = {}, []
        self._copies = tempfile.TemporaryDirectory(dir=QgsProcessingUtils.tempFolder())
        self._view_timer = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._view_timer.timeout.connect(self._tell_view)
        self.engine.heard.connect(self._hear)
        self.engine.failed.connect(self._fail)
        project = QgsProject.instance()
        self._connections = [
            (self.canvas.extentsChanged, self._view_changed),
            (self.canvas.destinationCrsChanged, self._crs_changed),
            (self.canvas.mapCanvasRefreshed, self._rendered),
            (project.layersWillBeRemoved, self._forget),
            (project.aboutToBeCleared, self._leave),
        ]
        for signal, slot in self._connections:
            signal.connect(slot)

    def load(self) -> None:
        """Take up what the project has stored."""
        self._leave()
        self.work = work = Work.load()
        work.images = [image for image in work.images if find(image)]
        if _has_field(found := find(work.samples), work.class_field):
            self._attach(Labels(found, work.class_field, work.name_field))
        if _has_field(found := find(work.corrections), CLASS):
            self.corrections = self._watched(Labels(found))
        self.changed.emit()

    def close(self) -> None:
        for signal, slot in self._connections:
            signal.disconnect(slot)
        self._leave()
        self.canvas.scene().removeItem(self.overlay)
        self._copies.cleanup()

    def start(self) -> None:
        """Start the engine afresh on the images."""
        self.stop()
        try:
            self.engine.start()
            self.running = True
            if self.work.images:
                self._opened = self._images_now()
                self.engine.tell("images", self._opened[0])
                self._tell_samples()
                self._tell_view()
        except NoEngineError:
            self.engine_missing.emit()
            self._fail(tr("Set up the engine first, in the bar above the map."))
        except LandweaveError as error:
            self._fail(str(error))
        self.changed.emit()

    def stop(self) -> None:
        self.engine.stop()
        self.running, self.pixels, self.summary, self.changes = False, None, "", []
        self.suggested = []
        self.progress, self.problem, self.fault = 0, "", ""
        self.overlay.draw(None)
        self.reset.emit()

    def use_images(self, images: list[str], dem: str, bands: str) -> None:
        work = self.work
        if (images, dem, bands) != (work.images, work.dem, work.bands):
            self.update(images=images, dem=dem, bands=bands, outdated=bool(work.map))
            self.start()

    def use_samples(self, found: Any, field: str, name_field: str = "") -> Labels:
        self._detach()
        self.reset.emit()
        self.update(samples=found.id(), class_field=field, name_field=name_field)
        labels = self._attach(Labels(found, field, name_field))
        self._samples_changed()
        return labels

    def own_samples(self) -> Labels:
        """Give the samples, and make a layer for them if there is none."""
        return self.samples or self.use_samples(
            self._new_layer("samples", tr("Samples")), CLASS, NAME
        )

    def own_corrections(self) -> Labels:
        if not self.corrections:
            new = self._new_layer("corrections", tr("Corrections"))
            self.corrections = self._watched(Labels(new))
            self.update(corrections=new.id())
            self._mirror_classes()
        return self.corrections

    def label(
        self, labels: Labels, shape: QgsGeometry, crs: Any, given: LabelClass, origin: str
    ) -> None:
        """Label a polygon, or the pixel under a point."""
        pixels = self.require_pixels()
        shape = projected(shape, crs, pixels.crs)
        if not shape.intersects(pixels.frame):
            raise LandweaveError(tr("That place is not on the images."))
        if shape.type() == Qgis.GeometryType.Point:
            shape = pixels.square(shape.asPoint())
        labels.add(projected(shape, pixels.crs, labels.layer.crs()), given, origin)

    def label_points(self, points: list[tuple[Any, LabelClass]], crs: Any, origin: str) -> None:
        """Add the pixels under many points to the samples, as one step."""
        pixels, samples = self.require_pixels(), self.own_samples()

        def square(point: QgsGeometry) -> QgsGeometry:
            own = pixels.square(projected(point, crs, pixels.crs).asPoint())
            return projected(own, pixels.crs, samples.layer.crs())

        samples.add_many([(square(point), given) for point, given in points], origin)

    def zoom_to_pixels(self) -> None:
        """Zoom in until single pixels of the images can be told apart."""
        pixels = self.require_pixels()
        square = pixels.square(pixels.frame.centroid().asPoint())
        square = projected(square, pixels.crs, self.canvas.mapSettings().destinationCrs())
        if (side := square.area() ** 0.5 / self.canvas.mapUnitsPerPixel()) < _CLOSE_UP:
            self.canvas.zoomByFactor(side / _CLOSE_UP)

    def require_pixels(self) -> Pixels:
        if not self.pixels:
            raise LandweaveError(self.fault or tr("The images are still being read."))
        return self.pixels

    def preview(self, wanted: bool) -> None:
        """The engine draws only while its map can be seen."""
        if wanted != self._previewing:
            self._previewing = wanted
            self._tell_view()
        self.overlay.setVisible(wanted)

    @property
    def is_current(self) -> bool:
        """Whether the preview is finished, for the labels and the view as they are."""
        frame = self.overlay.frame
        is_newest = frame and (frame["revision"], frame["view"]) == (self.revision, self._view)
        return bool(frame and is_newest and frame["final"] and not self._view_timer.isActive())

    def update(self, **values: Any) -> None:
        """Change what is stored in the project."""
        vars(self.work).update(values)
        self.work.save()
        self.changed.emit()

    def ask(
        self,
        question: str,
        answer: Callable[[Any], object],
        otherwise: Callable[[], object] = lambda: None,
        **about: Any,
    ) -> None:
        def answered(value: Any) -> None:
            with self.reporting():
                answer(value)

        def refused(reason: str) -> None:
            with self.reporting():
                otherwise()
                raise LandweaveError(reason)

        described = {
            name: self._described(v) if name == "layer" else v for name, v in about.items()
        }
        self.engine.ask(question, described, answered, refused)

    def run(
        self, activity: str, algorithm: str, inputs: dict[str, Any], then: Callable[[], object]
    ) -> None:
        """Run an algorithm in the background, and go on if it succeeds."""

        def done(error: str) -> None:
            self.job, self.activity = None, ""
            with self.reporting():
                if error:
                    raise LandweaveError(error)
                then()

        if self.job:
            raise LandweaveError(tr("Wait for the running step, or cancel it."))
        self.activity, self.progress = activity, 0
        self.job = Background(algorithm, inputs, done, self._advance)
        self.changed.emit()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Do what the user asked for, and show why if it cannot be done."""
        self.problem = ""
        try:
            yield
        except LandweaveError as error:
            self.problem = str(error)
        self.changed.emit()

    def _advance(self, fraction: float) -> None:
        self.progress = fraction
        self.changed.emit()

    def _fail(self, problem: str) -> None:
        self.engine.stop()
        self.running, self.fault = False, problem
        self.overlay.draw(None)
        self.changed.emit()

    def _hear(self, kind: str, value: Any) -> None:
        if kind == "opened":
            self.pixels, self.summary = Pixels(value), value["summary"]
        elif kind == "frame":
            if self.samples and self.samples.taught > 1 and value["crs"] == self._crs:
                self.overlay.draw(value)
        elif kind == "changes":
            self.changes = value
        elif kind == "progress" and not self.job:
            self.progress = value
        elif kind == "problem":
            self.overlay.draw(None)
            self.fault = value
        elif kind == "error":
            self._fail(value)
        elif kind in ("info", "warn"):
            level = Qgis.MessageLevel.Info if kind == "info" else Qgis.MessageLevel.Warning
            QgsMessageLog.logMessage(value, "Landweave", level, False)
        self.changed.emit()

    def _described(self, value: Any) -> Any:
        """Describe a layer as an algorithm would be given it."""
        if isinstance(value, list):
            return [self._described(one) for one in value]
        if isinstance(value, str):
            return value
        context = QgsProcessingContext()
        context.setProject(QgsProject.instance())
        return asdict(
            Layers(context, QgsProcessingFeedback(), Path(self._copies.name)).describe(value)
        )

    def _new_layer(self, file: str, name: str) -> Any:
        first = find(self.work.images[0]) if self.work.images else None
        crs = first.crs() if first and not self.pixels else self.require_pixels().crs
        coded = not self.samples or self.samples.coded
        path = free_path(self.work.folder() / f"{file}.gpkg")
        return add_layer(create_layer(path, name, crs, coded=coded))

    def _attach(self, samples: Labels) -> Labels:
        self.samples = samples
        samples.changed.connect(self._samples_changed)
        return samples

    def _watched(self, corrections: Labels) -> Labels:
        corrections.changed.connect(self._corrections_changed)
        return corrections

    def _corrections_changed(self) -> None:
        self.correction_edits += 1
        self.update(uncorrected=bool(self.work.map))

    def _detach(self) -> None:
        if self.samples:
            self.samples.release()
        self.samples, self.changes = None, []
        self.overlay.draw(None)

    def _samples_changed(self) -> None:
        if self.samples and not _has_field(self.samples.layer, self.samples.field):
            self._forget([self.work.samples])
        self._tell_samples()
        self._mirror_classes()
        self.update(outdated=bool(self.work.map))

    def _mirror_classes(self) -> None:
        """Give the corrections the classes of the samples, and keep those that only they use."""
        if not (self.samples and (corrections := self.corrections)):
            return
        classes = {one.value: one for one in self.samples.classes}
        for own in corrections.classes:
            if own.value not in classes and corrections.counts[own.value]:
                classes[own.value] = own
            elif own.name != classes.get(own.value, own).name:
                with suppress(LandweaveError):  # the name is that of a class that only they use
                    corrections.replace_class(classes[own.value])
        if corrections.classes != list(classes.values()):
            corrections.set_classes(list(classes.values()))

    def _tell_samples(self) -> None:
        self.revision += 1
        if self.running:
            self.fault = ""
        samples = self.samples if self.samples and self.samples.taught > 1 else None
        if not samples:
            self.overlay.draw(None)
        given = samples and {
            "SAMPLES": self._described(samples.layer),
            "CLASS_FIELD": samples.field,
        }
        self.engine.tell("samples", {"revision": self.revision, "inputs": given})

    @property
    def _crs(self) -> str:
        return wkt(self.canvas.mapSettings().destinationCrs()) or ""

    def _view_changed(self) -> None:
        self._view_timer.start()

    def _rendered(self) -> None:
        self.overlay.lift(self.work.samples)
        with suppress(LandweaveError):  # an algorithm is replacing one of them
            if self.pixels and self._images_now() != self._opened:
                self.update(outdated=bool(self.work.map))
                self.start()

    def _images_now(self) -> tuple[dict[str, Any], list[float]]:
        """Describe the images, with their files' dates. The user may change either at any time."""
        files = (file_of(one) for one in map(find, [*self.work.images, self.work.dem]) if one)
        described = {name: self._described(value) for name, value in self.work.inputs().items()}
        return described, [file.stat().st_mtime for file in files if file]

    def _crs_changed(self) -> None:
        self.overlay.draw(None)
        self._view_timer.start()

    def _tell_view(self) -> None:
        self._view += 1
        box, size = self.canvas.extent(), self.canvas.mapSettings().outputSize()
        view = {
            "number": self._view,
            "crs": self._crs,
            "bounds": [box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()],
            "shape": [size.height(), size.width()],
        }
        is_seen = self._previewing and box.isFinite() and not (box.isEmpty() or size.isEmpty())
        self.engine.tell("view", view if is_seen else None)
        self.changed.emit()

    def _forget(self, ids: list[str]) -> None:
        work = self.work
        if self.samples and work.samples in ids:
            self._detach()
            self.reset.emit()
            self._tell_samples()
        if self.corrections and work.corrections in ids:
            self.corrections.release()
            self.corrections, work.uncorrected = None, True
        names = ("samples", "corrections", "map", "check")
        if gone := [name for name in names if getattr(work, name) in ids]:
            self.update(**dict.fromkeys(gone, ""))
        images = [image for image in work.images if image not in ids]
        if (images, work.dem in ids) != (work.images, False):
            self.update(images=images, dem="" if work.dem in ids else work.dem)
            if self.running:
                self.start()

    def _leave(self) -> None:
        if self.job:
            self.job.abandon()
        self.job, self.activity = None, ""
        self.stop()
        self._detach()
        if self.corrections:
            self.corrections.release()
        self.corrections, self.work = None, Work()


def _has_field(found: Any, field: str) -> bool:
    return bool(found is not None and found.isValid() and found.fields().lookupField(field) >= 0)
