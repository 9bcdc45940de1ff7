"""A study takes the place of what it was before its entry was renamed, or split in another way."""

import json
import shutil
from collections.abc import Mapping

from dagster_taste.atomic import replacing
from dagster_taste.lab.fingerprint import earlier_fingerprints, fingerprints_as
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import study_name
from dagster_taste.lab.reports import KEPT_SETTINGS
from dagster_taste.lab.sources import Source, inbox_studies
from dagster_taste.lab.staging import StagedStudy
from dagster_taste.lab.warehouse.store import State, publish_study, study_states
from dagster_taste.studies.parts import SplitSource, split_layers
from dagster_taste.studies.settings import load_lab_settings

# A few rows of tallies can be the same on two days.
_FEWEST_ROWS = 20


def publish_in_place(lab: Lab, staged: StagedStudy) -> set[str]:
    """Publishes the study, so that its rows are not counted under an earlier name too."""
    name, states = staged.study.name, study_states(lab)
    source, settings = inbox_studies(lab, [name])[name], load_lab_settings(lab.settings_file)
    same, replaced = _split_otherwise(lab, staged, source, states)
    renamed = [*_renamed(lab, staged, source, states), *same]
    if renamed or replaced:
        names = {old for each in (name, *renamed, *replaced) for old in names_of(lab, each)}
        with replacing(lab.former_names(name)) as draft:
            draft.write_text(json.dumps(sorted(names - {name})))
    earlier = states.get(renamed[0] if renamed else name)
    # For results that were stored with no record, only the fingerprint tells what has changed.
    unchanged = earlier and earlier.fingerprint in earlier_fingerprints(source.paths, settings)
    changed = publish_study(lab, staged, renamed, replaced, "software" if unchanged else None)
    for old in renamed:
        shutil.rmtree(lab.study_folder(old), ignore_errors=True)
    for old in replaced:
        for pattern in ("*.zip", "draws-*", KEPT_SETTINGS):
            for file in lab.study_folder(old).glob(pattern):
                file.unlink(missing_ok=True)
    return changed


def _renamed(
    lab: Lab, staged: StagedStudy, source: Source, states: Mapping[str, State]
) -> list[str]:
    """The study that had the same files, if its entry has left the inbox."""
    present, study = {study_name(path) for path in lab.inbox.glob("*")}, staged.study
    gone = sorted(name for name, state in states.items() if state.source not in present)
    if not (gone and (study.settings.date or len(study.rows) >= _FEWEST_ROWS)):
        return []
    settings = load_lab_settings(lab.settings_file)
    found = {} if source.part else fingerprints_as(source.paths[0], gone, settings)
    return [name for name in gone if found.get(name, source.part) == states[name].fingerprint]


def _split_otherwise(
    lab: Lab, staged: StagedStudy, source: Source, states: Mapping[str, State]
) -> tuple[list[str], list[str]]:
    """The results of the same entry under another `split`: of just these rows, and of some."""
    others = {
        name: state.split
        for name, state in states.items()
        if state.source == source.entry and state.revision
        if state.split != staged.provenance.split and name != staged.study.name
    }
    if not others:
        return [], []
    defaults, path = load_lab_settings(lab.settings_file).study_defaults, source.paths[0]
    rows: dict[str, set[tuple[str, int]]] = {}
    for split in filter(None, {*others.values(), staged.provenance.split}):
        if layers := split_layers(path, defaults, {"split": json.loads(split)}):
            for name, part in SplitSource.read(path, layers, source.entry, others).parts.items():
                rows[name] = {(b.grid.source, n) for b in part.blocks for n in b.rows["source_row"]}
    rows[source.entry] = set().union(*rows.values())
    own = rows.get(staged.study.name, set())
    sharing = sorted(name for name in others if own & rows.get(name, set()))
    same = [name for name in sharing if rows[name] == own]
    return same, [name for name in sharing if name not in same]


def names_of(lab: Lab, study: str) -> list[str]:
    """Its name and any earlier ones, under which runs and digests may still hold its results."""
    file = lab.former_names(study)
    earlier = json.loads(file.read_bytes()) if file.exists() else []
    return [study, *(name for name in earlier if name not in study_states(lab))]
