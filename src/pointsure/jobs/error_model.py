"""``ErrorModel``: the steps of ``train`` and ``assess --model``, as fit and predict."""

from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

from numpy.typing import ArrayLike

from pointsure.core.cloud import Cloud, warn_of_stale
from pointsure.core.errors import InputError, ModelError, check_choice
from pointsure.core.fields import field_types
from pointsure.core.notices import recording_warnings
from pointsure.core.plain import plain
from pointsure.engine.inputs import Input, as_cloud, load_work, unchanged_source
from pointsure.engine.runner import Engine
from pointsure.engine.settings import IN_MEMORY
from pointsure.engine.steps import Finisher, joined_plans
from pointsure.evidence.model.settings import ModelSettings
from pointsure.evidence.model.step import BoundEstimates, estimate_errors, needs_of, plan_estimates
from pointsure.evidence.model.trained import TrainedErrorModel
from pointsure.evidence.passes.step import measure_passes, offer_of, plan_reading
from pointsure.evidence.reference.settings import MatchSettings
from pointsure.jobs.train import learn, open_pair
from pointsure.verdict.settings import Judging


@dataclass(frozen=True, kw_only=True)
class _ModelOptions(ModelSettings, MatchSettings):
    pass


class ErrorModel:
    """Learns a scan's error where a reference covers it, and predicts it anywhere.

    A prediction sees only local shape. It is blind to registration error, drift and scale.
    The arguments are the options of ``train`` for distances, features and the error model, such as
    ``learner``, ``inputs``, ``method`` and ``seed``.
    """

    def __init__(self, **options: Any) -> None:
        self._options = _ModelOptions.of({"method": "c2c"} | options)
        check_choice("method", self._options.method, ("c2c", "plane"))
        self._trained: TrainedErrorModel | None = None

    def fit(self, scan: Cloud | ArrayLike, reference: Cloud | ArrayLike) -> Self:
        """Learn from two registered clouds, or from two (n, 3) arrays in metres."""
        if self._options.method == "mesh":
            raise InputError("This model learned from a mesh. Make a new ErrorModel to fit again.")
        scan_input = Input(points=unchanged_source(as_cloud(scan, "The scan")))
        reference_input = Input(points=unchanged_source(as_cloud(reference, "The reference")))
        with recording_warnings(), Engine(IN_MEMORY, None, None) as engine:
            pair = open_pair(scan_input, reference_input, self._options, "auto")
            self._trained = learn(engine, [pair]).model
        return self

    def predict(
        self, scan: Cloud | ArrayLike, *, tolerance_mm: float | None = None, passes: str = "auto"
    ) -> Cloud:
        """Return the scan with ``error_mm``, ``error_p95_mm``, ``applicable`` and ``loa``.

        With a tolerance it also has ``within_tolerance``: the probability of being within it.
        Drift between the scanner's ``passes`` widens the bound, as it does in ``assess``.
        """
        model, scan = self._fitted(), as_cloud(scan, "The scan")
        tolerance_mm, source = (
            Judging(tolerance_mm=tolerance_mm).tolerance_mm,
            unchanged_source(scan),
        )
        offer, needs = offer_of(source, passes), needs_of(model.settings, source)
        plan = joined_plans([plan_reading(offer), plan_estimates(source, model)])
        with Engine(IN_MEMORY, None, None) as engine:
            work = load_work(engine, source, plan.reads)
            measured = measure_passes(work, offer, needs)
            estimates = estimate_errors(work, model, measured)
            bounds = BoundEstimates(
                writes=field_types(["within_tolerance"] if tolerance_mm else []),
                witness=estimates.witness,
                passes=measured.analysis.model,
                tolerance_mm=tolerance_mm,
            )
            after = engine.finish(work.cloud, [Finisher(found=measured.results), estimates, bounds])
            fields = after.read({**estimates.writes, **bounds.writes}).fields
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
        # Another scan to fit may need cells of another size.
        settings: dict[str, Any] = asdict(trained.settings) | {"feature_cell_m": None}
        model._options = _ModelOptions(**settings, **asdict(trained.matching))
        model._trained = trained
        return model

    def _fitted(self) -> TrainedErrorModel:
        if self._trained is None:
            raise ModelError("This ErrorModel has not learned yet. Call fit, or ErrorModel.load.")
        return self._trained
