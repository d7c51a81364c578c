"""Training a segmenter on labelled files."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError
from pointsure.core.modelfile import replaceable
from pointsure.core.notices import tell
from pointsure.jobs.common.run import start_run
from pointsure.jobs.segment.data import LabelledFiles
from pointsure.labels.codes import without_withheld
from pointsure.labels.model import LabelModel
from pointsure.labels.sampler import require_torch
from pointsure.labels.settings import Device, SegmenterSettings, Split, continued, with_preset
from pointsure.labels.training.continuing import EarlierModel
from pointsure.labels.training.data import TrainingSet
from pointsure.summaries.labels import SegmentTrainSummary


def train(
    paths: list[Path],
    output: Path,
    *,
    start: Path | None = None,
    unlabelled: list[Path] | None = None,
    class_names: dict[int, str] | None = None,
    split: Split | None = None,
    device: Device = "auto",
    units: str | None = None,
    columns: str | None = None,
    **options: Any,
) -> SegmentTrainSummary:
    """Train and save a model. The other ``options`` are the settings of a ``Segmenter``."""
    earlier = LabelModel.load(start, device) if start else None
    settings = settings_for(options, earlier, bool(unlabelled))
    require_torch(device)
    data = LabelledFiles.find(paths, units, columns).part(split, "train", settings.preset)
    others = LabelledFiles.find(unlabelled, units, columns) if unlabelled else LabelledFiles([])
    read = {"labelled": data.files, "unlabelled": others.files, "model": [start] if start else []}
    with start_run("segment train", None, **read) as run:
        draft = run.main_output(replaceable(output))
        checkpoint = output.with_name(output.name + ".checkpoint")
        clouds, more = data.clouds(settings.label_field), others.clouds(None) if unlabelled else ()
        model = fit_clouds(clouds, settings, device, checkpoint, earlier, more)
        names = (earlier.class_names if earlier else {}) | data.class_names | (class_names or {})
        model = replace(model, class_names={c: n for c, n in names.items() if c in model.classes})
        model.save(draft)
        summary = SegmentTrainSummary(
            run=run.record(**asdict(model.settings), units=units),
            model=output,
            class_names=model.class_names,
            training=model.training,
        )
        return run.finish(summary)


def settings_for(
    given: Mapping[str, Any], start: LabelModel | None, unlabelled: bool
) -> SegmenterSettings:
    if start:
        return continued(replace(start.settings, inputs=tuple(start.training.inputs)), **given)
    if unlabelled:
        raise InputError(
            "Unlabelled clouds need a model that labels them. Train without them first, and "
            "then go on from that model: --from in the command, or start in Python."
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

    data = TrainingSet.of([without_withheld(cloud) for cloud in clouds], settings, start)
    others = [data.unlabelled(without_withheld(cloud)) for cloud in unlabelled]
    try:
        return fit(data, device, checkpoint, earlier=EarlierModel(start, others) if start else None)
    except KeyboardInterrupt:
        if checkpoint and checkpoint.exists():
            tell(f"Training so far is kept in {checkpoint}. Repeat the command to resume.")
        raise
