"""Write the files that derive from the catalogue: the reference page and the types."""

from parameter_classes import parameter_classes

from landweave.algorithms.engine.home import LAUNCHER
from landweave.core.catalogue import CATALOGUE, Algorithm, Kind, Parameter
from landweave.core.catalogue.model import MANY_LAYERS

_TYPES = {
    **dict.fromkeys(MANY_LAYERS, "Sequence[_Path] | _Path"),
    Kind.LEGENDS: "Sequence[_Path | None] | _Path",
    Kind.CHOICE: "str | int",
    Kind.CHOICES: "Sequence[str | int] | str",
    Kind.EXTENT: "Sequence[float] | str",
    Kind.NUMBER: "float",
    Kind.BOOLEAN: "bool",
    **dict.fromkeys((Kind.INTEGER, Kind.BAND), "int"),
    **dict.fromkeys((Kind.FIELD, Kind.TEXT, Kind.CRS), "str"),
}
_STUB = """# Derived from the catalogue by `make docs`.
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypeAlias

from .core.feedback import Feedback

_Path: TypeAlias = str | PathLike[str]

def run(
    name: str, inputs: Mapping[str, Any], feedback: Feedback | None = ...
) -> dict[str, Any]: ...
"""
_REFERENCE = """# Reference

<!-- Derived from the catalogue by `make docs`. -->

Each algorithm is `landweave:<id>` in QGIS. A choice is given by name or by index, from 0.
Required parameters are in bold, and an optional output is written only when it is named.
"""


def _argument(parameter: Parameter) -> str:
    optional = "" if parameter.required else " | None = ..."
    return f"    {parameter.name}: {_TYPES.get(parameter.kind, '_Path')}{optional},\n"


def _signature(algorithm: Algorithm) -> str:
    arguments = "".join(map(_argument, algorithm.parameters))
    ending = "    feedback: Feedback | None = ...,\n) -> dict[str, Any]: ...\n"
    return f"def {algorithm.id}(\n    *,\n{arguments}{ending}"


def _section(algorithm: Algorithm) -> str:
    lines = [f"\n## {algorithm.id}\n", f"**{algorithm.title}.** {algorithm.help}"]
    lines.append("\n| Parameter | Type | Meaning |\n|---|---|---|")
    for p in algorithm.parameters:
        name = f"**`{p.name}`**" if p.required else f"`{p.name}`"
        lines.append(f"| {name} | {p.summary.replace(' | ', ', ')} | {p.label}. {p.help} |")
    if algorithm.results:
        lines.append(f"\nIt also gives {', '.join(f'`{r.name}`' for r in algorithm.results)}.")
    return "\n".join(lines) + "\n"


def derived() -> dict[str, str]:
    return {
        "api.pyi": _STUB + "".join(map(_signature, CATALOGUE.values())),
        "core/jobs/parameters.py": parameter_classes(),
        "docs/reference.md": _REFERENCE + "".join(map(_section, CATALOGUE.values())),
    }


if __name__ == "__main__":
    for name, text in derived().items():
        (LAUNCHER.parent / name).write_text(text, encoding="utf-8")
