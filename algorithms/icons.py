"""Icons, loaded from files because compiled resources are tied to one Qt version."""

from pathlib import Path

from qgis.PyQt.QtGui import QIcon


def icon_path(name: str) -> str:
    folder = Path(__file__).parents[1] / "icons"
    own = folder / f"{name.lower()}.svg"
    return str(own if own.exists() else folder / "landweave.svg")


def icon(name: str = "landweave") -> QIcon:
    return QIcon(icon_path(name))
