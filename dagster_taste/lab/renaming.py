"""A study that was renamed in the inbox is the same study."""

import json
import shutil

from dagster_taste.atomic import replacing
from dagster_taste.lab.fingerprint import fingerprints_as
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import inbox_entries, study_name
from dagster_taste.lab.staging import StagedStudy
from dagster_taste.lab.warehouse.store import publish_study, study_states
from dagster_taste.studies.settings import load_lab_settings

# A few rows of tallies can be the same on two days.
_FEWEST_ROWS = 20


def publish_in_place(lab: Lab, staged: StagedStudy) -> set[str]:
    """Publishes the study in place of any that had the same files, and has left the inbox."""
    study, formerly = staged.study, []
    states = study_states(lab)
    gone = states.keys() - {study_name(path) for path in lab.inbox.glob("*")}
    if gone and (study.settings.date or len(study.rows) >= _FEWEST_ROWS):
        path = inbox_entries(lab, [study.name])[study.name][0]
        found = fingerprints_as(path, gone, load_lab_settings(lab.settings_file))
        formerly = [name for name in sorted(gone) if found[name] == states[name].fingerprint]
    if formerly:
        names = {name for each in (study.name, *formerly) for name in names_of(lab, each)}
        with replacing(lab.former_names(study.name)) as draft:
            draft.write_text(json.dumps(sorted(names - {study.name})))
    changed = publish_study(lab, staged, formerly)
    for name in formerly:
        shutil.rmtree(lab.study_folder(name), ignore_errors=True)
    return changed


def names_of(lab: Lab, study: str) -> list[str]:
    """Its name and any earlier ones, under which runs and digests may still hold its results."""
    file = lab.former_names(study)
    earlier = json.loads(file.read_bytes()) if file.exists() else []
    return [study, *(name for name in earlier if name not in study_states(lab))]
