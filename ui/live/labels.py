"""A layer of labels. Each change is in its file before the call returns, and can be undone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProject,
    QgsProviderConnectionException,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVectorLayerUtils,
)
from qgis.PyQt.QtCore import QMetaType, QObject, QTimer, pyqtSignal

from ...algorithms.language import tr
from ...algorithms.layers import file_of
from ...core.catalogue.starts import SUGGESTED
from ...core.errors import LandweaveError
from ..review import column
from .classes import LabelClass, as_text, named, new_class, style_by_class, styled_classes
from .work import MADE_HERE

CLASS, NAME, ORIGIN = "class", "class_name", "origin"
_POINTS_IN_A_SHAPE = 25  # where the layer holds points
_MOST_CLASSES = 255
_PAUSE_MS = 2000


class _Change(NamedTuple):
    added: Sequence[Any]
    removed: Sequence[Any]
    lost: LabelClass | None = None


def create_layer(path: Path, name: str, crs: Any, *, coded: bool = True) -> QgsVectorLayer:
    """Make an empty GeoPackage for labels. A labelled pixel is a square in it."""
    text = QMetaType.Type.QString
    fields = QgsFields()
    for field, kind in (
        (CLASS, QMetaType.Type.Int if coded else text),
        (NAME, text),
        (ORIGIN, text),
        (SUGGESTED, QMetaType.Type.Int),
    ):
        fields.append(QgsField(field, kind))
    writer = QgsVectorFileWriter.create(
        str(path),
        fields,
        Qgis.WkbType.MultiPolygon,
        crs,
        QgsProject.instance().transformContext(),
        QgsVectorFileWriter.SaveVectorOptions(),
    )
    problem = writer.errorMessage()
    del writer
    if problem:
        raise LandweaveError(
            tr("“{0}” cannot be written: save the project in a folder of your own.").format(path)
        )
    return QgsVectorLayer(str(path), name, "ogr")


class Labels(QObject):
    """While the user has the layer in edit mode, labels join their unsaved edits."""

    changed = pyqtSignal()
    """Also when the layer is edited or restyled with QGIS's own tools."""

    def __init__(self, layer: Any, field: str = CLASS, name_field: str = NAME) -> None:
        super().__init__()
        self.layer, self.field = layer, field
        self._name_field = name_field if layer.fields().lookupField(name_field) >= 0 else ""
        self._undo: list[_Change] = []
        self._writing = False
        self.classes: list[LabelClass] = []
        self.counts: Counter[str] = Counter()
        self._signals = (
            layer.afterCommitChanges,
            layer.afterRollBack,
            layer.editCommandEnded,
            layer.subsetStringChanged,
            layer.rendererChanged,
        )
        for signal in self._signals:
            signal.connect(self._refresh)
        self._held = False
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._checkpoint)
        self._refresh()

    def release(self) -> None:
        for signal in self._signals:
            signal.disconnect(self._refresh)
        self._pause.stop()
        if self._held:
            self.layer.dataProvider().leaveUpdateMode()

    @property
    def coded(self) -> bool:
        """Whether the class field holds numbers, and not names."""
        are_digits = bool(self.classes) and all(one.value.isdecimal() for one in self.classes)
        return bool(self.layer.fields().field(self.field).isNumeric()) or are_digits

    @property
    def taught(self) -> int:
        """How many classes have labels."""
        return len(self.counts.keys() - {""})

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    def set_classes(self, classes: Sequence[LabelClass]) -> None:
        style_by_class(self.layer, self.field, classes)
        if self._is_ours:  # the file then opens with its classes in any project
            self._hold_open()
            # Its successor is in no QGIS before 3.44.
            self.layer.saveStyleToDatabase("Classes", "", True, "")

    def include(self, offered: Iterable[LabelClass]) -> list[LabelClass]:
        """Add the classes whose names are new. Gives the list's own class for each."""
        classes, own = list(self.classes), []
        for code, name, colour in offered:
            if not (found := named(classes, name)):
                found = new_class(classes, name, coded=self.coded, code=code, colour=colour)
                classes.append(found)
            own.append(found)
        if len(classes) > _MOST_CLASSES:
            raise LandweaveError(tr("A map has at most {0} classes.").format(_MOST_CLASSES))
        self.set_classes(classes)
        return own

    def replace_class(self, new: LabelClass) -> None:
        """Give the class of that value another name or colour."""
        if (other := named(self.classes, new.name)) and other.value != new.value:
            raise LandweaveError(tr("There is already a class “{0}”.").format(other.name))
        renamed = self._of_class(new) if self._name_field and not other else []
        self._write(renamed=dict.fromkeys((feature.id() for feature in renamed), new.name))
        self.set_classes([new if one.value == new.value else one for one in self.classes])

    def remove_class(self, lost: LabelClass) -> None:
        self._apply(_Change([], self._of_class(lost), lost))
        self.set_classes([one for one in self.classes if one != lost])

    def add(self, shape: QgsGeometry, given: LabelClass, origin: str) -> None:
        """Label a polygon in the layer's CRS. In our own layers it paints over other classes."""
        added, removed = self._features(shape, given, origin), []
        for old in self._under(shape) if self._is_ours else []:
            if as_text(old[self.field]) != given.value and not old.geometry().touches(shape):
                removed.append(old)
                rest = old.geometry().difference(shape)
                if rest.area() > 1e-6 * shape.area():
                    kept = {name: old[name] for name in (CLASS, NAME, ORIGIN, SUGGESTED)}
                    added += self._made([rest], kept)
        self._apply(_Change(added, removed))

    def add_many(self, labels: Iterable[tuple[QgsGeometry, LabelClass]], origin: str) -> None:
        """Add labels as one step, which changes no earlier one."""
        added = [new for shape, given in labels for new in self._features(shape, given, origin)]
        self._apply(_Change(added, []))

    def erase(self, shape: QgsGeometry) -> None:
        """Remove the newest label that a shape touches."""
        if found := self._under(shape):
            self._apply(_Change([], [max(found, key=lambda feature: abs(feature.id()))]))

    def undo(self) -> None:
        if self._undo:
            added, removed, lost = self._undo[-1]
            if lost and lost.value not in (one.value for one in self.classes):
                self.set_classes([*self.classes, lost])
            self._write([self._renamed(old) for old in removed], self._find_again(added))
            self._undo.pop()
            self.changed.emit()

    @property
    def _is_ours(self) -> bool:
        return bool(self.layer.customProperty(MADE_HERE))

    def _apply(self, change: _Change) -> None:
        self._write(change.added, [feature.id() for feature in change.removed])
        self._undo.append(change)
        self.changed.emit()

    def _features(self, shape: QgsGeometry, given: LabelClass, origin: str) -> list[Any]:
        is_number = self.layer.fields().field(self.field).isNumeric()
        values: dict[str, Any] = {
            self._name_field: given.name,
            ORIGIN: origin if self._is_ours else None,
        }
        values[SUGGESTED] = 1 if origin == SUGGESTED else None
        values[self.field] = int(given.value) if is_number else given.value
        if self.layer.geometryType() != Qgis.GeometryType.Point:
            return self._made([shape], values)
        if shape.constGet().nCoordinates() == 5 and origin != "polygon":  # one pixel
            return self._made([shape.centroid()], values)
        points = shape.randomPointsInPolygon(_POINTS_IN_A_SHAPE, 1)
        return self._made(map(QgsGeometry.fromPointXY, points), values)

    def _made(self, shapes: Iterable[QgsGeometry], values: dict[str, Any]) -> list[Any]:
        fields = self.layer.fields()
        cells = {
            fields.lookupField(name): value for name, value in values.items() if value is not None
        }
        cells.pop(-1, None)
        return [
            QgsVectorLayerUtils.createFeature(self.layer, part, cells)
            for shape in shapes
            for part in shape.coerceToType(self.layer.wkbType())
        ]

    def _renamed(self, feature: Any) -> Any:
        """Give a removed feature the name that its class has by now."""
        names = {one.value: one.name for one in self.classes}
        if self._name_field and (name := names.get(as_text(feature[self.field]))):
            feature[self._name_field] = name
        return feature

    def _under(self, shape: QgsGeometry) -> list[Any]:
        near = self.layer.getFeatures(QgsFeatureRequest(shape.boundingBox()))
        return [feature for feature in near if feature.geometry().intersects(shape)]

    def _of_class(self, chosen: LabelClass) -> list[Any]:
        return [f for f in self.layer.getFeatures() if as_text(f[self.field]) == chosen.value]

    def _find_again(self, features: Sequence[Any]) -> list[int]:
        """Find features by shape and class, since saving changes the ids in some formats."""
        ids: set[int] = set()
        for feature in features:
            shape, value = feature.geometry(), as_text(feature[self.field])
            same = [
                other.id()
                for other in self._under(shape)
                if as_text(other[self.field]) == value and other.geometry().isGeosEqual(shape)
            ]
            ids.update(sorted(set(same) - ids, key=abs)[-1:])
        return list(ids)

    def _write(
        self, added: Sequence[Any] = (), removed: Sequence[int] = (), renamed: Any = None
    ) -> None:
        if not (added or removed or renamed):
            return
        self._hold_open()
        layer, own_session = self.layer, not self.layer.isEditable()
        if own_session and not layer.startEditing():
            raise LandweaveError(
                tr("“{0}” is read-only: save it as a GeoPackage.").format(layer.name())
            )
        self._writing = True
        try:
            done = not removed or layer.deleteFeatures(list(removed))
            done = done and (not added or layer.addFeatures(list(map(QgsFeature, added))))
            index = layer.fields().lookupField(self._name_field)
            for feature, name in (renamed or {}).items():
                done = done and layer.changeAttributeValue(feature, index, name)
            if not (done and (not own_session or layer.commitChanges())):
                if own_session:
                    layer.rollBack()
                raise LandweaveError(
                    tr("The label was not saved: is “{0}” open elsewhere?").format(layer.name())
                )
        finally:
            self._writing = False
        self._count()
        layer.triggerRepaint()

    def _hold_open(self) -> None:
        """Keep a GeoPackage open for writing. Each switch to that would fail whoever is reading."""
        provider = self.layer.dataProvider()
        if not self._held and provider.storageType() == "GPKG" and provider.enterUpdateMode():
            self._held = True
            provider.reloadData()
        if self._held:
            self._pause.start()

    def _checkpoint(self) -> None:
        """Move the newest labels from SQLite's log into the file, so that a copy of it is whole."""
        ogr = QgsProviderRegistry.instance().providerMetadata("ogr")
        with suppress(QgsProviderConnectionException):  # they are safe in the log meanwhile
            ogr.createConnection(str(file_of(self.layer)), {}).executeSql("PRAGMA wal_checkpoint")

    def _refresh(self) -> None:
        if not self._writing:
            if (styled := styled_classes(self.layer, self.field)) is not None:
                self.classes = styled
            self._count()
            self.changed.emit()

    def _count(self) -> None:
        self.counts = Counter(map(as_text, column(self.layer, self.field).values()))
