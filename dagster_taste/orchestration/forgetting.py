"""Forgetting a study or a person, in the lab and in its Dagster instance together."""

import json
from functools import cache, partial
from pathlib import Path

from dagster_taste.atomic import replacing
from dagster_taste.errors import UsageError
from dagster_taste.lab.digests import drop_study
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.forget import forget_study
from dagster_taste.lab.forget_person import (
    codes_of,
    files_naming,
    files_of,
    mention,
    panels_of,
    store_without_forgotten,
    studies_of,
)
from dagster_taste.lab.forgotten_people import Code, ForgottenPeople, is_code, plain_name
from dagster_taste.lab.inbox import forgotten
from dagster_taste.lab.sources import inbox_studies
from dagster_taste.lab.warehouse.store import erase_from_record, stored_people, study_states
from dagster_taste.orchestration.runner import show_histories_of
from dagster_taste.studies.settings import load_lab_settings
from dagster_taste.study import listed

_PENDING = "forgetting.json"


def forget(lab: Lab, study: str) -> None:
    show_histories_of(lab, forget_study(lab, study, partial(_erase_runs, lab)))


def forget_panelist(
    lab: Lab, name: str, panel: str | None, everywhere: bool = False
) -> tuple[list[str], list[Path]]:
    """Returns the studies that were stored again, and the files that still name the person."""
    if panel and panel not in (panels := {row[1] for row in stored_people(lab) if row[1]}):
        known = listed(sorted(panels)) or "none"
        raise UsageError(f"The lab has no panel '{panel}'. Its panels: {known}.")
    codes, states, inbox = codes_of(lab, name, panel), study_states(lab), inbox_studies(lab)
    # A bare number is in every file, and a code of one panel may be another's too.
    words = [c.label for c in codes if not (c.label.isdigit() or c.panel or c.study)]

    @cache
    def files(study: str) -> set[Path]:
        own = [code.label for code in codes if code.study in (None, study)]
        return files_naming(own, files_of(lab, study))

    sat_in = studies_of(lab, codes)
    unread = {s for s in inbox if s not in states or states[s].status != "published"}
    stored = sat_in | {s for s in unread & states.keys() if files(s)}
    stored |= {
        s for s, state in states.items() if words and mention(words).search(state.message or "")
    }
    if not (panel or everywhere):
        codes = _in_their_panel(lab, name, codes, sat_in | set(filter(files, unread)))
    mentioned = set()
    if words and lab.dagster_home.exists():
        from dagster_taste.orchestration.erasure import studies_mentioning

        mentioned = studies_mentioning(lab, mention(words))
    named = set().union(*map(files, {*states, *inbox} if words else stored | unread))
    marks = ForgottenPeople(lab)
    if not (
        stored
        or mentioned
        or named
        or any(marks.among("", [name], each) for each in {panel} | {c.panel for c in codes})
    ):
        raise UsageError(f"No study in {lab.root} has a panelist '{name}'. Nothing was changed.")
    # The list goes first, so that the next run can finish what a kill cuts short.
    pending = _pending(lab) | dict.fromkeys(mentioned | (unread - states.keys()), False)
    with replacing(lab.private / _PENDING) as draft:
        draft.write_text(json.dumps(pending | dict.fromkeys(stored, True)))
    for code in codes:
        marks.add(code)
    finish_forgetting(lab)
    named |= files_naming([code.label for code in codes if not code.study], [lab.settings_file])
    return sorted(stored), sorted(named)


def _in_their_panel(lab: Lab, name: str, codes: set[Code], studies: set[str]) -> set[Code]:
    """A mere code is one person's only within a panel, unless lab.toml's aliases say otherwise."""
    aliases = load_lab_settings(lab.settings_file).aliases_of("")
    if not is_code(name) or plain_name(name) in map(plain_name, [*aliases, *aliases.values()]):
        return codes
    if len(panels := sorted(panels_of(lab, studies))) > 1:
        raise UsageError(
            f"The panels {listed(panels, 20)} each have a '{name}', who may be different people. "
            "Choose one with --panel, or give --all-panels. Nothing was changed."
        )
    everywhere = {code for code in codes if panels and code == Code(code.label)}
    scoped = {Code(code.label, panel) for code in everywhere for panel in ("", *panels)}
    return codes - everywhere | scoped


def finish_forgetting(lab: Lab) -> None:
    """Finishes each `taste forget` that was begun."""
    states = study_states(lab)
    for study in forgotten(lab, {*(state.source for state in states.values()), *states}):
        forget(lab, study)
    if not (pending := _pending(lab)):
        return
    changed, erase = set(), partial(_erase_runs, lab)
    for study, in_rows in sorted(pending.items()):
        if in_rows and study in study_states(lab):
            changed |= store_without_forgotten(lab, study, erase)
        else:
            erase(study)
            drop_study(lab, study)
            for staged in lab.study_folder(study).glob("*.zip"):
                staged.unlink()
    erase_from_record(lab)
    show_histories_of(lab, changed - pending.keys())
    (lab.private / _PENDING).unlink(missing_ok=True)


def _pending(lab: Lab) -> dict[str, bool]:
    """The studies that a person is yet to be erased from, and whether their rows hold them."""
    file = lab.private / _PENDING
    return json.loads(file.read_bytes()) if file.exists() else {}


def _erase_runs(lab: Lab, study: str) -> None:
    if lab.dagster_home.exists():
        from dagster_taste.orchestration.erasure import erase_partition

        erase_partition(lab, study)
