"""Run the jobs of a JSON file in the QGIS desktop, and replace them by their seconds."""

import json
import sys
from functools import partial
from pathlib import Path

from in_qgis import seconds
from qgis import processing, utils

if __name__ == "__main__":
    file, times = Path(sys.argv[1]), {}
    utils.plugins["landweave"].provider.warm_up()
    for name, inputs in json.loads(file.read_text()).items():
        for earlier in file.parent.glob("ours.*"):
            earlier.unlink()
        times[name] = seconds(partial(processing.run, f"landweave:{name}", inputs))
    file.write_text(json.dumps(times))
