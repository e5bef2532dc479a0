"""The colour of a transition, which follows from the names of its two classes alone."""

import colorsys
import zlib

from .colours import colours_for, rgb, theme
from .legend import name_key


def transition_colour(before: str, after: str) -> str:
    """Give a strong colour with the hue of the later class, and a shade for the earlier one."""
    hue = _fraction(after)
    if theme(after):
        hue = colorsys.rgb_to_hls(*(part / 255 for part in rgb(colours_for([after])[0])))[0]
    hue += 0.06 * (_fraction(f"{before} {after}") - 0.5)
    parts = colorsys.hls_to_rgb(hue % 1, 0.25 + 0.35 * _fraction(before), 0.9)
    return "#" + bytes(round(255 * part) for part in parts).hex()


def _fraction(name: str) -> float:
    """Place a name between 0 and 1. Classes that go by small numbers fall far apart."""
    key = name_key(name)
    return (int(key) * 0.382) % 1 if key.isdecimal() else zlib.crc32(key.encode()) / 2**32
