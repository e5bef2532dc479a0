"""A real browser, kept off the network."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest


def shown(address):
    """The page once its scripts have run."""
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium on the PATH")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    flags = [
        "--headless",
        "--no-first-run",
        "--virtual-time-budget=5000",
        f"--user-data-dir={Path('browser').absolute()}",
        *(f"--disable-{q}" for q in quiet),
    ]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    command = [browser, *flags, "--dump-dom", address]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
