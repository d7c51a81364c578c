"""What a user can say about an error model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Protocol, get_args, runtime_checkable

from pointsure.core.errors import InputError, option
from pointsure.core.options import FLAG, Option, Options, Seed
from pointsure.core.values import (
    INPUT_FILE_OR_OBJECT,
    POSITIVE,
    AnyPath,
    Choice,
    File,
    Listed,
    Whole,
)
from pointsure.geometry.feature_names import FROM_PASSES, INPUT_FIELDS, FeatureSet, Verticality

Learner = Literal["xgboost", "forest"]
Preset = Literal["fast", "paper"]
ModelFeatures = Literal["cells", "full", "paper"]
Device = Literal["auto", "cpu", "cuda"]

CUT_MM = 80.0
MIN_POINTS = 500
"""The fewest matched points that a model is trained on."""
MAX_SAMPLE_POINTS = 20_000_000
LONGEST_MM = 1e10
"""No distance on Earth is much longer, so a model that holds one is damaged."""

SHAP_POINTS = {"xgboost": 2000, "forest": 300}
"""How many points are explained. Exact SHAP values are slow, and slowest for deep trees."""

_SAMPLE_POINTS = {"xgboost": 150_000, "forest": 20_000}
_HEADING = "The error model"

LearnerPreset = Annotated[
    Preset,
    Option(
        Choice(get_args(Preset)),
        "The settings of XGBoost: fast, or those of the paper's Table 3, which take much longer.",
        flags=("--learner-preset", "--preset"),
        needs="reference",
    ),
]
VerticalityChoice = Annotated[
    Verticality,
    Option(
        Choice(get_args(Verticality)),
        "Compute the verticality from the normal, or from the major-axis as the paper does.",
        needs="reference",
    ),
]


@runtime_checkable
class FittedModel(Protocol):
    """An ``ErrorModel``."""

    def _fitted(self) -> Any: ...


ModelLike = AnyPath | FittedModel


@dataclass(frozen=True, kw_only=True)
class ModelFiles(Options):
    model: Annotated[
        ModelLike | None,
        Option(
            INPUT_FILE_OR_OBJECT, "Estimate the error with this saved model, with no reference."
        ),
    ] = None
    save_model: Annotated[
        AnyPath | None,
        Option(
            File(),
            "Save the error model that is learned from the reference, as a .zip file.",
            needs="reference",
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class FeatureSettings(Options):
    heading = "Features"

    features: Annotated[
        FeatureSet,
        Option(
            Choice(get_args(FeatureSet)),
            "The set of features. The set paper has the paper's 27 features, and full adds 32 at "
            "fixed scales.",
        ),
    ] = "full"
    verticality: VerticalityChoice = "normal"


@dataclass(frozen=True, kw_only=True)
class Sampling(Options):
    heading = _HEADING

    sample_points: Annotated[
        int | None,
        Option(
            Whole(2 * MIN_POINTS, MAX_SAMPLE_POINTS),
            "How many matched points to learn from.",
            f"{_SAMPLE_POINTS['xgboost']}; {_SAMPLE_POINTS['forest']} for a forest",
            needs="reference",
        ),
    ] = None
    seed: Seed = 0
    device: Annotated[
        Device,
        Option(Choice(get_args(Device)), "Train on the cpu, or on an NVIDIA GPU (cuda)."),
    ] = "auto"


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Sampling):
    heading = _HEADING

    features: Annotated[
        ModelFeatures | None,
        Option(
            Choice(get_args(ModelFeatures)),
            "The features to learn from. The set cells is the fastest. The set paper has the "
            "paper's 27 features, and full adds 32 at fixed numbers of neighbours.",
            "cells; full with several pairs, or with a setting that needs it",
            needs="reference",
        ),
    ] = None
    feature_cell_m: Annotated[
        float | None,
        Option(
            POSITIVE,
            "The side of the smaller cells of the set cells. The model keeps it for every scan.",
            "about four times the spacing of the points",
            needs="reference",
        ),
    ] = None
    verticality: VerticalityChoice = "normal"
    learner: Annotated[
        Learner,
        Option(
            Choice(get_args(Learner)),
            "The method that learns the error: boosted trees (xgboost) or a random forest.",
            needs="reference",
        ),
    ] = "xgboost"
    preset: LearnerPreset = "fast"
    site_features: Annotated[
        bool,
        Option(
            FLAG,
            "Also learn from the absolute height and the grid features. These tie the model to "
            "its site.",
            needs="reference",
        ),
    ] = False
    inputs: Annotated[
        Sequence[str],
        Option(
            Listed(
                Choice(tuple(INPUT_FIELDS), {"color": "colour"}), "intensity,time", nothing="none"
            ),
            "Also learn from these inputs, as in intensity,time. The choices are "
            f"{', '.join(INPUT_FIELDS)}.",
            "none",
            ("--learner-inputs", "--inputs"),
            needs="reference",
        ),
    ] = ()
    cut_mm: Annotated[
        float,
        Option(
            POSITIVE,
            "Larger distances count as outliers, and error_mm is not learned from them.",
            needs="reference",
        ),
    ] = CUT_MM

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["inputs"] = tuple(name for name in INPUT_FIELDS if name in self.inputs)
        if self.learner == "forest" and self.device == "cuda":
            raise InputError(
                f"The forest trains on the CPU only. Change {option('learner')} or "
                f"{option('device')}."
            )
        if self.feature_set == "cells" and (name := self._needs_neighbours):
            raise InputError(
                f"The set cells has only ten neighbours, too few for that value of {option(name)}. "
                f"Leave out {option('features' if self.features else 'feature_cell_m')}."
            )
        if self.feature_cell_m and self.feature_set != "cells":
            raise InputError(
                f"{option('feature_cell_m')} has no use with "
                f"{option('features', self.feature_set)}. Leave one of them out."
            )

    @property
    def feature_set(self) -> ModelFeatures:
        """The paper's learners are there for its study, so they keep its features."""
        plain = self._is_fast and not self._needs_neighbours
        return self.features or ("cells" if plain or self.feature_cell_m else "full")

    @property
    def _is_fast(self) -> bool:
        return (self.learner, self.preset) == ("xgboost", "fast")

    @property
    def _needs_neighbours(self) -> str | None:
        """An option that only the features of neighbourhoods can follow."""
        asked = {
            "verticality": self.verticality != "normal",
            "site_features": self.site_features,
            "inputs": bool(self.neighbour_inputs),
        }
        return next((name for name, needs in asked.items() if needs), None)

    @property
    def sample_size(self) -> int:
        return _SAMPLE_POINTS[self.learner] if self.sample_points is None else self.sample_points

    @property
    def uses_site(self) -> bool:
        return self.site_features or self.features == "paper"

    @property
    def learns_fixed_only(self) -> bool:
        """Whether training leaves out the paper's features. Beside the rest, they add little.

        A setting that concerns those features, or the paper's learners, keeps them.
        """
        plain = self._is_fast and self.verticality == "normal" and not self.site_features
        return plain and self.feature_set == "full"

    @property
    def neighbour_inputs(self) -> tuple[str, ...]:
        return tuple(name for name in self.inputs if name not in FROM_PASSES)

    @property
    def input_fields(self) -> tuple[str, ...]:
        return tuple(field for name in self.inputs for field in INPUT_FIELDS[name])

    @property
    def pass_columns(self) -> tuple[str, ...]:
        return tuple(FROM_PASSES[name] for name in self.inputs if name in FROM_PASSES)

    def on(self, device: Device) -> "ModelSettings":
        """The same settings, with their defaults spelt out."""
        return replace(
            self, device=device, sample_points=self.sample_size, features=self.feature_set
        )
