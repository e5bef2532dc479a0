"""Set-up leaves PyTorch out unless asked, so only the photo algorithms may need it."""

import subprocess
import sys

LOAD = """
import importlib, sys
from landweave.core.catalogue import CATALOGUE
for module in {one.module for one in CATALOGUE.values() if one.id != "setup"}:
    if not module.startswith("photo_"):
        importlib.import_module(f"landweave.core.jobs.{module}")
        assert not {"torch", "landweave.core.methods.photos"} & sys.modules.keys(), module
"""


def test_every_other_algorithm_loads_without_pytorch():
    subprocess.run([sys.executable, "-c", LOAD], check=True)
