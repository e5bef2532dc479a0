"""What was inferred about each scene, as a table of text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..feedback import Feedback
from ..text import plural
from .finding import LeftOut
from .provenance import Provenance
from .scene import Channel, Scene

HEADER: tuple[str, ...] = ("File", "Product", "Date", "Bands", "Scale", "Nodata", "Mask", "Used as")
_MOST_BANDS, _MOST_LINES = 16, 12

type Row = tuple[str, ...]


def describe(scene: Scene, use: str) -> Row:
    """Make a scene's row."""
    others = len(scene.rasters) - 1
    scales = _distinct(map(_scale, scene.channels))
    return (
        f"{scene.name} and {others} more" if others else scene.name,
        _product(scene),
        scene.date or "unknown",
        _bands(scene),
        f"{scales} ({'; '.join(scene.notes)})" if scene.notes else scales,
        _distinct(text for c in scene.channels for text in _nodata(c)) or "none",
        scene.mask.name if scene.mask else "none",
        use,
    )


def left_out_rows(left_out: LeftOut) -> list[Row]:
    return [(name, *[""] * (len(HEADER) - 2), f"left out: {reason}") for name, reason in left_out]


def in_words(row: Row) -> str:
    """Write a scene's row as one line."""
    name, product, *cells, use = row
    facts = (f"{title.lower()}: {cell}" for title, cell in zip(HEADER[2:], cells, strict=False))
    return f"“{name}”: {product}; {'; '.join(facts)}; {use}."


def log_rows(rows: Sequence[Row], feedback: Feedback, most: int | None = _MOST_LINES) -> None:
    for row in rows[:most]:
        feedback.info(in_words(row))
    if most and len(rows) > most:
        feedback.info(
            f"And {plural(len(rows) - most, 'more scene')}, which “Inspect images” shows."
        )


def log_left_out(left_out: LeftOut, feedback: Feedback) -> None:
    for name, reason in left_out:
        feedback.warn(f"“{name}” is left out: {reason}.")


def _product(scene: Scene) -> str:
    if source := Provenance.from_tags(scene.rasters[0].dataset.tags()):
        return f"{source.product} of {source.period}, downloaded"
    return scene.product.name if scene.product else "plain raster"


def _bands(scene: Scene) -> str:
    def named(key: str, channel: Channel) -> str:
        return f"{channel.name} as {key}" if key.lower() != (channel.name or key).lower() else key

    parts = []
    for quantity in dict.fromkeys(channel.quantity for channel in scene.channels):
        names = [named(key, c) for key, c in scene.bands.items() if c.quantity == quantity]
        listed = f"{names[0]} to {names[-1]}" if len(names) > _MOST_BANDS else ", ".join(names)
        parts.append(listed if quantity in ("other", listed) else f"{listed} ({quantity})")
    return ", ".join(parts)


def _scale(channel: Channel) -> str:
    if channel.lookup:
        return "decoded" if channel.quantity == "embedding" else "colours of its palette"
    dataset, at = channel.raster.dataset, channel.number - 1
    scale = dataset.scales[at] * channel.scale
    offset = dataset.offsets[at] * channel.scale + channel.offset
    if (scale, offset) == (1, 0):
        return "as stored"
    return f"× {scale:g} {'−' if offset < 0 else '+'} {abs(offset):g}" if offset else f"× {scale:g}"


def _nodata(channel: Channel) -> list[str]:
    raster = channel.raster
    declared = raster.dataset.nodatavals[channel.number - 1]
    numbers = [*([] if declared is None else [declared]), *channel.fill]
    texts = [f"{number:g}".replace("-", "−") for number in numbers] + raster.hidden_by
    if channel.zero_where:
        texts.append("but infrared may be 0")
    return [*texts, str(channel.collar[0])] if channel.collar else texts


def _distinct(texts: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(texts))
