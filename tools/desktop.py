"""Run Python in the real QGIS desktop, with the plugin loaded in a fresh profile.

`desktop.py MODULE ARGUMENT...` is `python -m MODULE ARGUMENT...`, once QGIS has started.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_SETTINGS = """[PythonPlugins]
landweave=true
processing=true
[core]
NewsFeed\\disabled=true
[qgis]
checkVersion=false
[app]
plugin-manager\\automatically-check-for-updates=false
"""
_START = """
def _landweave_run():
    import os, runpy, sys, traceback
    from pathlib import Path
    sys.argv, code = {arguments}, 0
    sys.stdout, sys.stderr = (open(fd, "w", buffering=1, closefd=False) for fd in (1, 2))
    sys.path += {folders!r}
    try:
        runpy.run_module(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        code = int(stop.code or 0)
    except BaseException:
        traceback.print_exc()
        code = 1
    Path({finished!r}).touch()
    os._exit(code)

from qgis.PyQt.QtCore import QTimer
QTimer.singleShot(500, _landweave_run)
"""


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        profile, finished = folder / "profiles/default", folder / "finished"
        (profile / "python/plugins").mkdir(parents=True)
        (profile / "python/plugins/landweave").symlink_to(ROOT)
        (profile / "QGIS").mkdir()
        (profile / "QGIS/QGIS3.ini").write_text(_SETTINGS)
        values = {
            "arguments": json.dumps(sys.argv[1:]),
            "folders": [str(ROOT / "tools"), str(ROOT / "benchmarks")],
        }
        (folder / "start.py").write_text(_START.format(**values, finished=str(finished)))
        variables = {
            "QT_QPA_PLATFORM": "offscreen",
            "QT_FONT_DPI": "96",
            **os.environ,
            "QGIS_CUSTOM_CONFIG_PATH": name,
        }
        (folder / "tmp").mkdir()  # QGIS calls the layers in here temporary, and pytest's not
        variables |= {"TMPDIR": str(folder / "tmp"), "PYTEST_DEBUG_TEMPROOT": name}
        variables.setdefault("DISPLAY", "")  # QGIS insists on it, even offscreen
        command = [
            ROOT / ".env/bin/qgis",
            "--nologo",
            "--noversioncheck",
            "--code",
            folder / "start.py",
        ]
        code = subprocess.run(command, env=variables, check=False, timeout=1800).returncode
        return code if finished.exists() else 1


if __name__ == "__main__":
    sys.exit(main())
