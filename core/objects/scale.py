"""Trials on a few windows: which scale suits an image, and how far its objects then reach."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..features.pixel_sample import PixelSample
from ..feedback import Feedback
from ..parallel import thread_map
from ..raster.grid import Window
from .colours import Colours
from .merging import BOTTOM, COLOUR, LEFT, PIXELS, RIGHT, TOP, Criterion, Graph

_SIDE, _WINDOWS = 256, 6
_SCALES = (5, 7, 10, 14, 20, 28, 40, 56, 80, 110)
_LEAST_PIXELS, _FEWEST_OBJECTS = 20, 100
_AS_GOOD = 0.01


class Trial(NamedTuple):
    scale: float
    reach: int
    """The longer side of the objects, for all but 1% of the area."""


def try_out(
    colours: Colours,
    pixel_sample: PixelSample,
    criterion: Criterion,
    voters: float | None,
    threads: int,
    feedback: Feedback,
) -> Trial:
    """Segment a few windows, to settle the scale and see how long objects get.

    A scale of 0 is chosen: the finest that is as good as any by the score of Böck et al. 2017.

    For a vote it is halved, since an object that joins two covers costs more than one that
    splits a cover. But an object must hold a few of the `voters`, which are that many pixels wide.
    """
    grid = colours.stack.grid
    scales = [criterion.scale] if criterion.scale else _SCALES
    cells = dict.fromkeys(
        zip(*(at // _SIDE * _SIDE for at in pixel_sample.some(1000)), strict=True)
    )
    boxes = [Window(int(row), int(col), _SIDE, _SIDE).clip(grid.window) for row, col in cells][
        :_WINDOWS
    ]

    def grow(window: Window) -> list[Graph]:
        graph, steps = Graph.of_pixels(*colours.read(window)), []
        for scale in scales:
            graph = graph.merged(criterion._replace(scale=scale))[0]
            steps.append(Graph(graph.regions.copy(), graph.edges.copy()))
        return steps

    graphs = [
        _together(step) for step in zip(*thread_map(grow, boxes, threads, feedback), strict=True)
    ]
    counts = np.array([len(graph.regions) for graph in graphs])
    if not counts[0]:
        return Trial(scales[0], 0)
    sizes = graphs[0].regions[:, PIXELS].sum() / counts
    fit = (sizes >= _LEAST_PIXELS) & (counts >= _FEWEST_OBJECTS)
    scores = np.array(
        [_score(graph) if is_fit else np.inf for graph, is_fit in zip(graphs, fit, strict=True)]
    )
    chosen = (
        int(np.argmax(scores <= scores.min() + _AS_GOOD)) if fit.any() else min(2, len(scales) - 1)
    )
    if voters:
        chosen = min(max(chosen - 2, int(np.searchsorted(sizes, 3 * voters**2))), len(scales) - 1)
    regions = graphs[chosen].regions
    sides = np.maximum(regions[:, BOTTOM] - regions[:, TOP], regions[:, RIGHT] - regions[:, LEFT])
    return Trial(
        scales[chosen],
        int(np.quantile(sides, 0.99, weights=regions[:, PIXELS], method="inverted_cdf")),
    )


def _together(graphs: tuple[Graph, ...]) -> Graph:
    starts = np.cumsum([0, *(len(graph.regions) for graph in graphs)])
    edges = [
        graph.edges + np.array([start, start, 0])
        for graph, start in zip(graphs, starts, strict=False)
    ]
    return Graph(np.concatenate([graph.regions for graph in graphs]), np.concatenate(edges))


def _score(graph: Graph) -> float:
    """Add the share of the variance within objects to how alike neighbours are (Moran's I)."""
    pixels: Array = graph.regions[:, PIXELS]
    means, squares = np.split(graph.regions[:, COLOUR:].astype(float), 2, axis=1)
    within = squares.sum(axis=0)
    total = within + pixels @ (means - np.average(means, 0, pixels)) ** 2
    centred = means - means.mean(axis=0)
    edges = graph.edges[graph.edges[:, 2] > 0]
    alike = (centred[edges[:, 0]] * centred[edges[:, 1]]).sum(axis=0) / max(len(edges), 1)
    return float(np.mean(within / (total + 1e-9) + (alike / (centred.var(axis=0) + 1e-9) + 1) / 2))
