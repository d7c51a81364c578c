"""Evidence from an error model: learning one where a reference reaches, and applying it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.fields import MATCHED, field_types
from pointsure.core.modelfile import replaceable
from pointsure.core.notices import warn
from pointsure.core.outputs import Outputs
from pointsure.engine.cutting import TiledCloud
from pointsure.engine.runner import Engine
from pointsure.engine.tiles import Halo, StoredSets
from pointsure.evidence.model import sample as sampling
from pointsure.evidence.model.estimator import ESTIMATES
from pointsure.evidence.model.learning.learners import choose_device
from pointsure.evidence.model.learning.training import train
from pointsure.evidence.model.settings import ModelSettings
from pointsure.evidence.model.trained import TrainedErrorModel
from pointsure.evidence.model.witness import ModelWitness
from pointsure.evidence.passes.witness import drift_offset
from pointsure.formats.source import Source
from pointsure.geometry.features import NEIGHBOURS, warn_if_few
from pointsure.jobs.common.pipeline import JobStep
from pointsure.jobs.steps.evidence import EvidenceStep
from pointsure.jobs.steps.passes import FindPasses
from pointsure.jobs.steps.reference import MatchPoints
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.budget import Ledger
from pointsure.verdict.findings import ErrorFinding
from pointsure.verdict.loa import level_of
from pointsure.verdict.record import Finding

FEATURE_HALO = Halo(NEIGHBOURS)


def require_inputs(settings: ModelSettings, scan: Source, passes: FindPasses) -> None:
    """Refuse a scan that lacks an input of the model. Tell ``passes`` what it must measure."""
    sampling.require_inputs(settings, scan.template)
    passes.needs_noise |= bool(settings.pass_columns)
    if {"range", "incidence"} & set(settings.inputs):
        passes.require_scanner()


class DrawSample(JobStep):
    """Draws matched points evenly from all the tiles, with their features, into ``sample``.

    A reference that allows no verdict teaches nothing either. It is refused, unless the sample is
    ``optional``: then the sample is ``skipped``, and so are the steps that need it.
    """

    def __init__(
        self,
        scan: Source,
        matches: MatchPoints,
        passes: FindPasses,
        settings: ModelSettings,
        size: int | None = None,
        optional: bool = False,
    ) -> None:
        require_inputs(settings, scan, passes)
        self.passes = passes
        if matches.mesh and matches.mesh.is_design:
            name = matches.mesh.vertices.name
            warn(f"{name} is a design, so the faults of the building are learned as scan error.")
        self.matches, self.learning = matches, settings.on(choose_device(settings.device))
        self.reads, self.settings = settings.input_fields, {"model": self.learning}
        self._size, self._optional = size or settings.sample_size, optional

    def run(self, engine: Engine, cloud: TiledCloud) -> None:
        self.skipped = self._optional and bool(self.matches.record.check.objections)
        if self.skipped:
            return
        self.matches.record.check.require_sound(cloud.source.name, self.matches.record.name)
        share = sampling.share_for(self._size, self.matches.matched)
        doubt_mm = sampling.doubt_limit_mm(self.matches.results)
        draw = partial(sampling.draw, self.learning, share, doubt_mm=doubt_mm)
        known = self.matches.results, *self.passes.known
        drawn = engine.apply("Describing a sample", "sample", draw, cloud, FEATURE_HALO, *known)
        self.sample = sampling.TrainingSample.of(drawn.joined())[: self._size]
        sampling.require_enough(len(self.sample), cloud.source.name)

    def drift_mm(self) -> float:
        """The drift of the matched points, which the model learns as part of their error."""
        return self.passes.drift_mm(tile["status"] == MATCHED for tile in self.matches.results)


class LearnErrorModel(JobStep):
    """Learns ``model`` from a sample, and saves it if there is a path."""

    def __init__(self, drawn: DrawSample, path: Path | None) -> None:
        self.drawn, self._path = drawn, path

    def reserve(self, outputs: Outputs) -> None:
        self._draft = self._path and outputs.add(replaceable(self._path))

    def run(self, engine: Engine, cloud: TiledCloud) -> None:
        self.skipped = self.drawn.skipped
        if self.skipped:
            return
        drawn, matches = self.drawn, self.drawn.matches
        names, gap_mm = [cloud.source.name], matches.record.gap_mm
        estimator, training = train(drawn.sample, drawn.learning, names, gap_mm, drawn.drift_mm())
        self.model = TrainedErrorModel(estimator, matches.matching, training)
        if self._draft:
            self.model.save(self._draft)


class EstimateErrors(EvidenceStep):
    """Estimates every point's local error, by a stored model or by one just learned.

    ``facts`` are what the job knows for its ``ModelWitness``.
    """

    finish_needs = ("estimates",)
    estimates: ModelWitness | None = None

    def __init__(
        self,
        scan: Source,
        model: TrainedErrorModel | LearnErrorModel,
        passes: FindPasses,
        **facts: Any,
    ) -> None:
        warn_if_few(scan.name, scan.point_count)
        self._given, self._passes, self._facts = model, passes, facts
        self.writes = field_types([*ESTIMATES, "loa"])
        self._entries: dict[str, Any] = {"training": None, "applicability": None}
        if isinstance(model, TrainedErrorModel):
            require_inputs(model.settings, scan, passes)
            self.reads = model.settings.input_fields
            self.settings = {"model": model.settings, "matching": model.matching}
            # A model in memory has no checksum among the inputs.
            self.settings |= {"model_fingerprint": model.fingerprint()}

    def run(self, engine: Engine, cloud: TiledCloud) -> StoredSets | None:
        if isinstance(self._given, LearnErrorModel) and self._given.skipped:
            self.writes = {}
            return None
        model = self._given.model if isinstance(self._given, LearnErrorModel) else self._given
        name, function = f"estimates-{model.fingerprint()}", model.estimator.estimate_patch
        results = engine.apply(
            "Predicting", name, function, cloud, FEATURE_HALO, *self._passes.known
        )
        tiles: Iterable[Fields] = results
        if isinstance(self._given, LearnErrorModel):
            matches = self._given.drawn.matches
            # The verdict takes estimates only for the rest, unless that is just a few strays.
            if matches.matched < 0.9 * cloud.point_count:
                both = zip(results, matches.results, strict=True)
                tiles = (tile | {"measured": found["status"] == MATCHED} for tile, found in both)
        witness = ModelWitness.of(model, tiles, cloud.source.name, self._passes.drift_mm())
        self.witness = self.estimates = replace(witness, **self._facts)
        self._entries = {"training": model.training, "applicability": witness.applicability}
        return results

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        if not self.estimates:
            return {}
        return {
            "error_mm": found["error_mm"],
            "model_p95_mm": found["error_p95_mm"],
            "applicable": found["applicable"] * self.estimates.applicability.trusted,
            "radius_mm": found["radius_mm"],
            "roughness_mm": found["k30_roughness_mm"],
        }

    def findings(self, accuracy: Accuracy) -> list[Finding]:
        if self.estimates and (scan := self.estimates.applicability).notable:
            return [Finding("widened", {"factor": scan.widening})]
        return []

    def summary(self) -> dict[str, Any]:
        return self._entries


class BoundEstimates(JobStep):
    """Gives the model's own bound, with the drift, where no verdict is wanted."""

    finish_needs = ("_estimates", "_passes", "_tolerance_mm")

    def __init__(
        self, steps: tuple[FindPasses, EstimateErrors], tolerance_mm: float | None
    ) -> None:
        self._steps, self._tolerance_mm = steps, tolerance_mm
        self.writes = {} if tolerance_mm is None else field_types(["within_tolerance"])

    def run(self, engine: Engine, cloud: TiledCloud) -> None:
        self._passes, self._estimates = self._steps[0].analysis.model, self._steps[1].estimates

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        assert self._estimates
        limit_mm = np.float32(self._tolerance_mm or 1)
        given = {n: chunk.fields[n] for n in (self._passes.fields if self._passes else ())} | fields
        findings: list[ErrorFinding] = [
            self._estimates.scatter(fields["model_p95_mm"], given, limit_mm),
            drift_offset(self._passes, chunk.xyz_m, given),
        ]
        ledger = Ledger(findings, len(chunk), limit_mm)
        bound_mm = ledger.bounds_mm("local")[0]
        chance = ledger.add_up("local").chances.best
        return {"error_p95_mm": bound_mm, "loa": level_of(bound_mm), "within_tolerance": chance}
