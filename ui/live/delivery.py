"""From the preview to a map in a file, with its corrections and its accuracy."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import QgsRasterLayer, QgsRectangle, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ...algorithms.language import tr
from ...algorithms.layers import file_of
from ...core.assess.schema import Assessment
from ...core.assess.stored import read_assessment
from ...core.catalogue.assessing import SIMPLE
from ...core.catalogue.classes import REFERENCE
from ...core.errors import LandweaveError
from ..review import column
from .labels import CLASS
from .session import Session
from .work import MAP_PAGE, add_layer, find, free_path, make_folder, remove_layer, show_layer

if TYPE_CHECKING:
    from ..docks import Docks

CHECK_POINTS = 100
MAP, CORRECTED = "map.tif", "corrected map.tif"
MAP_REPORT, CHECK_REPORT = "map.html", "check.html"
_MAP_FIGURES, _CHECK_FIGURES = "map.json", "check.json"
_REPLACED = MAP, CORRECTED, MAP_REPORT, CHECK_REPORT, _MAP_FIGURES, _CHECK_FIGURES


class Delivery(QObject):
    assessed = pyqtSignal()

    def __init__(self, session: Session, docks: Docks) -> None:
        super().__init__()
        self._session, self._docks = session, docks
        self.figures = ""
        """The assessment that the newest step writes."""
        self._extent: Any = None
        self._watched = ""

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
        """Count the check's points that have a label, and all of them."""
        points = find(self._session.work.check)
        values = column(points, REFERENCE).values() if points and points.isValid() else []
        return sum(value is not None for value in values), len(values)

    def check(self) -> None:
        """Draw the points if there are none, and have them labelled if they are not."""
        labelled, drawn = self.progress()
        if not drawn:
            self.draw_points()
        elif labelled < drawn:
            self._review()
        else:
            self.assess()

    def draw_points(self) -> None:
        """A simple random sample does not depend on the map, so it can check the next one too."""
        session = self._session
        path = str(free_path(session.work.folder() / "check.gpkg"))
        seed = sum(1 for _ in Path(path).parent.glob("check*.gpkg"))

        def review() -> None:
            points = QgsVectorLayer(path, tr("Check points"))
            session.update(check=add_layer(points, visible=False).id(), checked=False)
            self._review()

        inputs = {"MAP": find(session.work.map), "SIZE": CHECK_POINTS, "DESIGN": SIMPLE}
        inputs.update(SEED=seed, OUTPUT=path)
        session.run(tr("Drawing random points…"), "sample", inputs, review)

    def assess(self) -> None:
        session, folder = self._session, self._session.work.folder()
        self.figures = str(folder / _CHECK_FIGURES)
        inputs = {
            "MAP": find(session.work.map),
            "SAMPLES": find(session.work.check),
            "CLASS_FIELD": REFERENCE,
            "ASSESSMENT": self.figures,
            "REPORT": str(folder / CHECK_REPORT),
        }
        self._end_review()
        session.run(tr("Checking the map…"), "assess", inputs, lambda: session.update(checked=True))
        self.assessed.emit()

    def accuracy(self) -> Assessment | None:
        """Read the check's figures, if they are those of the map as it is."""
        path = self.file(_CHECK_FIGURES) if self._session.work.checked else None
        return read_assessment(path) if path else None

    def show_details(self) -> None:
        if path := self.file(_CHECK_FIGURES):
            self._docks.open(str(path))

    def close(self) -> None:
        if points := find(self._watched):
            points.afterCommitChanges.disconnect(self._labelled)
        self._watched = ""

    def _make(self, recipe: dict[str, Any]) -> None:
        session, work = self._session, self._session.work
        if not (samples := session.samples):
            return
        folder, revision = work.folder(), session.revision
        if not find(work.map) and any((folder / name).exists() for name in _REPLACED):
            folder = free_path(folder / "map")  # those files are another project's
            make_folder(folder)
        self.figures = str(folder / _MAP_FIGURES)
        inputs = {**work.inputs(), **recipe, "SAMPLES": samples.layer, "CLASS_FIELD": samples.field}
        outputs = {
            "OUTPUT": folder / MAP,
            "REPORT": folder / MAP_REPORT,
            "ASSESSMENT": self.figures,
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
            new = add_layer(QgsRasterLayer(str(path), tr("Map")), under=next(iter(below), None))
            session.update(map=new.id())
            remove_layer(shown)
        session.update(checked=False)
        show_layer(find(session.work.map), session.work.page == MAP_PAGE)

    def _review(self) -> None:
        session, review = self._session, self._docks.review
        self.close()
        self._watched, self._extent = session.work.check, session.canvas.extent()
        points = find(self._watched)
        points.afterCommitChanges.connect(self._labelled)
        for labels in filter(None, (session.samples, session.corrections)):
            show_layer(labels.layer, False)  # they would give the class away
        review.layers.setLayer(points)
        review.field.setField(REFERENCE)
        review.map.setLayer(find(session.work.map))
        review.reveal()
        review.start()
        if session.pixels:  # the review's own first scale suits aerial photos
            session.canvas.setExtent(
                QgsRectangle.fromCenterAndSize(
                    session.canvas.center(), self._extent.width(), self._extent.height()
                )
            )
            session.zoom_to_pixels()

    def _labelled(self) -> None:
        labelled, drawn = self.progress()
        self._session.update(checked=False)
        if labelled == drawn:  # once the review has finished with this key
            QTimer.singleShot(0, self._finish)

    def _finish(self) -> None:
        with self._session.reporting():
            self.assess()

    def _end_review(self) -> None:
        review = self._docks.review
        if review.review and review.review.layer.id() == self._watched:
            review.close()
            self._session.canvas.setExtent(self._extent)
            self._session.canvas.refresh()
        self.close()
