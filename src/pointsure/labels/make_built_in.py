"""Make the built-in model from simulated scans alone. ``make model`` runs this."""

from dataclasses import replace

from pointsure.core.building import CLASS_NAMES
from pointsure.labels.built_in import MODEL_FILE
from pointsure.labels.evaluation.scoring import evaluate
from pointsure.labels.model import LabelModel
from pointsure.labels.scale import FINEST_M
from pointsure.labels.scores import MainScores
from pointsure.labels.settings import Method, SegmenterSettings
from pointsure.labels.training.data import TrainingSet
from pointsure.labels.training.fitting import fit
from pointsure.labels.uncertainty.measures import LabelCalibration
from pointsure.simulate.interiors.scans import scan_interior

SCANS, SCORED_SCANS = 320, 20
SETTINGS = SegmenterSettings(inputs=(), voxel_m=FINEST_M, steps=5000, holdout=0.06)

# A network is surer of real scans than it should be, and by more for some labels than for others.
# ``python -m benchmarks.built_in settings`` chooses these on real rooms. They change no label.
TEMPERATURES: dict[Method, float] = {"combined": 1.0, "nsa": 1.7, "mc": 1.7, "softmax": 1.7}
LOG_TEMPERATURES = [0.3, 0.0, 0.6, 0.0, 0.5, 0.1, -0.4]
LEAST_IN_SET = [0.05, 0.05, 0.05, 0.05, 0.05, 0.02, 0.042]
NOVELTY_LIMIT = 1.38
"""The simulated scans vary so much that their own limit would admit a marsh."""

FADE = 1.0
"""In standard deviations of novelty. Nothing is known of how often the model errs out there."""


def train(scans: int = SCANS, settings: SegmenterSettings = SETTINGS) -> LabelModel:
    model = fit(TrainingSet.of([scan_interior(seed) for seed in range(scans)], settings), "cpu")
    held_out = replace(model.training.held_out, simulated=True)
    training = replace(model.training, held_out=held_out, cloud_digests=[])
    return replace(model, class_names=CLASS_NAMES, training=training)


def for_real_scans(model: LabelModel) -> LabelModel:
    assert model.combiner and model.applicability
    return replace(
        model,
        calibrations={m: LabelCalibration(t, LEAST_IN_SET) for m, t in TEMPERATURES.items()},
        combiner=replace(model.combiner, by_label=LOG_TEMPERATURES),
        applicability=replace(model.applicability, limit=NOVELTY_LIMIT, fade=FADE),
    )


def scored(model: LabelModel, count: int = SCORED_SCANS) -> LabelModel:
    """Score it as it now is, on scans that took no part."""
    found = evaluate(model, map(scan_interior, range(SCANS, SCANS + count)), model.settings)
    names = MainScores.__dataclass_fields__
    methods = {m: MainScores(*(getattr(s, n) for n in names)) for m, s in found.methods.items()}
    held_out = replace(
        model.training.held_out, points=found.points, parts=count, files=[], methods=methods
    )
    return replace(model, training=replace(model.training, held_out=held_out))


if __name__ == "__main__":
    scored(for_real_scans(train())).save(MODEL_FILE)
