"""Whole commands on hall, from start-up to exit"""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import pair, show, spawn
from pointsure.errormodel.sample import feature_names
from pointsure.errormodel.trained import TrainedErrorModel
from pointsure.errormodel.trees.convert import to_xgboost


def rows(folder):
    (scan, reference), model, output = pair("hall"), folder / "model.zip", folder / "out.laz"
    cold = {"NUMBA_CACHE_DIR": str(folder / "cache")}
    learn = ["assess", scan, "--reference", reference, "-o", output, "--save-model", model]
    predict = ["assess", scan, "--model", model, "-o", output]
    yield "`assess --reference`, compiling first", spawn(*learn, environment=cold)
    yield "`assess --reference`", spawn(*learn, environment=cold)
    yield (
        "`assess --model`, compiling first",
        spawn(*predict, environment={"NUMBA_CACHE_DIR": str(folder)}),
    )
    yield "`assess --model`", (ours := spawn(*predict, environment=cold))
    yield "`report`", spawn("report", output, "-o", folder / "report.html")

    estimator = TrainedErrorModel.load(model).estimator
    saved = [folder / "error.ubj", folder / "bound.ubj"]
    for path, each in zip(
        saved, (estimator.error, estimator.bound.quantile.predictor), strict=True
    ):
        to_xgboost(each.trees, len(feature_names(estimator.settings))).save_model(path)
    theirs = spawn(scan, *saved, output, module="benchmarks.peer")
    ratio = theirs.seconds / ours.seconds
    yield f"laspy, pgeof and XGBoost, same trees: {ratio:.1f}x as long (target 8x)", theirs
    yield "`--help`", spawn("--help")


def main():
    with TemporaryDirectory() as folder:
        found = ((n, f"{u.seconds:.1f}", f"{u.gigabytes:.2f}") for n, u in rows(Path(folder)))
        show(["Command", "Seconds", "Peak GB"], found)
