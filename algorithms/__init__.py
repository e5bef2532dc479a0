"""The QGIS side: Processing algorithms that hand their jobs to the engine."""
