"""Learning one error model from one or several pairs of scan and reference."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pointsure.core.errors import InputError
from pointsure.core.modelfile import replaceable
from pointsure.engine.runner import Engine
from pointsure.evidence.model.learning import training
from pointsure.evidence.model.sample import TrainingSample
from pointsure.evidence.model.settings import MIN_POINTS
from pointsure.evidence.model.trained import TrainedErrorModel
from pointsure.formats.source import Source
from pointsure.formats.units import describe_frame
from pointsure.jobs.common.inputs import CloudLike, Input, describe_cloud
from pointsure.jobs.common.options import Options
from pointsure.jobs.common.pipeline import examine
from pointsure.jobs.common.run import MaybePath, Run, as_path, start_run
from pointsure.jobs.steps.error_model import DrawSample
from pointsure.jobs.steps.passes import FindPasses
from pointsure.jobs.steps.reference import MatchPoints
from pointsure.summaries.accuracy import PairRecord, TrainSummary


class TrainResult(NamedTuple):
    model: TrainedErrorModel
    summary: TrainSummary


def train(
    pair: Sequence[tuple[CloudLike | Input, CloudLike | Input]],
    *,
    passes: str = "auto",
    output: MaybePath = None,
    threads: int | None = None,
    **options: Any,
) -> TrainResult:
    """``pair`` lists each scan with its reference. Each gives an equal part of the sample."""
    inputs = [(Input.of(a, "The scan"), Input.of(b, "The reference")) for a, b in pair]
    scans, references = (
        [file for each in side for file in each] for side in zip(*inputs, strict=True)
    )
    settings, output = Options.of(options, "matching", "model"), as_path(output)
    with start_run("train", threads, scan=scans, reference=references) as run:
        run.resumable = all(each.files for both in inputs for each in both)
        _require_distinct_scans(run)
        draft = output and run.main_output(replaceable(output))
        size = max(settings.model.sample_size // len(inputs), 2 * MIN_POINTS)
        planned = [_plan(scan, reference, settings, size, passes) for scan, reference in inputs]
        if len({drawn.matches.matching for _, drawn in planned}) > 1:
            raise InputError("Some references are meshes and some clouds. Give one kind only.")
        learning, matching = planned[0][1].learning, planned[0][1].matches.matching
        used = {
            "model": learning,
            "matching": matching,
            "reading": settings.reading,
            "passes": passes,
        }

        identity = run.identity(**used, pairs=[[each.files for each in both] for both in inputs])
        with Engine(settings.tiling, output, identity) as engine:
            engine.require_room([s for scan, d in planned for s in (scan, *d.matches.sources)])
            drawn = []
            while planned:  # Each pair is freed before the next is read.
                drawn.append(_draw(engine, *planned.pop(0)))

        samples, records, drifts_mm = map(list, zip(*drawn, strict=True))
        names = [record.scan.name for record in records]
        gap_mm = min(record.reference.gap_mm for record in records)
        estimator, scores = training.train(
            TrainingSample.join(samples), learning, names, gap_mm, min(drifts_mm)
        )
        model = TrainedErrorModel(estimator, matching, scores)
        if draft:
            model.save(draft)
        summary = TrainSummary(
            run=run.record(**used), pairs=records, training=scores, written=run.outputs.paths
        )
        return TrainResult(model, run.finish(summary))


def _require_distinct_scans(run: Run) -> None:
    scans = [each for each in run.inputs if each.role == "scan"]
    checksums = [each.sha256 for each in scans]
    if twice := [each.path for each in scans if checksums.count(each.sha256) > 1]:
        raise InputError(
            f"{twice[0]} is the scan of two pairs, so leaving one out would test nothing. "
            "Give it once, with its references in one folder."
        )


def _plan(
    scan: Input, reference: Input, settings: Options, size: int, passes: str
) -> tuple[Source, DrawSample]:
    source = scan.open(settings.reading)
    matched = MatchPoints(source, reference, settings.matching, settings.reading)
    return source, DrawSample(source, matched, FindPasses(source, passes), settings.model, size)


def _draw(
    engine: Engine, scan: Source, drawn: DrawSample
) -> tuple[TrainingSample, PairRecord, float]:
    matches = drawn.matches
    cloud = examine(engine, scan, [matches, drawn.passes, drawn], keep=drawn.passes.reads_chunks)[0]
    described = describe_cloud(cloud), describe_frame(scan.template), matches.record
    return (
        drawn.sample,
        PairRecord(*described, matches.matched, len(drawn.sample)),
        drawn.drift_mm(),
    )
