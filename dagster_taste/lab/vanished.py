"""The studies of a split entry whose rows are no longer in it. Their results are kept."""

import math
from dataclasses import dataclass, field

from dagster_taste.lab.activity import last_change
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.sources import listed_parts, remembered_entries
from dagster_taste.lab.warehouse.files import writing
from dagster_taste.lab.warehouse.outbox import enqueue
from dagster_taste.lab.warehouse.rows import insert
from dagster_taste.lab.warehouse.store import remove_studies, study_states
from dagster_taste.rules import finding
from dagster_taste.study import listed
from dagster_taste.tables.records import FINDINGS


@dataclass(frozen=True)
class Vanished:
    published: dict[str, str] = field(default_factory=dict)
    """Those with results that are yet to say so, each with its entry."""
    unpublished: list[str] = field(default_factory=list)
    """Those that were only ever a fault, such as a mistyped name."""

    def __bool__(self) -> bool:
        return bool(self.published or self.unpublished)


def find_vanished(lab: Lab, at_rest_since: float = math.inf) -> Vanished | None:
    """None while a split entry has changed since that time, as it may be half written."""
    states, found = study_states(lab), Vanished()
    entries = {state.source for state in states.values() if state.split}
    for entry, paths in remembered_entries(lab, entries).items():
        if last_change(paths) > at_rest_since:
            return None
        held = listed_parts(lab, entry, paths)
        # The rows that cannot be read may be any part's.
        if held is None or held.faulty:
            continue
        for name, state in states.items():
            if state.source != entry or name in held.parts:
                continue
            if not state.revision:
                found.unpublished.append(name)
            elif state.fingerprint and state.split == held.split:
                found.published[name] = entry
    return found


def note_vanished(lab: Lab, found: Vanished | None) -> None:
    if not found:
        return
    with writing(lab) as connection:
        remove_studies(connection, found.unpublished)
        for name, entry in found.published.items():
            note = finding("rows_left_source", entry=entry)
            connection.execute(
                "UPDATE studies SET status = 'published', message = ? WHERE study = ?",
                [note.message, name],
            )
            # Should its rows come back, they are read again.
            connection.execute(
                "UPDATE taste.fingerprints SET fingerprint = '' WHERE study = ?", [name]
            )
            insert(connection, name, FINDINGS.named([vars(note)]))
        if found.published:
            first, names = next(iter(found.published)), listed(found.published, 20)
            body = f"The rows of {names} are no longer in their log. Their results are kept."
            enqueue(connection, lab, first, "Rows have left a log", body)
