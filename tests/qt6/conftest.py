"""PyQt6 under the names that QGIS 4 gives it. QGIS's own classes are empty stand-ins."""

import os
import sys
from types import ModuleType

import pytest
from PyQt6 import QtCore, QtGui, QtNetwork, QtWidgets, QtXml, sip


class _Anything(type(QtCore.QObject)):
    def __getattr__(cls, name):
        return _stand_in(name)


def _stand_in(name):
    if name.startswith("__"):
        raise AttributeError(name)
    return _Anything(name, (QtCore.QObject,), {})


_PROCESSING = ("processing", "processing.gui", "processing.gui.wrappers")
for _name in ("qgis", "qgis.core", "qgis.gui", "qgis.utils", "qgis.PyQt", *_PROCESSING):
    sys.modules[_name] = ModuleType(_name)
    sys.modules[_name].__getattr__ = _stand_in
for _module in (QtCore, QtGui, QtNetwork, QtWidgets, QtXml, sip):
    sys.modules[_module.__name__.replace("PyQt6", "qgis.PyQt")] = _module
# QGIS offers these where Qt 5 had them.
QtWidgets.QAction, QtWidgets.QShortcut = QtGui.QAction, QtGui.QShortcut


@pytest.fixture(scope="session")
def application():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    return QtWidgets.QApplication([])


@pytest.fixture(autouse=True)
def no_error_in_a_slot(application, monkeypatch):
    """Qt calls our methods, so their errors do not reach a test by themselves."""
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: errors.append(error))
    yield
    if errors:
        raise errors[0]
