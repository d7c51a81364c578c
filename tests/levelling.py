"""A toy kind of evidence: a level has shown how much too high the whole scan lies."""

from dataclasses import dataclass

import numpy as np

from pointsure.evidence.case import Evidence, EvidencePlan
from pointsure.verdict.findings import Offset

TOO_HIGH_MM = 40.0


@dataclass
class Level:
    def findings(self, xyz_m, fields, tolerance_mm):
        offset_mm = np.broadcast_to(np.float32([0, 0, TOO_HIGH_MM]), xyz_m.shape)
        parts = frozenset({"frame"})
        return [Offset(source="level", parts=parts, least_mm=offset_mm, best_mm=offset_mm)]


def plan_levelling(case, earlier):
    return EvidencePlan(gather=lambda work, dossier: Evidence(witness=Level()))
