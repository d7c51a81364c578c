"""Training a segmenter on labelled files."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError, option
from pointsure.core.modelfile import replaceable
from pointsure.core.notices import tell
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run
from pointsure.jobs.options import SegmentTrainOptions
from pointsure.jobs.segment.data import LabelledFiles
from pointsure.labels.codes import without_withheld
from pointsure.labels.model import LabelModel
from pointsure.labels.sampler import require_torch
from pointsure.labels.settings import Device, SegmenterSettings, continued, with_preset
from pointsure.labels.training.continuing import EarlierModel
from pointsure.labels.training.data import TrainingSet
from pointsure.labels.training.transfer import has_own_classes
from pointsure.summaries.labels import SegmentTrainSummary


@job(SegmentTrainOptions)
def segment_train(options: SegmentTrainOptions) -> Result[SegmentTrainSummary]:
    """Learn classes from labelled paths, folders or clouds, and save the model.

    ``Segmenter.load`` reads the file, and ``segment_predict`` takes it as its ``model``.
    """
    output, device = Path(options.output), options.device
    earlier = LabelModel.load(options.start, device) if options.start else None
    settings = settings_for(
        options.given(SegmenterSettings), earlier, options.unlabelled is not None
    )
    require_torch(device)
    data = LabelledFiles.find(options.clouds, options).part(options.split, "train", settings.preset)
    others = LabelledFiles.find_any(options.unlabelled, options)
    with start_run(options, labelled=data.files, unlabelled=others.files) as run:
        draft = run.main_output(replaceable(output))
        checkpoint = output.with_name(output.name + ".checkpoint")
        clouds, more = (
            data.clouds(settings.label_field),
            others.clouds(None) if others.items else (),
        )
        model = fit_clouds(clouds, settings, device, checkpoint, earlier, more)
        names = {
            **(earlier.class_names if earlier else {}),
            **data.class_names,
            **(options.class_names or {}),
        }
        model = replace(model, class_names={c: n for c, n in names.items() if c in model.classes})
        model.save(draft)
        summary = SegmentTrainSummary(
            run=run.record(**asdict(model.settings), units=options.units),
            model=output,
            class_names=model.class_names,
            training=model.training,
        )
        return Result(run.finish(summary))


def settings_for(
    given: Mapping[str, Any], start: LabelModel | None, unlabelled: bool
) -> SegmenterSettings:
    if start:
        # With classes of its own, a model that starts from the built-in one may take any inputs.
        free = start.training.held_out.simulated
        inputs = given.get("inputs") if free else tuple(start.training.inputs)
        return continued(replace(start.settings, inputs=inputs), **given)
    if unlabelled:
        raise InputError(
            "Unlabelled clouds need a model that labels them. Train without them first, and "
            f"then go on from that model with {option('start')}."
        )
    return with_preset(**given)


def fit_clouds(
    clouds: Iterable[Cloud],
    settings: SegmenterSettings,
    device: Device,
    checkpoint: Path | None,
    start: LabelModel | None,
    unlabelled: Iterable[Cloud],
) -> LabelModel:
    from pointsure.labels.training.fitting import fit  # It loads PyTorch.

    labelled, base = [without_withheld(cloud) for cloud in clouds], None
    if start and has_own_classes(labelled, settings, start):
        tell(
            "No label has a code of the built-in model, so your classes take the place of its own."
        )
        start, base = None, start
    elif start and start.training.held_out.simulated:
        if settings.inputs:
            raise InputError(
                f"With its own classes, the built-in model takes positions alone. Leave out "
                f"{option('inputs')}, or give labels that have none of the codes 64 to 70."
            )
        settings = replace(settings, inputs=())
    data = TrainingSet.of(labelled, settings, start)
    others = [data.unlabelled(without_withheld(cloud)) for cloud in unlabelled]
    if base and others:
        raise InputError(
            "The built-in model cannot give your classes to unlabelled clouds. Train without them "
            f"first, and then go on from that model with {option('start')}."
        )
    try:
        earlier = EarlierModel(start, others) if start else None
        return fit(data, device, checkpoint, earlier=earlier, base=base)
    except KeyboardInterrupt:
        if checkpoint and checkpoint.exists():
            tell(f"Training so far is kept in {checkpoint}. Repeat the command to resume.")
        raise
