"""``ErrorModel``: the accuracy half for clouds in memory."""

from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from pointsure.acceptance.conformity import Conformity
from pointsure.compare.matching import MATCHED
from pointsure.compare.measuring import check_reference, measure, require_overlap
from pointsure.compare.references import CloudReference
from pointsure.compare.settings import MatchSettings
from pointsure.core.cloud import Cloud, warn_of_stale
from pointsure.core.errors import InputError, ModelError, check_choice, check_positive
from pointsure.core.plain import plain
from pointsure.errormodel import sample as sampling
from pointsure.errormodel.learners import choose_device
from pointsure.errormodel.settings import Device, Learner, ModelSettings, Preset
from pointsure.errormodel.trained import TrainedErrorModel
from pointsure.errormodel.training import train
from pointsure.formats.units import require_same_frame
from pointsure.spatial.feature_names import FeatureSet, Verticality
from pointsure.spatial.features import warn_if_few
from pointsure.spatial.index import PointIndex
from pointsure.spatial.patch import Patch
from pointsure.spatial.tree import as_coordinates, build_tree


class ErrorModel:
    """Learns a scan's error where a reference covers it, and predicts it anywhere.

    A prediction sees only local shape. It is blind to registration error, drift and scale.
    The arguments are the options of ``pointsure train``.
    """

    def __init__(
        self,
        *,
        learner: Learner = ModelSettings.learner,
        preset: Preset = ModelSettings.preset,
        features: FeatureSet = ModelSettings.features,
        verticality: Verticality = ModelSettings.verticality,
        site_features: bool = ModelSettings.site_features,
        inputs: tuple[str, ...] = ModelSettings.inputs,
        cut_mm: float = ModelSettings.cut_mm,
        sample_points: int | None = ModelSettings.sample_points,
        method: Literal["c2c", "plane"] = "c2c",
        reach_m: float = MatchSettings.reach_m,
        keep_unmatched: bool = False,
        seed: int = ModelSettings.seed,
        device: Device = ModelSettings.device,
    ) -> None:
        check_choice("method", method, ("c2c", "plane"))
        self._matching = MatchSettings(
            method=method, reach_m=reach_m, keep_unmatched=keep_unmatched
        )
        self._settings = ModelSettings(
            learner=learner,
            preset=preset,
            features=features,
            verticality=verticality,
            site_features=site_features,
            inputs=inputs,
            cut_mm=cut_mm,
            sample_points=sample_points,
            seed=seed,
            device=device,
        )
        self._trained: TrainedErrorModel | None = None

    def fit(self, scan: Cloud | ArrayLike, reference: Cloud | ArrayLike) -> Self:
        """Learn from two registered clouds, or from two (n, 3) arrays in metres."""
        scan, reference = _as_cloud(scan, "The scan"), _as_cloud(reference, "The reference")
        require_same_frame(scan, reference)
        settings, matching = self._settings.on(choose_device(self._settings.device)), self._matching
        if matching.method == "mesh":
            raise InputError("This model learned from a mesh. Make a new ErrorModel to fit again.")
        patch, surface = _patch(scan, settings), PointIndex.of(build_tree(reference.xyz_m))
        patch.known.update(measure(CloudReference(surface), matching, patch))
        matched = int(np.count_nonzero(patch.known["status"] == MATCHED))
        require_overlap(matched, scan.name, reference.name, matching.reach_m)
        drawn = sampling.draw(settings, sampling.share_for(settings.sample_size, matched), patch)
        sample = sampling.Sample.of(drawn)[: settings.sample_size]
        sampling.require_enough(len(sample), scan.name)
        spots = sampling.spots_to_check(drawn)
        check_reference(CloudReference(surface), spots, matching.method, reference.name)
        estimator, training = train(sample, settings, [scan.name])
        self._trained = TrainedErrorModel(estimator, matching, training)
        return self

    def predict(self, scan: Cloud | ArrayLike, *, tolerance_mm: float | None = None) -> Cloud:
        """Return the scan with ``error_mm``, ``error_p95_mm``, ``applicable`` and ``loa``.

        With a tolerance it also has ``within_tolerance``: the probability of being within it.
        """
        estimator, scan = self._fitted().estimator, _as_cloud(scan, "The scan")
        if tolerance_mm is not None:
            check_positive("tolerance_mm", tolerance_mm)
        found = estimator.estimate_patch(_patch(scan, estimator.settings))
        conformity = Conformity.of(self._fitted(), [found], scan.name, tolerance_mm)
        fields = conformity.fields(found)
        warn_of_stale(scan, ["within_tolerance"], fields)
        return scan.with_fields(fields)

    @property
    def held_out_(self) -> dict[str, Any]:
        """Scores on regions that took no part in training: ``model``, beside ``constant``."""
        return dict(plain(self._fitted().training.held_out))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the archive that ``pointsure assess --model`` reads."""
        self._fitted().save(Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read an archive. No code in it is run."""
        model, trained = cls(), TrainedErrorModel.load(Path(path))
        model._trained, model._settings, model._matching = (
            trained,
            trained.settings,
            trained.matching,
        )
        return model

    def _fitted(self) -> TrainedErrorModel:
        if self._trained is None:
            raise ModelError("This ErrorModel has not learned yet. Call fit, or ErrorModel.load.")
        return self._trained


def _as_cloud(given: Cloud | ArrayLike, name: str) -> Cloud:
    if isinstance(given, str | PathLike):
        raise InputError(f"{name} is a path. Pass pointsure.read({str(given)!r}).")
    cloud = given if isinstance(given, Cloud) else Cloud(as_coordinates(given), name=name)
    if not len(cloud):
        raise InputError(f"{cloud.name} has no points. Pass a cloud that has some.")
    return cloud


def _patch(scan: Cloud, settings: ModelSettings) -> Patch:
    sampling.require_inputs(settings, scan)
    warn_if_few(scan.name, len(scan))
    return Patch.of(scan.xyz_m, {name: scan.fields[name] for name in settings.input_fields})
