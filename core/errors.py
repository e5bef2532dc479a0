"""The ways in which a job stops early, in words that give no secret away."""

from __future__ import annotations

import re
import traceback
from pathlib import PurePath

_SECRETS = (
    (r"(?<=://)[^\s/?#]+@", ""),  # a login in an address
    (r"(?<=\S)\?[\w.%-]+=[^\s'\"”|]*[^\s'\"”|.,:;)]", "?…"),  # a signed address's query
    (r"(\|credential:\w+=)[^\s'\"”|]+", r"\1…"),
    (r"(\b(?:password|passwd|pwd|userpwd|token|api_?key)\s*=\s*)('[^']*'|[^\s;,”|]+)", r"\1…"),
    (r"(\b(?:OCI|ODBC|georaster):[^\s/@]+/)[^\s@]+", r"\1…"),
)


def redacted(text: str) -> str:
    """Take passwords, keys and the signatures of addresses out of a message."""
    for secret, replacement in _SECRETS:
        text = re.sub(secret, replacement, text, flags=re.IGNORECASE)
    return text


class LandweaveError(Exception):
    """A fault that the user can mend. The message names the input, the cause and the remedy."""

    def __init__(self, message: str = "") -> None:
        super().__init__(redacted(message))


class CancelledError(Exception):
    """The user stopped the job."""


def explained(error: Exception) -> str:
    """Say in one line why a job failed. A fault that we did not foresee is called ours."""
    if isinstance(error, LandweaveError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The computer ran out of memory: close other programs, or lower THREADS."
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    places = " < ".join(f"{PurePath(f.filename).name}:{f.lineno}" for f in reversed(frames))
    return redacted(
        "Landweave met a fault of its own, and no output was written. Please report this message "
        f"with the parameters: {type(error).__name__}: {' '.join(str(error).split())} ({places})."
    )
