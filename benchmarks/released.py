"""The code of release 0.1.0, to time beside today's. Both run on the same libraries."""

import json
import subprocess
from functools import cache
from pathlib import Path

from scenes import ENV

from landweave.algorithms.engine.home import Engine, fingerprint, write_command

COMMIT = "bc61203"


@cache
def released() -> Path:
    """Give the root of a checkout that has the commands in .env/bin, but for `landweave`."""
    root = (ENV / "bench").resolve() / COMMIT
    own = root / ".env"
    if (own / "engine.json").exists():
        return root
    for folder in ("bin", "src", "profile/profiles/default/python/plugins"):
        (own / folder).mkdir(parents=True, exist_ok=True)
    files = subprocess.check_output(["git", "-C", ENV.parent, "archive", COMMIT])
    subprocess.run(["tar", "-x", "-C", root], input=files, check=True)
    for link in ("src/landweave", "profile/profiles/default/python/plugins/landweave"):
        (own / link).symlink_to(root)
    for shared in ("dev", "north-carolina"):
        (own / shared).symlink_to((ENV / shared).resolve())
    engine = Engine(own / "dev", (), "")
    variables = engine.variables() | {"PYTHONPATH": str(own / "src")}
    write_command(own / "bin/python", [engine.python], variables)
    places = {"LANDWEAVE_ENGINE": str(own), "QGIS_CUSTOM_CONFIG_PATH": str(own / "profile")}
    write_command(own / "bin/qgis", [ENV / "bin/qgis"], {"LANDWEAVE_ENGINE": str(own)})
    process = write_command(own / "bin/qgis_process", [ENV / "bin/qgis_process"], places)
    subprocess.run([process, "plugins", "enable", "landweave"], check=True, capture_output=True)
    specs = json.loads((root / "algorithms/engine/packages.json").read_text())["engine"]
    Engine(engine.prefix, (), fingerprint(specs)).record()
    return root
