"""The sections of the page, in their order. Each module has a template of its name."""

from pointsure.reporting.sections import (
    accuracy,
    change,
    check_points,
    design,
    each_part,
    estimates,
    evaluation,
    labels,
    passes,
    record,
    regions,
    registration,
    validation,
    verdict,
    view,
)

SECTIONS = (
    verdict.SECTION,
    view.SECTION,
    change.SECTION,
    check_points.SECTION,
    design.SECTION,
    each_part.SECTION,
    accuracy.SECTION,
    regions.SECTION,
    passes.SECTION,
    estimates.SECTION,
    validation.SECTION,
    labels.SECTION,
    evaluation.SECTION,
    registration.SECTION,
    record.SECTION,
)
