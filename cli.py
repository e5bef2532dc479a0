"""The command line, which takes what `qgis_process` takes."""

from __future__ import annotations

import argparse
import json
import signal
import sys
import textwrap
from collections.abc import Sequence
from typing import Any

from . import __version__, api
from .core.catalogue import CATALOGUE, Algorithm, find
from .core.errors import LandweaveError
from .core.feedback import Feedback


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        if options.command == "serve":
            from .core.server import serve

            serve(warm=options.warm)
        elif options.command == "list":
            print("\n".join(f"{a.id:<12} {a.title}" for a in CATALOGUE.values()))
        elif options.command == "help":
            print(_help(find(options.algorithm)))
        else:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            inputs = _inputs(options.inputs)
            results = api.run(options.algorithm, inputs, Feedback(_log, _log))
            print(json.dumps({"results": results}, indent=2))
    except LandweaveError as error:
        _log(f"Error: {error}")
        return 1
    except KeyboardInterrupt:
        _log("Cancelled. No output was written.")
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("landweave", description="Land-cover maps and their accuracy.")
    parser.add_argument("--version", action="version", version=f"Landweave {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands.add_parser("list", help="list the algorithms")
    commands.add_parser("help", help="describe an algorithm").add_argument("algorithm")
    run = commands.add_parser("run", help="run an algorithm")
    run.add_argument("algorithm")
    run.add_argument(
        "inputs",
        nargs=argparse.REMAINDER,
        help='--NAME=value, repeated for a list; or - for {"inputs": {...}} on standard input',
    )
    commands.add_parser("serve").add_argument("--warm", action="store_true")
    return parser


def _inputs(arguments: list[str]) -> dict[str, Any]:
    if arguments == ["-"]:
        try:
            return dict(json.load(sys.stdin.buffer)["inputs"])
        except (ValueError, KeyError, TypeError) as error:
            raise LandweaveError(
                f'Standard input must be JSON of the form {{"inputs": {{...}}}} ({error}).'
            ) from None
    given: dict[str, list[str]] = {}
    for argument in arguments:
        name, equals, value = argument.removeprefix("--").partition("=")
        if equals:
            given.setdefault(name, []).append(value)
        elif name not in ("", "json"):
            raise LandweaveError(f"“{argument}” has no value: write --NAME=value.")
    return {name: values if len(values) > 1 else values[0] for name, values in given.items()}


def _help(algorithm: Algorithm) -> str:
    lines = [
        algorithm.title,
        "",
        *(textwrap.fill(p, 96) + "\n" for p in algorithm.help.split("\n\n")),
    ]
    for parameter in algorithm.parameters:
        lines.append(f"{parameter.name}: {parameter.label} ({parameter.summary})")
        lines.append(textwrap.indent(textwrap.fill(parameter.help, 92), "    "))
    return "\n".join(lines)


def _log(text: str) -> None:
    print(text, file=sys.stderr)
