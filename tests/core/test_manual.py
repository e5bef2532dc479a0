"""The manual that `make manual` builds, as the plugin's help buttons and a browser open it."""

import re
import runpy
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import browser
import pytest
from making import ROOT

from landweave.algorithms.manual import FOLDER, PAGES, help_url
from landweave.core.catalogue import CATALOGUE
from landweave.core.catalogue.shared import METHODS

LOOK_UP = ("architecture", "evidence", "formats", "inputs", "library", "performance", "reference")
TASKS = [page for page in sorted(ROOT.glob("docs/*.md")) if page.stem not in (*LOOK_UP, "photos")]


@pytest.mark.parametrize("name", CATALOGUE)
def test_help_opens_a_page_that_speaks_of_the_algorithm(name):
    address = urlsplit(help_url(name))
    page = Path(url2pathname(address.path)).read_text(encoding="utf-8")
    if address.fragment:
        assert f'id="{address.fragment}"' in page
    else:
        assert f"<code>{name}</code>" in page or f"<strong>{CATALOGUE[name].title}" in page


def test_no_page_is_given_to_an_algorithm_that_does_not_exist():
    assert {name for names in PAGES.values() for name in names} <= set(CATALOGUE)


@pytest.fixture(scope="module")
def on_screen():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "tools")
        texts = runpy.run_path(str(ROOT / "tools/translations.py"))["texts"]()
    return {text.rstrip("… ") for text in texts} | {"Install from ZIP"}


@pytest.mark.parametrize("page", TASKS, ids=lambda page: page.stem)
def test_a_page_names_only_what_the_product_has(page, on_screen):
    text = " ".join(page.read_text(encoding="utf-8").split())
    bold = {words for words in re.findall(r"\*\*(.+?)\*\*", text) if len(words) > 1}
    assert bold <= on_screen
    names = {one.name for a in CATALOGUE.values() for one in (*a.parameters, *a.results)}
    assert set(re.findall(r"`([A-Z]{3,})[`=]", text)) <= names


def test_no_page_loads_anything_from_a_network():
    pages = list(FOLDER.glob("*.html"))
    assert len(pages) > 15
    for page in pages:
        text = page.read_text(encoding="utf-8")
        assert not re.findall(r'<(?:script|link|img)[^>]*="(?:https?:)?//', text), page


def test_it_can_be_searched_from_its_folder():
    address = f"{(FOLDER / 'search.html').as_uri()}?q=dzetsaka+mask"
    assert '<h3><a href="switching.html#dzetsaka">' in browser.shown(address)


@pytest.mark.parametrize("name", [name for name, a in CATALOGUE.items() if a.group == METHODS])
def test_a_methods_dialog_fits_a_screen_before_advanced(name):
    shown = [p for p in CATALOGUE[name].parameters if not (p.advanced or p.is_output)]
    assert len(shown) <= 9
    assert not any(parameter.required for parameter in shown[4:])
