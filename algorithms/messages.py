"""The engine's messages, for someone who sees a dialog's labels and not the parameters' names."""

from __future__ import annotations

import re

from ..core.catalogue import Algorithm
from .language import tr

_QUOTED = re.compile(r"“[^”]*”")
_NAME = re.compile(r"(?<!\S)[A-Z][A-Z_]+\b")
_ALSO_WORDS = ("CRS", "DEM", "OSM", "GPU")


def with_labels(entry: Algorithm, message: str) -> str:
    """Add where to find each parameter that a message names."""
    names = dict.fromkeys(_NAME.findall(_QUOTED.sub("", message)))
    for name in names:
        if name not in _ALSO_WORDS and (parameter := entry.parameter(name)):
            is_hidden = parameter.advanced and not parameter.is_output
            text = tr("{0} is “{1}”, under Advanced.") if is_hidden else tr("{0} is “{1}”.")
            message += " " + text.format(name, tr(parameter.label))
    return message
