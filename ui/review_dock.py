"""Label a sample by keyboard, or check photos, or the training samples that a model doubts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsGeometry, QgsProject
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QInputDialog, QLineEdit, QPushButton

from ..algorithms.language import tr
from ..core.assess.schema import Assessment
from ..core.assess.views import headline
from ..core.catalogue.classes import LABELLER, NOTE, REFERENCE, UNSURE
from ..core.errors import LandweaveError
from .assessments import Assessments
from .dock import Dock, combo, label, row_of, tool
from .locating import bring_to_top, find_layer, zoom_to
from .photo_review import FIELD, PhotoReview, corrected, holds_photos, verifications
from .photo_view import PhotoView
from .review import (
    LONGEST_TEXT,
    Choice,
    Review,
    choices_for,
    coloured,
    find_choice,
    is_temporary,
    new_choice,
)
from .review_canvas import Spotlight, classes_of, colour_by_label, value_under
from .review_form import ReviewForm
from .review_interpreting import Interpretation, second_opinion, takes_remarks
from .review_keys import ClassList, KeyRelay
from .review_progress import Progress, announce
from .review_views import ViewsDock
from .saving import make_permanent


class ReviewDock(Dock):
    assessed = pyqtSignal(str)
    """When its Assess button has done: with the error, or with "" on success."""

    def __init__(self, iface: Any, assessments: Assessments) -> None:
        super().__init__(iface, "review", tr("Review Samples"))
        self._assessments = assessments
        self.spotlight = Spotlight(iface.mapCanvas())
        self.review: Review | None = None
        self._first: Review | None = None
        self._raster: Any = None
        self._guesses: dict[int, str] = {}
        self._assess_at_end = False
        self.form, self.classes, self.progress = ReviewForm(), ClassList(), Progress()
        self.layers, self.field, self.map = self.form.layers, self.form.field, self.form.map
        self.start_button = self.form.start_button
        keys = KeyRelay(self.classes)
        for widget in (iface.mapCanvas(), iface.layerTreeView()):
            widget.installEventFilter(keys)
        self.views = ViewsDock(iface, keys)
        self._build()
        self._connect()

    def _build(self) -> None:
        self.suspects_button = QPushButton(tr("Check suspects"))
        self.chooser = combo(tr("The run whose photos, or doubtful training samples, are checked"))
        self.chooser.setModel(self._assessments)
        self.form.layout().addRow(row_of(self.chooser, self.suspects_button))
        self.column.addWidget(self.form)
        self.blind = QCheckBox(tr("Hide the map's class"))
        self.blind.setChecked(True)
        self.add_row(
            self.blind,
            tool("mActionNewMap", tr("Dates side by side"), self.views.reveal),
            tool("symbologyAdd", tr("Add a class"), self._add_class),
        )
        self.photo = PhotoView()
        self.photo.hide()
        self.column.addWidget(self.photo, 3)
        self.status = label(tr("Choose a layer of samples, and start."))
        self.add_row(
            self.status,
            tool("mActionArrowLeft", tr("Previous"), lambda: self.classes.moved.emit(-1)),
            tool("mActionArrowRight", tr("Next"), lambda: self.classes.moved.emit(1)),
            tool("mActionDoubleArrowRight", tr("Next unlabelled (N)"), self.classes.skipped.emit),
            tool("mActionUndo", tr("Undo"), self.classes.undone.emit),
        )
        self.column.addWidget(self.classes, 2)
        self.unsure, self.note = QCheckBox(tr("Unsure (U)")), QLineEdit()
        self.note.setPlaceholderText(tr("Note (T)"))
        self.note.setMaxLength(LONGEST_TEXT)
        self.add_row(self.unsure, self.note, wide=1)
        self._show_remarks()
        keys = tr("Digits label, arrows move, N finds the next unlabelled, Backspace undoes.")
        self.column.addWidget(label(keys))
        self.column.addWidget(self.progress)

    def _connect(self) -> None:
        self.start_button.clicked.connect(self.start)
        self.suspects_button.clicked.connect(self.check_suspects)
        self.layers.layerChanged.connect(self.stop)
        self.map.activated.connect(self._start_again)
        self.blind.toggled.connect(self._show)
        self.progress.target.valueChanged.connect(self._show)
        self.progress.assessed.connect(self._assessed)
        self.classes.chosen.connect(lambda choice: self._step(lambda r: r.label(choice)))
        self.classes.moved.connect(lambda steps: self._step(lambda r: r.move(steps)))
        self.classes.skipped.connect(lambda: self._step(Review.next_open))
        self.classes.undone.connect(lambda: self._do(Review.undo))
        self.classes.doubted.connect(self.unsure.click)
        self.classes.noted.connect(self.note.setFocus)
        self.unsure.clicked.connect(lambda: self._do(Interpretation.doubt))
        self.note.editingFinished.connect(self._save_note)
        self.note.returnPressed.connect(self.classes.setFocus)
        self.chooser.currentIndexChanged.connect(self._name_button)
        self._name_button(self.chooser.currentIndex())
        self.closed.connect(self.stop)
        QgsProject.instance().layersWillBeRemoved.connect(self._forget)

    def check(self, sample: Any, mapped: Any) -> None:
        """Review a drawn sample of a map, and assess the map after the last label."""
        self.layers.setLayer(sample)
        self.field.setField(REFERENCE)
        self.map.setLayer(mapped)
        self.form.second.setChecked(False)
        self.blind.setChecked(True)
        self.reveal()
        self.start()
        self._assess_at_end = self.review is not None

    def start(self) -> None:
        layer = self.layers.currentLayer()
        field = self.field.currentField()
        if not (layer and field):
            self.status.setText(tr("Choose a layer of samples, and the field for their labels."))
            return
        verified = verifications(self._assessments, layer)
        for assessment in verified.values():  # it may be about to move to another file
            assessment["samples"]["layer"]["id"] = layer.id()
        self.stop()
        if is_temporary(layer) and not make_permanent(layer, self):
            self.status.setText(
                tr("This layer is temporary. Save it to a file, or labels would be lost.")
            )
        elif holds_photos(layer) and field == FIELD:
            review = PhotoReview(layer)
            known = _choices(next(iter(verified.values()))) if verified else []
            self._begin(review, choices_for(review.values, review.classes(known)), {})
        else:
            try:
                self._start_labelling(layer, field)
            except LandweaveError as error:
                self.status.setText(str(error))

    def _start_again(self) -> None:
        if isinstance(self.review, Interpretation):
            self.start()

    def _start_labelling(self, layer: Any, field: str) -> None:
        who, raster = self.form.interpreter(), self.map.currentLayer()
        remarks = takes_remarks(layer, field)
        first = review = Interpretation(layer, field, who) if remarks else Review(layer, field)
        choices = first.choices(classes_of(raster))
        if self.form.second.isChecked():
            review = second_opinion(first, who, self.form.share.value() / 100)
            choices = review.choices(choices)
        self._begin(review, choices, {})
        if self.review:
            self._first = first if review is not first else None
            self.progress.follow(first, raster)
            colour_by_label(review, choices)
            self._show()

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

    def stop(self) -> None:
        if self.review:
            self._save_note()
            self.review.layer.dataSourceChanged.disconnect(self.stop)
            self.status.setText(tr("Choose a layer of samples, and start."))
        if self._first:  # after a second opinion, the labels that count show again
            colour_by_label(self._first, self.classes.choices)
        self.review = self._first = self._raster = None
        self._assess_at_end = False
        self.progress.follow(None)
        self.form.setCollapsed(False)
        self.photo.hide()
        self.views.end()
        self.classes.offer([])
        self._show_remarks()
        self.spotlight.clear()
        self.spotlight.show_maps()

    def remove(self) -> None:
        QgsProject.instance().layersWillBeRemoved.disconnect(self._forget)
        self.progress.abandon()
        self.stop()
        self.views.remove()
        super().remove()

    def _begin(self, review: Review, choices: list[Choice], guesses: dict[int, str]) -> None:
        self.stop()
        if not review.ids:
            self.status.setText(tr("“{0}” has nothing to review.").format(review.layer.name()))
            return
        self.review, self._guesses = review, guesses
        review.layer.dataSourceChanged.connect(self.stop)  # its features are others now
        self.form.setCollapsed(True)
        self.classes.offer(choices)
        bring_to_top(review.layer)
        if not isinstance(review, PhotoReview):
            self._raster = self.map.currentLayer()
            self.views.begin(self._raster)
        self._show()

    def _step(self, step: Callable[[Review], None]) -> None:
        """Label or move, and assess if that ends a check."""
        self._do(step)
        if self._assess_at_end and self.review and self.review.finished:
            self._assess_at_end = False
            self.progress.assess()

    def _assessed(self, error: str) -> None:
        """End a review that is complete, which gives the map back."""
        if not error:
            if self.progress.report:
                announce(self.progress.report, self.iface.messageBar())
            if self._raster and self.review and self.review.finished:
                whole = QgsGeometry.fromRect(self._raster.extent())
                zoom_to(self.iface.mapCanvas(), whole, self._raster.crs(), keep_scale=True)
                self.stop()
            else:
                self.progress.refresh(self.classes.choices, blind=self.blind.isChecked())
        self.assessed.emit(error)

    def _do(self, step: Callable[[Any], None]) -> None:
        if self.review and self._save_note():
            try:
                step(self.review)
            except LandweaveError as error:
                self._show_remarks()
                self.status.setText(str(error))
            else:
                self._show()

    def _save_note(self) -> bool:
        """Save a note that was typed, before its point is left. False if that fails."""
        if isinstance(self.review, Interpretation) and self.note.isModified():
            self.note.setModified(False)
            try:
                self.review.annotate(self.note.text())
            except LandweaveError as error:
                self.status.setText(str(error))
                return False
        return True

    def _show(self) -> None:
        if not (review := self.review):
            return
        choices, blind = self.classes.choices, self.blind.isChecked()
        choice = find_choice(choices, review.values[review.current])
        if isinstance(review, PhotoReview):
            lines = self._show_photo(review, blind)
        else:
            lines = self._describe(review, choice, blind)
        if review.layer.isEditable():
            lines.append(tr("Labels are saved with your other edits."))
        self.status.setText("\n".join(lines))
        self._show_remarks()
        self.progress.refresh(choices, blind=blind)
        self.classes.setFocus()
        self.classes.setCurrentRow(choices.index(choice) if choice else -1)
        if blind:
            self.spotlight.hide_maps(review.layer, self._raster)
        else:
            self.spotlight.show_maps()
        outline = self.spotlight.show(review.layer, review.current, self._raster)
        self.views.show_sample(review.layer, review.current, *outline)

    def _describe(self, review: Review, choice: Choice | None, blind: bool) -> list[str]:
        """Give the lines of the status for a sample."""
        lines = [_place(review, choice.name if choice else tr("no label"))]
        if self._guesses:
            lines.append(tr("The model says {0}").format(self._guesses[review.current]))
        elif isinstance(review, Interpretation):
            lines.append(tr("{0:,} labelled, {1:,} unsure").format(review.labelled, review.unsure))
            if review.remark(UNSURE) and not choice:
                lines.append(tr("Give your best guess, or press N."))
            elif review.remark(LABELLER) not in (None, review.who):
                lines.append(tr("Labelled by {0}").format(review.remark(LABELLER)))
        else:
            lines.append(tr("{0:,} labelled").format(review.labelled))
        value = None if blind else value_under(self._raster, review.layer, review.current)
        if value is not None:
            mapped = find_choice(classes_of(self._raster) or self.classes.choices, value)
            lines.append(tr("The map says {0}").format(mapped.name if mapped else value))
        return lines

    def _show_remarks(self) -> None:
        review = self.review if isinstance(self.review, Interpretation) else None
        self.unsure.setChecked(bool(review and review.remark(UNSURE)))
        self.note.setText(str((review and review.remark(NOTE)) or ""))
        for widget in (self.unsure, self.note):
            widget.setEnabled(review is not None)
            widget.setVisible(review is not None)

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
        for row, entry in verifications(self._assessments, review.layer).items():
            updated = corrected(entry, review)
            self._assessments.put(row, updated)
            share = headline(updated).estimate.percent
            lines.append(tr("{0}: {1} agree").format(updated["title"], share))
        return lines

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
        self.classes.offer(coloured([*choices, added]))
        if not (self._guesses or isinstance(self.review, PhotoReview)):
            colour_by_label(self.review, self.classes.choices)
        self._show()

    def _forget(self, ids: list[str]) -> None:
        used = (self.review.layer, self._raster) if self.review else ()
        if any(layer and layer.id() in ids for layer in used):
            self.progress.abandon()
            self.stop()


def _place(review: Review, name: str) -> str:
    return tr("{0:,} of {1:,}: {2}").format(review.position + 1, len(review.ids), name)


def _choices(assessment: Assessment) -> list[Choice]:
    return [Choice(c["code"], c["name"], c["colour"]) for c in assessment.get("classes", [])]
