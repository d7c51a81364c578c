"""The step that gives every point a label, a confidence and its uncertainties."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pointsure.core.cloud import FILE, Cloud, Fields
from pointsure.core.tally import Tally
from pointsure.engine.runner import Work
from pointsure.engine.steps import Finisher, Plan, Table
from pointsure.engine.tiles import Halo
from pointsure.formats.source import Source
from pointsure.labels.channels import Peaks, field_names, find_peaks
from pointsure.labels.classify import Classifier
from pointsure.labels.model import LabelModel, optional_fields
from pointsure.labels.patches import PATCH_VOXELS
from pointsure.labels.scale import tree_spacing_m, voxel_side_m
from pointsure.labels.settings import PredictSettings
from pointsure.labels.tally import LabelTally
from pointsure.labels.uncertainty.novelty import warn_if_unfamiliar
from pointsure.stats.regions import PLACE_COLUMNS, Region


class _Counts(Tally):
    summed = ("labels", "classifier")

    def __init__(self, labels: LabelTally, classifier: Classifier | None) -> None:
        self.labels, self.classifier = labels, classifier


@dataclass(frozen=True, kw_only=True, eq=False)
class WriteLabels(Finisher):
    tally: _Counts

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        self.tally.labels.add(chunk.xyz_m, found, chunk.fields.get(FILE))
        if classifier := self.tally.classifier:
            return found | {"classification": classifier.classification(chunk, found)}
        return found


@dataclass(frozen=True, eq=False)
class Labelling:
    """A model that has been checked against a cloud. ``asked`` has its method filled in."""

    model: LabelModel
    asked: PredictSettings
    classifier: Classifier | None
    plan: Plan


def prepare_labelling(source: Source, model: LabelModel, asked: PredictSettings) -> Labelling:
    asked = replace(asked, method=model.method(asked.method))
    model.sampler.channels.require(source.template)
    writes, classifier = model.field_types(asked), None
    if asked.classify:
        classifier = Classifier(source.template, model.classes, asked)
        writes["classification"] = np.dtype(np.uint8)
    plan = Plan(
        reads=field_names(model.training.inputs),
        writes=writes,
        outdates=optional_fields(source.template),
        tables=["regions", "patches"],
        settings=vars(asked) | {"model": model.settings},
    )
    return Labelling(model, asked, classifier, plan)


def label_points(work: Work, labelling: Labelling) -> WriteLabels:
    model, tiles, source = labelling.model, work.cloud.tiles, work.cloud.source
    # All tiles must scale colour alike, so its depth comes from the whole cloud.
    peaks: Peaks = {}
    for size, fields in zip(tiles.sizes, tiles.fields, strict=True):
        tile = Cloud(np.zeros((size, 3)), fields, name=source.name)
        found = find_peaks(tile, model.training.inputs)
        peaks = {each: max(peak, peaks.get(each, 0)) for each, peak in found.items()}
    model.sampler.channels.require(tile, peaks)
    model.sampler.channels.check_light(tile.select(np.s_[:: 1 + size // 100_000]), peaks)
    model.check_spacing(source.name, tree_spacing_m(tiles.tree(int(tiles.sizes.argmax()))))
    function = partial(model.label, labelling.asked, peaks, source.name)
    patch_m = PATCH_VOXELS * (voxel_side_m(model.settings) or model.training.spacing_m)
    tally = LabelTally(model.classes, labelling.asked, source, patch_m)
    return WriteLabels(
        writes=labelling.plan.writes,
        found=work.apply("Labelling", "labels", function, Halo(distance_m=model.halo_m)),
        tally=_Counts(tally, labelling.classifier),
        keeps_skipped=["classification"],
    )


def warn_of_unfamiliar_files(source: Source, tally: LabelTally) -> None:
    names = [reader.template.name for reader in source.readers]
    warn_if_unfamiliar({names[n]: share for n, share in tally.applicable_shares().items()})


def regions_table(regions: Sequence[Region], noun: str = "region") -> Table:
    rows = [
        [number, *region.place(), region.points, round(1 - region.mean_value, 3)]
        for number, region in enumerate(regions, 1)
    ]
    return Table([noun, *PLACE_COLUMNS, "points", "mean_confidence"], rows)
