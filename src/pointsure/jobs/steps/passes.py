"""Evidence from the scan's own overlap: its noise, and the drift between its passes."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pointsure.core.cloud import FILE, WITHHELD, Cloud, Fields
from pointsure.core.errors import InputError
from pointsure.core.fields import field_types
from pointsure.core.history import History
from pointsure.core.notices import stage, warn
from pointsure.engine.chunks import CHUNK_POINTS
from pointsure.engine.cutting import Selection, TiledCloud
from pointsure.engine.runner import Engine
from pointsure.engine.tiles import Halo, StoredSets
from pointsure.evidence.passes.analysis import Analysis, analyse
from pointsure.evidence.passes.sources import Offer
from pointsure.evidence.passes.trajectory import Trajectory
from pointsure.evidence.passes.witness import (
    PASS,
    PROBES,
    PassesWitness,
    disagreement_mm,
    find_strays,
    measure_patch,
)
from pointsure.evidence.probes import JudgedClasses
from pointsure.formats.source import Source
from pointsure.jobs.steps.evidence import EvidenceStep, count_judged, probe
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.record import Finding

OWN_FIELDS = ("noise_mm", "drift_mm")
EVERY_CLASS = JudgedClasses()

_FLOOR_CAVEAT = (
    "A scan alone shows only the least that its error can be. It cannot show what all its passes "
    "share: scale, georeferencing or smoothing."
)
_DRIFT_CAVEAT = (
    "An estimate sees local shape, and drift between the passes. It cannot see registration error "
    "or scale."
)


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
        for chunk in chunks_with_files(scan, [*names, *judged.reads, WITHHELD]):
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
    judged = EVERY_CLASS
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
        count = count_judged(cloud, self.judged)
        self.analysis = find_passes(cloud.source, self.offer, self.needs_noise, count, self.judged)
        if model := self.analysis.model:
            if self._needs_scanner and not model.scanner.is_known:
                raise InputError(
                    f"{cloud.source.name} does not say where the scanner was, but the model's "
                    "inputs `range` and `incidence` need that. Give --trajectory, or a file with "
                    "stations, or train a model without those inputs."
                )
            halo, function = (
                Halo(distance_m=model.halo_m),
                partial(measure_patch, model, self.judged),
            )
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
    """Also writes noise and drift, and gives them to the verdict.

    If it is ``alone``, with no reference and no model, they also give each point its bound.
    After ``run`` it has ``probes``, if it has results.
    """

    outdates = OWN_FIELDS
    finish_needs = ("_model",)

    def __init__(
        self,
        scan: Source,
        passes: str,
        trajectory: Path | None,
        *,
        alone: bool,
        judged: JudgedClasses,
        history: History,
    ) -> None:
        super().__init__(scan, passes, trajectory)
        self.alone, self.needs_noise, self.judged, self._history = alone, alone, judged, history
        if alone or self.offer.may_have_passes:
            self.writes = field_types([*OWN_FIELDS, *(["error_p95_mm"] if alone else [])])

    def run(self, engine: Engine, cloud: TiledCloud) -> StoredSets | None:
        results = super().run(engine, cloud)
        self._model = model = self.analysis.model
        self.pass_names = [row.name for row in self.analysis.record.passes]
        witness = PassesWitness(None, np.zeros(1))
        if model is None or results is None:
            self.writes = {}
        else:
            if self.alone and math.isnan(self.analysis.record.noise_mm):
                warn(
                    f"{cloud.source.name} has too few flat spots, so its noise cannot be measured."
                )
            if self.needs_noise:  # Then the noise may bound a point, and must not bound a stray.
                function = partial(find_strays, model.noise.search.largest_m)
                results = engine.apply("Finding strays", "strays", function, cloud, None, results)
            self.probes = probe(engine, cloud, "passes", PROBES, self.judged, results)
            if model.passes:
                self.probes[PASS] = model.pass_numbers(self.probes)
            witness = PassesWitness.of(model, self.probes)
        stated = {
            "stated_none": self.offer.asked == "none",
            "independent": not self._history.adjusted,
            "may_be_faces": self.analysis.record.may_be_faces,
        }
        self.witness = self._witness = replace(witness, **stated)  # type: ignore[arg-type]
        return results

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        if not (self._model and self._model.passes):
            return found
        # The equal parts that one walk is listed in are no parts of a delivery.
        one_walk = np.full(len(chunk), not self._model.passes.windows.track_of.any())
        return found | {PASS: self._model.pass_numbers(chunk.fields), "one_walk": one_walk}

    def findings(self, accuracy: Accuracy) -> list[Finding]:
        record, found = self.analysis.record, []
        drifts = bool(record.count and record.drift_rms_mm > record.noise_mm / 2)
        if (self.alone or drifts) and not math.isnan(record.noise_mm):
            drift = {"drift_mm": record.drift_rms_mm} if record.count else {}
            found.append(Finding("own_errors", {"noise_mm": record.noise_mm} | drift))
        codes = {
            "adjust_helps": drifts and record.drift_rms_mm > record.noise_mm,
            "passes_miss": self._passes_miss,
            "no_drift_stated": self._witness.stated_none,
            "adjusted": record.count and self._history.adjusted,
            "chosen_by_error": self._history.chosen_by_error,
        }
        return found + [Finding(code) for code, holds in codes.items() if holds]

    def remedy(self, accuracy: Accuracy) -> Finding | None:
        if self._witness.may_be_faces:
            return Finding("tell_the_sides")
        return Finding("place_passes") if self._passes_miss else None

    @property
    def _passes_miss(self) -> bool:
        return bool(self._witness.joins and self._witness.joins.contradicted.any())

    def summary(self) -> dict[str, Any]:
        entries: dict[str, Any] = {"passes": self.analysis.record}
        if self.alone or self.analysis.record.count:
            entries["caveat"] = _FLOOR_CAVEAT if self.alone else _DRIFT_CAVEAT
        return entries
