"""``Segmenter``: a label for every point, and how doubtful it is. Torch loads on first use."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pointsure.core.arrays import Integers
from pointsure.core.cloud import WITHHELD, Cloud
from pointsure.core.errors import ModelError
from pointsure.core.options import ClassNames, Options, as_path
from pointsure.jobs.segment.predict import segment_predict
from pointsure.jobs.segment.train import fit_clouds, settings_for
from pointsure.labels.channels import field_names
from pointsure.labels.codes import require_cloud
from pointsure.labels.model import LabelModel, optional_fields
from pointsure.labels.record import TrainingRecord
from pointsure.labels.sampler import require_torch
from pointsure.labels.settings import (
    DEFAULT_MEASURE,
    DOUBTFUL_BELOW,
    Device,
    Measure,
    Method,
    PredictSettings,
    Preset,
    SegmenterSettings,
    with_preset,
)


@dataclass(frozen=True)
class _Names(Options):
    class_names: ClassNames = None


class Segmenter:
    """Learns your classes from labelled clouds, and labels others with a calibrated confidence.

    The settings are those of ``pointsure segment train``, with underscores: ``backbone``,
    ``minutes``, ``steps``, ``ignore``, ``label_field``, ``inputs``, ``seed`` and so on.
    """

    def __init__(
        self, *, preset: Preset | None = None, device: Device = "auto", **settings: Any
    ) -> None:
        with_preset(preset, **settings)  # A wrong setting is refused here, and not in ``fit``.
        self._given, self._device = {"preset": preset, **settings}, device
        self.class_names: Mapping[int, str] = {}
        self._trained: LabelModel | None = None
        self._loaded = False  # Its settings are then the file's, and not the user's.

    @property
    def _fitted(self) -> LabelModel:
        if self._trained is None:
            raise ModelError("This segmenter is not trained. Call fit, or use Segmenter.load.")
        return self._trained

    def _named(self) -> LabelModel:
        names = _Names(class_names=self.class_names).class_names
        return replace(self._fitted, class_names=dict(names or {}))

    @property
    def classes_(self) -> Integers:
        """The class codes, in rising order."""
        return self._fitted.classes

    @property
    def settings_(self) -> SegmenterSettings:
        """The settings as trained, with those that were chosen from the clouds filled in."""
        return self._fitted.settings

    @property
    def training_(self) -> TrainingRecord:
        """The steps taken, the points seen and the scores on held-out files or blocks."""
        return self._fitted.training

    def fit(
        self,
        clouds: Cloud | Iterable[Cloud],
        *,
        start: "Segmenter | str | PathLike[str] | None" = None,
        unlabelled: Cloud | Iterable[Cloud] = (),
        checkpoint: str | PathLike[str] | None = None,
    ) -> Self:
        """Learn from clouds that hold class codes. NaN and ignored codes mark unlabelled points.

        ``start`` is a segmenter or its file to go on from, as with ``--from``. Its sure labels
        then also teach the points without one, and the ``unlabelled`` clouds.
        With a ``checkpoint`` path, the same call resumes after an interruption.
        """
        require_torch(self._device)
        if start is not None and not isinstance(start, Segmenter):
            start = Segmenter.load(start, device=self._device)
        clouds, others = _listed(clouds), _listed(() if unlabelled is None else unlabelled)
        earlier = start._fitted if start else None
        settings = settings_for(
            {} if start and self._loaded else self._given, earlier, bool(others)
        )
        self._trained = fit_clouds(
            clouds, settings, self._device, as_path(checkpoint), earlier, others
        )
        if start and not self._trained.training.from_built_in:
            self.class_names = {**start.class_names, **self.class_names}
        return self

    def predict(
        self,
        cloud: Cloud,
        *,
        method: Method | None = None,
        measure: Measure = DEFAULT_MEASURE,
        probabilities: bool = False,
        views: int = 1,
        seed: int = 0,
        classify: bool = False,
        keep_classes: Sequence[int] = (),
        doubtful_class: int | None = None,
        doubtful_below: float = DOUBTFUL_BELOW,
    ) -> Cloud:
        """Return the cloud with ``label``, ``confidence``, ``u_total``, ``u_aleatoric``,
        ``u_epistemic`` and ``set_size``. The default network adds ``label_applicable`` and
        ``label_novelty``, and ``probabilities`` adds ``p_<code>`` and ``in_set_<code>``.

        The default ``method`` is "combined", or "nsa" for a PointNet or an older model.
        More ``views`` average over that many placings of the voxel grid: slower, and better.
        ``classify`` also puts the label in ``classification``, except that ``keep_classes`` stay,
        and that a confidence under ``doubtful_below`` gives ``doubtful_class`` if that is set.
        """
        require_cloud(cloud)
        # The job is given only what it reads, so that all other fields come back untouched.
        read = [WITHHELD, *field_names(self.training_.inputs), *optional_fields(cloud)]
        filled = ["classification"] if classify else []
        read += filled
        result = segment_predict(
            replace(
                cloud, fields={name: cloud.fields[name] for name in read if name in cloud.fields}
            ),
            self,
            method=method,
            measure=measure,
            probabilities=probabilities,
            views=views,
            seed=seed,
            classify=classify,
            keep_classes=keep_classes,
            doubtful_class=doubtful_class,
            doubtful_below=doubtful_below,
        )
        new = self._fitted.field_types(PredictSettings(probabilities=probabilities))
        return cloud.with_fields({name: result.cloud.fields[name] for name in [*new, *filled]})

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one zip file, which holds no code."""
        self._named().save(Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str], *, device: Device = "auto") -> Self:
        """Read a model that ``save`` or ``pointsure segment train`` wrote, or "built-in"."""
        trained = LabelModel.load(path, device)
        self = cls(device=device, **asdict(trained.settings))
        self._trained, self.class_names, self._loaded = trained, trained.class_names, True
        return self


def _listed(given: Cloud | Iterable[Cloud]) -> list[Cloud]:
    clouds = [*given] if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for cloud in clouds:
        require_cloud(cloud)
    return clouds
