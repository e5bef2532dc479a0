"""Start Landweave from this folder, whatever its name, without putting it on the import path."""

import importlib.util
import sys
from pathlib import Path


def load_package() -> None:
    """Make this folder importable as `landweave`."""
    spec = importlib.util.spec_from_file_location(
        "landweave", Path(__file__).resolve().with_name("__init__.py")
    )
    if spec is None or spec.loader is None:
        raise ImportError("Landweave's folder is incomplete. Install the plugin again.")
    sys.modules["landweave"] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)


if __name__ == "__main__":
    load_package()
    sys.exit(importlib.import_module("landweave.cli").main())
