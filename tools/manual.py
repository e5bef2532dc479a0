"""MkDocs hook that lets the manual be searched from a folder, and drops what it does not use."""

import json
import shutil
from pathlib import Path
from typing import Any

_UNUSED = ("search/*.js*", "sitemap.xml*", "404.html", "css/fonts/*.eot", "css/fonts/*.svg")
_UNUSED += ("css/fonts/*.ttf", "css/fonts/*.woff")


def on_post_build(config: Any) -> None:
    site = Path(config.site_dir)
    index = json.loads((site / "search/search_index.json").read_text(encoding="utf-8"))
    for path in [path for pattern in _UNUSED for path in site.glob(pattern)]:
        path.unlink()
    sections = [part for part in index["docs"] if "#" in part["location"]]
    (site / "search/index.js").write_text(f"const SECTIONS = {json.dumps(sections)};\n")
    shutil.copy(Path(config.docs_dir) / "search/main.js", site / "search")
