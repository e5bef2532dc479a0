"""An assessment as tables."""

from ..tables.writing import Rows
from . import views
from .schema import Assessment


def sheets(assessment: Assessment) -> dict[str, Rows]:
    found = {
        "Summary": _summary(assessment),
        "Matrix": views.matrix_table(assessment, views.COUNTS),
    }
    if views.OF_AREA in views.modes(assessment):
        found["Area shares"] = views.matrix_table(assessment, views.OF_AREA)
    found["Classes"] = _classes(assessment)
    if comparison := assessment.get("comparison"):
        headlines = ([one["title"], *views.headline(one).estimate] for one in comparison["maps"])
        found["Maps"] = [["Map", views.measure_name(assessment), "95% low", "95% high"], *headlines]
        found["Pairs"] = [
            list(comparison["pairs"][0]),
            *(list(p.values()) for p in comparison["pairs"]),
        ]
    if importance := assessment.get("importance"):
        found["Importance"] = [
            ["Feature", "Importance"],
            *([e["feature"], e["value"]] for e in importance),
        ]
    for title, rows in (
        ("Learners", assessment.get("learners")),
        ("Regions", assessment.get("regions")),
    ):
        if rows:
            names = [name for name, value in rows[0].items() if not isinstance(value, list)]
            found[title] = [names, *([row[name] for name in names] for row in rows)]
    if sources := assessment.get("sources"):
        found["Inputs"] = [
            ["Layer", "Used as", "Dates", "Credit"],
            *([one["name"], one["role"], one["dates"], one["credit"]] for one in sources),
        ]
    for table in assessment.get("sections", []):
        columns = table["columns"]
        if any(column["form"] == "difference" for column in columns):
            ends = [{"key": end, "heading": f"Difference, 95% {end}"} for end in ("low", "high")]
            columns = [*columns, *ends]
        found[table["key"].replace("_", " ").capitalize()] = [
            [column["heading"] for column in columns],
            *([row.get(column["key"]) for column in columns] for row in table["rows"]),
        ]
    return found


def _summary(assessment: Assessment) -> Rows:
    top, advice = views.headline(assessment), views.next_step(assessment)
    return [
        ["Measure", "Value"],
        ["Map", assessment.get("title")],
        ["Measured on", assessment.get("basis")],
        ["Holds for", f"the {views.holds_for(assessment)}"],
        [top.label, top.estimate.value],
        ["95% low", top.estimate.low],
        ["95% high", top.estimate.high],
        *([label, value] for label, value, _ in views.figures(assessment)),
        *([f"Left out: {reason}", count] for reason, count in assessment["dropped"].items()),
        *(["Note", note] for note in assessment.get("notes", [])),
        *([["Next step", advice]] if advice else []),
    ]


def _classes(assessment: Assessment) -> Rows:
    def bounded(name: str) -> list[str]:
        return [name, f"{name}, 95% low", f"{name}, 95% high"]

    source = views.estimates(assessment) or assessment
    weighted = "" if source is assessment else " (weighted)"
    if views.holds_for(assessment) == views.SAMPLES:
        weighted += " on the samples"
    header = ["Class", "Code", "Map total", "Reference total"]
    header += [*bounded(f"User's accuracy{weighted}"), *bounded(f"Producer's accuracy{weighted}")]
    header += [
        "F1",
        "IoU",
        "User's kappa",
        "Producer's kappa",
        "Mapped ha",
        *bounded("Estimated ha"),
    ]
    rows = [
        [
            r.name,
            r.code,
            r.mapped,
            r.reference,
            *r.users,
            *r.producers,
            r.f1,
            r.iou,
            *r.kappas,
            r.mapped_ha,
            *r.area_ha,
        ]
        for r in views.class_rows(assessment)
    ]
    return [header, *rows]
