"""Assess one map on a reference sample, with its change, its zones and its interpreters."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, Indices, Labels
from ...assess.assessment import Assessment, ScoredSamples
from ...assess.balances import change_section, estimate_change, named_figures
from ...assess.interpreters import Unsure
from ...assess.maps import Map
from ...assess.schema import Change, Zone
from ...assess.strata import Strata
from ...assess.totals import Doubt, OneZone, WholeMap
from ...assess.views import MAP, estimates
from ...assess.zone_tables import zone_fields, zone_sections, zone_table
from ...catalogue.assessing import FEWEST_IN_ZONE
from ...catalogue.classes import REFERENCE
from ...errors import LandweaveError
from ...feedback import Feedback
from ...legends.change import OTHER
from ...legends.legend import Legend, name_key
from ...legends.transitions import Transitions
from ...raster.grid import Grid
from ...tables.writing import write_tables
from ...text import hectares, listing
from ...vector.class_field import Classes
from ...vector.classes import link
from ...vector.writing import write_vectors
from ..job import Job
from ..parameters import AssessParameters
from .interpreting import add_second_interpreter, add_unsure
from .references import References, score_maps
from .zoning import Zoning


def assess_on_samples(
    job: Job[AssessParameters], references: References, mapped: Map, grid: Grid, *, recoded: bool
) -> Assessment:
    vectors, legend, called = references.vectors, mapped.legend, f"“{mapped.name}”"
    quiet = Feedback(lambda _: None, lambda _: None, cancelled=job.feedback.cancelled)
    if transitions := Transitions.of(legend):
        legend = transitions.completed(legend, references.classes.legend.codes.tolist())
    labels = link(references.classes, legend, vectors.name, called, quiet)
    if transitions and transitions.other is not None:
        references = References(vectors, _as_strata(labels, legend, mapped.legend, transitions))

    def score(own: Job[AssessParameters], classes: Classes) -> tuple[ScoredSamples, Assessment]:
        given = References(vectors, classes)
        return score_maps(own, given, [mapped], legend, grid, recoded=recoded)[0]

    scored, assessment = score(job, references.classes)
    field, silent = job.params.CLASS_FIELD or REFERENCE, replace(job, feedback=quiet, targets={})
    unsure = add_unsure(
        assessment, scored, references.classes, field, lambda own: score(silent, own)[0]
    )
    legend = legend.including(labels.legend)
    if name_key(field) == REFERENCE:
        add_second_interpreter(assessment, vectors, labels, legend, job.feedback)
    if not (scored.strata and (weighted := estimates(assessment))):
        if job.params.ZONES:
            raise LandweaveError(
                f"Areas by zone need a random sample of points, and “{vectors.name}” is not known "
                "to be one: set DESIGN, use “Draw a sample”, or leave ZONES empty."
            )
        return assessment
    total = sum(area["value"] for area in weighted["area_ha"])
    sample = _Sample(scored, scored.strata, scored.samples.codes, scored.legend, mapped)
    changes = None
    if transitions:
        reference = labels.codes[scored.samples.features]
        changes = _Changes.of(sample, reference, legend, assessment["notes"])
    if job.params.ZONES and assessment["holds_for"] != MAP:
        assessment["notes"].append("The sample leaves out too much of the map for areas by zone.")
    elif job.params.ZONES:
        zoning = Zoning.read(job, job.params.ZONES, mapped)
        unsampled = mapped.own.hectares.total() - total
        _add_zones(job, assessment, zoning, sample, changes, unsure, unsampled)
    if changes:
        _add_change(job, assessment, changes, total, unsure.doubt() if unsure else Doubt())
    return assessment


@dataclass(frozen=True)
class _Sample:
    """A probability sample, with its reference codes under a legend."""

    scored: ScoredSamples
    strata: Strata
    reference: Labels
    legend: Legend
    mapped: Map

    def by_class(self, hectares: Mapping[int, float]) -> Floats:
        """Add up hectares that go by the codes in the map's file."""
        codes = np.array([self.mapped.code_of[code] for code in hectares])
        return np.bincount(self.legend.positions(codes), [*hectares.values()], len(self.legend))

    def in_zone(self, inside: Indices, hectares: Mapping[int, float], doubt: Doubt) -> OneZone:
        mapped, reference = map(self.legend.positions, (self.scored.mapped, self.reference))
        return OneZone.of(mapped, reference, self.strata, inside, self.by_class(hectares), doubt)


@dataclass(frozen=True)
class _Changes:
    """A sample whose classes are all transitions."""

    sample: _Sample
    transitions: Transitions

    @classmethod
    def of(
        cls, sample: _Sample, reference: Labels, legend: Legend, notes: list[str]
    ) -> _Changes | None:
        used = {*reference.tolist(), *sample.mapped.census.pixels}
        legend = Legend(tuple(category for category in legend if category.code in used))
        if not (transitions := Transitions.of(legend)):
            notes.append(
                "Change is not estimated, as some labels are no transitions: name each like "
                "“Forest → Water” or “Stable Forest”."
            )
            return None
        found = cls(replace(sample, reference=reference, legend=legend), transitions)
        if not found.by_class:
            notes.append(
                f"Loss and gain are not estimated, as some points are labelled “{OTHER}”: give "
                "those their own transition."
            )
        return found

    @property
    def by_class(self) -> bool:
        """Whether every label says which classes it went from and to."""
        return self.transitions.other not in self.sample.reference.tolist()

    def estimate(self, place: WholeMap | OneZone, hectares: Mapping[int, float]) -> Change:
        codes, mapped = self.sample.legend.codes, self.sample.by_class(hectares)
        return estimate_change(place, codes, self.transitions, mapped, by_class=self.by_class)


def _as_strata(labels: Classes, every: Legend, strata: Legend, transitions: Transitions) -> Classes:
    """Recode the changes that have no stratum of their own to the class for other change."""
    changes = (Transitions.of(every) or transitions).changes
    code_of = {c.code: c.code for c in labels.legend}
    if transitions.other is not None:
        code_of |= {c: transitions.other for c in code_of if c in changes and c not in strata.codes}
    legend = strata.including(labels.legend)
    return labels.recoded(code_of, Legend(tuple(c for c in legend if c.code in code_of.values())))


def _add_change(
    job: Job[AssessParameters],
    assessment: Assessment,
    changes: _Changes,
    total: float,
    doubt: Doubt,
) -> None:
    sample = changes.sample
    whole = WholeMap(sample.legend.positions(sample.reference), sample.strata, total, doubt)
    assessment["change"] = change = changes.estimate(whole, sample.mapped.own.hectares)
    assessment.setdefault("sections", []).insert(0, change_section(change))
    for name, area in named_figures(change):
        if area["value"]:
            value, low, high = map(hectares, (area["value"], area["low"], area["high"]))
            job.feedback.info(f"{name}, {value} ha (95% interval {low} to {high}).")


def _add_zones(
    job: Job[AssessParameters],
    assessment: Assessment,
    zoning: Zoning,
    sample: _Sample,
    changes: _Changes | None,
    unsure: Unsure | None,
    unsampled: float,
) -> None:
    """Estimate each zone. The `unsampled` hectares of the map may lie in any of them."""
    legend, zones = sample.legend, list[Zone]()
    unsure_in = zoning.members(unsure.scored.samples) if unsure else []
    for position, inside in enumerate(zoning.members(sample.scored.samples)):
        job.feedback.check()
        mapped = zoning.hectares[position]
        doubt = unsure.doubt(unsure_in[position]) if unsure else Doubt()
        if "weighted" not in assessment:
            doubt = Doubt(doubt.hectares + unsampled, 1)
        place = sample.in_zone(inside, mapped, doubt)
        zone: Zone = {
            "name": zoning.names[position],
            "total_ha": sum(mapped.values()),
            "points": len(inside),
            "too_few": len(inside) < FEWEST_IN_ZONE,
            "area_ha": place.areas(np.eye(len(legend), dtype=bool)).entries(place.mapped_ha),
        }
        if changes:
            zone["change"] = changes.estimate(changes.sample.in_zone(inside, mapped, doubt), mapped)
        zones.append(zone)
    assessment["zones"] = zones
    assessment["sections"] = zone_sections(zones, legend) + assessment.get("sections", [])
    if few := [zone["name"] for zone in zones if zone["too_few"]]:
        assessment["notes"].append(
            f"Too few points (under {FEWEST_IN_ZONE}) for areas to quote in {len(few):,} of "
            f"{len(zones):,} zones: {listing(few)}. Draw more points by zone, or merge zones."
        )
    if job.wants("ZONE_TABLE"):
        write_tables(job.draft("ZONE_TABLE"), {"areas": zone_table(zones, legend)})
    if job.wants("ZONE_LAYER"):
        shapes, fields = zoning.outlines(), zone_fields(zones, legend)
        write_vectors(job.draft("ZONE_LAYER"), shapes, "MultiPolygon", zoning.layer.crs, fields)
