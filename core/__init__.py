"""The computation. Nothing here imports Qt or QGIS."""
