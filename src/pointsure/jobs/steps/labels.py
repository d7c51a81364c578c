"""The step that gives every point a label, a confidence and its uncertainties."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pointsure.core.cloud import FILE, Cloud, Fields
from pointsure.engine.cutting import TiledCloud
from pointsure.engine.runner import Engine
from pointsure.engine.tiles import Halo, StoredSets
from pointsure.formats.source import Source
from pointsure.jobs.common.pipeline import JobStep
from pointsure.jobs.common.run import Table
from pointsure.labels.channels import Peaks, field_names, find_peaks
from pointsure.labels.classify import Classifier
from pointsure.labels.model import LabelModel, optional_fields
from pointsure.labels.scale import tree_spacing_m
from pointsure.labels.settings import PredictSettings
from pointsure.labels.tally import LabelTally
from pointsure.labels.uncertainty.novelty import warn_if_unfamiliar
from pointsure.stats.regions import PLACE_COLUMNS


class LabelPoints(JobStep):
    keeps_skipped = ("classification",)
    finish_needs, summed = (), ("_tally", "_classifier")

    def __init__(self, source: Source, model: LabelModel, asked: PredictSettings) -> None:
        asked = replace(asked, method=model.method(asked.method))
        self._model, self._asked = model, asked
        self._files = [reader.template.name for reader in source.readers]
        self._tally = LabelTally(model.classes, asked, source)
        model.sampler.channels.require(source.template)
        self.reads = field_names(model.training.inputs)
        self.writes = model.field_types(asked)
        self._classifier, self.largest_class = None, None
        if asked.classify:
            self._classifier = Classifier(source.template, model.classes, asked)
            self.largest_class = self._classifier.largest_class
            self.writes["classification"] = np.dtype(np.uint8)
        self.outdates = optional_fields(source.template)
        self.tables = {"regions": self._table}
        self.settings = vars(asked) | {"model": model.settings}

    def run(self, engine: Engine, cloud: TiledCloud) -> StoredSets:
        model, tiles, name = self._model, cloud.tiles, cloud.source.name
        # All tiles must scale colour alike, so its depth comes from the whole cloud.
        peaks: Peaks = {}
        for size, fields in zip(tiles.sizes, tiles.fields, strict=True):
            tile = Cloud(np.zeros((size, 3)), fields, name=name)
            found = find_peaks(tile, model.training.inputs)
            peaks = {each: max(peak, peaks.get(each, 0)) for each, peak in found.items()}
        model.sampler.channels.require(tile, peaks)
        model.sampler.channels.check_light(tile.select(np.s_[:: 1 + size // 100_000]), peaks)
        model.check_spacing(name, tree_spacing_m(tiles.tree(int(tiles.sizes.argmax()))))
        function = partial(model.label, self._asked, peaks, name)
        return engine.apply("Labelling", "labels", function, cloud, Halo(distance_m=model.halo_m))

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        self._tally.add(chunk.xyz_m, found, chunk.fields.get(FILE))
        if self._classifier:
            return found | {"classification": self._classifier.classification(chunk, found)}
        return found

    def summary(self) -> dict[str, Any]:
        warn_if_unfamiliar({self._files[n]: s for n, s in self._tally.applicable_shares().items()})
        return {
            "method": self._asked.method,
            "measure": self._asked.measure,
            "doubtful_below": self._asked.doubtful_below,
            "class_names": self._model.class_names,
            "overall": self._tally.overall(),
            "classes": self._tally.classes(),
            "histograms": self._tally.histograms(),
            "regions": self._tally.doubts.regions(),
            "classified": self._classifier and self._classifier.record(),
            "held_out": self._model.training.held_out,
        }

    def _table(self) -> Table:
        rows = [
            [number, *region.place(), region.points, round(1 - region.mean_value, 3)]
            for number, region in enumerate(self._tally.doubts.regions(), 1)
        ]
        return Table(["region", *PLACE_COLUMNS, "points", "mean_confidence"], rows)
