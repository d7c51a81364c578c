"""Evidence from the scan's own overlap: its noise, and the drift between its passes."""

import math
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pointsure.acceptance.internal import DRIFT_CAVEAT, FLOOR_CAVEAT, Floor, disagreement_mm
from pointsure.acceptance.verdict import Evidence
from pointsure.align.passes.analysis import Analysis, analyse
from pointsure.align.passes.sources import Offer
from pointsure.align.passes.trajectory import Trajectory
from pointsure.core.cloud import FILE, WITHHELD, Cloud, Fields
from pointsure.core.errors import InputError
from pointsure.core.fields import field_types
from pointsure.core.notices import stage, warn
from pointsure.engine.chunks import CHUNK_POINTS
from pointsure.engine.cutting import Selection, TiledCloud
from pointsure.engine.runner import Engine
from pointsure.engine.tiles import Halo, StoredSets
from pointsure.formats.source import Source
from pointsure.jobs.steps.verdict import EvidenceStep

OWN_FIELDS = ("noise_mm", "drift_mm")


def offer_of(scan: Source, passes: str = "auto", trajectory: Path | None = None) -> Offer:
    """Check the options against the scan's header."""
    route = Trajectory.read(trajectory, scan.template.metres_per_unit) if trajectory else None
    return Offer.of(scan.template, [path.name for path in scan.paths], passes, route)


def chunks_with_files(
    scan: Source, names: Collection[str], size: int = CHUNK_POINTS
) -> Iterator[Cloud]:
    """Yield the points with these fields, among which may be ``FILE``."""
    start = 0
    for chunk in scan.chunks(size, names):
        if FILE in names:
            chunk = chunk.with_fields({FILE: np.full(len(chunk), scan.file_of(start), np.int32)})
        start += len(chunk)
        yield chunk


def find_passes(
    scan: Source, offer: Offer | None = None, needs_noise: bool = False, count: int | None = None
) -> Analysis:
    """Read the scan once or twice, in bounded memory. It needs no tiles.

    ``count`` is the number of points that are not withheld, if that is known.
    """
    offer = offer or offer_of(scan)
    names, used = offer.fields, Selection(skip=WITHHELD)

    def chunks() -> Iterator[tuple[np.ndarray, Fields]]:
        for chunk in chunks_with_files(scan, [*names, WITHHELD]):
            chunk = chunk.select(used.rows(chunk.fields))
            yield chunk.xyz_m, {name: chunk.fields[name] for name in names}

    with stage("Comparing its passes"):
        return analyse(chunks, count or scan.point_count, offer, needs_noise)


class FindPasses(EvidenceStep):
    """Gives later steps each point's noise and drift, as ``PassModel.measure`` names them.

    After ``run`` it has the ``analysis`` and the tiles' ``results``. A scan with no passes gets no
    results, unless a later step has said by then that it ``needs_noise``.
    """

    needs_noise = False
    finish_needs: ClassVar[tuple[str, ...]] = ()

    def __init__(self, scan: Source, passes: str = "auto", trajectory: Path | None = None) -> None:
        self.offer, self.settings = offer_of(scan, passes, trajectory), {"passes": passes}
        self.reads = self.offer.fields
        self.results: StoredSets | None = None
        self._needs_scanner = False

    @property
    def known(self) -> list[StoredSets]:
        """Its results, if it has any, for ``engine.apply``."""
        return [self.results] if self.results else []

    @property
    def reads_chunks(self) -> bool:
        """Whether the cloud must be loaded with ``keep``."""
        return self.needs_noise or self.offer.may_have_passes

    def require_scanner(self) -> None:
        """Have ``run`` refuse a scan that does not say where the scanner was."""
        self._needs_scanner = self.needs_noise = True

    def run(self, engine: Engine, cloud: TiledCloud) -> StoredSets | None:
        self.analysis = find_passes(cloud.source, self.offer, self.needs_noise, cloud.point_count)
        if model := self.analysis.model:
            if self._needs_scanner and not model.scanner.is_known:
                raise InputError(
                    f"{cloud.source.name} does not say where the scanner was, but the model's "
                    "inputs `range` and `incidence` need that. Give --trajectory, or a file with "
                    "stations, or train a model without those inputs."
                )
            halo, function = Halo(distance_m=model.halo_m), model.measure_patch
            self.results = engine.apply("Measuring its noise", "passes", function, cloud, halo)
        return self.results

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        return found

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


class MeasurePasses(FindPasses):
    """Also writes noise and drift, and offers them to the verdict.

    If it is ``alone``, with no reference and no model, they also give each point its bound.
    """

    outdates = OWN_FIELDS
    finish_needs, summed = ("_alone", "_model"), ("_floor",)

    def __init__(
        self,
        scan: Source,
        passes: str,
        trajectory: Path | None,
        tolerance_mm: float | None,
        alone: bool,
    ) -> None:
        super().__init__(scan, passes, trajectory)
        self._floor, self._alone, self.needs_noise = Floor(tolerance_mm), alone, alone
        if alone or self.offer.may_have_passes:
            self.writes = field_types([*OWN_FIELDS, *["error_p95_mm"] * alone])

    def run(self, engine: Engine, cloud: TiledCloud) -> StoredSets | None:
        if super().run(engine, cloud) is None:
            self.writes = {}
        elif self._alone and math.isnan(self.analysis.record.noise_mm):
            warn(f"{cloud.source.name} has too few flat spots, so its noise cannot be measured.")
        self._model = self.analysis.model
        self.pass_names = [row.name for row in self.analysis.record.passes]
        return self.results

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        if self._model is None:
            return {}
        floor = self._floor.add(fields | found)
        # Off flat spots, as in trees, the bound may measure shape, which no rescan would mend.
        found = found | {"floor_p95_mm": np.where(found["flat"], floor["error_p95_mm"], np.nan)}
        if self._model.passes:
            found["pass"] = self._model.pass_numbers(chunk.fields)
        return found | {n: each for n, each in floor.items() if self._alone or n == "floor_over"}

    def evidence(self) -> list[Evidence]:
        return [] if self.results is None else [self._floor.evidence(self.analysis.record)]

    def summary(self) -> dict[str, Any]:
        entries: dict[str, Any] = {"passes": self.analysis.record}
        if self._alone or self.analysis.record.count:
            entries["caveat"] = FLOOR_CAVEAT if self._alone else DRIFT_CAVEAT
        return entries
