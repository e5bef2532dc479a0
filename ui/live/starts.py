"""Ways to start other than with empty hands: a class list, samples, clusters or a map."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsProcessingUtils, QgsRasterLayer, QgsVectorLayer

from ...algorithms.language import tr
from .classes import LabelClass, as_text, styled_classes
from .guides import ClusterNaming
from .labels import CLASS
from .session import Session
from .work import add_layer, find, free_path

_POINTS_OF_A_CLUSTER = 15


def load_class_list(session: Session, source: str) -> None:
    """`source` is a file, or the name of a built-in legend."""

    def add(classes: list[list[str]]) -> None:
        session.own_samples().include(LabelClass(*one) for one in classes)

    session.ask("class_list", add, source=source)


def continue_layer(session: Session, layer: Any, field: str) -> None:
    """Make a layer the samples. Its classes get the names and colours that a map would have."""
    layer_id = layer.id()

    def adopt(found: dict[str, Any]) -> None:
        if layer := find(layer_id):
            classes = {one.value: one for one in styled_classes(layer, field) or []}
            classes.update((one[0], LabelClass(*one)) for one in found["classes"])
            samples = session.use_samples(layer, field, found["name_field"])
            samples.set_classes(list(classes.values()))

    if layer.featureCount():
        session.ask("classes", adopt, layer=layer, field=field)
    else:
        adopt({"classes": [], "name_field": ""})


def start_from_map(session: Session, existing: Any) -> None:
    """Add labels drawn from a map, in its classes."""
    path = QgsProcessingUtils.generateTempFilename("samples.gpkg")

    def add(found: dict[str, Any]) -> None:
        drawn, offered = QgsVectorLayer(path), [LabelClass(*one) for one in found["classes"]]
        own = dict(zip((one.value for one in offered), session.own_samples().include(offered)))
        points = [(f.geometry(), own[as_text(f[CLASS])]) for f in drawn.getFeatures()]
        session.label_points(points, drawn.crs(), "map")

    session.require_pixels()
    session.run(
        tr("Drawing samples from the map…"),
        "samplesfrommap",
        {**session.work.inputs(), "MAP": existing, "OUTPUT": path},
        lambda: session.ask("classes", add, layer=path, field=CLASS),
    )


def start_from_clusters(session: Session, guide: Callable[[ClusterNaming], object]) -> None:
    samples, inputs = session.own_samples().layer.id(), session.work.inputs()
    clusters = str(free_path(session.work.folder() / "clusters.tif"))
    points = QgsProcessingUtils.generateTempFilename("points.gpkg")
    activity = tr("Finding clusters…")

    def name() -> None:
        shown = add_layer(QgsRasterLayer(clusters, tr("Clusters")), under=find(samples))
        guide(ClusterNaming(session, shown, QgsVectorLayer(points)))

    def draw() -> None:
        more = {"MAP": clusters, "PER_CLASS": _POINTS_OF_A_CLUSTER, "OUTPUT": points}
        session.run(activity, "samplesfrommap", {**session.work.inputs(), **more}, name)

    session.run(activity, "cluster", {**inputs, "OUTPUT": clusters}, draw)
