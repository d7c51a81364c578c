"""A reference as evidence: each point's distance, and the motion of the whole scan."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pointsure.core.cloud import FILE, STATION, Cloud, Fields
from pointsure.core.fields import NOT_TAKING_PART, field_types
from pointsure.core.notices import stage
from pointsure.engine.runner import Work
from pointsure.engine.settings import Reading
from pointsure.engine.steps import Attachment, FieldTypes, Plan, joined_plans
from pointsure.engine.tiles import StoredSets
from pointsure.evidence.case import UNSETTLED, Case, Claim, Dossier, Evidence, EvidencePlan, probe
from pointsure.evidence.motion import RIGID, SCALE
from pointsure.evidence.probes import JUDGED, XYZ, JudgedClasses, pick
from pointsure.evidence.reference.gauge import Gauge, Gauging
from pointsure.evidence.reference.motion import PROBES, ReferenceMotion
from pointsure.evidence.reference.overlap import OverlapTally, measured_types
from pointsure.evidence.reference.settings import MatchSettings
from pointsure.evidence.reference.step import (
    MeasuredDistances,
    OpenReference,
    WriteDistances,
    match_points,
    open_reference,
)
from pointsure.evidence.reference.witness import SOURCE, ReferenceWitness
from pointsure.registration.settings import first_registration
from pointsure.registration.step import (
    Pose,
    Registering,
    find_pose,
    open_target,
    prepare_registration,
)
from pointsure.stats.metrics import ONE_SIDED
from pointsure.verdict.accuracies import INCLUDED, Accuracy
from pointsure.verdict.record import Finding
from pointsure.verdict.settings import Judging

_NOTABLE_MOTION = 0.15
"""A shift or turn over this share of the tolerance is named, and is measured apart."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ReferencePlan(EvidencePlan):
    reference: OpenReference


@dataclass(frozen=True, kw_only=True, eq=False)
class ReferenceEvidence(Evidence):
    matches: MeasuredDistances
    pose: Pose | None
    overlap: OverlapTally
    fitted: bool
    """The scan was registered to this reference, so that cannot show where the scan stands."""
    chosen_by_error: bool
    motion: ReferenceMotion | None = None
    notable_shift_m: float | None = None

    def registered(self) -> "ReferenceEvidence":
        """The same, once other evidence has shown that the two are in one frame."""
        record = self.matches.record
        record = replace(record, check=replace(record.check, unregistered=False))
        return replace(self, matches=replace(self.matches, record=record))

    def claims(self, accuracy: Accuracy) -> list[Claim]:
        return [Claim(SOURCE, UNSETTLED)] if self._apart else []

    def findings(self, accuracy: Accuracy) -> list[Finding]:
        codes = {
            "copy": self.matches.record.check.copied,
            "not_registered": self._apart,
            "registered": self.fitted,
            "chosen_by_error": self.chosen_by_error,
        }
        found = [Finding(code) for code, holds in codes.items() if holds]
        if (motion := self.motion) is None:
            return found
        if self.notable_shift_m and "frame" in INCLUDED[accuracy]:
            # One wall that is out of place passes for a shift with a scale of the same size.
            scale_m = motion.largest_m(SCALE)
            scaled = {"scale_mm": 1000 * scale_m} if scale_m > self.notable_shift_m / 2 else {}
            found.append(Finding("motion", {"rigid_mm": 1000 * self.notable_shift_m} | scaled))
        wanted = np.array([accuracy != "vertical", accuracy != "vertical", True])
        kinds = {"free_directions": ~motion.seen, "loose_directions": motion.seen & ~motion.firm}
        for code, rows in kinds.items():
            if (rows & wanted).any():
                found.append(Finding(code, places=motion.motion.site.axes[rows & wanted].tolist()))
        return found

    def remedy(self, accuracy: Accuracy) -> Finding | None:
        if self._apart:
            return Finding("register")
        return Finding("other_reference") if self.matches.record.check.copied else None

    def entries(self) -> dict[str, Any]:
        overlap = self.overlap.overlap(self.matches.far_off)
        entries: dict[str, Any] = {"reference": self.matches.record, "overlap": overlap}
        return entries | ({"registration": self.pose.record} if self.pose else {})

    def tables(self) -> dict[str, Attachment]:
        return self.pose.tables if self.pose else {}

    @property
    def _apart(self) -> bool:
        """The two are not in one frame, and no small motion brings them together."""
        return self.matches.record.check.unregistered and self.motion is None


def plan_reference(
    case: Case, earlier: Sequence[EvidencePlan], always_signed: bool = False
) -> ReferencePlan | None:
    if not case.reference:
        return None
    scan, reading = case.scan, case.options.part(Reading)
    matching = case.options.part(MatchSettings)
    matching.require_reach(case.tolerances.most_mm)
    registering = None
    if settings := first_registration(case.options):
        registering = prepare_registration(scan, open_target(case.reference, reading), settings)
    target = registering.reference if registering else None
    reference = open_reference(scan, case.reference, matching, reading, target)

    writes = measured_types(always_signed or reference.matching.method != "c2c")
    if not reference.is_design:
        writes |= field_types(["measured_error_mm"])
    own = Plan(
        reads=[FILE, STATION] if len(scan.readers) > 1 else [STATION],
        writes=writes,
        settings={"reference_error_mm": _own_error_mm(case)},
    )
    return ReferencePlan(
        **vars(joined_plans([registering.plan if registering else Plan(), reference.plan, own])),
        gather=partial(_gather, case, reference, registering, writes),
        reference=reference,
    )


def _gather(
    case: Case,
    reference: OpenReference,
    registering: Registering | None,
    writes: FieldTypes,
    work: Work,
    dossier: Dossier,
) -> ReferenceEvidence:
    pose = find_pose(registering) if registering else None
    matches = match_points(work, reference, pose, case.tolerances.most_mm)
    overlap = OverlapTally(case.scan.template, work.cloud.point_count)
    finisher = _WriteMeasured(
        writes=writes,
        found=matches.results,
        tally=overlap,
        skipped_values={"unmatched": NOT_TAKING_PART},
    )
    evidence = ReferenceEvidence(
        finishers=[finisher],
        matches=matches,
        pose=pose,
        overlap=overlap,
        fitted=bool(pose) or matches.record.points in case.history.registered_to,
        chosen_by_error=case.history.chosen_by_error,
    )
    # A design's distances hold the furniture, so its elements speak for it.
    return evidence if reference.is_design else _with_motion(work, case, evidence)


def _with_motion(work: Work, case: Case, evidence: ReferenceEvidence) -> ReferenceEvidence:
    """Fit the scan's motion against the reference, and gauge each distance in its light."""
    matches, history = evidence.matches, case.history
    gauge, check = Gauge.of(matches.surface), matches.record.check
    limit_m = (case.tolerance_mm or 2 * check.after_realignment_mm) / 1000
    probes = _probe(work, case.judged, matches.results)
    with stage("Fitting its motion"):
        motion = ReferenceMotion.fit(gauge, work.cloud.index, probes, limit_m)
    if check.unregistered and not motion.explains:
        return evidence

    rigid_m = motion.largest_m(RIGID)
    # A reference that it fits so well may be the same one, cropped or thinned.
    fits_too_well = bool(history.registered_to) and 1000 * rigid_m < check.along_normal_mm
    fitted = evidence.fitted or bool(fits_too_well)
    moved = rigid_m > _NOTABLE_MOTION * limit_m and not fitted
    pose, own_error_mm = evidence.pose.solution if evidence.pose else None, _own_error_mm(case)
    pose_error_m = pose.error.sigma_m(probes[XYZ]).max(initial=0) if pose else 0.0
    doubt_m = ONE_SIDED * np.hypot(own_error_mm / 1000, pose_error_m)
    # A point that is within the tolerance on any reading needs no closer look.
    certain_m = np.sqrt((limit_m**2 - motion.reach_m**2).clip(0)) - doubt_m
    unmoved = motion.unmoved if moved else None
    gauging = Gauging(gauge, probes[XYZ], motion.hull, motion.lattice, certain_m, limit_m, unmoved)
    gauged = work.apply("Gauging the distances", "gauged", gauging, None, matches.results)
    independent = not (check.copied or history.chosen_by_error)
    bounded = INCLUDED["absolute"] if independent else frozenset()
    return replace(
        evidence,
        witness=ReferenceWitness(motion, bounded, own_error_mm, not fitted, check.copied, pose),
        finishers=[replace(each, found=gauged) for each in evidence.finishers],
        fitted=fitted,
        motion=motion,
        notable_shift_m=rigid_m if moved else None,
    )


def _probe(work: Work, judged: JudgedClasses, results: StoredSets) -> Fields:
    """The walls show a shift of the scan, even if only its floor is judged."""
    probes = probe(work, "reference", PROBES, judged, results)
    if judged.field:
        every = probe(work, "every", PROBES, JudgedClasses(), results)
        others = pick(every, ~judged.mask(every, len(every[XYZ])))
        probes = {name: np.concatenate([each, others[name]]) for name, each in probes.items()}
    return probes | {JUDGED: judged.mask(probes, len(probes[XYZ]))}


def _own_error_mm(case: Case) -> float:
    return case.options.part(Judging).reference_error_mm or 0.0


@dataclass(frozen=True, kw_only=True, eq=False)
class _WriteMeasured(WriteDistances):
    tally: OverlapTally

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        self.tally.add(chunk, found)
        own = {name: each for name, each in found.items() if name not in ("status", "distance_mm")}
        if "measured_error_mm" in self.writes:  # The budget fills it.
            own["measured_error_mm"] = np.full(len(chunk), np.nan, np.float32)
        return own | super().finish(chunk, found, fields)
