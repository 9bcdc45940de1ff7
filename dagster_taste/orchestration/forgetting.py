"""Forgetting a study or a person, in the lab and in its Dagster instance together."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from dagster_taste.errors import UsageError
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.forgotten_people import ForgottenPeople, plain_name
from dagster_taste.lab.inbox import forgotten, inbox_studies
from dagster_taste.orchestration.runner import show_histories_of
from dagster_taste.pipeline.digests import drop_study
from dagster_taste.pipeline.forget import forget_study
from dagster_taste.pipeline.forget_person import (
    codes_of,
    files_naming,
    holding_forgotten,
    mention,
    store_without_forgotten,
)
from dagster_taste.warehouse.store import stored_people, study_states


def forget(lab: Lab, study: str) -> None:
    show_histories_of(lab, forget_study(lab, study, partial(_erase_runs, lab)))


def forget_panelist(lab: Lab, name: str, panel: str | None) -> tuple[list[str], list[Path]]:
    """Returns the studies that were stored again, and the files that still name the person."""
    codes, states = codes_of(lab, name, panel), study_states(lab)
    labels = {label for label, _ in codes}
    plain = set(map(plain_name, labels))
    people = [row for row in stored_people(lab) if panel in (None, row[1])]
    studies = {study for study, _, *own in people if plain & set(map(plain_name, own))}
    studies |= {
        study
        for study, state in states.items()
        if state.status != "published"
        and set(files_naming(lab, labels, [study])) - {lab.settings_file}
    }
    # A bare number is in every preview.
    if (
        (words := [x for x in labels if not x.isdigit()])
        and lab.dagster_home.exists()
        and not panel
    ):
        from dagster_taste.orchestration.erasure import studies_mentioning

        studies |= studies_mentioning(lab, mention(words))
    marks = ForgottenPeople(lab)
    if not (studies or marks.among([name], panel) or files_naming(lab, labels, inbox_studies(lab))):
        raise UsageError(f"No study in {lab.root} has a panelist '{name}'. Nothing was changed.")
    for label, where in codes:
        marks.add(label, where)
    for study in sorted(studies - states.keys()):
        _erase_runs(lab, study)
        drop_study(lab, study)
    stored = sorted(studies & states.keys())
    _store_again(lab, stored)
    searched = {*states, *inbox_studies(lab)} if words and not panel else stored
    return stored, files_naming(lab, labels, searched)


def finish_forgetting(lab: Lab) -> None:
    """Repeats each `taste forget` that was cut short."""
    for study in forgotten(lab, study_states(lab)):
        forget(lab, study)
    _store_again(lab, sorted(holding_forgotten(lab)))


def _store_again(lab: Lab, studies: Sequence[str]) -> None:
    changed = [store_without_forgotten(lab, s, partial(_erase_runs, lab)) for s in studies]
    show_histories_of(lab, set().union(*changed) - set(studies))


def _erase_runs(lab: Lab, study: str) -> None:
    if lab.dagster_home.exists():
        from dagster_taste.orchestration.erasure import erase_partition

        erase_partition(lab, study)
