"""What every kind of evidence is given, and what it gives back. It decides nothing.

A kind is a function ``plan(case, earlier_plans)``. It returns None if the case has no such
evidence, and else an ``EvidencePlan``, whose ``gather`` does the work once the scan is loaded.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from functools import partial, reduce
from operator import or_
from typing import Any, NamedTuple, Protocol, TypeVar

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Fields
from pointsure.core.history import History
from pointsure.core.options import Options
from pointsure.engine.cutting import TiledCloud
from pointsure.engine.inputs import Input
from pointsure.engine.runner import Work
from pointsure.engine.steps import Attachment, Finisher, Plan, merged
from pointsure.engine.tiles import StoredSets
from pointsure.evidence.probes import JudgedClasses, draw_probes, in_hash_order
from pointsure.formats.source import Source
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.decision import Share
from pointsure.verdict.findings import ErrorFinding
from pointsure.verdict.record import Finding
from pointsure.verdict.rescan import Estimates
from pointsure.verdict.tally import Calibration
from pointsure.verdict.tolerances import Tolerances

Wanted = TypeVar("Wanted")


@dataclass(frozen=True, kw_only=True, eq=False)
class Case:
    """A scan that is to be judged."""

    scan: Source
    reference: Input
    options: Options
    """The job's. A kind of evidence takes its own ``part`` of them."""
    history: History
    tolerances: Tolerances
    judged: JudgedClasses
    accuracy: Accuracy
    alone: bool
    """Whether there is neither a reference nor a model."""
    class_names: dict[int, str]

    @property
    def tolerance_mm(self) -> float | None:
        return self.tolerances.least_mm


class Needs(Flag):
    """What other evidence wants from the analysis of the scanner's passes."""

    NOTHING = 0
    NOISE = auto()
    SCANNER = auto()
    """Where the scanner was. A scan that does not say so is refused."""
    SCANNER_IF_KNOWN = auto()


class Witness(Protocol):
    def findings(self, xyz_m: Floats, fields: Fields, tolerance_mm: Any) -> list[ErrorFinding]:
        """Say what is shown of some points, given their own fields and those of the steps."""


class Claim(NamedTuple):
    """The share of something that evidence judges by itself, such as an element of a design."""

    source: str
    share: Share


UNSETTLED = Share(0.0, 1.0)
"""The share of something that must be right, but cannot be judged."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """What one kind has found. Its methods are called once every chunk has been finished."""

    witness: Witness | None = None
    finishers: Sequence[Finisher] = ()
    revises: "Evidence | None" = None
    """It takes the place of the earlier evidence of its type, which this has shown to be wrong."""
    pass_names: Sequence[str] = ()
    """The scanner's passes that it numbers in the field ``PASS``."""
    calibration: Calibration | None = None
    """Of the bounds that it estimates."""
    estimates: Estimates = "none"

    def claims(self, accuracy: Accuracy) -> list[Claim]:
        return []

    def findings(self, accuracy: Accuracy) -> list[Finding]:
        """What it shows of the scan as a whole."""
        return []

    def remedy(self, accuracy: Accuracy) -> Finding | None:
        """What would settle an undecided verdict, if this evidence is what holds it up."""
        return None

    def entries(self) -> dict[str, Any]:
        """Its records, by their names in the summary."""
        return {}

    def tables(self) -> dict[str, Attachment]:
        return {}


@dataclass(frozen=True, kw_only=True, eq=False)
class EvidencePlan(Plan):
    gather: Callable[[Work, "Dossier"], Evidence]
    needs: Needs = Needs.NOTHING
    confirms_noise: bool = False
    """It tests the scan against the truth, and so would show noise that a model missed."""
    judges_design: bool = False
    """The distances are then faults of the building, which no rescan would mend."""


EvidenceKind = Callable[[Case, Sequence[EvidencePlan]], EvidencePlan | None]


@dataclass(frozen=True, eq=False)
class Dossier:
    """All the plans, and the evidence that has been gathered so far."""

    plans: Sequence[EvidencePlan]
    evidence: Sequence[Evidence] = ()

    @property
    def needs(self) -> Needs:
        return reduce(or_, (plan.needs for plan in self.plans), Needs.NOTHING)

    @property
    def finishers(self) -> list[Finisher]:
        return [finisher for each in self.evidence for finisher in each.finishers]

    def entries(self) -> dict[str, Any]:
        return merged(each.entries() for each in self.evidence)

    def tables(self) -> dict[str, Attachment]:
        return merged(each.tables() for each in self.evidence)

    def of(self, kind: type[Wanted]) -> Wanted:
        """The evidence of a kind that comes earlier in the list."""
        return next(each for each in self.evidence if isinstance(each, kind))


def first(kind: type[Wanted], among: Iterable[object]) -> Wanted | None:
    return next((each for each in among if isinstance(each, kind)), None)


def plan_evidence(case: Case, kinds: Iterable[EvidenceKind]) -> list[EvidencePlan]:
    """Open and check the inputs of each kind that the case has."""
    plans: list[EvidencePlan] = []
    for kind in kinds:
        if plan := kind(case, plans):
            plans.append(plan)
    return plans


def gather_evidence(work: Work, plans: Sequence[EvidencePlan]) -> Dossier:
    gathered: list[Evidence] = []
    for plan in plans:
        found = plan.gather(work, Dossier(plans, gathered))
        if revised := found.revises:
            gathered = [revised if type(each) is type(revised) else each for each in gathered]
        gathered = [*gathered, found]
    return Dossier(plans, gathered)


def probe(work: Work, name: str, count: int, judged: JudgedClasses, *known: StoredSets) -> Fields:
    """Draw about ``count`` of the judged points evenly, with all that is known of them."""
    draw, share = partial(draw_probes, judged), count / count_judged(work.cloud, judged)
    return in_hash_order(work.sample(f"{name}-probes", draw, share, *known))


def count_judged(cloud: TiledCloud, judged: JudgedClasses) -> int:
    tiles = zip(cloud.tiles.fields, cloud.tiles.sizes, strict=True)
    return sum(int(judged.mask(fields, size).sum()) for fields, size in tiles)
