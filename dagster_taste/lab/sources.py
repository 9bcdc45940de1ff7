"""The studies that the inbox holds: its entries, or the parts of those that are split."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path

from dagster_taste.atomic import replacing
from dagster_taste.lab.fingerprint import fingerprint, part_fingerprint
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import entries_for, forgotten, inbox_entries
from dagster_taste.lab.warehouse.store import study_states
from dagster_taste.settings import LabSettings
from dagster_taste.studies.parts import SplitSource, split_layers
from dagster_taste.studies.settings import Layers, load_lab_settings


@dataclass(frozen=True)
class Source:
    """Where a study's rows are. More than one path is a clash of names."""

    entry: str
    paths: list[Path]
    part: str | None = None
    """The fingerprint of its own rows and settings, if it is a part of the entry."""

    def fingerprint(self, settings: LabSettings) -> str:
        return self.part or fingerprint(self.paths, settings)


@dataclass(frozen=True)
class Listed:
    """What a split entry held when its fingerprint was `of`."""

    of: str
    split: str
    """The setting, as JSON."""
    parts: dict[str, str] = field(default_factory=dict)
    """Each one's fingerprint."""
    faulty: bool = False


def inbox_studies(lab: Lab, among: Collection[str] | None = None) -> dict[str, Source]:
    """All that are not forgotten, or those `among` some names."""
    studies: dict[str, Source] = {}
    for entry, paths in remembered_entries(lab, among).items():
        listed = listed_parts(lab, entry, paths)
        own = {
            name: Source(entry, paths, part)
            for name, part in (listed.parts if listed else {}).items()
        }
        if listed is None or listed.faulty:
            own[entry] = Source(entry, paths)
        for name, source in own.items():
            if among is None or name in among:
                clash = name in studies
                studies[name] = Source(name, studies[name].paths + paths) if clash else source
    for study in forgotten(lab, studies):
        del studies[study]
    return studies


def remembered_entries(lab: Lab, among: Collection[str] | None = None) -> dict[str, list[Path]]:
    """The entries that are not forgotten, or those of them that could hold one of some studies."""
    entries = inbox_entries(lab, None if among is None else entries_for(among))
    gone = forgotten(lab, entries)
    return {entry: paths for entry, paths in entries.items() if entry not in gone}


def listed_parts(lab: Lab, entry: str, paths: list[Path]) -> Listed | None:
    """None unless it is split. Its files are read only when they have changed."""
    if len(paths) > 1 or not split_layers(paths[0], {}):
        return None
    settings, file = load_lab_settings(lab.settings_file), lab.study_folder(entry) / "parts.json"
    files = fingerprint(paths, settings)
    with suppress(OSError, ValueError):
        if (kept := Listed(**json.loads(file.read_bytes()))).of == files:
            return kept
    source = split_source(lab, entry, paths[0], files)
    parts = {name: part_fingerprint(source.layers, part) for name, part in source.parts.items()}
    listed = Listed(files, json.dumps(source.layers.own.get("split")), parts, source.faulty)
    # It only saves time, so a full disk need not stop anything here.
    with suppress(OSError), replacing(file) as draft:
        draft.write_text(json.dumps(asdict(listed)))
    return listed


@lru_cache(maxsize=2)
def split_source(lab: Lab, entry: str, path: Path, files: str) -> SplitSource:
    """Kept by the fingerprint of its `files`, so that a run of many parts reads them once."""
    layers = split_layers(path, load_lab_settings(lab.settings_file).study_defaults)
    known = [study for study, state in study_states(lab).items() if state.source == entry]
    return SplitSource.read(path, layers or Layers(), entry, known)
