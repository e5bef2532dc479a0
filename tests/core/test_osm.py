"""OpenStreetMap files as Overpass and JOSM write them, and towns anywhere on the globe."""

from pathlib import Path

import numpy as np
import pyogrio
import pyproj
import pytest
import shapely
from making import NORTH, UTM, WEST, refused, vector

import landweave
from landweave.core.catalogue import Layer
from landweave.core.vector.osm import read_osm

QUIET = landweave.Feedback(len, len)
STREET = {"highway": "residential"}
RING = [(50, 50), (250, 50), (250, 250), (50, 250), (50, 50)]
ACROSS = [(-100, 150), (400, 150)]


def osm(ways, order="{nodes}{ways}", sign=1, origin=(UTM, WEST, NORTH)):
    """A file of ways: corners in metres, tags, and maybe more attributes."""
    crs, west, south = origin
    nodes, text = {}, []
    for number, (corners, tags, *more) in enumerate(ways, 1):
        ends = "".join(f'<nd ref="{sign * nodes.setdefault(c, len(nodes) + 1)}"/>' for c in corners)
        tagged = "".join(f"<tag k={k!r} v={v!r}/>" for k, v in tags.items())
        text.append(f'<way id="{sign * number}" {" ".join(more)}>{ends}{tagged}</way>\n')
    to_degrees = pyproj.Transformer.from_crs(crs, 4326, always_xy=True)
    places = zip(*to_degrees.transform(*np.add(list(nodes), (west, south)).T), strict=True)
    listed = [
        f'<node id="{sign * n}" lon="{x:.7f}" lat="{y:.7f}"/>\n'
        for n, (x, y) in enumerate(places, 1)
    ]
    body = order.format(nodes="".join(listed), ways="".join(text))
    Path("town.osm").write_text(f'<?xml version="1.0"?>\n<osm version="0.6">\n{body}</osm>')
    return "town.osm"


def hectares(file, origin=(UTM, WEST, NORTH), **more):
    """Of each parcel that the file cuts from a square of 300 m, from small to large."""
    crs, west, south = origin
    land = vector("land.gpkg", [shapely.box(west, south, west + 300, south + 300)], crs)
    landweave.parcels(OSM=file, BUILT_UP=land, OUTPUT="parcels.gpkg", **more)
    return sorted(pyogrio.raw.read("parcels.gpkg", columns=["area_ha"])[3][0])


def test_80_000_ways_before_their_nodes_are_all_read():
    ways = [([(n % 300, n // 300), (n % 300 + 1, n // 300)], STREET) for n in range(80_000)]
    file = Layer.at(osm(ways, "{ways}{nodes}"))
    assert len(read_osm(file, ["lines"], None, 1, QUIET)["lines"].ids) == 80_000
    assert pyogrio.get_gdal_config_option("OSM_CONFIG_FILE") is None


def test_repeated_nodes_and_ways_count_once():
    file = Layer.at(osm([(ACROSS, STREET)], "{nodes}{ways}{nodes}{ways}<remark>done</remark>"))
    assert len(read_osm(file, ["lines"], None, 1, QUIET)["lines"].ids) == 1


def test_a_pbf_file_whose_blocks_are_out_of_order_is_read_whole(data):
    from landweave.core.vector.osm_order import _blocks

    real = data / "las-palmas" / "city.osm.pbf"
    content = real.read_bytes()
    starts, ranks = _blocks(content)
    assert set(ranks) == {0, 1, 2, 3}
    head, *blocks = (content[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True))
    Path("turned.osm.pbf").write_bytes(head + b"".join(reversed(blocks)))
    expected, found = (
        read_osm(Layer.at(str(path)), ["multipolygons"], None, 1, QUIET)["multipolygons"]
        for path in (real, "turned.osm.pbf")
    )
    assert len(found.ids) == len(expected.ids)


ISLAND = (
    '{nodes}{ways}<relation id="1"><member type="way" ref="1" role="outer"/>'
    '<tag k="type" v="multipolygon"/><tag k="place" v="island"/></relation>'
)


@pytest.mark.parametrize("order", ["{nodes}{ways}", ISLAND])
def test_a_closed_coastline_cuts_off_the_sea(order):
    file = osm([(RING, {"natural": "coastline"}), (ACROSS, STREET)], order)
    assert hectares(file) == pytest.approx([1.98 * 0.955] * 2, abs=0.002)


def test_a_ring_road_that_is_also_a_boundary_cuts_and_a_park_does_not():
    park = [(100, 100), (150, 100), (150, 150), (100, 100)], {"leisure": "park"}
    file = osm([(RING, STREET | {"boundary": "administrative"}), park])
    assert hectares(file) == pytest.approx([1.93**2, 9 - 2.07**2], abs=0.003)
    assert len(hectares(file, ROAD_FIELD="highway")) == 2


@pytest.mark.parametrize("mark", ["action='delete'", 'visible="false"'])
def test_ways_that_were_deleted_in_josm_do_not_cut(mark):
    file = osm([(RING, STREET, mark), (ACROSS, STREET, "action='modify'")], sign=-1)
    assert hectares(file) == pytest.approx([3 * 1.465] * 2, abs=0.002)


def test_a_cut_off_file_is_refused():
    file = Path(osm([(ACROSS, STREET)]))
    file.write_bytes(file.read_bytes()[:-30])
    refused("parcels", "town.osm", "incomplete", OSM=str(file), OUTPUT="parcels.gpkg")


def test_a_town_across_180_degrees_is_cut_like_any_other():
    x, y = pyproj.Transformer.from_crs(4326, 32760, always_xy=True).transform(180, -16.8)
    origin = "EPSG:32760", x - 150, y
    # OpenStreetMap splits its ways at 180 degrees.
    file = osm([([(c, -100), (c, 400)], STREET) for c in (100, 200)], origin=origin)
    world = [shapely.box(-180, -30, -90, 0), shapely.box(90, -30, 180, 0), shapely.box(-9, 0, 9, 9)]
    found = hectares(file, origin, MASK=vector("world.gpkg", world, "EPSG:4326"))
    assert found == pytest.approx([3 * 0.93, 3 * 0.965, 3 * 0.965], abs=0.01)
