"""Move a temporary layer into a file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsDataProvider, QgsProject, QgsVectorFileWriter
from qgis.PyQt.QtWidgets import QFileDialog

from ..algorithms.language import tr


def make_permanent(layer: Any, parent: Any) -> bool:
    """Ask for a GeoPackage, and let the layer read from there. False if it stays temporary."""
    title = tr("Save the sample, so that its labels are kept")
    chosen = QFileDialog.getSaveFileName(parent, title, "sample.gpkg", tr("GeoPackage (*.gpkg)"))[0]
    if not chosen or layer.isEditable():
        return False
    path = Path(chosen if chosen.lower().endswith(".gpkg") else f"{chosen}.gpkg")
    if path.exists() and str(path) != str(Path(chosen)):  # the dialog asked about another name
        return False
    options = QgsVectorFileWriter.SaveVectorOptions()
    transforms = QgsProject.instance().transformContext()
    error = QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(path), transforms, options)[0]
    if error != QgsVectorFileWriter.WriterError.NoError:
        return False
    layer.setDataSource(str(path), layer.name(), "ogr", QgsDataProvider.ProviderOptions())
    return bool(layer.isValid())
