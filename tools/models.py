"""Write the example models, with QGIS's own classes: `models FOLDER`."""

import sys
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.PyQt.QtCore import QPointF

Source = QgsProcessingModelChildParameterSource
_LEARNT = {"SAMPLES": "@SAMPLES", "CLASS_FIELD": "@CLASS_FIELD"}
_PLACE = {"EXTENT": "@EXTENT", "CATALOGUE": "@CATALOGUE"}
_SAMPLES = {"SAMPLES": "train.SAMPLES", "CLASS_FIELD": "train.CLASS_FIELD"}

# For each model: its help; its inputs, each a copy of some algorithm's parameter with a new label;
# and its steps, whose values are "@INPUT", "step.OUTPUT", ">RESULT", "=expression" or anything else
# as it is.
MODELS: dict[str, tuple[str, dict[str, str], dict[str, dict[str, Any]]]] = {
    "Regional mapping": (
        "Derives indices and texture from an image, learns from them, and maps and measures "
        "the classes.",
        {"IMAGE": "indices.INPUT", "BANDS": "indices.BANDS", **_SAMPLES},
        {
            "indices": {"INPUT": "@IMAGE", "BANDS": "@BANDS"},
            "texture": {"INPUT": "@IMAGE"},
            "train": {
                "IMAGES": ["@IMAGE", "indices.OUTPUT", "texture.OUTPUT"],
                **_LEARNT,
                "SMOOTHING": 2,
                "REPORT": ">Report",
            },
            "classify": {
                "MODEL": "train.MODEL",
                "IMAGES": ["@IMAGE", "indices.OUTPUT", "texture.OUTPUT"],
                "OUTPUT": ">Map",
            },
            "areas": {"MAP": "classify.OUTPUT", "OUTPUT": ">Areas"},
        },
    ),
    "From an extent to a map": (
        "Downloads Sentinel-2 and ESA WorldCover, takes samples from WorldCover, and maps the "
        "images with them. The report says how well the map agrees with those samples, not how "
        "accurate it is: for that, draw and label a sample of your own.",
        {
            "EXTENT": "download.EXTENT",
            "YEAR": "download.FROM Year of the images, if not WorldCover's 2021",
            "CATALOGUE": "download.CATALOGUE",
        },
        {
            "download Sentinel": {
                "PRODUCT": 0,
                "FROM": "=if(length(@YEAR), @YEAR, '2021')",
                **_PLACE,
                "OUTPUT": ">Images",
            },
            "download WorldCover": {"PRODUCT": 4, **_PLACE},
            "samplesfrommap": {
                "MAP": "download WorldCover.OUTPUT",
                "IMAGES": ["download Sentinel.OUTPUT"],
            },
            "mapregion": {
                "IMAGES": ["download Sentinel.OUTPUT"],
                "SAMPLES": "samplesfrommap.OUTPUT",
                "CLASS_FIELD": "class",
                "OUTPUT": ">Map",
                "REPORT": ">Report",
            },
        },
    ),
    "Map fusion": (
        "Brings two products to common classes, lets them vote, and compares the result with them.",
        {
            "FIRST": "texture.INPUT First map",
            "FIRST_LEGEND": "harmonise.LEGEND Its legend: a table, or a name such as CORINE",
            "SECOND": "texture.INPUT Second map",
            "SECOND_LEGEND": "harmonise.LEGEND Its legend",
        },
        {
            "harmonise 1": {"MAP": "@FIRST", "LEGEND": "@FIRST_LEGEND"},
            "harmonise 2": {"MAP": "@SECOND", "LEGEND": "@SECOND_LEGEND"},
            "combine": {
                "MAPS": ["harmonise 1.OUTPUT", "harmonise 2.OUTPUT"],
                "OUTPUT": ">Map",
                "AGREEMENT": ">Agreement",
            },
            "compare": {
                "MAPS": ["combine.OUTPUT", "harmonise 1.OUTPUT", "harmonise 2.OUTPUT"],
                "REPORT": ">Report",
            },
        },
    ),
    "Parcel voting": (
        "Cuts blocks, classifies an image with the density of places, and lets the pixels vote "
        "in each block.",
        {
            "ROADS": "distance.INPUT Roads",
            "PLACES": "density.INPUT Points of interest",
            "IMAGE": "indices.INPUT",
            **_SAMPLES,
        },
        {
            "parcels": {"ROADS": ["@ROADS"]},
            "density": {"INPUT": "@PLACES", "SNAP_TO": "@IMAGE"},
            "train": {
                "IMAGES": ["@IMAGE", "density.OUTPUT"],
                **_LEARNT,
                "LEARNER": 1,
                "REPORT": ">Report",
            },
            "classify": {"MODEL": "train.MODEL", "IMAGES": ["@IMAGE", "density.OUTPUT"]},
            "vote": {"MAP": "classify.OUTPUT", "ZONES": "parcels.OUTPUT", "OUTPUT": ">Parcels"},
        },
    ),
    "Optical and thermal": (
        "Classifies both images with profiles of the optical one, and lets the pixels vote in "
        "its objects.",
        {
            "OPTICAL": "mapopticalthermal.OPTICAL",
            "THERMAL": "mapopticalthermal.THERMAL",
            **_SAMPLES,
        },
        {
            "profiles": {"INPUT": "@OPTICAL", "PROFILES": [0]},
            "segment": {"INPUT": "@OPTICAL"},
            "train": {
                "IMAGES": ["@OPTICAL", "@THERMAL", "profiles.OUTPUT"],
                **_LEARNT,
                "LEARNER": 4,
                "REPORT": ">Report",
            },
            "classify": {
                "MODEL": "train.MODEL",
                "IMAGES": ["@OPTICAL", "@THERMAL", "profiles.OUTPUT"],
            },
            "vote": {
                "MAP": "classify.OUTPUT",
                "ZONES": "segment.OUTPUT",
                "OUTPUT": ">Objects",
                "RASTER": ">Map",
            },
        },
    ),
    "Verification with photos": (
        "Labels photos in the map's common classes, and scores the map on the sure ones. Their "
        "labels are a model's.",
        {"MAP": "texture.INPUT Map", "LEGEND": "harmonise.LEGEND", "PHOTOS": "labelphotos.PHOTOS"},
        {
            "harmonise": {"MAP": "@MAP", "LEGEND": "@LEGEND"},
            "labelphotos": {
                "PHOTOS": "@PHOTOS",
                "CLASSES": "Artificial; Cropland; Forest; Shrubland; Grassland; Bare; Water",
                "OUTPUT": ">Photos",
            },
            "native:extractbyexpression": {
                "INPUT": "labelphotos.OUTPUT",
                "EXPRESSION": "status = 'used' and confidence >= 0.5",
            },
            "assess": {
                "MAP": "harmonise.OUTPUT",
                "SAMPLES": "native:extractbyexpression.OUTPUT",
                "CLASS_FIELD": "class_name",
                "REPORT": ">Report",
            },
        },
    ),
}


def _algorithm(step: str) -> Any:
    name = step.split()[0]
    return QgsApplication.processingRegistry().algorithmById(
        name if ":" in name else f"landweave:{name}"
    )


def _source(value: Any, steps: dict[str, Any]) -> Any:
    step, _, output = str(value).rpartition(".")
    if step in steps:
        return Source.fromChildOutput(_id(step), output)
    if str(value).startswith("="):
        return Source.fromExpression(value[1:])
    return (
        Source.fromModelParameter(value[1:])
        if str(value).startswith("@")
        else Source.fromStaticValue(value)
    )


def _id(step: str) -> str:
    return step.rpartition(":")[2].replace(" ", "_")


def build(title: str, text: str, inputs: dict[str, str], steps: dict[str, dict[str, Any]]) -> Any:
    model = QgsProcessingModelAlgorithm(title, "Landweave examples")
    model.setHelpContent({"ALG_DESC": text})
    for turn, (name, like) in enumerate(inputs.items()):
        origin, _, label = like.partition(" ")
        step, parameter = origin.split(".")
        definition = _algorithm(step).parameterDefinition(parameter).clone()
        box = QgsProcessingModelParameter(name)
        definition.setName(name)
        definition.setDescription(label or definition.description())
        box.setPosition(QPointF(130, 60 + 90 * turn))
        model.addModelParameter(definition, box)
    model.setParameterOrder(list(inputs))
    for turn, (step, values) in enumerate(steps.items()):
        child = QgsProcessingModelChildAlgorithm(_algorithm(step).id())
        outputs = {}
        child.setChildId(_id(step))
        which = step.partition(" ")[2]
        child.setDescription(_algorithm(step).displayName() + (f" ({which})" if which else ""))
        child.setPosition(QPointF(420 + 110 * turn, 60 + 110 * turn))
        for name, value in values.items():
            if str(value).startswith(">"):
                outputs[value[1:]] = output = QgsProcessingModelOutput(value[1:], value[1:])
                output.setChildId(_id(step))
                output.setChildOutputName(name)
                output.setPosition(child.position() + QPointF(290, 40 * len(outputs) - 50))
            else:
                many = isinstance(value, list) and isinstance(value[0], str)
                child.addParameterSources(
                    name, [_source(one, steps) for one in (value if many else [value])]
                )
        child.setModelOutputs(outputs)
        model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    return model


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    for model_title, parts in MODELS.items():
        build(model_title, *parts).toFile(str(Path(sys.argv[1], f"{model_title}.model3")))
