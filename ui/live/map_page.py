"""The last step: the map in its file, its corrections and its accuracy."""

from __future__ import annotations

import html

from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QLabel

from ...algorithms.language import tr
from ...core.assess.views import headline
from ...core.errors import LandweaveError
from .delivery import CHECK_POINTS, MAP, MAP_REPORT, Delivery
from .session import Session
from .widgets import Page, stress


class MapPage(Page):
    def __init__(self, session: Session, delivery: Delivery) -> None:
        super().__init__(session)
        self._delivery = delivery
        self.result = QLabel(wordWrap=True, alignment=Qt.AlignmentFlag.AlignCenter)
        self.result.setTextFormat(Qt.TextFormat.RichText)
        self.result.linkActivated.connect(lambda link: self.reporting(lambda: self._follow(link))())
        self.column.addWidget(self.result, 1)
        tip = tr("Paint over its errors. Corrections are kept, and go into every later map.")
        self.correct_button = self.button(tr("Correct by hand"), lambda: None, tip)
        self.correct_button.setCheckable(True)
        self.again_button = self.button(tr("Make it again"), delivery.make)
        self.apply_button = self.button(tr("Apply the corrections"), self._apply)
        tip = tr("Label {0} random points, to learn how good the map really is").format(
            CHECK_POINTS
        )
        self.check_button = self.button(tr("Check it"), delivery.check, tip)
        for button in (
            self.correct_button,
            self.again_button,
            self.apply_button,
            self.check_button,
        ):
            self.column.addWidget(stress(button, False))

    @property
    def correcting(self) -> bool:
        return bool(self.correct_button.isChecked())

    @property
    def prompt(self) -> str:
        work = self.session.work
        if self.correcting:
            return tr("Choose the right class, and paint over the error.")
        if work.outdated:
            return tr("The labels or images have changed since this map was made.")
        if work.uncorrected:
            return tr("The newest corrections are not in the map yet.")
        return tr("The map is made and checked.") if work.checked else tr("The map is made.")

    def refresh(self) -> None:
        session, work = self.session, self.session.work
        is_free = not session.job
        checked, drawn = self._delivery.progress()
        self.correct_button.setText(
            tr("Stop correcting") if self.correcting else tr("Correct by hand")
        )
        self.result.setVisible(not self.correcting)
        self.result.setText(self._in_words())
        self.again_button.setVisible(work.outdated and not self.correcting)
        self.again_button.setEnabled(is_free and bool(session.pixels and session.samples))
        self.apply_button.setVisible(work.uncorrected)
        self.apply_button.setEnabled(is_free)
        is_done = work.checked and checked == drawn
        self.check_button.setVisible(not (is_done or work.uncorrected or self.correcting))
        self.check_button.setEnabled(is_free)
        under_way = tr("Go on checking: {0} of {1}").format(checked, drawn)
        self.check_button.setText(under_way if checked < drawn else tr("Check it"))
        stress(self.again_button)
        stress(self.apply_button, self.correcting or not work.outdated)
        stress(self.check_button, not work.outdated)

    def _apply(self) -> None:
        self._delivery.correct()
        self.correct_button.setChecked(False)

    def _in_words(self) -> str:
        links = {"folder": tr("Folder"), "report": tr("Report")}
        try:
            accuracy = self._delivery.accuracy()
        except LandweaveError as error:
            return html.escape(str(error))
        if accuracy:
            top = headline(accuracy, tr)
            count = sum(map(sum, accuracy["matrix"]))
            figure, lines = (
                top.estimate.percent,
                [
                    top.label,
                    tr("95% interval: {0}").format(top.estimate.range),
                    tr("From {0} random points").format(count),
                ],
            )
            links.update(details=tr("By class"), again=tr("New points"))
        else:
            figure, lines = "?", [tr("Its accuracy is not known until it is checked.")]
        anchors = " &nbsp; ".join(f'<a href="{k}">{html.escape(v)}</a>' for k, v in links.items())
        text = "<br>".join(map(html.escape, lines))
        return f'<p style="font-size:28pt"><b>{figure}</b></p><p>{text}</p><p>{anchors}</p>'

    def _follow(self, link: str) -> None:
        delivery = self._delivery
        steps = {"details": delivery.show_details, "again": delivery.draw_points}
        if link in steps:
            steps[link]()
            return
        report = self.session.work.report if self.session.work.checked else MAP_REPORT
        if not (path := delivery.file(MAP if link == "folder" else report)):
            raise LandweaveError(tr("That file is gone: make the map again."))
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(path.parent if link == "folder" else path)))
