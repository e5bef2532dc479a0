"""The report: one HTML page that needs nothing else."""

import re
from pathlib import Path

import jinja2

from .. import text as forms
from ..legends.legend import Legend
from . import prose, views
from .assessment import Assessment
from .closeups import MapWithBackdrops, close_ups
from .language import Translator
from .maps import Map
from .picture import picture


def render_report(assessment: Assessment, shown: Map | None, tr: Translator | None = None) -> str:
    """Write the page. All text is escaped, and it forbids scripts and outside requests."""
    tr = tr or Translator()
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"percent": forms.percent, "hectares": forms.hectares}
    pages.globals["tr"] = tr
    method, references = prose.method(assessment, tr)
    legend = Legend.from_json(assessment["classes"])
    if shown:  # it may have a class that is not assessed, such as the unknown parcels
        extra = shown.census.pixels.keys() - set(legend.codes.tolist())
        legend = Legend(tuple(sorted([*legend, *(c for c in shown.legend if c.code in extra)])))
    return pages.get_template("report.html").render(
        a=assessment,
        name=re.sub(r"\.(tiff?|gpkg|shp|lwmodel)$", "", assessment["title"]),
        summary=prose.summary(assessment, tr),
        method=method,
        references=references,
        first_page=["change"],
        views=views,
        rows=views.class_rows(assessment),
        weighted=views.estimates(assessment),
        legend=legend,
        picture=shown and picture(shown, legend),
        close_ups=isinstance(shown, MapWithBackdrops) and close_ups(shown, legend, assessment),
    )
