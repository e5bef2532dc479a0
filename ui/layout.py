"""A print layout of a map with its legend, scale bar, hectares and accuracy."""

from __future__ import annotations

import itertools
import math
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsLayoutFrame,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemManualTable,
    QgsLayoutItemMap,
    QgsLayoutItemScaleBar,
    QgsLayoutTable,
    QgsLegendRenderer,
    QgsMapLayerLegendUtils,
    QgsPrintLayout,
    QgsProject,
    QgsRasterSymbolLegendNode,
    QgsSymbolLegendNode,
    QgsTableCell,
    QgsTextFormat,
)
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor, QFont

from ..algorithms.language import tr
from ..core.assess import views
from ..core.assess.schema import Assessment
from .hectares import AreaTable, area_tables, whole_map

_PAGE, _MARGIN = (210, 297), 15
"""A4, upright, in millimetres."""
_WIDTH = _PAGE[0] - 2 * _MARGIN
_MAP_HEIGHT, _LEGEND_WIDTH, _GAP = 120, 50, 3
_LEGEND_ROW, _LEGEND_LETTERS, _LEAST_TABLE = 4.6, 28, 20
_FIRST_COLUMNS = {3: [100], 4: [80, 30], 6: [42, 20, 34, 20]}
"""Their widths, by the number of columns. The two accuracies share the rest."""


def make_layout(assessment: Assessment, mapped: Any) -> QgsPrintLayout:
    """Add a layout to the project. Its items are QGIS's own, so that the user can change each."""
    project = QgsProject.instance()
    title = str(assessment.get("heading") or mapped.name())
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.pageCollection().page(0).setPageSize("A4")
    names = itertools.chain([title], (f"{title} ({n})" for n in itertools.count(2)))
    layout.setName(next(n for n in names if not project.layoutManager().layoutByName(n)))

    top = _add_text(layout, "title", title, _MARGIN, 18, bold=True)
    byline = filter(None, [assessment.get("author"), assessment.get("created", "")[:10]])
    top = _add_text(layout, "author", ", ".join(map(str, byline)), top, 10)
    if credit := assessment.get("credit"):
        top = _add_text(layout, "credit", str(credit), top, 8)
    legend, classes = _legend(layout, mapped)
    longest = max(map(len, classes), default=0)
    beside = len(classes) * _LEGEND_ROW <= _MAP_HEIGHT and longest <= _LEGEND_LETTERS
    if beside:
        left = _MARGIN + _WIDTH - _LEGEND_WIDTH
        _place(layout, legend, "legend", QRectF(left, top + _GAP, _LEGEND_WIDTH, 10))
    top = _add_map(layout, mapped, top + _GAP, _WIDTH - _LEGEND_WIDTH - _GAP if beside else _WIDTH)
    legend.setLinkedMap(layout.referenceMap())
    top = _add_text(layout, "accuracy", views.headline(assessment, tr).text, top, 11, bold=True)
    whole = whole_map(assessment)
    remarks = [
        assessment.get("basis"),
        views.next_step(assessment, tr),
        whole and whole.remark,
        *assessment.get("notes", []),
    ]
    top = _add_text(layout, "basis", " ".join(map(str, filter(None, remarks))), top, 8)
    if not beside:
        top = _add_long_legend(layout, legend, classes, top + _GAP)
    _add_table(layout, _figures(assessment), top + _GAP)
    project.layoutManager().addLayout(layout)
    return layout


def _font(size: float, *, bold: bool = False) -> QgsTextFormat:
    font = QgsTextFormat()
    font.setFont(QFont())
    font.setSize(size)
    font.setForcedBold(bold)
    return font


def _place(layout: Any, item: Any, name: str, box: QRectF) -> None:
    item.setId(name)
    layout.addLayoutItem(item)
    item.attemptSetSceneRect(box)


def _add_text(
    layout: Any, name: str, text: str, top: float, size: float, *, bold: bool = False
) -> float:
    """Add a paragraph over the page's width, and give its foot."""
    label = QgsLayoutItemLabel(layout)
    label.setText(text.replace("[%", "[\u2060%"))  # or QGIS would run it as an expression
    label.setTextFormat(_font(size, bold=bold))
    line = label.sizeForText()
    height = line.height() * math.ceil(1.08 * line.width() / _WIDTH) + 1
    top = _room(layout, top, height)
    _place(layout, label, name, QRectF(_MARGIN, top, _WIDTH, height))
    return float(top + height + 1)


def _add_map(layout: Any, mapped: Any, top: float, width: float) -> float:
    """Add the map with its scale bar, and give their foot."""
    picture = QgsLayoutItemMap(layout)
    _place(layout, picture, "map", QRectF(_MARGIN, top, width, _MAP_HEIGHT))
    picture.setCrs(crs := _crs_for(mapped))
    picture.setLayers([mapped])
    picture.setKeepLayerSet(True)
    transform = QgsCoordinateTransform(mapped.crs(), crs, layout.project())
    picture.zoomToExtent(transform.transformBoundingBox(mapped.extent()))
    picture.setFrameEnabled(True)
    layout.setReferenceMap(picture)

    bar = QgsLayoutItemScaleBar(layout)
    bar.setLinkedMap(picture)
    bar.setTextFormat(_font(8))
    bar.setHeight(1.5)
    bar.setLabelBarSpace(1)
    _place(layout, bar, "scale bar", QRectF(_MARGIN, top + _MAP_HEIGHT + 1, 50, 8))
    bar.applyDefaultSize(bar.guessUnits())
    bar.setNumberOfSegmentsLeft(0)
    bar.resizeToMinimumWidth()

    return top + _MAP_HEIGHT + 12


def _add_long_legend(layout: Any, legend: Any, names: list[str], top: float) -> float:
    """Add a legend in columns over the page's width, and give its foot."""
    columns = max(_LEGEND_LETTERS * 3 // max(*map(len, names), _LEGEND_LETTERS), 1)
    legend.setColumnCount(columns)
    legend.setSplitLayer(True)
    legend.setEqualColumnWidth(True)
    height = _LEGEND_ROW * math.ceil(len(names) / columns) + _GAP
    top = _room(layout, top, height)
    _place(layout, legend, "legend", QRectF(_MARGIN, top, _WIDTH, height))
    return top + height


def _foot(layout: Any) -> float:
    """Give the last page's lower margin."""
    pages = layout.pageCollection()
    return float(pages.page(pages.pageCount() - 1).pos().y() + _PAGE[1] - _MARGIN)


def _room(layout: Any, top: float, height: float) -> float:
    """Give the top for an item: this one, or that of a new page if it would not fit."""
    if top + height <= _foot(layout):
        return top
    layout.pageCollection().extendByNewPage()
    return _foot(layout) - _PAGE[1] + 2 * _MARGIN


def _crs_for(mapped: Any) -> Any:
    """Give the map's CRS. For one in degrees, which has no one scale, give an equal-area one."""
    if not mapped.crs().isGeographic():
        return mapped.crs()
    middle = mapped.extent().center()
    centre = f"+lat_0={middle.y():.2f} +lon_0={middle.x():.2f}"
    return QgsCoordinateReferenceSystem.fromProj(f"+proj=laea {centre} +datum=WGS84 +units=m")


def _legend(layout: Any, mapped: Any) -> tuple[Any, list[str]]:
    """Make a legend of the classes alone, without the layer's and band's names, and name them."""
    legend = QgsLayoutItemLegend(layout)
    legend.setAutoUpdateModel(False)
    legend.model().rootGroup().removeAllChildren()
    node = legend.model().rootGroup().addLayer(mapped)
    QgsLegendRenderer.setNodeLegendStyle(node, Qgis.LegendComponent.Hidden)
    entries = legend.model().layerOriginalLegendNodes(node)
    symbols = (QgsRasterSymbolLegendNode, QgsSymbolLegendNode)
    classes = [at for at, entry in enumerate(entries) if isinstance(entry, symbols)]
    names = [str(entries[at].data(Qt.ItemDataRole.DisplayRole)) for at in classes]
    QgsMapLayerLegendUtils.setLegendNodeOrder(node, classes)
    legend.model().refreshLayerLegend(node)
    legend.rstyle(Qgis.LegendComponent.SymbolLabel).setTextFormat(_font(8))
    legend.rstyle(Qgis.LegendComponent.Symbol).setMargin(1.2)
    legend.rstyle(Qgis.LegendComponent.SymbolLabel).setMargin(1.2)
    legend.setSymbolWidth(5)
    legend.setSymbolHeight(3)
    legend.setBoxSpace(0)
    return legend, names


def _figures(assessment: Assessment) -> list[list[QgsTableCell]]:
    """Give the table's rows: the change, each class with its accuracy, and then each zone."""
    whole = whole_map(assessment)
    accuracy = {
        row.name: [_with_range(row.users), _with_range(row.producers)]
        for row in views.class_rows(assessment)
    }
    headings = [tr("User's accuracy"), tr("Producer's accuracy")]
    tables = area_tables(assessment)
    if not tables:
        body = [_cells([name, *texts]) for name, texts in accuracy.items()]
        return [_cells([tr("Class"), *headings], heading=True), *body]
    rows, columns = [], (whole or tables[0]).columns
    for table in tables:
        is_whole = table == whole
        names = [table.title, *list(columns.values())[1:]]
        rows.append(_cells(names + (headings if is_whole else ["", ""]), heading=True))
        if table.remark and not is_whole:
            rows.append(_remark(table, len(columns) + 2))
        for row in table.rows:
            texts = [row.texts[at] for at in columns]
            rows.append(_cells(texts + (accuracy[row.name] if is_whole else ["", ""])))
    return rows


def _with_range(estimate: views.Estimate) -> str:
    if estimate.low is None or estimate.high is None:
        return estimate.percent
    return tr("{0:.0f}% ({1:.0f} to {2:.0f})").format(*(100 * (one or 0) for one in estimate))


def _cells(texts: list[str], *, heading: bool = False) -> list[QgsTableCell]:
    cells = [QgsTableCell(text) for text in texts]
    for cell in cells[1:]:
        cell.setHorizontalAlignment(Qt.AlignmentFlag.AlignRight)
    for cell in cells if heading else ():
        cell.setTextFormat(_font(8, bold=True))
        cell.setBackgroundColor(QColor("#e8ecef"))
    return cells


def _remark(table: AreaTable, columns: int) -> list[QgsTableCell]:
    cells = _cells([table.remark, *[""] * (columns - 1)])
    cells[0].setSpan(1, columns)
    return cells


def _add_table(layout: Any, rows: list[list[QgsTableCell]], top: float) -> None:
    """Add a table that runs on over further pages."""
    table = QgsLayoutItemManualTable.create(layout)
    layout.addMultiFrame(table)
    table.setTableContents(rows)
    table.setContentTextFormat(_font(8))
    count = max(map(len, rows))
    first = _FIRST_COLUMNS[count]
    spare = (_WIDTH - sum(first)) / (count - len(first))
    table.setColumnWidths([width - 2.2 for width in first + [spare] * (count - len(first))])
    table.setWrapBehavior(QgsLayoutTable.WrapBehavior.WrapText)
    table.setVerticalGrid(False)
    table.setGridStrokeWidth(0.1)
    table.setGridColor(QColor("#b0b0b0"))
    # QGIS can add pages itself, but its frames have no margins.
    while not table.frames() or table.totalSize().height() > _height_of(table.frames()):
        top, frame = _room(layout, top, _LEAST_TABLE), QgsLayoutFrame(layout, table)
        frame.setId("" if table.frames() else "hectares")
        frame.attemptSetSceneRect(QRectF(_MARGIN, top, _WIDTH, _foot(layout) - top))
        table.addFrame(frame)
        top = _foot(layout)


def _height_of(frames: list[Any]) -> float:
    return float(sum(frame.rect().height() for frame in frames))
