"""The steps of an error model: drawing a sample where a reference reaches, and predicting."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import InputError, option
from pointsure.core.fields import MATCHED, field_types
from pointsure.core.notices import warn
from pointsure.engine.runner import Work
from pointsure.engine.steps import Finisher, Plan
from pointsure.engine.tiles import Halo
from pointsure.evidence.case import Needs
from pointsure.evidence.model import sample as sampling
from pointsure.evidence.model.estimator import ESTIMATES
from pointsure.evidence.model.learning.learners import choose_device
from pointsure.evidence.model.settings import FittedModel, ModelLike, ModelSettings
from pointsure.evidence.model.shift import part_roughness_mm
from pointsure.evidence.model.trained import TrainedErrorModel
from pointsure.evidence.model.witness import ModelWitness
from pointsure.evidence.passes.points import PassModel
from pointsure.evidence.passes.step import MeasuredPasses
from pointsure.evidence.passes.witness import drift_offset
from pointsure.evidence.reference.step import MeasuredDistances, OpenReference
from pointsure.formats.source import Source
from pointsure.geometry.features import NEIGHBOURS, warn_if_few
from pointsure.geometry.samples import share_for
from pointsure.verdict.budget import Ledger
from pointsure.verdict.findings import ErrorFinding
from pointsure.verdict.loa import level_of

FEATURE_HALO = Halo(NEIGHBOURS)
ESTIMATE_TYPES = field_types([*ESTIMATES, "loa"])

_SURFACE_POINTS = 40_000
"""So many points show the quantiles of a scan's roughness."""
_NEARLY_ALL = 0.9
"""The verdict takes estimates only for the unmatched points, unless those are a few strays."""


def needs_of(settings: ModelSettings, scan: Source) -> Needs:
    """Refuse a scan that lacks an input of the model. Return what the passes must give."""
    sampling.require_inputs(settings, scan.template)
    if {"range", "incidence"} & set(settings.inputs):
        return Needs.SCANNER
    return Needs.NOISE if settings.pass_columns else Needs.NOTHING


@dataclass(frozen=True, eq=False)
class Learning:
    """Settings that have been checked against a scan, and have their device."""

    settings: ModelSettings
    needs: Needs

    @property
    def plan(self) -> Plan:
        return Plan(reads=self.settings.input_fields, settings={"model": self.settings})


@dataclass(frozen=True, eq=False)
class DrawnSample:
    sample: sampling.TrainingSample
    settings: ModelSettings
    """With the size of the cells that described it."""
    drift_mm: float
    """The drift of the matched points, which a model learns as part of their error."""


def prepare_learning(scan: Source, reference: OpenReference, settings: ModelSettings) -> Learning:
    needs = needs_of(settings, scan)
    if reference.mesh and reference.is_design:
        name = reference.mesh.vertices.name
        warn(f"{name} is a design, so the faults of the building are learned as scan error.")
    return Learning(settings.on(choose_device(settings.device)), needs)


def draw_sample(
    work: Work,
    matches: MeasuredDistances,
    passes: MeasuredPasses,
    settings: ModelSettings,
    size: int | None = None,
) -> DrawnSample:
    """Draw matched points evenly from all the tiles, with their features.

    A reference that allows no verdict teaches nothing either, and is refused.
    """
    name, size = work.cloud.source.name, size or settings.sample_size
    matches.record.check.require_sound(name, matches.record.name)
    share = share_for(size, matches.matched)
    settings = sampling.with_cells_for(settings, work.cloud.index)
    draw = partial(
        sampling.draw, settings, share, doubt_mm=sampling.doubt_limit_mm(matches.results)
    )
    known = matches.results, *passes.known
    drawn = work.apply("Describing a sample", "sample", draw, FEATURE_HALO, *known)
    sample = sampling.TrainingSample.of(drawn.joined())[:size]
    sampling.require_enough(len(sample), name)
    matched = (tile["status"] == MATCHED for tile in matches.results)
    return DrawnSample(sample, settings, passes.drift_mm(matched))


def plan_estimates(scan: Source, model: TrainedErrorModel) -> Plan:
    warn_if_few(scan.name, scan.point_count)
    # A model in memory has no checksum among the inputs.
    used = {"model": model.settings, "matching": model.matching}
    return Plan(
        reads=model.settings.input_fields,
        writes=ESTIMATE_TYPES,
        settings=used | {"model_fingerprint": model.fingerprint()},
    )


def estimate_errors(
    work: Work,
    model: TrainedErrorModel,
    passes: MeasuredPasses,
    matches: MeasuredDistances | None = None,
) -> "WriteEstimates":
    """Estimate every point's local error. ``matches`` are those that the model has learned from."""
    name, share = f"estimates-{model.fingerprint()}", _SURFACE_POINTS / work.cloud.point_count
    function = partial(model.estimator.estimate_patch, sampled_share=share)
    results = work.apply("Predicting", name, function, FEATURE_HALO, *passes.known)
    tiles: Iterable[Fields] = results
    if matches and matches.matched < _NEARLY_ALL * work.cloud.point_count:
        both = zip(results, matches.results, strict=True)
        tiles = (tile | {"measured": found["status"] == MATCHED} for tile, found in both)
    witness = ModelWitness.of(model, tiles, work.cloud.source.name, passes.drift_mm())
    return WriteEstimates(writes=ESTIMATE_TYPES, found=results, witness=witness)


@dataclass(frozen=True, kw_only=True, eq=False)
class WriteEstimates(Finisher):
    witness: ModelWitness

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        return {
            "error_mm": found["error_mm"],
            "model_p95_mm": found["error_p95_mm"],
            "applicable": found["applicable"] * self.witness.applicability.trusted,
            "radius_mm": found["radius_mm"],
            "roughness_mm": part_roughness_mm(found),
        }


@dataclass(frozen=True, kw_only=True, eq=False)
class BoundEstimates(Finisher):
    """Gives the model's own bound, with the drift, where no verdict is wanted."""

    witness: ModelWitness
    passes: PassModel | None
    tolerance_mm: float | None

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        limit_mm = np.float32(self.tolerance_mm or 1)
        given = {n: chunk.fields[n] for n in (self.passes.fields if self.passes else ())} | fields
        findings: list[ErrorFinding] = [
            self.witness.scatter(fields["model_p95_mm"], given, limit_mm),
            drift_offset(self.passes, chunk.xyz_m, given),
        ]
        ledger = Ledger(findings, len(chunk), limit_mm)
        bound_mm = ledger.bounds_mm("local")[0]
        chance = ledger.add_up("local").chances.best
        return {"error_p95_mm": bound_mm, "loa": level_of(bound_mm), "within_tolerance": chance}


def load_model(given: ModelLike) -> TrainedErrorModel:
    if isinstance(given, str | PathLike):
        return TrainedErrorModel.load(Path(given))
    if not isinstance(given, FittedModel):
        raise InputError(f"{option('model')} is {given!r:.80}; give a path or an ErrorModel.")
    trained: TrainedErrorModel = given._fitted()
    return trained
