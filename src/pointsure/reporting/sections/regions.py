"""Where the error lies: maps, the regions to rescan, and those that the reference did not see."""

from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.sections.section import Entries, Section


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    if not (summary := findings.accuracy):
        return None
    rescans = list(zip(findings.rescans, summary.regions, strict=False))
    pins = {
        name: {tag: region for tag, region in rescans if region.basis in bases}
        for name, bases in (("measured", ["measured"]), ("estimated", ["estimated", "internal"]))
    }
    return {"figures": summary.figures, "pins": pins}


SECTION = Section("regions.html", _entries)
