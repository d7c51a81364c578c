"""What a step gives to the verdict. It gives findings, and decides nothing."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Fields
from pointsure.engine.cutting import TiledCloud
from pointsure.engine.runner import Engine
from pointsure.engine.tiles import StoredSets
from pointsure.evidence.probes import JudgedClasses, draw_probes, in_hash_order
from pointsure.jobs.common.pipeline import JobStep
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.decision import Share
from pointsure.verdict.findings import ErrorFinding
from pointsure.verdict.record import Finding


class Witness(Protocol):
    def findings(self, xyz_m: Floats, fields: Fields, tolerance_mm: Any) -> list[ErrorFinding]:
        """Say what is shown of some points, given their own fields and those of the steps."""


class Claim(NamedTuple):
    """The share of something that evidence judges by itself, such as an element of a design."""

    source: str
    share: Share


UNSETTLED = Share(0.0, 1.0)
"""The share of something that must be right, but cannot be judged."""


class EvidenceStep(JobStep):
    witness: Witness | None = None
    """After ``run``."""
    judges_design = False
    """The distances are then faults of the building, which no rescan would mend."""
    pass_names: Sequence[str] = ()
    """After ``run``: the passes that it numbers in the field ``PASS``."""

    def claims(self, accuracy: Accuracy) -> list[Claim]:
        return []

    def findings(self, accuracy: Accuracy) -> list[Finding]:
        """What it shows of the scan as a whole. Every chunk has been finished by then."""
        return []

    def remedy(self, accuracy: Accuracy) -> Finding | None:
        """What would settle an undecided verdict, if this evidence is what holds it up."""
        return None


def probe(
    engine: Engine,
    cloud: TiledCloud,
    name: str,
    count: int,
    judged: JudgedClasses,
    *known: StoredSets,
) -> Fields:
    """Draw about ``count`` of the judged points evenly, with all that is known of them."""
    draw = partial(draw_probes, count / count_judged(cloud, judged), judged)
    return in_hash_order(
        engine.apply("Sampling", f"{name}-probes", draw, cloud, None, *known).joined()
    )


def count_judged(cloud: TiledCloud, judged: JudgedClasses) -> int:
    tiles = zip(cloud.tiles.fields, cloud.tiles.sizes, strict=True)
    return sum(int(judged.mask(fields, size).sum()) for fields, size in tiles)
