"""From the preview to a map in a file, with its corrections and its accuracy."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...algorithms.language import tr
from ...algorithms.layers import file_of
from ...core.assess.schema import Assessment
from ...core.assess.stored import read_assessment
from ...core.catalogue.assessing import SIMPLE
from ...core.catalogue.classes import REFERENCE, UNSURE
from ...core.errors import LandweaveError
from ..locating import names_layer
from ..review import column
from .labels import CLASS
from .session import Session
from .work import MAP_PAGE, add_layer, find, free_path, make_folder, remove_layer, show_layer

if TYPE_CHECKING:
    from ..docks import Docks

CHECK_POINTS = 100
MAP, CORRECTED = "map.tif", "corrected map.tif"
MAP_REPORT, _MAP_FIGURES, _CHECK_FIGURES = "map.html", "map.json", "check.json"
_REPLACED = MAP, CORRECTED, MAP_REPORT, _MAP_FIGURES, _CHECK_FIGURES


class Delivery(QObject):
    checked = pyqtSignal()

    def __init__(self, session: Session, docks: Docks) -> None:
        super().__init__()
        self._session, self._docks, self._review = session, docks, docks.review
        self._figures = ""
        self._extent: Any = None
        """What the canvas showed before the review, while that lasts."""
        self._review.assessed.connect(self._assessed)

    def file(self, name: str) -> Path | None:
        """Find a file beside the map."""
        mapped = find(self._session.work.map)
        path = file.with_name(name) if mapped and (file := file_of(mapped)) else None
        return path if path and path.exists() else None

    def make(self) -> None:
        """Map all of the images, with the choices that the preview was drawn with."""
        self._session.ask("recipe", self._make)

    def correct(self) -> None:
        """Burn the corrections into a copy of the map as it was made."""
        session, corrections, made = self._session, self._session.corrections, self.file(MAP)
        if not made:
            raise LandweaveError(tr("The map's file is gone: make the map again."))
        if not (corrections and corrections.taught):
            session.update(uncorrected=False)
            self._show(made)
            return
        path = made.with_name(CORRECTED)
        inputs = {"MAP": str(made), "CORRECTIONS": corrections.layer, "CLASS_FIELD": CLASS}
        session.update(uncorrected=True)
        edits = session.correction_edits

        def show() -> None:
            session.update(uncorrected=session.correction_edits != edits)
            self._show(path)

        session.run(tr("Correcting the map…"), "correct", {**inputs, "OUTPUT": str(path)}, show)

    def progress(self) -> tuple[int, int]:
        """Count the check's points that have been looked at, and all of them."""
        points = find(self._session.work.check)
        if not (points and points.isValid()):
            return 0, 0
        labels, unsure = column(points, REFERENCE), column(points, UNSURE)
        return sum(v is not None or bool(unsure.get(k)) for k, v in labels.items()), len(labels)

    def check(self) -> None:
        """Draw the points if there are none, have them labelled, and assess the map with them."""
        session, (done, drawn) = self._session, self.progress()
        if not drawn:
            self.draw_points()
            return
        self._extent = session.canvas.extent()
        for labels in filter(None, (session.samples, session.corrections)):
            show_layer(labels.layer, False)  # they would give the class away
        self._review.check(find(session.work.check), find(session.work.map))
        if done == drawn:
            self._review.progress.assess()

    def draw_points(self) -> None:
        """A simple random sample does not depend on the map, so it can check the next one too."""
        session = self._session
        path = str(free_path(session.work.folder() / "check.gpkg"))
        seed = sum(1 for _ in Path(path).parent.glob("check*.gpkg"))

        def review() -> None:
            points = QgsVectorLayer(path, tr("Check points"))
            session.update(check=add_layer(points, visible=False).id(), checked=False)
            self.check()

        inputs = {"MAP": find(session.work.map), "SIZE": CHECK_POINTS, "DESIGN": SIMPLE}
        inputs.update(SEED=seed, OUTPUT=path)
        session.run(tr("Drawing random points…"), "sample", inputs, review)

    def claim(self, assessment: str) -> bool:
        """Tell whether an assessment is one of the dock's, and keep it if it is the map's check."""
        session, review = self._session, self._review
        mapped = review.map.currentLayer()
        if not (self._is_reviewing and review.progress.report and mapped is find(session.work.map)):
            return assessment == self._figures
        points = read_assessment(Path(assessment)).get("samples")
        if not (points and names_layer(points["layer"], find(session.work.check))):
            return False
        with session.reporting():
            try:
                shutil.copyfile(assessment, session.work.folder() / _CHECK_FIGURES)
            except OSError as error:
                raise LandweaveError(
                    tr("The check was not saved: {0}.").format(error.strerror)
                ) from None
            session.update(checked=True, report=review.progress.report.name)
        return True

    def end_review(self) -> None:
        """Give the map and the view back, and hide the points, which must not steer the labels."""
        session = self._session
        if (extent := self._extent) is not None:
            self._extent = None
            self._review.close()
            show_layer(find(session.work.check), False)
            session.canvas.setExtent(extent)
            session.canvas.refresh()

    def accuracy(self) -> Assessment | None:
        """Read the check's figures, if they are those of the map as it is."""
        path = self.file(_CHECK_FIGURES) if self._session.work.checked else None
        return read_assessment(path) if path else None

    def show_details(self) -> None:
        self._docks.matrix.reveal()
        accuracy = self._docks.accuracy
        accuracy.reveal()
        accuracy.tabs.setCurrentWidget(accuracy.table)

    def close(self) -> None:
        self._review.assessed.disconnect(self._assessed)

    def forget(self) -> None:
        self._extent, self._figures = None, ""

    @property
    def _is_reviewing(self) -> bool:
        review = self._review.review
        return bool(review and review.layer.id() == self._session.work.check)

    def _assessed(self, error: str) -> None:
        if self._extent is not None and not (error or self._is_reviewing):
            self.end_review()
            self.checked.emit()

    def _make(self, recipe: dict[str, Any]) -> None:
        session, work = self._session, self._session.work
        if not (samples := session.samples):
            return
        folder, revision = work.folder(), session.revision
        if not find(work.map) and any((folder / name).exists() for name in _REPLACED):
            folder = free_path(folder / "map")  # those files are another project's
            make_folder(folder)
        self._figures = str(folder / _MAP_FIGURES)
        inputs = {**work.inputs(), **recipe, "SAMPLES": samples.layer, "CLASS_FIELD": samples.field}
        outputs = {
            "OUTPUT": folder / MAP,
            "REPORT": folder / MAP_REPORT,
            "ASSESSMENT": self._figures,
        }

        def made() -> None:
            session.update(outdated=session.revision != revision, page=MAP_PAGE)
            if not find(work.map):
                self._show(folder / MAP)
            session.update(checked=False)
            self.correct()

        inputs.update((name, str(path)) for name, path in outputs.items())
        session.run(tr("Making the map…"), "mapregion", inputs, made)

    def _show(self, path: Path) -> None:
        """Make a file the map. A layer that shows it already has been reloaded by the algorithm."""
        session = self._session
        shown = find(session.work.map)
        if not (shown and (file := file_of(shown)) and file.samefile(path)):
            below = [labels.layer for labels in (session.samples, session.corrections) if labels]
            new = add_layer(
                QgsRasterLayer(str(path), tr("Map")), under=next(iter(below), None), expanded=True
            )
            session.update(map=new.id())
            remove_layer(shown)
        session.update(checked=False)
        show_layer(find(session.work.map), session.work.page == MAP_PAGE)
