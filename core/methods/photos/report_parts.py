"""The tables and thumbnails that reports about photos add."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats, Mask
from ...assess.intervals import binomial_bounds
from ...assess.sections import Section, section
from ...legends.legend import Legend, name_key
from ...tables.reading import BLANKS
from ...text import listing, plural
from .images import thumbnail
from .maps import NONE, photo_class
from .photo import Photo
from .points import printable

_THUMBNAILS, _MOST_LISTED = 12, 200
_MANY_UNLIKE = 0.1  # twice the share among the training photos themselves


class Mismatch(NamedTuple):
    photo: Photo
    seen: str
    confidence: float
    against: str


def gallery(mismatches: Sequence[Mismatch]) -> list[dict[str, Any]]:
    """List the mismatches for the report, the most confident first."""
    return [
        {
            "file": printable(mismatch.photo.name),
            "taken": (mismatch.photo.taken or "")[:10],
            "seen": mismatch.seen,
            "confidence": None if mismatch.photo.checked else mismatch.confidence,
            "against": mismatch.against,
            "picture": thumbnail(mismatch.photo, 320),
        }
        for mismatch in sorted(mismatches, key=lambda mismatch: -mismatch.confidence)[:_THUMBNAILS]
    ]


def share(right: Mask) -> dict[str, Any]:
    """Make the cells of a row that has a bar."""
    if not len(right):
        return {"count": 0, "right": None}
    interval = binomial_bounds(np.array(right.mean()), np.array(len(right)))
    return {"count": len(right), "right": right.mean(), "interval": interval}


def on_model(photos: Sequence[Photo], legend: Legend) -> list[str]:
    """Say how the model's labels compare with surveyed ones, and which photos are new to it."""
    surveyed = [p for p in photos if p.label is not None and name_key(p.surveyed) not in BLANKS]
    names = {photo.surveyed for photo in surveyed}
    label_of = {name: photo_class(name, legend, names) for name in names}
    right = [p.label == label_of[p.surveyed] for p in surveyed if label_of[p.surveyed] != NONE]
    notes = []
    if right:
        tested = plural(len(right), "photo")
        notes.append(f"The model gives the surveyed class for {sum(right):,} of {tested}.")
    if unmatched := sorted(name for name in names if label_of[name] == NONE):
        notes.append(
            f"{plural(len(surveyed) - len(right), 'photo')} cannot test the model, as it has no "
            f"class for {listing(unmatched, 8)}: use the same names."
        )
    unlike = [photo.dissimilarity > 1 for photo in photos if photo.dissimilarity is not None]
    if sum(unlike) > _MANY_UNLIKE * len(unlike):
        notes.append(
            f"{plural(sum(unlike), 'photo is', 'photos are')} unlike those that the model was "
            f"trained on, out of {len(unlike):,} (“unlike” is above 1). Its accuracy does not hold "
            "for such photos: add some to its examples."
        )
    return notes


def thresholds(confidence: Floats, right: Mask) -> Section:
    rows = [
        {"least": least, "kept": np.mean(confidence >= least), **share(right[confidence >= least])}
        for least in (0, 0.7, 0.8, 0.9, 0.95)
    ]
    columns = {
        "least": ("Least confidence", "number"),
        "count": ("Photos", "count"),
        "kept": ("Share kept", "percent"),
        "right": ("Right", "bar"),
    }
    text = "A higher threshold keeps fewer photos, and more of them are right."
    return section("thresholds", "What a threshold keeps", text, columns, rows)


def epochs(history: Sequence[Mapping[str, Any]]) -> Section:
    columns = {
        "epoch": ("Epoch", "count"),
        "accuracy": ("Right", "percent"),
        "loss": ("Loss", "number"),
    }
    text = (
        "On the photos that decide when to stop. Epoch 0 trains only the new top layers, and the "
        "marked epoch is the model."
    )
    rows = [{**row, "is_result": row["kept"]} for row in history]
    return section("epochs", "Training", text, columns, rows)


def unused_files(photos: Sequence[Photo]) -> Section:
    rows = [{"file": printable(p.name), "reason": p.status} for p in photos[:_MOST_LISTED]]
    text = f"The first {_MOST_LISTED} of {len(photos):,}." if len(photos) > _MOST_LISTED else ""
    columns = {"file": ("File", "text"), "reason": ("Reason", "text")}
    return section("unused_files", "Files that were not used", text, columns, rows)
