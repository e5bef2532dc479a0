"""The command line, which takes what `qgis_process` takes."""

from __future__ import annotations

import argparse
import atexit
import gc
import importlib
import json
import signal
import sys
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

from . import __version__, api
from .core.catalogue import CATALOGUE, Algorithm, find
from .core.errors import LandweaveError, explained, redacted
from .core.feedback import Feedback
from .core.warming import preload

_CLUSTER = {
    "scheduler": "start a Dask scheduler; give --host to let other computers reach it",
    "worker": "start a Dask worker for the scheduler at an address",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    atexit.register(gc.freeze)  # spares a tenth of a second of looking for garbage at the end
    gc.set_threshold(50_000)  # and as much among the libraries' objects while they are imported
    try:
        if arguments and arguments[0] in _CLUSTER:
            return _cluster(*arguments)
        options = _parser().parse_args(arguments)
        if options.command == "serve":
            from .core.server import serve

            if options.algorithm:
                preload(find(options.algorithm))
            serve(warm=options.warm)
        elif options.command == "list":
            print("\n".join(f"{a.id:<18} {a.title}" for a in CATALOGUE.values()))
        elif options.command == "help":
            print(_help(find(options.algorithm)))
        else:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            warnings.showwarning = lambda message, *_, **__: _log(str(message))
            sys.unraisablehook = lambda _: None  # a library's clean-up after an error that we say
            inputs = _inputs(options.inputs)
            preload(find(options.algorithm))
            results = api.run(options.algorithm, inputs, Feedback(_log, _log))
            print(json.dumps({"results": results}, indent=2))
    except Exception as error:  # noqa: BLE001
        _log(f"Error: {explained(error)}")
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
    for name, text in _CLUSTER.items():
        commands.add_parser(name, help=text)
    serve = commands.add_parser("serve")
    serve.add_argument("algorithm", nargs="?", help="load its libraries before its job comes")
    serve.add_argument("--warm", action="store_true")
    return parser


def _cluster(role: str, *options: str) -> int:
    """Dask's own commands with their options, but open no wider than they must be."""
    try:
        command = importlib.import_module(f"distributed.cli.dask_{role}").main
    except ImportError:
        raise LandweaveError(
            f"A {role} needs the Python package distributed: install it."
        ) from None
    # A nanny would start a Python in which this folder is not `landweave`.
    own = ["--no-nanny", "--memory-limit=0"] if role == "worker" else []
    if not any(
        option.startswith(("--host", "--interface", "--listen", "--help")) for option in options
    ):
        own.append(f"--host={_facing(*options[:1]) if role == 'worker' else '127.0.0.1'}")
    return int(command(["--no-dashboard", "--dashboard-address=127.0.0.1:0", *own, *options]) or 0)


def _facing(scheduler: str = "-") -> str:
    """This computer's address on the way to the scheduler. Dask would listen on all of them."""
    from distributed.comm import get_address_host
    from distributed.utils import get_ip

    try:
        if not scheduler.startswith("-"):
            return str(get_ip(get_address_host(scheduler)))
    except ValueError:
        pass
    raise LandweaveError("Give the scheduler's address first: landweave worker tcp://host:8786")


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
    print(redacted(text), file=sys.stderr)
