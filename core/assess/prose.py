"""An assessment in plain sentences: its summary, and its method with the references."""

from ..text import hectares, percent
from . import views
from .assessment import FEW
from .schema import Assessment
from .views import Translate

_WEAK = 0.6  # a class is named in the summary if its accuracy is below this

_OLOFSSON = (
    "Olofsson, P., Foody, G. M., Herold, M., Stehman, S. V., Woodcock, C. E. and Wulder, M. A. "
    "(2014). Good practices for estimating area and assessing accuracy of land change. Remote "
    "Sensing of Environment 148, 42–57."
)
_STEHMAN = (
    "Stehman, S. V. (2014). Estimating area and map accuracy for stratified random sampling when "
    "the strata are different from the map classes. International Journal of Remote Sensing 35, "
    "4923–4939."
)
_PAPERS = {
    "mapregion": "A Framework for Subregion Ensemble Learning Mapping of Land Use/Land Cover at "
    "the Watershed Scale.",
    "fusemaps": "An Approach for Multi-Source Land Use and Land Cover Data Fusion Considering "
    "Spatial Correlations.",
    "mapopticalthermal": "Guan, X., Liao, S., Bai, J., Wang, F., Li, Z., Wen, Q., He, J. and "
    "Chen, T. Urban land-use classification by combining high-resolution optical and long-wave "
    "infrared images.",
    "verifymap": "The Verification of Land Cover Datasets with the Geo-Tagged Natural Scene "
    "Images.",
}


def summary(assessment: Assessment, tr: Translate) -> list[str]:
    """Say what the map shows and how far to trust it, for a reader who is no specialist."""
    rows, top = views.class_rows(assessment), views.headline(assessment).estimate
    of_map, sentences = views.holds_for(assessment) == views.MAP, []
    if total := sum(row.mapped_ha or 0 for row in rows):
        largest = max(rows, key=lambda row: row.area_ha.value or row.mapped_ha or 0)
        area = largest.area_ha.value or largest.mapped_ha or 0
        text = tr("The map covers {0} ha. Its largest class is {1}, with {2} ha ({3}).")
        sentences.append(
            text.format(hectares(total), largest.name, hectares(area), percent(area / total))
        )
    if top.value is None:
        return [*sentences, tr("No sample could be tested, so nothing is known of its accuracy.")]
    if of_map and top.low is not None:
        text = tr("It is right on an estimated {0} of its area, and very likely on {1} to {2}.")
        sentences.append(text.format(top.percent, percent(top.low), percent(top.high)))
    elif of_map:
        sentences.append(tr("It is right on {0} of its area.").format(top.percent))
    elif views.next_step(assessment):
        sentences.append(tr("Its accuracy has not been checked with a random sample."))
    if change := assessment.get("change"):
        areas = map(hectares, (change["all"]["value"], change["all"]["low"], change["all"]["high"]))
        sentences.append(
            tr("An estimated {0} ha changed, and very likely {1} to {2} ha.").format(*areas)
        )
    weak = [
        row.name
        for row in rows
        if _is_weak(row.users, row.mapped) or _is_weak(row.producers, row.reference)
    ]
    if weak:
        sentences.append(tr("Often missed or confused: {0}.").format(", ".join(weak)))
    return sentences


def _is_weak(accuracy: views.Estimate, samples: int) -> bool:
    """Of a class with few samples, that is only said if its whole interval is low."""
    judged = accuracy.value if samples >= FEW else accuracy.high
    return judged is not None and judged < _WEAK


def method(assessment: Assessment, tr: Translate) -> tuple[list[str], list[str]]:
    """Describe how the map was made and assessed. Gives the sentences and the references."""
    made_by = [one["made_by"] for one in assessment.get("sources", []) if one.get("made_by")]
    algorithm = (
        made_by[0]
        if assessment.get("algorithm") == "assess" and made_by
        else assessment.get("algorithm", "")
    )
    sentences, references = [_mapping(tr).get(algorithm, "")], [_PAPERS.get(algorithm, "")]
    if model := assessment.get("model"):
        text = tr("The learner was {0}, trained on {1} samples with {2} features.")
        sentences.append(
            text.format(model["learner"], f"{model['samples']:,}", len(model["feature_names"]))
        )
    sentences.append(tr(assessment.get("basis", "")))
    weighted = views.estimates(assessment)
    if weighted and "design" in weighted:
        sentences += [
            tr(weighted["method"]),
            tr(
                "Each sample is weighted by the area that it stands for. The 95% intervals are "
                "score intervals, which also hold for rare classes."
            ),
        ]
        references.append(_OLOFSSON if "Olofsson" in weighted["method"] else _STEHMAN)
    return list(filter(None, sentences)), list(filter(None, references))


def _mapping(tr: Translate) -> dict[str, str]:
    from_images = tr(
        "Each pixel was classified from the images' bands, and from features derived from them, "
        "by a model trained on the samples."
    )
    return {
        **dict.fromkeys(("mapregion", "classify", "train"), from_images),
        "fusemaps": tr("Several maps of the area were brought to one grid and fused into one."),
        "mapparcels": tr(
            "Points in each parcel were classified by what lies around them, and their vote gave "
            "the parcel its class."
        ),
        "mapopticalthermal": tr(
            "The thermal image's pixels were classified with both images. They then voted within "
            "objects that were cut from the optical image."
        ),
        "mapchange": tr("The classes of both dates were decided together, from both images."),
        "verifymap": tr(
            "Geotagged photos were labelled by a model, and compared with the map at their places."
        ),
    }
