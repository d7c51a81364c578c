"""The settings of an error model. This module loads no NumPy."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from pointsure.core.errors import InputError, SettingError, check_choice, check_positive
from pointsure.geometry.feature_names import FROM_PASSES, INPUT_FIELDS, FeatureSet, Verticality

Learner = Literal["xgboost", "forest"]
Preset = Literal["fast", "paper"]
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


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    learner: Learner = "xgboost"
    preset: Preset = "fast"
    """``paper`` takes XGBoost's settings from the paper's Table 3. A forest always has Table 2."""
    features: FeatureSet = "full"
    verticality: Verticality = "normal"
    site_features: bool = False
    """Let a ``full`` model use absolute height and the grid features, as a ``paper`` one does."""
    inputs: tuple[str, ...] = ()
    cut_mm: float = CUT_MM
    sample_points: int | None = None
    seed: int = 0
    device: Device = "auto"

    def __post_init__(self) -> None:
        choices = {"learner": Learner, "preset": Preset, "features": FeatureSet, "device": Device}
        for name, kind in (choices | {"verticality": Verticality}).items():
            check_choice(name, getattr(self, name), get_args(kind))
        inputs = [self.inputs] if isinstance(self.inputs, str) else self.inputs
        for name in inputs:
            check_choice("An input", name, tuple(INPUT_FIELDS))
        object.__setattr__(self, "inputs", tuple(n for n in INPUT_FIELDS if n in inputs))
        check_positive("cut_mm", self.cut_mm)
        if not 2 * MIN_POINTS <= self.sample_size <= MAX_SAMPLE_POINTS:
            raise SettingError(
                f"sample_points is {self.sample_points}; give {2 * MIN_POINTS:,} to "
                f"{MAX_SAMPLE_POINTS:,}."
            )
        if not 0 <= self.seed < 2**31:
            raise InputError(f"seed is {self.seed}; give 0 to {2**31 - 1}.")
        if self.learner == "forest" and self.device == "cuda":
            raise InputError("The forest trains on the CPU only. Use XGBoost, or the device cpu.")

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
        plain = (self.learner, self.preset, self.verticality) == ("xgboost", "fast", "normal")
        return plain and not self.uses_site

    @property
    def input_fields(self) -> tuple[str, ...]:
        return tuple(field for name in self.inputs for field in INPUT_FIELDS[name])

    @property
    def pass_columns(self) -> tuple[str, ...]:
        return tuple(FROM_PASSES[name] for name in self.inputs if name in FROM_PASSES)

    def on(self, device: Device) -> "ModelSettings":
        return replace(self, device=device, sample_points=self.sample_size)
