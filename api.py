"""Each algorithm as a Python function. `make docs` derives their types, in `api.pyi`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from .core.catalogue import CATALOGUE, Algorithm, find
from .core.catalogue.parsing import parse_inputs
from .core.feedback import Feedback


def run(name: str, inputs: Mapping[str, Any], feedback: Feedback | None = None) -> dict[str, Any]:
    """Run an algorithm in this process. Gives its output paths and numbers by name."""
    algorithm, feedback = find(name), feedback or Feedback()
    if algorithm.id == "setup":
        from .algorithms.engine.build import set_up

        return set_up(parse_inputs(algorithm, inputs), {}, feedback)
    from .core.jobs import job

    return job.run(algorithm, inputs, feedback)


def _function(algorithm: Algorithm) -> Callable[..., dict[str, Any]]:
    def call(*, feedback: Feedback | None = None, **inputs: Any) -> dict[str, Any]:
        return run(algorithm.id, inputs, feedback)

    defaults = {
        p.name: inspect.Parameter.empty if p.required else p.default for p in algorithm.parameters
    }
    parameters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in {**defaults, "feedback": None}.items()
    ]
    call.__name__ = call.__qualname__ = algorithm.id
    call.__doc__ = algorithm.help
    call.__dict__["__signature__"] = inspect.Signature(parameters)
    return call


globals().update({name: _function(algorithm) for name, algorithm in CATALOGUE.items()})
