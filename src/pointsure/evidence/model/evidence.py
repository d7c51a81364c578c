"""An error model as evidence: a stored one, or one that is learned where a reference reaches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from pointsure.core.errors import InputError, option
from pointsure.core.modelfile import replaceable
from pointsure.core.options import Options, as_path
from pointsure.engine.runner import Work
from pointsure.evidence.case import Case, Dossier, Evidence, EvidencePlan, first
from pointsure.evidence.design.elements import CAVEAT
from pointsure.evidence.model.learning.training import Training, train
from pointsure.evidence.model.settings import ModelFiles, ModelSettings
from pointsure.evidence.model.step import (
    ESTIMATE_TYPES,
    draw_sample,
    estimate_errors,
    load_model,
    needs_of,
    plan_estimates,
    prepare_learning,
)
from pointsure.evidence.model.trained import TrainedErrorModel
from pointsure.evidence.model.witness import ModelWitness
from pointsure.evidence.passes.evidence import PassesEvidence
from pointsure.evidence.reference.evidence import ReferenceEvidence, ReferencePlan
from pointsure.evidence.reference.step import MeasuredDistances
from pointsure.formats.mesh.reader import is_ifc
from pointsure.geometry.features import warn_if_few
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.record import Finding
from pointsure.verdict.rescan import Estimates


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelEvidence(Evidence):
    witness: ModelWitness
    training: Training

    def findings(self, accuracy: Accuracy) -> list[Finding]:
        scan = self.witness.applicability
        return [Finding("widened", {"factor": scan.widening})] if scan.notable else []

    def entries(self) -> dict[str, Any]:
        return {"training": self.training, "applicability": self.witness.applicability}


def plan_model(case: Case, earlier: Sequence[EvidencePlan]) -> EvidencePlan | None:
    scan, files = case.scan, case.options.part(ModelFiles)
    if files.model is not None:
        model = load_model(files.model)
        return EvidencePlan(
            **vars(plan_estimates(scan, model)),
            needs=needs_of(model.settings, scan),
            gather=partial(_estimate, case, model, None),
        )
    if (reference := first(ReferencePlan, earlier)) is None:
        return None
    if any(map(is_ifc, case.reference)):
        _refuse_learning(case.options)
        return None
    learning = prepare_learning(scan, reference.reference, case.options.part(ModelSettings))
    warn_if_few(scan.name, scan.point_count)
    path = as_path(files.save_model)
    saved = [replaceable(path)] if path else []
    return EvidencePlan(
        **vars(replace(learning.plan, writes=ESTIMATE_TYPES, files=saved)),
        needs=learning.needs,
        gather=partial(_learn, case, learning.settings, path),
    )


def _refuse_learning(options: Options) -> None:
    asked = [*options.changed(ModelFiles), *options.changed(ModelSettings)]
    if unused := [name for name in asked if name not in ("seed", "device")]:
        raise InputError(f"{option(unused[0])} has no use here. {CAVEAT}")


def _learn(
    case: Case, settings: ModelSettings, path: Path | None, work: Work, dossier: Dossier
) -> Evidence:
    matches, passes = dossier.of(ReferenceEvidence).matches, dossier.of(PassesEvidence).measured
    if matches.record.check.objections and not path:
        return Evidence()
    drawn = draw_sample(work, matches, passes, settings)
    names, gap_mm = [case.scan.name], matches.record.gap_mm
    estimator, training = train(drawn.sample, drawn.settings, names, gap_mm, drawn.drift_mm)
    model = TrainedErrorModel(estimator, matches.reference.matching, training)
    if path:
        model.save(work.drafts[path])
    return _estimate(case, model, matches, work, dossier)


def _estimate(
    case: Case,
    model: TrainedErrorModel,
    matches: MeasuredDistances | None,
    work: Work,
    dossier: Dossier,
) -> ModelEvidence:
    finisher = estimate_errors(work, model, dossier.of(PassesEvidence).measured, matches)
    witness = replace(
        finisher.witness,
        independent=not case.history.chosen_by_error,
        noise_confirmed=any(plan.confirms_noise for plan in dossier.plans),
    )
    estimates: Estimates = "none"
    if witness.applicability.trusted:
        estimates = "varying" if witness.bound_gains else "constant"
    return ModelEvidence(
        witness=witness,
        finishers=[finisher],
        calibration=witness.calibration,
        estimates=estimates,
        training=model.training,
    )
