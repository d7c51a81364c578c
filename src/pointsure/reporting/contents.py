"""Which subjects a document has, and in what order."""

from dataclasses import replace

from pointsure.reporting.document import Answer, Document
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.results import Results
from pointsure.reporting.subjects import (
    accuracy,
    change,
    check_points,
    coverage,
    design,
    label_studies,
    labels,
    measure,
    model,
    outliers,
    passes,
    record,
    registration,
    verdict,
)

_ANSWERS = (
    verdict.answer,
    model.answer,
    change.answer,
    coverage.answer,
    measure.answer,
    passes.answer,
    outliers.answer,
    registration.answer,
    labels.answer,
    label_studies.answer,
)
"""The first that has an answer gives it."""
_SECTIONS = (
    change.sections,
    coverage.sections,
    measure.sections,
    check_points.sections,
    design.sections,
    accuracy.sections,
    passes.sections,
    outliers.sections,
    model.sections,
    labels.sections,
    label_studies.sections,
    registration.sections,
    record.sections,
)
_FIELDS = (
    change.fields,
    coverage.fields,
    measure.fields,
    design.fields,
    accuracy.fields,
    passes.fields,
    outliers.fields,
    model.fields,
    labels.fields,
)


def document_of(results: Results, pictures: Pictures | None = None) -> Document:
    """Every figure comes from a summary, and none from the sample behind the pictures."""
    sections = [section for subject in _SECTIONS for section in subject(results, pictures)]
    return Document(_answer(results), sections, results.written)


def pictured_fields(results: Results) -> list[str]:
    """The fields that the jobs wrote. A cloud may hold others, from older runs."""
    return list(dict.fromkeys(name for subject in _FIELDS for name in subject(results)))


def _answer(results: Results) -> Answer:
    answer = next(filter(None, (subject(results) for subject in _ANSWERS)))
    if results.labels and not labels.leads(results):
        return replace(answer, rests_on=[*answer.rests_on, labels.source(results.labels)])
    return answer
