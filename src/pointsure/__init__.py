"""How far to trust each point of a 3D laser scan.

The names in ``__all__`` are the public interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pointsure._version import __version__
from pointsure.core.errors import Cancelled, PointsureError, PointsureWarning, RegistrationError
from pointsure.core.notices import progress

if TYPE_CHECKING:
    from pointsure.core.cloud import Cloud
    from pointsure.formats.files import read, write
    from pointsure.geometry.features import compute_features
    from pointsure.jobs.adjust import adjust
    from pointsure.jobs.assess import assess, distance
    from pointsure.jobs.change import change
    from pointsure.jobs.clean import clean
    from pointsure.jobs.common.result import Result
    from pointsure.jobs.coverage import coverage
    from pointsure.jobs.demo import demo
    from pointsure.jobs.error_model import ErrorModel
    from pointsure.jobs.explain import explain
    from pointsure.jobs.export import export
    from pointsure.jobs.features import features
    from pointsure.jobs.filter import filter
    from pointsure.jobs.info import info
    from pointsure.jobs.measure import measure
    from pointsure.jobs.register import register
    from pointsure.jobs.report import report
    from pointsure.jobs.segment.ablate import segment_ablate
    from pointsure.jobs.segment.audit import audit
    from pointsure.jobs.segment.evaluate import evaluate
    from pointsure.jobs.segment.predict import segment_predict
    from pointsure.jobs.segment.segmenter import Segmenter
    from pointsure.jobs.segment.train import segment_train
    from pointsure.jobs.train import train
    from pointsure.jobs.validate import validate
    from pointsure.labels.training.loss import guided_loss
    from pointsure.labels.uncertainty.measures import nsa_aggregate
    from pointsure.stats.blocks import BlockKFold

# Loaded on first use, so that importing pointsure loads no Numba, XGBoost or torch.
_HOMES = {
    "BlockKFold": "stats.blocks",
    "Cloud": "core.cloud",
    "ErrorModel": "jobs.error_model",
    "Result": "jobs.common.result",
    "Segmenter": "jobs.segment.segmenter",
    "adjust": "jobs.adjust",
    "assess": "jobs.assess",
    "audit": "jobs.segment.audit",
    "change": "jobs.change",
    "clean": "jobs.clean",
    "compute_features": "geometry.features",
    "coverage": "jobs.coverage",
    "demo": "jobs.demo",
    "distance": "jobs.assess",
    "evaluate": "jobs.segment.evaluate",
    "explain": "jobs.explain",
    "export": "jobs.export",
    "features": "jobs.features",
    "filter": "jobs.filter",
    "guided_loss": "labels.training.loss",
    "info": "jobs.info",
    "measure": "jobs.measure",
    "nsa_aggregate": "labels.uncertainty.measures",
    "read": "formats.files",
    "register": "jobs.register",
    "report": "jobs.report",
    "segment_ablate": "jobs.segment.ablate",
    "segment_predict": "jobs.segment.predict",
    "segment_train": "jobs.segment.train",
    "train": "jobs.train",
    "validate": "jobs.validate",
    "write": "formats.files",
}

__all__ = [
    "BlockKFold",
    "Cancelled",
    "Cloud",
    "ErrorModel",
    "PointsureError",
    "PointsureWarning",
    "RegistrationError",
    "Result",
    "Segmenter",
    "__version__",
    "adjust",
    "assess",
    "audit",
    "change",
    "clean",
    "compute_features",
    "coverage",
    "demo",
    "distance",
    "evaluate",
    "explain",
    "export",
    "features",
    "filter",
    "guided_loss",
    "info",
    "measure",
    "nsa_aggregate",
    "progress",
    "read",
    "register",
    "report",
    "segment_ablate",
    "segment_predict",
    "segment_train",
    "train",
    "validate",
    "write",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pointsure' has no attribute {name!r}")
    return getattr(import_module(f"pointsure.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
