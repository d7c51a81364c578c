"""The main job: every point's error from the evidence at hand, and a verdict on the scan."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pointsure.core.errors import InputError
from pointsure.evidence.design.elements import CAVEAT
from pointsure.evidence.model.trained import TrainedErrorModel
from pointsure.formats.mesh.reader import is_ifc
from pointsure.jobs.common.history import history_of
from pointsure.jobs.common.inputs import CloudLike, Input
from pointsure.jobs.common.options import Options
from pointsure.jobs.common.pipeline import JobStep, run_steps
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import MaybePath, as_path, start_run
from pointsure.jobs.common.summaries import summaries_behind
from pointsure.jobs.error_model import ErrorModel
from pointsure.jobs.steps.check_points import CheckPoints, refuse_unused
from pointsure.jobs.steps.class_names import NameClasses
from pointsure.jobs.steps.design import CheckElements
from pointsure.jobs.steps.error_model import DrawSample, EstimateErrors, LearnErrorModel
from pointsure.jobs.steps.passes import MeasurePasses
from pointsure.jobs.steps.reference import MeasureDistances
from pointsure.jobs.steps.registration import Register, start_files, take_settings
from pointsure.jobs.steps.surveyed import SurveyLike, survey_files
from pointsure.jobs.steps.tolerances import ChooseTolerances
from pointsure.jobs.steps.verdict import DecideVerdict
from pointsure.summaries.accuracy import AssessSummary
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.tolerances import Tolerances


def assess(
    scan: CloudLike,
    *,
    reference: CloudLike | None = None,
    model: MaybePath | ErrorModel = None,
    check_points: SurveyLike | None = None,
    register: bool = False,
    passes: str = "auto",
    trajectory: MaybePath = None,
    tolerance_mm: float | None = None,
    output: MaybePath = None,
    report: MaybePath = None,
    save_model: MaybePath = None,
    class_field: str | None = None,
    class_names: Mapping[int, str] | None = None,
    threads: int | None = None,
    **options: Any,
) -> Result[AssessSummary]:
    """Give every point its error in mm and a 95% bound, and the scan a verdict.

    A cloud is a path, several paths, a ``Cloud``, a ``Result``, or an (n, 3) array in metres.
    A scan alone shows its noise, and the drift between its ``passes``.
    ``check_points``, a path or an (n, 3) array, add its absolute error.
    With ``register`` the reference may be in another frame, as for ``pointsure.register``.
    With a ``reference`` the error is measured where that reaches, learned there and predicted
    everywhere. With a ``model`` it is only predicted. ``accuracy`` says which parts of the error
    the tolerance is for: absolute, vertical, relative or local.
    Nothing is written unless ``output``,
    ``report`` or ``save_model`` names a file. The other ``options`` are those of
    ``pointsure assess``, as in ``reach_m=0.2``.
    """
    given, reference = Input.of(scan, "The scan"), Input.of(reference, "The reference")
    registering = take_settings(register, options)
    if register and not reference:
        raise InputError("--register needs --reference, to which the scan is registered.")
    _check_evidence(reference, model, save_model, options)
    settings = Options.of(options, "judging", "checking", "matching", "model")
    tolerances = Tolerances.of(tolerance_mm, settings.judging)
    tolerance_mm = tolerances.least_mm
    accuracy: Accuracy = settings.judging.accuracy or ("relative" if register else "absolute")
    stored = [] if model is None or isinstance(model, ErrorModel) else [Path(model)]
    files = {"model": stored, "trajectory": [Path(trajectory)] if trajectory else []}
    files["check_points"] = survey_files(check_points)
    files |= start_files(registering)
    with start_run("assess", threads, scan=given, reference=reference, **files) as run:
        trained = model._fitted() if isinstance(model, ErrorModel) else None
        trained = TrainedErrorModel.load(stored[0]) if stored else trained
        source = given.open(settings.reading)

        earlier = list(summaries_behind(scan, run.inputs))
        history, chosen = (
            history_of(source, earlier),
            ChooseTolerances(source, tolerances, class_field),
        )
        own = MeasurePasses(
            source,
            passes,
            as_path(trajectory),
            alone=not (reference or trained),
            judged=chosen.judged,
            history=history,
        )
        steps: list[JobStep] = [own]
        facts = {
            "independent": not history.chosen_by_error,
            "noise_confirmed": check_points is not None and tolerance_mm is not None,
        }
        if reference:
            pose = (
                Register(source, reference, settings.reading, registering) if registering else None
            )
            measured = MeasureDistances(
                source,
                reference,
                settings.matching.for_tolerance(tolerances.most_mm),
                settings.reading,
                judged=chosen.judged,
                history=history,
                tolerance_mm=tolerance_mm,
                own_error_mm=settings.judging.reference_error_mm or 0.0,
                registration=pose,
            )
            steps = [*filter(None, [pose]), measured, own]
            if measured.mesh and measured.mesh.has_elements:
                steps.append(CheckElements(measured, own, tolerance_mm))
        if reference and not any(map(is_ifc, reference)):
            drawn = DrawSample(source, measured, own, settings.model, optional=not save_model)
            learned = LearnErrorModel(drawn, as_path(save_model))
            steps += [drawn, learned, EstimateErrors(source, learned, own, **facts)]
        if trained:
            steps.append(EstimateErrors(source, trained, own, **facts))
        if check_points is None:
            refuse_unused(settings.checking)
        else:
            own.needs_noise = True
            checking = settings.checking, own, history, tolerance_mm, accuracy
            steps.append(CheckPoints(source, check_points, *checking))
        steps.append(NameClasses(class_names, earlier))
        verdict = DecideVerdict(source, steps, tolerances, class_field, settings.judging, accuracy)
        steps = [chosen, *steps, verdict]
        return run_steps(run, source, steps, AssessSummary, settings, output=output, report=report)


def _check_evidence(
    reference: Input, model: object, save_model: MaybePath, options: dict[str, Any]
) -> None:
    has_reference = bool(reference)
    if has_reference and model is not None:
        raise InputError("Give either --reference, to measure and learn, or a saved --model.")
    if save_model and not has_reference:
        raise InputError("--save-model needs --reference: without one, nothing is learned.")
    unused = {*Options.names("matching", "model"), "reference_error_mm"} - {"seed", "device"}
    learning = [n for n in Options.names("model") if n in unused and options.get(n) is not None]
    if any(map(is_ifc, reference)) and (names := ["save_model"] * bool(save_model) + learning):
        raise InputError(f"--{names[0].replace('_', '-')} has no use here. {CAVEAT}")
    if not has_reference and (names := sorted(n for n in unused if options.get(n) is not None)):
        raise InputError(
            f"Without --reference nothing is measured or learned, so "
            f"--{names[0].replace('_', '-')} has no use. Leave it out."
        )
