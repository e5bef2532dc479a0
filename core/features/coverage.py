"""Where a stack's bands have data: which share their gaps, and which the samples saw."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Array, Mask, interleave_groups
from ..feedback import Feedback
from .pixel_sample import PixelSample
from .pixels import features_at
from .recipe import Features
from .stack import ELEVATION, Stack

_WINDOWS = 64
_FEW = 16  # samples
_SAME_GAPS = 0.001  # of the pixels, in which two bands may differ


def split_by_gaps(stack: Stack, threads: int, feedback: Feedback) -> Stack:
    """Make a scene of each set of bands with gaps of its own, such as a thermal band."""
    if len(stack.scenes) == len(stack.bands):
        return stack
    images = [entry for entry in stack.entries if entry[0] != ELEVATION]
    apart = [(replace(band, scene=n), source, at) for n, (band, source, at) in enumerate(images)]
    pixel_sample = PixelSample.take(Stack(stack.grid, apart), threads, feedback, _WINDOWS)
    patterns: list[tuple[int | None, Mask]] = []
    entries = []
    for band, source, at in images:
        gaps = np.isnan(pixel_sample.layers[band.label])
        alike = (
            scene
            for scene, (view, pattern) in enumerate(patterns)
            if view == band.view and (pattern != gaps).mean() <= _SAME_GAPS
        )
        scene = next(alike, len(patterns))
        if scene == len(patterns):
            patterns.append((band.view, gaps))
        entries.append((replace(band, scene=scene), source, at))
    return Stack(stack.grid, entries + stack.entries[len(images) :], stack.table)


def unseen_scenes(
    stack: Stack, rows: Array, cols: Array, labels: Array, threads: int, feedback: Feedback
) -> list[int]:
    """Find the scenes on which no two classes were sampled. A model can learn nothing of them.

    A few samples mostly show that there are none, and reading at all may take the whole image.
    """
    few = interleave_groups(labels, np.arange(len(labels)), 0)[:_FEW]
    clear = clear_scenes(stack, rows[few], cols[few], threads, feedback.silent())
    if all(len(np.unique(labels[few][own])) > 1 for own in clear):
        return []
    return unseen_among(stack, clear_scenes(stack, rows, cols, threads, feedback), labels)


def clear_scenes(stack: Stack, rows: Array, cols: Array, threads: int, feedback: Feedback) -> Mask:
    """Find which scenes have data at some pixels, in the shape (scenes, pixels)."""
    scenes = [scene for scene in stack.scenes if scene != ELEVATION.scene]
    if len(scenes) < 2:  # it cannot be left out, so nothing is read
        return np.ones((len(scenes), len(rows)), bool)
    firsts = Features(tuple(stack.scenes[scene][0].label for scene in scenes), ())
    unfilled = [(replace(band, series=None), source, at) for band, source, at in stack.entries]
    return np.isfinite(
        features_at(Stack(stack.grid, unfilled), firsts, rows, cols, threads, feedback)
    )


def unseen_among(stack: Stack, clear: Mask, labels: Array) -> list[int]:
    """Find the unseen scenes, given which of them are clear at each sample."""
    scenes = [scene for scene in stack.scenes if scene != ELEVATION.scene]
    unseen = [s for s, own in zip(scenes, clear, strict=True) if len(np.unique(labels[own])) < 2]
    return unseen if len(unseen) < len(scenes) else []


def lacking_shares(stack: Stack, threads: int, feedback: Feedback) -> dict[int, float]:
    """Estimate the share of the mapped area that lacks each scene."""
    if len(stack.scenes) < 2:
        return {}
    pixel_sample = PixelSample.take(stack, threads, feedback, _WINDOWS)
    return {
        scene: float(np.isnan(pixel_sample.layers[bands[0].label]).mean())
        for scene, bands in stack.scenes.items()
    }
