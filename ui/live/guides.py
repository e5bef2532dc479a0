"""Two guided ways to label: the dock shows something, and one key says what it is."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, Protocol

from qgis.core import QgsGeometry, QgsPalettedRasterRenderer, QgsPointXY
from qgis.PyQt.QtGui import QColor

from ...algorithms.language import tr
from ...core.catalogue.starts import SUGGESTED
from ...core.errors import LandweaveError
from .classes import LabelClass
from .places import projected
from .session import Session
from .work import find, show_layer


class Guide(Protocol):
    hides_preview: bool

    @property
    def prompt(self) -> str: ...

    @property
    def finished(self) -> bool: ...

    def answer(self, given: LabelClass) -> None: ...

    def skip(self) -> None: ...

    def back(self) -> bool:
        """Go back one step. Says whether that step made a label, which is then to be undone."""

    def stop(self) -> None: ...


class WhereNext:
    """The places whose labels will help most. They come a few at a time, from the newest model."""

    hides_preview = False

    def __init__(self, session: Session) -> None:
        self._session, self._pixels = session, session.require_pixels()
        self._waiting: list[list[float]] = []
        self._done: list[tuple[list[float], bool]] = []
        """Each place that was shown, and whether it got a label."""
        self._asking = self.finished = False
        self._next()

    @property
    def prompt(self) -> str:
        if not self._waiting:
            return tr("Looking for the next place…")
        return tr("What is in the yellow square? Press its number, or N to skip.")

    def answer(self, given: LabelClass) -> None:
        if self._waiting:
            session = self._session
            session.label(session.own_samples(), self._point, self._pixels.crs, given, SUGGESTED)
            self._done.append((self._waiting.pop(0), True))
            self._next()

    def skip(self) -> None:
        if self._waiting:
            self._done.append((self._waiting.pop(0), False))
            self._next()

    def back(self) -> bool:
        if not self._done:
            return True
        place, was_labelled = self._done.pop()
        self._waiting.insert(0, place)
        self._next()
        return was_labelled

    def stop(self) -> None:
        self.finished = True
        self._session.overlay.mark(None)

    @property
    def _point(self) -> QgsGeometry:
        return QgsGeometry.fromPointXY(QgsPointXY(*self._waiting[0]))

    def _next(self) -> None:
        session, canvas = self._session, self._session.canvas
        session.overlay.mark(None)
        if self._waiting:
            square = self._pixels.square(self._point.asPoint())
            square = projected(square, self._pixels.crs, canvas.mapSettings().destinationCrs())
            if not self._done:  # after that the user's own zoom is kept
                session.zoom_to_pixels()
            canvas.setCenter(square.centroid().asPoint())
            canvas.refresh()
            session.overlay.mark(square)
            session.suggested.append(self._waiting[0])
        elif not self._asking:
            self._asking = True
            session.ask("next", self._receive, self.stop, shown=session.suggested)

    def _receive(self, places: list[list[float]]) -> None:
        self._asking = False
        if not places:
            self.stop()
            raise LandweaveError(tr("No place is left to suggest."))
        if not self.finished:
            self._waiting += places
            self._next()


class ClusterNaming:
    """Each cluster in turn lights up. A class makes labels of some of its typical pixels."""

    hides_preview = True

    def __init__(self, session: Session, clusters: Any, points: Any) -> None:
        self._session, self._clusters = session, clusters.id()
        self._style, self._crs = clusters.renderer().clone(), points.crs()
        self._points: dict[int, list[QgsGeometry]] = defaultdict(list)
        for feature in points.getFeatures():
            self._points[int(feature["class"])].append(feature.geometry())
        self._codes = sorted(self._points)
        self._named: list[bool] = []
        self.finished = False
        session.canvas.setExtent(
            session.canvas.mapSettings().layerExtentToOutputExtent(clusters, clusters.extent())
        )
        self._show()

    @property
    def prompt(self) -> str:
        text = tr("Cluster {0} of {1} is yellow. Press its class's number, or N if it is mixed.")
        return text.format(len(self._named) + 1, len(self._codes))

    def answer(self, given: LabelClass) -> None:
        points = self._points[self._codes[len(self._named)]]
        self._session.label_points([(point, given) for point in points], self._crs, "cluster")
        self._named.append(True)
        self._show()

    def skip(self) -> None:
        self._named.append(False)
        self._show()

    def back(self) -> bool:
        was_named = self._named.pop() if self._named else True
        self._show()
        return was_named

    def stop(self) -> None:
        self.finished = True
        self._restyle(self._style.clone(), visible=False)

    def _show(self) -> None:
        if len(self._named) == len(self._codes):
            self.stop()
            return
        lit = QgsPalettedRasterRenderer.Class(
            self._codes[len(self._named)], QColor("yellow"), tr("The cluster to name")
        )
        self._restyle(QgsPalettedRasterRenderer(None, 1, [lit]), visible=True)

    def _restyle(self, renderer: Any, *, visible: bool) -> None:
        if clusters := find(self._clusters):
            clusters.setRenderer(renderer)
            clusters.triggerRepaint()
            show_layer(clusters, visible)
