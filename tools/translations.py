"""Write every text that users read as a Qt Linguist file: `translations.py FILE.ts`."""

import ast
import sys
from pathlib import Path
from xml.etree import ElementTree

from report_texts import report_texts

from landweave.core.assess.views import MODES
from landweave.core.catalogue import CATALOGUE

ROOT = Path(__file__).resolve().parents[1]


def texts() -> list[str]:
    found = [*MODES, *report_texts()]
    for entry in CATALOGUE.values():
        found += [entry.title, entry.group, entry.help, *(result.label for result in entry.results)]
        found += [text for p in entry.parameters for text in (p.label, p.help, *p.choices)]
    for path in sorted(
        [*ROOT.glob("ui/**/*.py"), *ROOT.glob("algorithms/*.py"), ROOT / "core/assess/views.py"]
    ):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "tr":
                found += [given.value for given in node.args if isinstance(given, ast.Constant)]
    return list(dict.fromkeys(found))


def write(path: Path) -> None:
    root = ElementTree.Element("TS", version="2.1", sourcelanguage="en")
    context = ElementTree.SubElement(root, "context")
    ElementTree.SubElement(context, "name").text = "Landweave"
    for text in texts():
        message = ElementTree.SubElement(context, "message")
        ElementTree.SubElement(message, "source").text = text
        ElementTree.SubElement(message, "translation", type="unfinished")
    ElementTree.indent(root)
    path.parent.mkdir(exist_ok=True)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
