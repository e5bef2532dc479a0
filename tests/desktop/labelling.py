"""A user of the live dock, with a mouse and a keyboard."""

from driving import wait_for
from qgis import utils
from qgis.core import QgsPointXY
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QDockWidget

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN = Qt.KeyboardModifier.NoModifier


class User:
    """Places are x and y in the canvas's CRS."""

    def __init__(self):
        window = utils.iface.mainWindow()
        window.setStyleSheet("* { font-size: 9pt; }")
        for dock in window.findChildren(QDockWidget):
            dock.setVisible(dock.objectName() == "Layers")
        window.resize(1366, 700)  # a screen of 768, less its task bar and the window's title
        self.desktop = utils.plugins["landweave"].desktop
        self.canvas = utils.iface.mapCanvas()

    @property
    def dock(self):
        return self.desktop.live

    @property
    def session(self):
        return self.dock.session

    @property
    def status(self):
        return self.dock.status.text()

    def open_dock(self):
        self.press(utils.iface.pluginToolBar().widgetForAction(self.desktop.make_a_map))
        QTest.qWait(50)

    def press(self, button):
        assert button.isVisible() and button.isEnabled(), self.status
        QTest.mouseClick(button, LEFT)

    def turn_to(self, page):
        QTest.mouseClick(self.dock.steps, LEFT, pos=self.dock.steps.tabRect(page).center())

    def tick(self, row):
        images = self.dock.images.list
        box = images.visualItemRect(images.item(row))
        QTest.mouseClick(images.viewport(), LEFT, pos=QPoint(box.left() + 10, box.center().y()))
        QTest.qWait(10)

    def add_classes(self, *names):
        self.wait(lambda: self.session.pixels)
        for name in names:
            QTest.keyClicks(self.dock.classes.new_class, name)
            QTest.keyClick(self.dock.classes.new_class, Qt.Key.Key_Return)

    def keys(self, text):
        QTest.keyClicks(self.canvas, text)

    def undo(self):
        QTest.keyClick(self.canvas, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)

    def on_screen(self, place):
        return (
            self.canvas.getCoordinateTransform().transform(QgsPointXY(*place)).toQPointF().toPoint()
        )

    def click(self, place, button=LEFT):
        QTest.mouseClick(self.canvas.viewport(), button, pos=self.on_screen(place))

    def move(self, place, held=LEFT):
        at = QPointF(self.on_screen(place))
        event = QMouseEvent(QEvent.Type.MouseMove, at, Qt.MouseButton.NoButton, held, PLAIN)
        QApplication.sendEvent(self.canvas.viewport(), event)

    def drag(self, *places):
        QTest.mousePress(self.canvas.viewport(), LEFT, pos=self.on_screen(places[0]))
        for place in places[1:]:
            self.move(place)
        QTest.mouseRelease(self.canvas.viewport(), LEFT, pos=self.on_screen(places[-1]))

    def wait(self, condition):
        """Wait for something, unless the dock says why it will not come."""
        wait_for(lambda: condition() or self.session.fault or self.session.problem)
        assert condition(), self.status

    def wait_for_preview(self):
        self.wait(lambda: self.session.is_current)
        return self.session.overlay.frame

    def wait_for_job(self):
        self.wait(lambda: self.session.job)
        self.wait(lambda: not self.session.job)
        assert not self.session.problem

    def wait_for_place(self):
        """Give the place that "Where next" has gone to."""
        self.wait(lambda: "yellow square" in self.status)
        return self.canvas.center()
