"""The sections of the text of ``assess`` and ``distance``, in their order."""

from pointsure.reporting.text.sections import (
    check_points,
    design,
    inputs,
    levels,
    parts,
    passes,
    regions,
    registration,
    sizes,
    training,
    verdict,
)

SECTIONS = (
    training.caution,
    inputs.lines,
    registration.lines,
    passes.lines,
    sizes.lines,
    levels.lines,
    training.lines,
    regions.lines,
    check_points.lines,
    design.lines,
    parts.lines,
    verdict.lines,
)
