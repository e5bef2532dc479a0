"""The one Processing algorithm, which stands for any entry of the catalogue."""

from __future__ import annotations

import html
import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingUtils,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QCoreApplication

from ..core.catalogue import Algorithm, Kind
from ..core.catalogue.parsing import parse_inputs
from ..core.catalogue.shared import GROUPS
from ..core.errors import CancelledError, LandweaveError
from ..core.feedback import Feedback
from .definitions import definition
from .engine.home import Engine, NoEngineError
from .icons import icon, icon_path
from .inputs import given_values, job_inputs
from .language import FOLDER, tr
from .layers import Layers
from .manual import help_url
from .messages import with_labels
from .replacing import Replaced
from .styles import STYLES

if TYPE_CHECKING:
    from .provider import Provider


class Adapter(QgsProcessingAlgorithm):
    def __init__(self, entry: Algorithm, host: Provider) -> None:
        super().__init__()
        self._entry, self._host = entry, host

    def createInstance(self) -> Adapter:
        return Adapter(self._entry, self._host)

    def name(self) -> str:
        return self._entry.id

    def displayName(self) -> str:
        return tr(self._entry.title)

    def group(self) -> str:
        """Number the groups, since the toolbox sorts them by name."""
        return f"{GROUPS.index(self._entry.group) + 1} {tr(self._entry.group)}"

    def groupId(self) -> str:
        return self._entry.group.lower()

    def tags(self) -> list[str]:
        return self._entry.tags.split(",")

    def icon(self) -> Any:
        return icon(self._entry.group)

    def svgIconPath(self) -> str:
        return icon_path(self._entry.group)

    def shortDescription(self) -> str:
        return tr(self._entry.help).split("\n\n")[0]

    def shortHelpString(self) -> str:
        return html.escape(tr(self._entry.help), quote=False)

    def helpUrl(self) -> str:
        return help_url(self._entry.id)

    def initAlgorithm(self, configuration: Any = None) -> None:
        for parameter in self._entry.parameters:
            self.addParameter(definition(parameter))
        for result in self._entry.results:
            output = QgsProcessingOutputNumber if result.is_number else QgsProcessingOutputString
            self.addOutput(output(result.name, tr(result.label)))

    def createCustomParametersWidget(self, parent: Any = None) -> None:
        """No custom dialog. But one is opening, so the engine can get ready meanwhile."""
        self._host.warm_up()

    def checkParameterValues(self, parameters: Any, context: Any) -> tuple[bool, str]:
        try:
            given_values(self._entry, parameters, context)
        except LandweaveError as error:
            return False, self._explained(str(error))
        return True, ""

    def processAlgorithm(self, parameters: Any, context: Any, feedback: Any) -> dict[str, Any]:
        relay = Feedback(
            feedback.pushInfo,
            lambda warning: feedback.pushWarning(self._explained(warning)),
            lambda fraction: feedback.setProgress(100 * fraction),
            lambda: self._cancelled(feedback),
        ).without_secrets()
        loaded_anyway = context.layersToLoadOnCompletion()
        try:
            given = given_values(self._entry, parameters, context)
            if self._entry.id == "setup":
                pack = given.get("PACK") and self.parameterAsFileOutput(given, "PACK", context)
                return self._set_up({**given, "PACK": pack}, relay)
            return self._run(given, context, feedback, relay)
        except CancelledError:
            message = "Cancelled. Nothing was changed."
        except LandweaveError as error:
            if isinstance(error, NoEngineError):
                self._host.engine_missing.emit()
            message = self._explained(str(error))
        context.setLayersToLoadOnCompletion(loaded_anyway)  # or an earlier file would seem new
        raise QgsProcessingException(message)

    def _explained(self, message: str) -> str:
        return with_labels(self._entry, message) if self._host.desktop else message

    def _cancelled(self, feedback: Any) -> bool:
        if not self._host.desktop:  # qgis_process gets Ctrl-C as an event, and runs no event loop
            QCoreApplication.processEvents()
        return bool(feedback.isCanceled())

    def _set_up(self, given: dict[str, Any], relay: Feedback) -> dict[str, Any]:
        from .engine.build import set_up
        from .proxy import proxy_variables

        return set_up(parse_inputs(self._entry, given), proxy_variables(), relay)

    def _run(
        self, given: dict[str, Any], context: QgsProcessingContext, feedback: Any, relay: Feedback
    ) -> dict[str, Any]:
        Engine.find()  # before any layer is copied
        with tempfile.TemporaryDirectory(dir=QgsProcessingUtils.tempFolder(context)) as folder:
            layers = Layers(context, feedback, Path(folder))
            inputs = job_inputs(self, self._entry, given, context, layers)
            if self._entry.parameter("LANGUAGE") and not inputs.get("LANGUAGE"):
                inputs |= _report_language()
            unasked = (
                self._host.desktop
                and self._entry.parameter("ASSESSMENT")
                and not inputs.get("ASSESSMENT")
            )
            if unasked:  # the docks need one all the same
                inputs["ASSESSMENT"] = QgsProcessingUtils.generateTempFilename(
                    "assessment.json", context
                )
            results = self._run_replacing(inputs, context, relay)
        self._host.warm_up()
        if "ASSESSMENT" in results:
            path = results.pop("ASSESSMENT") if unasked else results["ASSESSMENT"]
            self._host.assessed.emit(path, self._assessed_map(inputs))
        self._prepare_loading(inputs, results, context)
        return results | self._temporary_layers(given, results, context)

    def _assessed_map(self, inputs: dict[str, Any]) -> str:
        """Give the layer id or the path of the map that the assessment is of."""
        if self._entry.id in ("assess", "verifymap"):
            return str(inputs["MAP"]["layer_id"] or inputs["MAP"]["source"])
        return str(inputs.get("OUTPUT") or "")

    def _run_replacing(
        self, inputs: dict[str, Any], context: QgsProcessingContext, relay: Feedback
    ) -> dict[str, Any]:
        """Run the job, with the layers that show its outputs closed while their files change."""
        replaced = Replaced(context.project(), self._outputs(inputs))
        replaced.refuse_early(self._host.on_main_thread)

        def let_go() -> None:
            if replaced.layers():
                self._host.on_main_thread(replaced.let_go)

        results: dict[str, Any] = {}
        try:
            results = self._host.client.run(self._entry.id, inputs, relay, let_go)
        finally:
            if replaced.released:
                styling = {name: partial(self._restyle, name) for name in results}
                self._host.on_main_thread(partial(replaced.take_back, styling))
        return results

    def _outputs(self, inputs: dict[str, Any]) -> dict[str, str]:
        asked = (p.name for p in self._entry.parameters if p.is_output and inputs.get(p.name))
        return {name: inputs[name] for name in asked}

    def _style(self, name: str) -> Any:
        style = STYLES.get(f"{self._entry.id} {name}") or STYLES.get(name)
        return style() if style else None

    def _restyle(self, name: str, layer: Any) -> None:
        if style := self._style(name):
            style.postProcessLayer(layer, None, None)

    def _prepare_loading(
        self, inputs: dict[str, Any], results: dict[str, Any], context: QgsProcessingContext
    ) -> None:
        """Give the outputs that QGIS will load their styles, and let it load no unwritten one."""
        for name, path in self._outputs(inputs).items():
            if not context.willLoadLayerOnCompletion(path):
                continue
            if name not in results:
                others = context.layersToLoadOnCompletion()
                del others[path]
                context.setLayersToLoadOnCompletion(others)
            elif style := self._style(name):
                self._host.styles.append(style)
                context.layerToLoadOnCompletionDetails(path).setPostProcessor(style)

    def _temporary_layers(
        self, given: dict[str, Any], results: dict[str, Any], context: QgsProcessingContext
    ) -> dict[str, str]:
        """Give a layer for each `memory:` output, as scripts get from QGIS's own algorithms."""
        if QgsApplication.platform() == "qgis_process":  # which can only print a path
            return {}
        ids = {}
        for parameter in self._entry.parameters:
            name, value = parameter.name, str(given.get(parameter.name))
            in_memory = value.startswith("memory:")
            if (
                in_memory
                and name in results
                and parameter.kind in (Kind.VECTOR_OUT, Kind.TABLE_OUT)
            ):
                called = value.partition(":")[2] or Path(results[name]).stem
                layer = QgsVectorLayer(results[name], called, "ogr")
                self._restyle(name, layer)
                ids[name] = context.temporaryLayerStore().addMapLayer(layer).id()
        return ids


def _report_language() -> dict[str, str]:
    """Give QGIS's language as LANGUAGE, if reports are translated into it."""
    locale = QgsApplication.locale()
    known = (code for code in (locale, locale[:2]) if (FOLDER / f"landweave_{code}.ts").exists())
    return {"LANGUAGE": code} if (code := next(known, None)) else {}
