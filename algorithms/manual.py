"""Find an algorithm's page in the manual that ships with the plugin."""

from __future__ import annotations

from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "manual"
PAGES = {
    "install": ("setup",),
    "download": ("download", "checkdownload"),
    "imagery": ("inspect", "composite"),
    "mapping": ("mapregion", "train", "classify", "smooth"),
    "fusion": ("fusemaps", "combine"),
    "parcels": ("mapparcels", "classifyparcels", "parcels", "parceltables", "density", "vote"),
    "optical-thermal": ("mapopticalthermal", "segment", "profiles", "wavelets"),
    "photos": ("verifymap", "labelphotos", "trainphotos"),
    "starts": ("suggest", "cluster", "samplesfrommap", "correct"),
    "change": ("mapchange", "change"),
    "accuracy": ("assess", "sample", "compare"),
}


def page_url(page: str) -> str:
    return (FOLDER / f"{page}.html").as_uri()


def help_url(algorithm: str) -> str:
    """Give the page of its task, or else its entry in the reference."""
    for page, algorithms in PAGES.items():
        if algorithm in algorithms:
            return page_url(page)
    return f"{page_url('reference')}#{algorithm}"
