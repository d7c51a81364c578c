"""How far to trust each point of a 3D laser scan.

The names in ``__all__`` are the public interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pointsure._version import __version__
from pointsure.core.errors import PointsureError, PointsureWarning, RegistrationError

if TYPE_CHECKING:
    from pointsure.core.cloud import Cloud
    from pointsure.formats.files import read, write
    from pointsure.geometry.features import compute_features
    from pointsure.jobs.adjust import adjust
    from pointsure.jobs.assess import assess
    from pointsure.jobs.change import change
    from pointsure.jobs.common.result import Result
    from pointsure.jobs.distance import distance
    from pointsure.jobs.error_model import ErrorModel
    from pointsure.jobs.register import register
    from pointsure.jobs.segment.audit import audit
    from pointsure.jobs.segment.evaluate import evaluate
    from pointsure.jobs.segment.segmenter import Segmenter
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
    "adjust": "jobs.adjust",
    "assess": "jobs.assess",
    "change": "jobs.change",
    "distance": "jobs.distance",
    "register": "jobs.register",
    "validate": "jobs.validate",
    "audit": "jobs.segment.audit",
    "evaluate": "jobs.segment.evaluate",
    "Segmenter": "jobs.segment.segmenter",
    "compute_features": "geometry.features",
    "guided_loss": "labels.training.loss",
    "nsa_aggregate": "labels.uncertainty.measures",
    "read": "formats.files",
    "write": "formats.files",
}

__all__ = [
    "BlockKFold",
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
    "compute_features",
    "distance",
    "evaluate",
    "guided_loss",
    "nsa_aggregate",
    "read",
    "register",
    "validate",
    "write",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pointsure' has no attribute {name!r}")
    return getattr(import_module(f"pointsure.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
