"""Loading one epoch of ``change``, with what it knows of its own error and of its scanner."""

from functools import cached_property, partial

import numpy as np

from pointsure.changes.measuring import MICROMETRES, PASS_GROUPS, Epoch
from pointsure.core.cloud import (
    STATION,
    WITHHELD,
    Fields,
    station_places_m,
)
from pointsure.core.errors import InputError
from pointsure.engine.cutting import Selection, TiledCloud
from pointsure.engine.runner import Engine
from pointsure.evidence.model.estimator import Estimator
from pointsure.evidence.model.sample import require_inputs
from pointsure.evidence.passes.points import PassModel
from pointsure.formats.source import Source
from pointsure.geometry.normals import Orientation
from pointsure.geometry.patch import Patch
from pointsure.geometry.rays import RAYS, Rays, Scanner, draw_rays
from pointsure.geometry.samples import even_sample
from pointsure.jobs.common.inputs import describe_cloud, load_cloud
from pointsure.jobs.steps.error_model import FEATURE_HALO
from pointsure.jobs.steps.passes import find_passes, offer_of
from pointsure.summaries.change import EpochRecord

_FEWEST_POINTS = 20


class EpochInput:
    """After ``load`` it has the ``epoch``, an even ``sample_m``, ``rays`` and a ``record``."""

    def __init__(self, source: Source, use_passes: bool, model: Estimator | None) -> None:
        if model:
            require_inputs(model.settings, source.template)
        self.source, self._model = source, model
        self._offer = offer_of(source, "auto" if use_passes else "none")
        names = [STATION, *self._offer.fields, *(model.settings.input_fields if model else ())]
        self.reads = list(dict.fromkeys(names))

    def load(self, engine: Engine, cloud: TiledCloud | None = None) -> None:
        """``cloud`` is the source, if the engine has it already."""
        selection = Selection(self.reads, WITHHELD, keep=self._offer.may_have_passes)
        cloud = cloud or load_cloud(engine, self.source, selection)
        self.cloud, self.sample_m = cloud, even_sample(cloud.index)
        if len(self.sample_m) < _FEWEST_POINTS:
            raise InputError(
                f"{self.source.name} has only {len(self.sample_m)} distinct points, which show no "
                f"surface. Give a cloud of at least {_FEWEST_POINTS}."
            )
        analysis, tags = find_passes(cloud.source, self._offer, count=cloud.point_count), None
        passes = analysis.record.count if analysis.model else 0
        if passes or self._model:
            tag = partial(_tag, analysis.model, self._model)
            halo = FEATURE_HALO if self._model else None
            tags = engine.apply("Describing an epoch", "tags", tag, cloud, halo)
        stations_m = station_places_m(self.source.template)
        self.epoch, self.rays = Epoch(cloud.index, tags), None
        if stations_m:
            draw = partial(draw_rays, Scanner(stations_m), RAYS / cloud.point_count)
            drawn = engine.apply("Sampling rays", "rays", draw, cloud).joined()
            if len(drawn["xyz_m"]) >= _FEWEST_POINTS:
                self.rays = Rays.of(drawn["xyz_m"], drawn["scanner_m"])
        stations = len(self.rays.stations_m) if self.rays else 0
        self.record = EpochRecord(**vars(describe_cloud(cloud)), passes=passes, stations=stations)

    @cached_property
    def orientation(self) -> Orientation:
        return Orientation.of(self.cloud.index)


def _tag(passes: PassModel | None, model: Estimator | None, patch: Patch) -> Fields:
    tags = np.zeros((patch.size, 2), np.int32)
    if passes:
        tags[:, 0] = passes.pass_numbers(patch.fields)[: patch.size] % PASS_GROUPS
    if model:
        error_m = np.nan_to_num(model.estimate_patch(patch)["error_mm"]) / 1000
        tags[:, 1] = MICROMETRES * error_m.clip(0, 1000)
    return {"tags": tags}
