"""The advice when a role is not found: an offer that has been tried on the files, or a question."""

from collections.abc import Callable
from dataclasses import replace

from dagster_taste.reading import names
from dagster_taste.reading.contents import Contents
from dagster_taste.reading.log import Lines, advice, quoted
from dagster_taste.studies.fitting import validate
from dagster_taste.studies.guesses import TableShape, guesses
from dagster_taste.studies.settings import merged
from dagster_taste.study import Finding, Study, counted, labels_by_role, listed, size_of

_FEWEST_PEOPLE, _NEARLY_ALL = 3, 0.9
# These show that the roles are wrong. Other errors, as in a cell, are the study's own.
_OF_WRONG_ROLES = (
    "answered_twice",
    "disconnected",
    "too_few_panelists",
    "too_few_products",
    "no_data",
)


def with_advice(
    finding: Finding, absent: list[str], contents: Contents, read: Callable[[Lines], Study]
) -> Finding:
    """`read` reads the study with more settings. Only one guess is tried, so refusal is quick."""
    shape = TableShape(contents)
    found = list(guesses(shape, contents.settings.kind))
    if lines := next((guess.lines for guess in found if guess.sure), None):
        study = read(lines)
        if offer := next((error.offer for error in study.errors if error.offer), None):
            study = read(lines := merged(lines, offer))
        if refusals := [error for error in study.errors if error.rule == "unsupported_kind"]:
            return refusals[0]
        if _is_sound(study, shape):
            lines = {"kind": study.kind} | lines
            message = finding.message + advice((_described(study), lines))
            return replace(finding, message=message, offer=lines)
    absent = absent or shape.absent
    question = f" Which column holds the {' and the '.join(absent)}?"
    if candidates := shape.candidates():
        question += f" It could be {candidates}."
    if "panelist" in absent:
        question += (
            f" Write {quoted(names.FILE_NAME)} if each file or sheet is one person's, or "
            f"{quoted(names.EACH_ROW)} if each row is."
        )
    options = [
        *((f"If {guess.meaning}", guess.lines) for guess in found if guess.meaning),
        ("With the header in place of the dots", {"columns": dict.fromkeys(absent, "...")}),
    ]
    return replace(finding, message=finding.message + question + advice(*options))


def _is_sound(study: Study, shape: TableShape) -> bool:
    """Whether it has nearly all the answers, in a design that people run."""
    if study.rows.is_empty():
        return False
    answers = sum(shape.rows[column].count() for column in shape.scores)
    labels = labels_by_role(study.rows)
    people = len(labels.get("panelist", ()))
    if "score" in study.rows and len(study.rows) < _FEWEST_PEOPLE * len(labels["product"]):
        return False
    return (
        size_of(study.rows)[0] >= _NEARLY_ALL * answers
        and people >= _FEWEST_PEOPLE
        and not any(error.rule in _OF_WRONG_ROLES for error in validate(study).errors)
    )


def _described(study: Study) -> str:
    labels = labels_by_role(study.rows)
    parts = [
        f"{counted(len(labels[role]), role)} ({listed((x[:30] for x in sorted(labels[role])), 3)})"
        for role in ("panelist", "product", "attribute")
        if role in labels
    ]
    return (
        f"To read {counted(*size_of(study.rows))} of {listed(parts)}, if the kind is {study.kind}"
    )
