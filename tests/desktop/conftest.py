"""These tests run inside the QGIS desktop: see tools/desktop.py."""

import sys

import pytest
from qgis import utils
from qgis.core import QgsProject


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
    yield
    for layer in QgsProject.instance().mapLayers().values():
        if layer.isEditable():
            layer.rollBack()
    QgsProject.instance().clear()
    if errors:
        raise errors[0]
