"""Write the ZIP that QGIS installs: `package.py FILE.zip [REPOSITORY EMAIL]`.

The plugin repository asks where the code is published and whom to write to.
"""

import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_TOP = (
    "*.py",
    "*.pyi",
    "py.typed",
    "resources.qrc",
    "LICENSE",
    "README.md",
    "i18n/*.qm",
    "i18n/landweave_*.ts",
)
_FOLDERS = ("algorithms", "core", "icons", "manual", "models", "ui")


def package(target: Path, repository: str = "", email: str = "") -> None:
    address = repository.rstrip("/")
    links = {"homepage": address, "repository": address, "tracker": address and f"{address}/issues"}
    metadata = (ROOT / "metadata.txt").read_text(encoding="utf-8")
    metadata += "".join(f"{k}={v}\n" for k, v in {**links, "email": email}.items() if v)
    files = [path for pattern in _TOP for path in ROOT.glob(pattern)]
    files += [path for folder in _FOLDERS for path in (ROOT / folder).rglob("*.*")]
    target.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("landweave/metadata.txt", metadata)
        for path in sorted(files):
            if "__pycache__" not in path.parts:
                archive.write(path, Path("landweave") / path.relative_to(ROOT))


if __name__ == "__main__":
    package(Path(sys.argv[1]), *sys.argv[2:])
