"""The report that is handed over."""

import html
import json
import re
import runpy
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import rasterio
from making import QUICK, ROOT, job, landscape, load, logged, points, raster, vector

import landweave
from landweave.core.assess.language import Translator


def text_of(page):
    body = page.partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def checked_map(**more):
    """Map an image with a date and a credit, and assess the map with a random sample."""
    image, truth = landscape(noise=600)
    inputs = job(image, truth, **QUICK) | {"IMAGES": raster("june_2024-06-01.tif", image)}
    with rasterio.open(inputs["IMAGES"], "r+") as file:
        file.update_tags(TIFFTAG_COPYRIGHT="Survey <office>")
    landweave.mapregion(**inputs, OUTPUT="cover.tif")
    rows, cols = divmod(np.random.default_rng(3).choice(truth.size, 200, replace=False), 120)
    check = vector("check.gpkg", points(rows, cols), reference=truth[rows, cols])
    outputs = {"REPORT": "r.html", "ASSESSMENT": "a.json"}
    log = logged(
        "assess", MAP="cover.tif", SAMPLES=check, DESIGN="Simple random", **outputs, **more
    )
    return Path("r.html").read_text(encoding="utf-8"), log


def test_the_first_page_has_what_is_signed_and_then_come_sources_and_method():
    page, _ = checked_map(TITLE="Cover <2024>", AUTHOR="Forest office", CREDIT="Points: our own")
    text, found = text_of(page), load()
    estimate = found["weighted"]["area_ha"][0]
    order = [
        "Cover <2024> Forest office",
        "The map covers 108 ha",
        f"right on an estimated {found['weighted']['overall_accuracy']['value']:.1%}",
        "200 m",
        f"{estimate['value']:.2f} {estimate['low']:.2f} – {estimate['high']:.2f}",
        "Overall accuracy, weighted by area",
        "june_2024-06-01.tif Images, for cover.tif 2024-06-01 Survey <office>",
        "Points: our own",
        "Each pixel was classified",
        "(2014)",
        "Confusion matrix",
    ]
    places = [text.index(part) for part in order]
    assert places == sorted(places)
    assert "<office>" not in page
    assert re.search(r'class="scale" style="width:16.67%"', page)  # 200 m of 1,200 m


def test_a_map_records_its_sources_by_name_only():
    checked_map()
    with rasterio.open("cover.tif") as file:
        tag = file.tags()["LANDWEAVE_LINEAGE"]
    assert json.loads(tag)["algorithm"] == "mapregion"
    assert {one["name"] for one in json.loads(tag)["sources"]} == {
        "june_2024-06-01.tif",
        "samples.gpkg",
    }
    assert str(Path.cwd()) not in tag


def translation(texts):
    root = ElementTree.Element("TS", language="xx")
    for source, text in texts.items():
        message = ElementTree.SubElement(root, "message")
        ElementTree.SubElement(message, "source").text = source
        ElementTree.SubElement(message, "translation").text = text
    ElementTree.ElementTree(root).write("xx.ts", encoding="utf-8")
    return "xx.ts"


def test_a_translation_leaves_no_english_sentence(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    texts = runpy.run_path(str(ROOT / "tools/translations.py"))["texts"]()
    shouting = translation({text: text.upper() for text in texts})
    page, _ = checked_map(LANGUAGE=shouting)
    before_references = text_of(page).partition("Olofsson, P.")[0]
    details = text_of(page).partition("DETAILS")[2].partition("SETTINGS")[0]
    assert 'lang="xx"' in page
    assert "CONFUSION MATRIX" in details
    assert not re.findall(r"\b[a-z]+ [a-z]+ [a-z]+\b", before_references + details)


def test_the_numbers_of_a_stored_sentence_move_with_its_translation():
    tr = Translator(
        translation(
            {
                "Lost {0} of {1}.": "Von {1} fehlen {0}.",
                "Add some.": "Mehr!",
                "Bad {0}.": "{0.x} {1}",
            }
        )
    )
    assert (
        tr("Lost 1.5 ha of “a.tif”. Add some. Unknown.")
        == "Von “a.tif” fehlen 1.5 ha. Mehr! Unknown."
    )
    assert tr("Bad {0}.") == "Bad {0}."


def test_an_unknown_language_costs_no_work():
    page, log = checked_map(LANGUAGE="xx")
    assert "LANGUAGE cannot be “xx”" in log
    assert "Confusion matrix" in page
