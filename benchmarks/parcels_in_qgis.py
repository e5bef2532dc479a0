"""Cutting and voting inside the QGIS desktop: `parcels_in_qgis ROADS BUILT_UP MAP`."""

import csv
import sys
from pathlib import Path

from in_qgis import seconds
from qgis import processing, utils
from qgis.core import QgsProperty, QgsVectorLayer

_WIDTHS = Path(__file__).resolve().parents[1] / "core/methods/parcels/tables/widths.csv"


def main(roads: str, land: str, classes: str) -> None:
    widths = ", ".join(f"'{name}', {width}" for name, width in list(csv.reader(_WIDTHS.open()))[1:])
    width = f"map_get(map({widths}), coalesce(highway, waterway))"
    ours, theirs = (str(Path(classes).with_name(name)) for name in ("ours.gpkg", "theirs.gpkg"))

    def native(name: str, **inputs: object) -> object:
        return processing.run(f"native:{name}", {"OUTPUT": "TEMPORARY_OUTPUT", **inputs})["OUTPUT"]

    def chain() -> None:
        lines = native(
            "extractbyexpression", INPUT=roads, EXPRESSION=f"{width} > 0 and tunnel is null"
        )
        streets = native(
            "buffer", INPUT=lines, DISTANCE=QgsProperty.fromExpression(f"{width} / 2"), SEGMENTS=2
        )
        blocks = native("difference", INPUT=land, OVERLAY=native("dissolve", INPUT=streets))
        native("multiparttosingleparts", INPUT=blocks, OUTPUT=theirs)

    def compare(name: str, inputs: dict[str, str], peer: float) -> None:
        own = seconds(lambda: processing.run(f"landweave:{name}", inputs), 2)
        print(f"  {name}, desktop: {own:.2f} s; QGIS {peer:.2f} s; {peer / own:.1f}x")

    utils.plugins["landweave"].provider.warm_up()
    # For ten cities the chain does not end within three minutes.
    peer = seconds(chain) if QgsVectorLayer(land).featureCount() == 1 else float("nan")
    compare("parcels", {"ROADS": roads, "BUILT_UP": land, "OUTPUT": ours}, peer)
    peer = seconds(
        lambda: native(
            "zonalhistogram", INPUT_RASTER=classes, RASTER_BAND=1, INPUT_VECTOR=ours, OUTPUT=theirs
        )
    )
    compare("vote", {"MAP": classes, "ZONES": ours, "OUTPUT": theirs}, peer)


if __name__ == "__main__":
    main(*sys.argv[1:])
