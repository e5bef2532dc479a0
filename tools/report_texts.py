"""List what a report can say: the texts of its templates, and the sentences of an assessment."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import Path

CORE = Path(__file__).resolve().parents[1] / "core"
_WRITERS = (
    "assess/*.py",
    "workflow/*.py",
    "jobs/reports/*.py",
    "jobs/shared/*.py",
    "jobs/assessing.py",
    "jobs/comparing.py",
    "jobs/photo_training.py",
    "methods/photos/findings.py",
)
_NOT_SHOWN = re.compile(r"\.(info|warn)$|^re\.")


def report_texts() -> list[str]:
    found = [
        text
        for path in sorted(CORE.glob("assess/templates/*.html"))
        for text in re.findall(r'\btr\("([^"]+)"\)', path.read_text(encoding="utf-8"))
    ]
    for path in sorted(path for pattern in _WRITERS for path in CORE.glob(pattern)):
        texts = _texts(ast.parse(path.read_text(encoding="utf-8")))
        found += [text.strip() for text in texts if _is_prose(text.strip())]
    return found


def _is_prose(text: str) -> bool:
    return bool(re.match(r"[A-Z][a-z ]|\{0\}.* [a-z]{3}", text))


def _texts(node: ast.AST) -> Iterator[str]:
    """Give the strings under a node, but for docstrings, errors and the log's messages."""
    if isinstance(node, ast.Raise) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    ):
        return
    if isinstance(node, ast.Call) and _NOT_SHOWN.search(ast.unparse(node.func)):
        return
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, ast.JoinedStr):
        places = (f"{{{number}}}" for number in range(len(node.values)))
        yield "".join(
            str(part.value) if isinstance(part, ast.Constant) else next(places)
            for part in node.values
        )
    else:
        for child in ast.iter_child_nodes(node):
            yield from _texts(child)
