"""These tests run inside the QGIS desktop: see tools/desktop.py."""

import sys

import pytest
from qgis import utils
from qgis.core import QgsProject
from qgis.PyQt.QtCore import QCoreApplication, QEvent
from qgis.PyQt.QtWidgets import QMessageBox


@pytest.fixture
def iface():
    return utils.iface


@pytest.fixture
def plugin():
    return utils.plugins["landweave"]


@pytest.fixture(autouse=True)
def clean_project_and_no_error_in_a_slot(monkeypatch):
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda *error: errors.append(error[1]))
    for kind in ("warning", "critical", "question"):  # nobody is there to answer one
        monkeypatch.setattr(QMessageBox, kind, lambda *texts: errors.append(AssertionError(texts)))
    yield
    for layer in QgsProject.instance().mapLayers().values():
        if layer.isEditable():
            layer.rollBack()
    QgsProject.instance().clear()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # as the event loop would
    if errors:
        raise errors[0]
