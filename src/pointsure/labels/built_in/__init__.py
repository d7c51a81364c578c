"""The model of buildings that comes with pointsure. It learned from simulated scans."""

from os import PathLike
from pathlib import Path

BUILT_IN = "built-in"
"""It stands for the model wherever the path of one is asked for."""
MODEL_FILE = Path(__file__).with_name("buildings.zip")


def model_path(given: str | PathLike[str]) -> Path:
    return MODEL_FILE if given == BUILT_IN else Path(given)
