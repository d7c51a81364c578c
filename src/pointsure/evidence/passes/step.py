"""The step that finds the scanner's passes, and gives each point its noise and drift."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from pointsure.core.cloud import WITHHELD, Fields
from pointsure.core.errors import InputError, option
from pointsure.core.notices import one_piece, stage
from pointsure.core.values import AnyPath
from pointsure.engine.chunks import CHUNK_POINTS
from pointsure.engine.cutting import Selection
from pointsure.engine.runner import Work
from pointsure.engine.steps import Plan
from pointsure.engine.tiles import Halo, StoredSets
from pointsure.evidence.case import Needs, count_judged
from pointsure.evidence.passes.analysis import Analysis, analyse
from pointsure.evidence.passes.sources import Offer
from pointsure.evidence.passes.trajectory import Trajectory
from pointsure.evidence.passes.witness import (
    disagreement_mm,
    measure_patch,
)
from pointsure.evidence.probes import JudgedClasses
from pointsure.formats.source import Source

EVERY_CLASS = JudgedClasses()


def offer_of(scan: Source, passes: str = "auto", trajectory: AnyPath | None = None) -> Offer:
    """Check the options against the scan's header."""
    route = Trajectory.read(Path(trajectory), scan.template.metres_per_unit) if trajectory else None
    return Offer.of(scan.template, [path.name for path in scan.paths], passes, route)


def find_passes(
    scan: Source,
    offer: Offer | None = None,
    needs_noise: bool = False,
    count: int | None = None,
    judged: JudgedClasses = EVERY_CLASS,
) -> Analysis:
    """Read the scan once or twice, in bounded memory. It needs no tiles.

    ``count`` is the number of points that are judged and not withheld, if that is known.
    """
    offer = offer or offer_of(scan)
    only = (judged.field, judged.codes) if judged.field else None
    names, used = offer.fields, Selection(skip=WITHHELD, only=only)

    def chunks() -> Iterator[tuple[np.ndarray, Fields]]:
        for chunk in scan.distinct_chunks(CHUNK_POINTS, [*names, *judged.reads, WITHHELD]):
            chunk = chunk.select(used.rows(chunk.fields))
            yield chunk.xyz_m, {name: chunk.fields[name] for name in names}

    with stage("Comparing the scanner's passes") as advance, one_piece(advance):
        return analyse(chunks, count or scan.point_count, offer, needs_noise)


@dataclass(frozen=True, eq=False)
class MeasuredPasses:
    analysis: Analysis
    results: StoredSets | None
    """Each point's noise and drift. A scan with no passes has none, unless they were needed."""
    has_noise: bool
    """Whether the noise was asked for, so that it may bound a point."""

    @property
    def known(self) -> list[StoredSets]:
        """Its results, if it has any, for ``Work.apply``."""
        return [self.results] if self.results else []

    def drift_mm(self, wanted: Iterable[np.ndarray] | None = None) -> float:
        """The root mean square of ``disagreement_mm``, over the ``wanted`` rows of each tile."""
        total, count = 0.0, 0
        masks = iter(wanted or ())
        for tile in self.results or ():
            sizes_mm = disagreement_mm(tile)[next(masks, slice(None))]
            total += np.nansum(np.square(sizes_mm, dtype=float))
            count += int(np.isfinite(sizes_mm).sum())
        # The rounding hides the order in which tiles were added.
        return float(f"{math.sqrt(total / max(count, 1)):.6g}")


def plan_reading(offer: Offer) -> Plan:
    return Plan(reads=offer.fields, settings={"passes": offer.asked})


def reads_chunks(offer: Offer, needs: Needs) -> bool:
    """Whether ``measure_passes`` needs the cloud to be loaded with ``keep``."""
    return bool(needs) or offer.may_have_passes


def measure_passes(
    work: Work, offer: Offer, needs: Needs = Needs.NOTHING, judged: JudgedClasses = EVERY_CLASS
) -> MeasuredPasses:
    scan, has_places = work.cloud.source, bool(offer.stations_m or offer.trajectory)
    has_noise = bool(needs & (Needs.NOISE | Needs.SCANNER))
    has_noise |= Needs.SCANNER_IF_KNOWN in needs and has_places
    analysis = find_passes(scan, offer, has_noise, count_judged(work.cloud, judged), judged)
    if (model := analysis.model) is None:
        return MeasuredPasses(analysis, None, has_noise)
    model = replace(model, confirms=Needs.NOISE in needs)
    if Needs.SCANNER in needs and not model.scanner.is_known:
        raise InputError(
            f"{scan.name} does not say where the scanner was, but the model's inputs `range` and "
            f"`incidence` need that. Give {option('trajectory')}, or a file with stations, or "
            "train a model without those inputs."
        )
    function, halo = partial(measure_patch, model, judged), Halo(distance_m=model.halo_m)
    results = work.apply("Measuring its noise", "passes", function, halo)
    return MeasuredPasses(analysis, results, has_noise)
