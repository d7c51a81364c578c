"""Learning one error model from one or several pairs of scan and reference."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from pointsure.core.errors import InputError
from pointsure.core.modelfile import replaceable
from pointsure.core.options import Options
from pointsure.core.values import AnyPath
from pointsure.engine.inputs import Input, describe_cloud, load_work
from pointsure.engine.runner import Engine
from pointsure.engine.settings import Reading, Tiling
from pointsure.engine.steps import Plan, joined_plans
from pointsure.evidence.model.learning import training
from pointsure.evidence.model.sample import TrainingSample
from pointsure.evidence.model.settings import MIN_POINTS, ModelSettings
from pointsure.evidence.model.step import DrawnSample, Learning, draw_sample, prepare_learning
from pointsure.evidence.model.trained import TrainedErrorModel
from pointsure.evidence.passes.sources import Offer
from pointsure.evidence.passes.step import measure_passes, offer_of, plan_reading, reads_chunks
from pointsure.evidence.reference.settings import MatchSettings
from pointsure.evidence.reference.step import OpenReference, match_points, open_reference
from pointsure.formats.source import Source
from pointsure.formats.units import describe_frame
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import Run, start_run
from pointsure.jobs.options import TrainOptions
from pointsure.summaries.accuracy import PairRecord, TrainSummary


class Learned(NamedTuple):
    model: TrainedErrorModel
    pairs: list[PairRecord]


@job(TrainOptions)
def train(options: TrainOptions) -> Result[TrainSummary]:
    """Learn one error model from pairs of a scan and its reference, and save it.

    ``ErrorModel.load`` reads the file, and ``assess`` takes it as its ``model``.
    """
    pairs = [(Input.of(a, "The scan"), Input.of(b, "The reference")) for a, b in options.pair]
    scans, references = (
        [file for each in side for file in each] for side in zip(*pairs, strict=True)
    )
    with start_run(options, scan=scans, reference=references) as run:
        run.resumable = all(each.files for pair in pairs for each in pair)
        _require_distinct_scans(run)
        output = Path(options.output)
        draft = run.main_output(replaceable(output))
        if len(pairs) > 1 and not (options.features or options.feature_cell_m):
            # The scans may differ in spacing. Neighbourhoods follow that, and cells do not.
            options = replace(options, features="full")
        opened = [open_pair(scan, reference, options, options.passes) for scan, reference in pairs]
        used = {**joined_plans(opened[0].plans).settings, "reading": options.part(Reading)}
        identity = run.identity(**used, pairs=[[each.files for each in pair] for pair in pairs])
        with Engine(options.part(Tiling), output, identity) as engine:
            model, records = learn(engine, opened)
        model.save(draft)
        summary = TrainSummary(
            run=run.record(**used),
            pairs=records,
            training=model.training,
            written=run.outputs.paths,
        )
        return Result(run.finish(summary))


@dataclass(frozen=True, eq=False)
class TrainingPair:
    """A scan and its reference, whose headers have been checked."""

    scan: Source
    reference: OpenReference
    offer: Offer
    learning: Learning

    @property
    def plans(self) -> list[Plan]:
        return [self.reference.plan, plan_reading(self.offer), self.learning.plan]


def open_pair(
    scan: Input, reference: Input, options: Options, passes: str, trajectory: AnyPath | None = None
) -> TrainingPair:
    source = scan.open(reading := options.part(Reading))
    opened = open_reference(source, reference, options.part(MatchSettings), reading)
    learning = prepare_learning(source, opened, options.part(ModelSettings))
    return TrainingPair(source, opened, offer_of(source, passes, trajectory), learning)


def learn(engine: Engine, pairs: list[TrainingPair]) -> Learned:
    """Each pair gives an equal part of the sample. The list is emptied, to free each in turn."""
    if len({pair.reference.matching for pair in pairs}) > 1:
        raise InputError("Some references are meshes and some clouds. Give one kind only.")
    settings, matching = pairs[0].learning.settings, pairs[0].reference.matching
    size = max(settings.sample_size // len(pairs), 2 * MIN_POINTS)
    engine.require_room([each for p in pairs for each in (p.scan, *p.reference.plan.sources)])
    drawn, records = list[DrawnSample](), list[PairRecord]()
    while pairs:
        sample, record = _draw(engine, pairs.pop(0), settings, size)
        settings, drawn, records = sample.settings, [*drawn, sample], [*records, record]
    estimator, scores = training.train(
        TrainingSample.join([each.sample for each in drawn]),
        settings,
        [record.scan.name for record in records],
        min(record.reference.gap_mm for record in records),
        min(each.drift_mm for each in drawn),
    )
    return Learned(TrainedErrorModel(estimator, matching, scores), records)


def _draw(
    engine: Engine, pair: TrainingPair, settings: ModelSettings, size: int
) -> tuple[DrawnSample, PairRecord]:
    needs = pair.learning.needs
    reads = joined_plans(pair.plans).reads
    work = load_work(engine, pair.scan, reads, keep=reads_chunks(pair.offer, needs))
    matches = match_points(work, pair.reference)
    passes = measure_passes(work, pair.offer, needs)
    drawn = draw_sample(work, matches, passes, settings, size)
    record = PairRecord(
        scan=describe_cloud(work.cloud),
        frame=describe_frame(pair.scan.template),
        reference=matches.record,
        matched=matches.matched,
        sampled=len(drawn.sample),
    )
    return drawn, record


def _require_distinct_scans(run: Run) -> None:
    scans = [each for each in run.inputs if each.role == "scan"]
    checksums = [each.sha256 for each in scans]
    if twice := [each.path for each in scans if checksums.count(each.sha256) > 1]:
        raise InputError(
            f"{twice[0]} is the scan of two pairs, so leaving one out would test nothing. "
            "Give it once, with its references in one folder."
        )
