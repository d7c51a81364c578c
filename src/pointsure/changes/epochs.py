"""Loading one epoch of ``change``, with what it knows of its own error and of its scanner."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from pointsure.changes.measuring import MICROMETRES, PASS_GROUPS, Epoch
from pointsure.changes.record import EpochRecord
from pointsure.core.arrays import Floats
from pointsure.core.cloud import (
    STATION,
    WITHHELD,
    Fields,
    station_places_m,
)
from pointsure.core.errors import InputError
from pointsure.engine.cutting import Selection, TiledCloud
from pointsure.engine.inputs import describe_cloud, load_cloud
from pointsure.engine.runner import Engine
from pointsure.evidence.model.estimator import Estimator
from pointsure.evidence.model.sample import require_inputs
from pointsure.evidence.model.step import FEATURE_HALO
from pointsure.evidence.passes.points import PassModel
from pointsure.evidence.passes.sources import Offer
from pointsure.evidence.passes.step import find_passes, offer_of
from pointsure.formats.source import Source
from pointsure.geometry.normals import Orientation
from pointsure.geometry.patch import Patch
from pointsure.geometry.rays import RAYS, Rays, Scanner, draw_rays
from pointsure.geometry.samples import even_sample

_FEWEST_POINTS = 20


@dataclass(frozen=True, eq=False)
class EpochInput:
    """An epoch whose header has been checked."""

    source: Source
    offer: Offer
    model: Estimator | None

    @property
    def reads(self) -> list[str]:
        inputs = self.model.settings.input_fields if self.model else ()
        return list(dict.fromkeys([STATION, *self.offer.fields, *inputs]))


@dataclass(frozen=True, eq=False)
class LoadedEpoch:
    cloud: TiledCloud
    sample_m: Floats
    """An even sample of its points."""
    epoch: Epoch
    rays: Rays | None
    record: EpochRecord

    @cached_property
    def orientation(self) -> Orientation:
        return Orientation.of(self.cloud.index)


def open_epoch(source: Source, use_passes: bool, model: Estimator | None) -> EpochInput:
    if model:
        require_inputs(model.settings, source.template)
    return EpochInput(source, offer_of(source, "auto" if use_passes else "none"), model)


def load_epoch(engine: Engine, given: EpochInput, cloud: TiledCloud | None = None) -> LoadedEpoch:
    """``cloud`` is the source, if the engine has it already."""
    selection = Selection(given.reads, WITHHELD, keep=given.offer.may_have_passes)
    cloud = cloud or load_cloud(engine, given.source, selection)
    sample_m = even_sample(cloud.index)
    if len(sample_m) < _FEWEST_POINTS:
        raise InputError(
            f"{given.source.name} has only {len(sample_m)} distinct points, which show no "
            f"surface. Give a cloud of at least {_FEWEST_POINTS}."
        )
    analysis, tags = find_passes(cloud.source, given.offer, count=cloud.point_count), None
    passes = analysis.record.count if analysis.model else 0
    if passes or given.model:
        tag, halo = (
            partial(_tag, analysis.model, given.model),
            FEATURE_HALO if given.model else None,
        )
        tags = engine.apply("Describing an epoch", "tags", tag, cloud, halo)
    rays = _sample_rays(engine, cloud, station_places_m(given.source.template))
    stations = len(rays.stations_m) if rays else 0
    record = EpochRecord(**vars(describe_cloud(cloud)), passes=passes, stations=stations)
    return LoadedEpoch(cloud, sample_m, Epoch(cloud.index, tags), rays, record)


def _sample_rays(engine: Engine, cloud: TiledCloud, stations_m: dict[int, Floats]) -> Rays | None:
    if not stations_m:
        return None
    draw = partial(draw_rays, Scanner(stations_m), RAYS / cloud.point_count)
    drawn = engine.apply("Sampling rays", "rays", draw, cloud).joined()
    if len(drawn["xyz_m"]) < _FEWEST_POINTS:
        return None
    return Rays.of(drawn["xyz_m"], drawn["scanner_m"])


def _tag(passes: PassModel | None, model: Estimator | None, patch: Patch) -> Fields:
    tags = np.zeros((patch.size, 2), np.int32)
    if passes:
        tags[:, 0] = passes.pass_numbers(patch.fields)[: patch.size] % PASS_GROUPS
    if model:
        error_m = np.nan_to_num(model.estimate_patch(patch, sampled_share=0)["error_mm"]) / 1000
        tags[:, 1] = MICROMETRES * error_m.clip(0, 1000)
    return {"tags": tags}
