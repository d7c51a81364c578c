"""The paper's Tables 5 and 6 on the real pairs: its features and its settings, in 5 block folds"""

from benchmarks.common import PAIRS, store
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
PUBLISHED_5 = [
    ["The paper", "Random Forest", "10.9 ± 0.6", "6.5 ± 0.4", "4.0 ± 0.2", "0.36 ± 0.02", ""],
    ["The paper", "XGBoost", "10.9 ± 0.6", "6.6 ± 0.3", "4.0 ± 0.2", "0.37 ± 0.03", ""],
]
PUBLISHED_6 = [
    ["The paper", "Random Forest", "0.832", "0.945", "0.973", "0.983", "0.990"],
    ["The paper", "XGBoost", "0.823", "0.941", "0.973", "0.985", "0.992"],
]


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


def rows(found, table):
    return [[*names, *(cell(scores.get(key)) for key in table)] for *names, scores in found]


def main():
    found = list(results())
    store(
        "tables.errors", ["Pair", "Learner", *TABLE_5.values()], PUBLISHED_5 + rows(found, TABLE_5)
    )
    store(
        "tables.shares", ["Pair", "Learner", *TABLE_6.values()], PUBLISHED_6 + rows(found, TABLE_6)
    )


if __name__ == "__main__":
    main()
