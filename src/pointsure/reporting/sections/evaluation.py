"""The scores of ``segment evaluate``."""

import base64
import io

import numpy as np

from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.sections.section import Entries, Section


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    if not (summary := findings.evaluation):
        return None
    from pointsure.reporting.segment_plots import PLOTS  # Only this section needs Matplotlib.

    plots = {}
    for name in ("reliability", "precision-recall"):
        PLOTS[name](summary).savefig(file := io.BytesIO(), format="png", dpi=140)
        plots[name] = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    method, lead = next(iter(summary.methods.items()))
    wrong = np.nan_to_num(lead.confusion) * (1 - np.eye(len(summary.classes)))
    # For each true class, the share of its commonest wrong label, and that label.
    slips = {
        code: max(zip(row, summary.classes, strict=True))
        for code, row in zip(summary.classes, wrong, strict=True)
    }
    return {"method": method, "lead": lead, "plots": plots, "slips": slips}


SECTION = Section("evaluation.html", _entries)
