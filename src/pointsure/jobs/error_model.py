"""``ErrorModel``: the steps of ``train`` and ``assess --model``, as fit and predict."""

from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

from numpy.typing import ArrayLike

from pointsure.core.cloud import Cloud, warn_of_stale
from pointsure.core.errors import InputError, ModelError, check_choice, check_positive
from pointsure.core.plain import plain
from pointsure.engine.settings import MAX_TILE_POINTS
from pointsure.evidence.model.settings import Device, Learner, ModelSettings, Preset
from pointsure.evidence.model.trained import TrainedErrorModel
from pointsure.evidence.reference.settings import MatchSettings
from pointsure.geometry.feature_names import FeatureSet, Verticality
from pointsure.jobs.common.inputs import Input, as_cloud, unchanged_source
from pointsure.jobs.common.pipeline import compute_fields
from pointsure.jobs.steps.error_model import BoundEstimates, EstimateErrors
from pointsure.jobs.steps.passes import FindPasses
from pointsure.jobs.train import train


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
        if self._matching.method == "mesh":
            raise InputError("This model learned from a mesh. Make a new ErrorModel to fit again.")
        clouds = as_cloud(scan, "The scan"), as_cloud(reference, "The reference")
        inputs = [Input(points=unchanged_source(cloud)) for cloud in clouds]
        options = asdict(self._settings) | asdict(self._matching)
        self._trained = train(
            [(inputs[0], inputs[1])], tile_points=MAX_TILE_POINTS, **options
        ).model
        return self

    def predict(
        self, scan: Cloud | ArrayLike, *, tolerance_mm: float | None = None, passes: str = "auto"
    ) -> Cloud:
        """Return the scan with ``error_mm``, ``error_p95_mm``, ``applicable`` and ``loa``.

        With a tolerance it also has ``within_tolerance``: the probability of being within it.
        Drift between the ``passes`` widens the bound, as it does in ``assess``.
        """
        model, scan = self._fitted(), as_cloud(scan, "The scan")
        if tolerance_mm is not None:
            check_positive("tolerance_mm", tolerance_mm)
        source = unchanged_source(scan)
        found = FindPasses(source, passes)
        steps = found, EstimateErrors(source, model, found)
        fields = compute_fields(source, [*steps, BoundEstimates(steps, tolerance_mm)])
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
