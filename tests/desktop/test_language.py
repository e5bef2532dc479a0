"""A translation, made as a translator would make it."""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

import translations
from qgis.core import QgsApplication, QgsProcessingParameterEnum
from qgis.PyQt.QtCore import QLibraryInfo

from landweave.algorithms import language


def test_every_text_of_every_dialog_is_translated(monkeypatch):
    name = f"landweave_{QgsApplication.locale()}.ts"
    translations.write(Path(name))
    texts = ElementTree.parse(name)
    for message in texts.iter("message"):
        message.find("translation").attrib.clear()
        message.find("translation").text = f"Ü {message.findtext('source')}"
    texts.write(name, encoding="utf-8")
    lrelease = Path(QLibraryInfo.location(QLibraryInfo.BinariesPath), "lrelease")
    subprocess.run([lrelease, name], check=True, capture_output=True)
    monkeypatch.setattr(language, "FOLDER", Path.cwd())
    translator = language.translator()
    QgsApplication.installTranslator(translator)
    try:
        for entry in QgsApplication.processingRegistry().providerById("landweave").algorithms():
            fresh = entry.create()
            shown = [fresh.displayName(), fresh.group().partition(" ")[2], fresh.shortHelpString()]
            for parameter in fresh.parameterDefinitions():
                shown += [parameter.description(), parameter.help()]
                if isinstance(parameter, QgsProcessingParameterEnum):
                    shown += parameter.options()
            assert [text for text in shown if not text.startswith("Ü ")] == []
    finally:
        QgsApplication.removeTranslator(translator)
