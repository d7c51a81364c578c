"""The paper's Tables 5 and 6 on the real pairs: its features and its settings, in 5 block folds"""

from benchmarks.common import PAIRS, show
from benchmarks.samples import measured, read_pair, sample_of
from pointsure.evidence.model.settings import ModelSettings
from pointsure.evidence.model.validation import Folds, validate
from pointsure.stats.metrics import THRESHOLDS_MM
from pointsure.stats.settings import FOLDS

SAMPLE_POINTS = 20_000
"""The same for both learners, and as many as a forest takes by default."""
LEARNERS = {"forest": "Random Forest", "xgboost": "XGBoost"}
TABLE_5 = {"rmse_mm": "RMSE (mm)", "mae_mm": "MAE (mm)", "medae_mm": "MedAE (mm)", "r2": "R²"}
TABLE_5["fold_seconds"] = "Seconds a fold"
TABLE_6 = {f"p_at_{size}": f"P@{size}" for size in THRESHOLDS_MM}


def results():
    for name in PAIRS:
        patch = measured(*read_pair(name))[0]
        for learner, title in LEARNERS.items():
            paper = {"features": "paper", "preset": "paper", "sample_points": SAMPLE_POINTS}
            settings = ModelSettings(learner=learner, **paper).on("cpu")
            sample = sample_of(patch, settings)
            result = validate(sample, settings, Folds.deal(sample, FOLDS, None, 0))
            yield name, title, result.metrics
        yield name, "Constant guess", result.constant


def cell(score):
    if score is None:
        return ""
    decimals = 1 if score.mean >= 1.5 else 3
    return f"{score.mean:.{decimals}f} ± {score.ci95:.{decimals}f}"


def main():
    found = list(results())
    for table in (TABLE_5, TABLE_6):
        rows = ([*names, *(cell(scores.get(key)) for key in table)] for *names, scores in found)
        show(["Pair", "Learner", *table.values()], rows)
