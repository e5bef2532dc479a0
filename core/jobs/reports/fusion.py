"""The fused map beside its sources."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import text as forms
from ...arrays import Array
from ...assess.assessment import NO_CLASS, Assessment, ScoredSamples
from ...assess.by_class import comparison
from ...assess.maps import Map
from ...assess.sections import Section, section
from ...assess.warped import NONE
from ...learn.crossval import ALL
from ...learn.sources import centres_of
from ...legends.legend import Legend
from ...methods.fusion.codes import CodeMapping
from ...methods.fusion.features import Shares
from ...methods.fusion.method import FusionFit
from ...objects.combining import majority
from ...raster.grid import Grid
from ...vector.samples import Samples
from ..job import Job
from ..parameters import Parameters
from ..shared.sources import Source

_FUSED, _VOTE, _PAPER = "Fused map", "Plain vote", "The paper's recipe"
_SOME, _MUCH = 0.001, 0.05


@dataclass(frozen=True)
class Compared:
    sources: list[Source]
    mappings: list[CodeMapping]
    fused: FusionFit
    network: FusionFit | None
    """The paper's recipe, unless that made the map."""


def compare_sources(
    job: Job[Parameters],
    compared: Compared,
    scored: ScoredSamples,
    assessment: Assessment,
    delivered: Map,
) -> None:
    """Add the fused map beside its sources, their vote and the paper's recipe."""
    result, grid = compared.fused.result, scored.grid
    names = [source.name for source in compared.sources]
    if not len(scored.samples):
        return
    folds = (
        np.full(len(scored.samples), ALL) if job.params.VALIDATION else result.folds.of[result.held]
    )
    mapped, covered = _alone(compared, scored.samples, folds, grid)
    if network := compared.network:
        shares = network.result.probabilities
        if job.params.VALIDATION:
            places = centres_of(grid, scored.samples.rows, scored.samples.cols)
            table = network.result.table.at(
                network.candidates, places, job.threads, job.feedback.silent()
            )
            shares = network.result.variant(table=table, held_out=False)
        mapped[_PAPER] = result.samples.legend.codes[shares.argmax(axis=0)]
    mapped[_FUSED], common = scored.mapped, covered.all(axis=0)
    if common.sum() >= len(common) / 4:
        where = f"the {common.sum():,} held-out samples that every map covers"
    else:
        common = np.ones_like(common)
        where = f"all {len(common):,} held-out samples, where a map's gap counts as wrong"
    steps = comparison(
        "The fused map beside its sources",
        f"On {where}. A code that no legend explains counts as its commonest class among the "
        "training samples.",
        {name: codes[common] for name, codes in mapped.items()},
        _FUSED,
        scored.samples.codes[common],
        scored.units[common],
        scored.legend,
        scored.strata_of(common),
    )
    job.feedback.info(f"Agreement with {where}:")
    for row in steps[0]["rows"]:
        job.feedback.info(f"{row['name']}: {row['overall_accuracy']:.1%}.")
    assessment["notes"] += [
        *_verdict(job, steps[0]["rows"], names),
        *_code_notes(compared),
        *_lacking_classes(compared),
    ]
    assessment["sections"][:0] = [
        *steps,
        _sources(job, compared, scored, mapped, covered),
        areas_by_source(delivered, scored.legend, _source_hectares(compared)),
    ]


def _alone(
    compared: Compared, samples: Samples, folds: Array, grid: Grid
) -> tuple[dict[str, Array], Array]:
    """Read the class of each map as it was given, and of their vote, and which maps have one."""
    trained, near = compared.fused.result.samples, np.arange(-1, 2)
    rows, cols = np.broadcast_arrays(
        samples.rows[:, None, None] + near[:, None], samples.cols[:, None, None] + near
    )
    x, y = (at.ravel() for at in grid.xy(rows + 0.5, cols + 0.5))
    own = np.array(
        [mapping.placed.labels_at(samples.x, samples.y) for mapping in compared.mappings]
    )
    around = np.array([mapping.placed.labels_at(x, y) for mapping in compared.mappings]).reshape(
        len(own), -1, 3, 3
    )
    covered = own != NONE
    for fold in np.unique(folds):
        train = np.flatnonzero(compared.fused.result.folds.of != fold)
        tested = folds == fold
        for index, mapping in enumerate(compared.mappings):
            table = mapping.table(trained, train)
            own[index, tested] = table[own[index, tested]]
            around[index, tested] = table[around[index, tested]]
    voted = majority(around.reshape(len(own), -1, 3))[::3, 0]
    codes = np.r_[trained.legend.codes, np.full(256, NO_CLASS)]
    mapped = {
        source.name: codes[labels] for source, labels in zip(compared.sources, own, strict=True)
    }
    return mapped | {_VOTE: codes[voted]}, covered


def _verdict(
    job: Job[Parameters], rows: Sequence[Mapping[str, Any]], names: list[str]
) -> list[str]:
    best = max(
        (row for row in rows if row["name"] in names), key=lambda row: row["overall_accuracy"]
    )
    theirs, ours = best["overall_accuracy"], rows[-1]["overall_accuracy"]
    if ours <= theirs:
        return [
            f"The fused map ({ours:.1%}) is no better than “{best['name']}” alone ({theirs:.1%}). "
            "Use that map, or add samples or better sources."
        ]
    job.feedback.info(
        f"Fusion removes {(ours - theirs) / (1 - theirs):.0%} of the errors of "
        f"“{best['name']}”, the best source."
    )
    chance = f"The gain over “{best['name']}” may be chance (p is {best['p_value']:.2f})."
    return [chance] if best["p_value"] >= 0.05 else []


def _code_notes(compared: Compared) -> list[str]:
    notes = []
    for source, shares in zip(compared.sources, compared.fused.source.maps, strict=True):
        hectares = source.map.own.hectares
        if source.crosswalk and (lacking := source.crosswalk.lacking(source.name, hectares)):
            notes.append(
                f"The legend of “{source.name}” lacks these codes, so only the samples explain "
                f"them: {', '.join(lacking.values())}."
            )
        if (share := sum(_unseen(source, shares).values()) / hectares.total()) > _MUCH:
            notes.append(
                f"{share:.0%} of “{source.name}” has codes with too few samples to learn from, so "
                "its legend, if any, and the other inputs decide there. Add samples on them."
            )
    return notes


def _lacking_classes(compared: Compared) -> list[str]:
    """Name the classes of a source's legend that no sample has, or even lies on."""
    notes = []
    for source, mapping in zip(compared.sources, compared.mappings, strict=True):
        explained = {mapping.groups.get(code) for code in (*mapping.stated, *mapping.counts())}
        hectares = source.map.own.hectares
        for kind in source.crosswalk.legend if source.crosswalk else ():
            area = sum(hectares[code] for code, own in mapping.groups.items() if own == kind.code)
            if kind.code not in explained and area > _SOME * hectares.total():
                notes.append(
                    f"“{source.name}” has {kind.name} ({forms.hectares(area)} ha) and the samples "
                    "have none, so it is mapped as other classes. One sample of it would keep it."
                )
    return notes


def _unseen(source: Source, shares: Shares) -> dict[int, float]:
    hectares = +source.map.own.hectares
    return {code: hectares[code] for code in sorted(hectares) if code not in shares.placed.table}


def _sources(
    job: Job[Parameters],
    compared: Compared,
    scored: ScoredSamples,
    mapped: Mapping[str, Array],
    covered: Array,
) -> Section:
    rows, truth = [], scored.samples.codes
    for source, shares, has in zip(
        compared.sources, compared.fused.source.maps, covered, strict=True
    ):
        own = shares.placed.own
        (down, across), steps = shares.placed.shift, own.steps[:, own.height // 2]
        east = -across * steps[0] * np.sign(own.transform.a)
        north = -down * steps[1] * np.sign(own.transform.e)
        if moved := forms.move_in_words(east, north):
            job.feedback.info(f"“{source.name}” is out of register, and was moved {moved}.")
        rows.append(
            {
                "name": source.name,
                "legend": source.crosswalk.name if source.crosswalk else "from the samples",
                "moved": moved or "no",
                "moved_east_m": east + 0.0,
                "moved_north_m": north + 0.0,
                "samples": has.sum(),
                "unseen": ", ".join(
                    f"{code} ({forms.hectares(area)} ha)"
                    for code, area in _unseen(source, shares).items()
                )
                or "none",
                "accuracy": np.mean(mapped[source.name][has] == truth[has]) if has.any() else None,
                "fused_accuracy": np.mean(scored.mapped[has] == truth[has]) if has.any() else None,
            }
        )
    columns = {
        "name": ("Map", "text"),
        "legend": ("Legend", "text"),
        "moved": ("Moved", "text"),
        "samples": ("Samples that it covers", "count"),
        "accuracy": ("Right, as given", "percent"),
        "fused_accuracy": ("The fused map there", "percent"),
        "unseen": ("Codes with too few samples", "text"),
    }
    text = (
        "A map is moved where the training samples clearly show it to be out of register. Where it "
        "has a code with too few samples, its legend and the other inputs decide."
    )
    return section("sources", "Each source", text, columns, rows)


def _source_hectares(compared: Compared) -> dict[str, Counter[int]]:
    samples, found = compared.fused.result.samples, {}
    for source, mapping in zip(compared.sources, compared.mappings, strict=True):
        table = mapping.table(samples, np.arange(len(samples)))
        codes = dict(enumerate(samples.legend.codes.tolist()))
        code_of = {
            code: codes.get(label, NO_CLASS)
            for code, label in zip(mapping.codes, table.tolist(), strict=False)
        }
        found[source.name] = source.map.own.recoded(code_of).hectares
    return found


def areas_by_source(delivered: Map, legend: Legend, sources: Mapping[str, Counter[int]]) -> Section:
    hectares = {**sources, _FUSED: delivered.own.hectares}
    classes = {c.code: c.name for c in legend} | {NO_CLASS: "Not matched to a class"}
    rows = [
        {"class": name, **{key: own[code] for key, own in hectares.items()}}
        for code, name in classes.items()
        if any(own[code] for own in hectares.values())
    ]
    rows.append({"class": "Total", **{key: own.total() for key, own in hectares.items()}})
    columns = {"class": ("Class", "text"), **{key: (key, "hectares") for key in hectares}}
    return section(
        "areas_by_source",
        "Areas by source",
        "Hectares as mapped, within the fused map's extent.",
        columns,
        rows,
    )
