"""What to do about a failed set-up, by what the system, pip or the installer said."""

import re

_NETWORK = "Check the connection and the proxy under Settings > Options > Network"
_ELSEWHERE = "name another folder in the environment variable LANDWEAVE_ENGINE"
# The first that fits counts: pip also finds "no matching distribution" when it has no connection.
_REMEDIES = {
    r"no space left|not enough space|disk is full|quota exceeded|os error (28|112)\b": (
        f"The disk is full: free 2 GB, or {_ELSEWHERE}"
    ),
    r"name too long|extension is too long|os error 206\b": (
        f"The folder's path is too long: {_ELSEWHERE}"
    ),
    r"certificate(?!s-)|UnknownIssuer": (
        "The server's certificate is not trusted, as when a firewall inspects downloads: ask your "
        "IT staff for its certificate, or set up from a PACK made on another computer"
    ),
    r"\b407\b|proxy auth": ("The proxy wants a login: give it under Settings > Options > Network"),
    r"proxy|tunnel|connect|dns error|timed out|sending request|name resolution": _NETWORK,
    r"contains a virus|used by another process|os error (32|225)\b": (
        "A virus scanner or another program holds the engine's files: let it pass over that folder"
    ),
    r"permission denied|access is denied|read-?only|unable to open database|os error (5|13)\b": (
        f"You may not write to the engine's folder: ask for that right, or {_ELSEWHERE}"
    ),
    r"not a directory|file exists": f"A file is in the way of the engine's folder: {_ELSEWHERE}",
    r"cannot solve|no candidates|no matching distribution": (
        "The packages are not on offer for this computer: if a mirror is set (LANDWEAVE_CHANNEL, "
        "or pip's own), see that it is complete; else update the system or Landweave"
    ),
}


def remedy(said: str) -> str:
    """Name the cause of a failure and what mends it, in a sentence with no full stop."""
    for signs, advice in _REMEDIES.items():
        if re.search(signs, said, re.IGNORECASE):
            return advice
    return "The cause is not known: check the connection, the proxy and the free disk space"
