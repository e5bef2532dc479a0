"""Label a sample by keyboard, or check photos, or the training samples that a model doubts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import Qgis, QgsProject
from qgis.gui import QgsFieldComboBox, QgsMapLayerComboBox
from qgis.PyQt.QtWidgets import QCheckBox, QFormLayout, QInputDialog, QPushButton

from ..algorithms.language import tr
from ..core.assess.schema import Assessment
from ..core.assess.views import headline
from ..core.errors import LandweaveError
from .assessments import Assessments
from .dock import Dock, combo, label, tool
from .locating import find_layer, names_layer
from .photo_review import FIELD, PhotoReview, corrected, holds_photos
from .photo_view import PhotoView
from .review import Choice, Review, choices_for, find_choice, is_temporary, new_choice
from .review_canvas import Spotlight, classes_of, value_under
from .review_keys import ClassList
from .saving import make_permanent

_KEYS = tr("Digits label, arrows move, Backspace undoes, Delete clears.")


class ReviewDock(Dock):
    def __init__(self, iface: Any, assessments: Assessments) -> None:
        super().__init__(iface, "review", tr("Review Samples"))
        self._assessments = assessments
        self._spotlight = Spotlight(iface.mapCanvas())
        self.review: Review | None = None
        self._guesses: dict[int, str] = {}
        self._build()
        self.layers.layerChanged.connect(self._suggest)
        self.blind.toggled.connect(self._show)
        self.classes.chosen.connect(lambda choice: self._do(lambda r: r.label(choice)))
        self.classes.moved.connect(lambda steps: self._do(lambda r: r.move(steps)))
        self.classes.undone.connect(lambda: self._do(Review.undo))
        self.chooser.currentIndexChanged.connect(self._name_button)
        self.closed.connect(self.stop)
        QgsProject.instance().layersWillBeRemoved.connect(self._forget)
        self._suggest(self.layers.currentLayer())

    def _build(self) -> None:
        self.layers = QgsMapLayerComboBox()
        self.field = QgsFieldComboBox()
        self.map = QgsMapLayerComboBox()
        self.layers.setFilters(Qgis.LayerFilter.HasGeometry)
        self.field.setAllowEmptyFieldName(True)  # labels overwrite it, so it is never a guess
        self.map.setFilters(Qgis.LayerFilter.RasterLayer)
        self.map.setAllowEmptyLayer(True)
        self.map.setToolTip(tr("It gives the list of classes."))
        form = QFormLayout()
        for name, widget in (
            (tr("Samples"), self.layers),
            (tr("Label field"), self.field),
            (tr("Map"), self.map),
        ):
            form.addRow(name, widget)
        self.column.addLayout(form)
        self.blind = QCheckBox(tr("Hide the map's class"))
        self.blind.setChecked(True)
        self.start_button = QPushButton(tr("Start"))
        self.suspects_button = QPushButton(tr("Check suspects"))
        self.start_button.clicked.connect(self.start)
        self.suspects_button.clicked.connect(self.check_suspects)
        self.chooser = combo(tr("The run whose photos, or doubtful training samples, are checked"))
        self.chooser.setModel(self._assessments)
        self.add_row(self.blind, self.start_button)
        self.add_row(self.chooser, self.suspects_button)
        self.photo = PhotoView()
        self.column.addWidget(self.photo, 3)
        self.status = label(tr("Choose a layer of samples, and start."))
        self.classes = ClassList()
        self.add_row(
            self.status,
            tool("mActionArrowLeft", tr("Previous"), lambda: self.classes.moved.emit(-1)),
            tool("mActionArrowRight", tr("Next"), lambda: self.classes.moved.emit(1)),
            tool("mActionUndo", tr("Undo"), self.classes.undone.emit),
            tool("symbologyAdd", tr("Add a class"), self._add_class),
        )
        self.column.addWidget(self.classes, 2)
        self.column.addWidget(label(_KEYS))

    def start(self) -> None:
        layer = self.layers.currentLayer()
        field = self.field.currentField()
        if not (layer and field):
            self.status.setText(tr("Choose a layer of samples, and the field for their labels."))
            return
        verified = self._verifications(layer)
        for assessment in verified.values():  # it may be about to move to another file
            assessment["samples"]["layer"]["id"] = layer.id()
        if is_temporary(layer) and not make_permanent(layer, self):
            self.status.setText(
                tr("This layer is temporary. Save it to a file, or labels would be lost.")
            )
        elif holds_photos(layer) and field == FIELD:
            review = PhotoReview(layer)
            known = _choices(next(iter(verified.values()))) if verified else []
            self._begin(review, choices_for(review.values, review.classes(known)), {})
        else:
            labelling = Review(layer, field)
            self._begin(labelling, labelling.choices(classes_of(self.map.currentLayer())), {})

    def check_suspects(self) -> None:
        assessment = self._assessments.at(self.chooser.currentIndex()) or Assessment()
        suspects = assessment.get("suspects") or {}
        if "photo_fields" in assessment:
            self._check_photos(assessment["samples"]["layer"])
        elif not suspects.get("id"):
            self.status.setText(
                tr("This run doubts none of its training samples.")
                if suspects
                else tr("Train a model first.")
            )
        elif (
            not (layer := find_layer(suspects["layer"]))
            or layer.fields().lookupField(suspects["field"]) < 0
        ):
            self.status.setText(
                tr("Add “{0}” to the project first.").format(suspects["layer"]["name"])
            )
        else:
            known = _choices(assessment)
            names = {choice.code: choice.name for choice in known}
            guesses = zip(suspects["id"], suspects["predicted"], suspects["probability"])
            self.layers.setLayer(layer)
            self.field.setField(suspects["field"])
            review = Review(layer, suspects["field"], suspects["id"], suspects.get("name_field"))
            said = {i: f"{names.get(c, c)} ({p:.0%})" for i, c, p in guesses}
            self._begin(review, review.choices(known), said)

    def _check_photos(self, record: dict[str, Any]) -> None:
        if holds_photos(layer := find_layer(record)):
            self.layers.setLayer(layer)
            self.field.setField(FIELD)
            self.start()
        else:
            self.status.setText(tr("Add “{0}” to the project first.").format(record["name"]))

    def _name_button(self, row: int) -> None:
        photos = "photo_fields" in (self._assessments.at(row) or Assessment())
        self.suspects_button.setText(tr("Check photos") if photos else tr("Check suspects"))

    def _verifications(self, layer: Any) -> dict[int, Assessment]:
        """The open assessments that count this layer's photos, by row."""
        entries = (
            self._assessments.at(row) or Assessment() for row in range(self._assessments.rowCount())
        )
        found: dict[int, Assessment] = {}
        for row, entry in enumerate(entries):
            if "photo_fields" in entry and names_layer(entry["samples"]["layer"], layer):
                # An older run's file of the same name has been replaced by the newest one's.
                if any(entry["photo_fields"] == one["photo_fields"] for one in found.values()):
                    break
                found[row] = entry
        return found

    def stop(self) -> None:
        if self.review:
            self.review.layer.dataSourceChanged.disconnect(self.stop)
        self.review = None
        self.photo.hide()
        self.classes.offer([])
        self._spotlight.clear()
        self._spotlight.show_maps()

    def remove(self) -> None:
        QgsProject.instance().layersWillBeRemoved.disconnect(self._forget)
        self.stop()
        super().remove()

    def _begin(self, review: Review, choices: list[Choice], guesses: dict[int, str]) -> None:
        self.stop()
        if not review.ids:
            self.status.setText(tr("“{0}” has nothing to review.").format(review.layer.name()))
            return
        self.review, self._guesses = review, guesses
        review.layer.dataSourceChanged.connect(self.stop)  # its features are others now
        self.classes.offer(choices)
        self._show()

    def _do(self, step: Callable[[Review], None]) -> None:
        if self.review:
            try:
                step(self.review)
            except LandweaveError as error:
                self.status.setText(str(error))
            else:
                self._show()

    def _show(self) -> None:
        if not (review := self.review):
            return
        choices = self.classes.choices
        raster = None if isinstance(review, PhotoReview) else self.map.currentLayer()
        blind = self.blind.isChecked()
        choice = find_choice(choices, review.values[review.current])
        name = choice.name if choice else tr("no label")
        lines = [_place(review, name)]
        if isinstance(review, PhotoReview):
            lines = self._show_photo(review, blind)
        elif self._guesses:
            lines.append(tr("The model says {0}").format(self._guesses[review.current]))
        else:
            lines.append(tr("{0:,} labelled").format(review.labelled))
        if not blind and (value := value_under(raster, review.layer, review.current)) is not None:
            mapped = find_choice(classes_of(raster) or choices, value)
            lines.append(tr("The map says {0}").format(mapped.name if mapped else value))
        if review.layer.isEditable():
            lines.append(tr("Labels are saved with your other edits."))
        self.status.setText("\n".join(lines))
        self.classes.setFocus()
        self.classes.setCurrentRow(choices.index(choice) if choice else -1)
        if blind:
            self._spotlight.hide_maps(review.layer, raster)
        else:
            self._spotlight.show_maps()
        self._spotlight.show(review.layer, review.current)

    def _show_photo(self, review: PhotoReview, blind: bool) -> list[str]:
        """It also brings the assessments up to date. Gives the lines of the status."""
        self.photo.load(review.now("path") or "", review.now("preview"))
        self.photo.show()
        checked = review.values[review.current]
        lines = [
            _place(review, checked or tr("not checked")),
            tr("The model says {0}").format(review.now("class_name") or tr("nothing"))
            + (f" ({review.now('confidence'):.0%})" if review.now("confidence") else ""),
        ]
        if not blind and review.now("map_name"):
            lines.append(tr("The map says {0}").format(review.now("map_name")))
        for row, entry in self._verifications(review.layer).items():
            updated = corrected(entry, review)
            self._assessments.put(row, updated)
            share = headline(updated).estimate.percent
            lines.append(tr("{0}: {1} agree").format(updated["title"], share))
        return lines

    def _suggest(self, layer: Any) -> None:
        """The field and the map that go with a layer from “Draw a sample”."""
        self.stop()
        self.field.setLayer(layer)
        self.field.setField(FIELD if holds_photos(layer) else "reference")
        feature = next(layer.getFeatures(), None) if layer else None
        name = feature["map"] if feature and layer.fields().lookupField("map") >= 0 else None
        rasters = filter(None, map(self.map.layer, range(self.map.count())))
        matches = (
            r for r in rasters if name and (r.name() == name or r.source().endswith(str(name)))
        )
        self.map.setLayer(next(matches, None))

    def _add_class(self) -> None:
        prompt = tr("A name, or a code and a name, such as: 7 Wetland")
        text = (
            QInputDialog.getText(self, tr("Add a class"), prompt)[0].strip() if self.review else ""
        )
        if not (text and self.review):
            return
        choices = self.classes.choices
        added = new_choice(choices, text)
        if taken := find_choice(choices, added.name) or find_choice(choices, added.code):
            self.status.setText(tr("{0} is already class {1}.").format(taken.name, taken.code))
            return
        self.review.remember(added)
        self.classes.offer([*choices, added])
        self._show()

    def _forget(self, ids: list[str]) -> None:
        if self.review and self.review.layer.id() in ids:
            self.stop()


def _place(review: Review, name: str) -> str:
    return tr("{0:,} of {1:,}: {2}").format(review.position + 1, len(review.ids), name)


def _choices(assessment: Assessment) -> list[Choice]:
    return [Choice(c["code"], c["name"], c["colour"]) for c in assessment.get("classes", [])]
