"""The scan's own overlap as evidence: its noise, and the drift between the scanner's passes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.fields import field_types
from pointsure.core.history import History
from pointsure.core.notices import warn
from pointsure.engine.runner import Work
from pointsure.engine.steps import FieldTypes, Finisher
from pointsure.evidence.case import Case, Dossier, Evidence, EvidencePlan, Needs, probe
from pointsure.evidence.passes.points import PassModel
from pointsure.evidence.passes.record import NOTABLE_DEG, SIGMA
from pointsure.evidence.passes.settings import PassSettings
from pointsure.evidence.passes.sources import Offer
from pointsure.evidence.passes.step import MeasuredPasses, measure_passes, offer_of, plan_reading
from pointsure.evidence.passes.witness import PASS, PROBES, PassesWitness, find_off_surface
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.record import Finding

OWN_FIELDS = ("noise_mm", "drift_mm")
ONE_WALK = "one_walk"
"""A working field: true if all the passes are pieces of one walk."""

_FLOOR_CAVEAT = (
    "A scan alone shows only the least that its error can be. It cannot show what all its passes "
    "share: scale, georeferencing or smoothing."
)
_DRIFT_CAVEAT = (
    "An estimate sees local shape, and drift between the passes. It cannot see registration error "
    "or scale."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class PassesEvidence(Evidence):
    witness: PassesWitness
    measured: MeasuredPasses
    probes: Fields
    """An even sample of the judged points. It is empty if nothing was measured."""
    alone: bool
    """With no reference and no model, noise and drift also give each point its bound."""
    history: History

    def findings(self, accuracy: Accuracy) -> list[Finding]:
        record, found = self.measured.analysis.record, []
        drifts = bool(record.count and record.drift_rms_mm > record.noise_mm / 2)
        if (self.alone or drifts) and not math.isnan(record.noise_mm):
            drift = {"drift_mm": record.drift_rms_mm} if record.count else {}
            found.append(Finding("own_errors", {"noise_mm": record.noise_mm} | drift))
        codes = {
            "adjust_helps": drifts and record.drift_rms_mm > record.noise_mm,
            "passes_miss": self._passes_miss,
            "no_drift_stated": self.witness.stated_none,
            "passes_copied": record.are_copies,
            "passes_clash": record.contradicts or self.history.contradicted,
            "chosen_by_error": self.history.chosen_by_error,
        }
        if (record.tilt_deg or 0) > NOTABLE_DEG:
            found.append(Finding("not_upright", {"tilt_deg": record.tilt_deg or 0}))
        return found + [Finding(code) for code, holds in codes.items() if holds]

    def remedy(self, accuracy: Accuracy) -> Finding | None:
        if self.witness.may_be_faces:
            return Finding("tell_the_sides")
        clash = self.measured.analysis.record.contradicts or self.history.contradicted
        return Finding("place_passes") if clash or self._passes_miss else None

    def entries(self) -> dict[str, Any]:
        record = self.measured.analysis.record
        if self.alone or record.count:
            return {"passes": record, "caveat": _FLOOR_CAVEAT if self.alone else _DRIFT_CAVEAT}
        return {"passes": record}

    @property
    def _passes_miss(self) -> bool:
        return bool(self.witness.joins and self.witness.joins.contradicted.any())


@dataclass(frozen=True, kw_only=True, eq=False)
class PassesPlan(EvidencePlan):
    """Later kinds know by its type that the passes will have been measured."""


def plan_passes(case: Case, earlier: Sequence[EvidencePlan]) -> PassesPlan:
    asked = case.options.part(PassSettings)
    offer = offer_of(case.scan, asked.passes, asked.trajectory)
    writes: FieldTypes = {}
    if case.alone:
        writes = field_types([*OWN_FIELDS, "error_p95_mm"])
    elif offer.may_have_passes:
        writes = field_types(OWN_FIELDS)
    plan = plan_reading(offer)
    reads = [*plan.reads, *case.scan.template.fields.keys() & {SIGMA}]
    return PassesPlan(
        **vars(replace(plan, reads=reads, writes=writes, outdates=OWN_FIELDS)),
        needs=Needs.NOISE if case.alone else Needs.NOTHING,
        gather=partial(_gather, case, offer, writes),
    )


def _gather(
    case: Case, offer: Offer, writes: FieldTypes, work: Work, dossier: Dossier
) -> PassesEvidence:
    measured = measure_passes(work, offer, dossier.needs, case.judged)
    model, record, results = measured.analysis.model, measured.analysis.record, measured.results
    witness, probes, finishers = PassesWitness(None, np.zeros(1)), Fields(), []
    if model and results:
        if case.alone and math.isnan(record.noise_mm):
            warn(f"{case.scan.name} has too few flat spots, so its noise cannot be measured.")
        if measured.has_noise:  # Then the noise may bound a point, and must not bound a stray.
            function = partial(find_off_surface, model.noise.search.largest_m)
            results = work.apply("Finding its surfaces", "surfaces", function, None, results)
        probes = probe(work, "passes", PROBES, case.judged, results)
        if model.passes:
            probes[PASS] = model.pass_numbers(probes)
        witness = PassesWitness.of(model, probes)
        finishers = [_NumberPasses(writes=writes, found=results, model=model)]
    witness = replace(
        witness,
        stated_none=offer.asked == "none",
        trusted=not (case.history.contradicted or record.are_copies),
        may_be_faces=record.may_be_faces,
    )
    return PassesEvidence(
        witness=witness,
        finishers=finishers,
        pass_names=[row.name for row in record.passes],
        measured=measured,
        probes=probes,
        alone=case.alone,
        history=case.history,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class _NumberPasses(Finisher):
    model: PassModel

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        if not self.model.passes:
            return found
        # The equal parts that one walk is listed in are no parts of a delivery.
        one_walk = np.full(len(chunk), not self.model.passes.windows.track_of.any())
        return found | {PASS: self.model.pass_numbers(chunk.fields), ONE_WALK: one_walk}
