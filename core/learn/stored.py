"""The kinds of object that a model file may hold."""

from collections.abc import Callable

KINDS: dict[str, type] = {}


def stored[T: type](kind: str) -> Callable[[T], T]:
    """Let model files hold a dataclass of arrays and numbers. Its `kind` is part of the format."""

    def register(part: T) -> T:
        KINDS[kind] = part
        return part

    return register
