"""Keeping each panel's page in step with its history, free of Dagster."""

import json
import logging
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from dagster_taste.lab.activity import digest
from dagster_taste.lab.atomic import replacing
from dagster_taste.lab.folder import Lab
from dagster_taste.report.file_names import PANELS, file_names
from dagster_taste.warehouse.panels import Place, panel_tables, places, standing_alerts

log = logging.getLogger(__name__)

_STAMPS = ".stamps.json"


def panel_paths(lab: Lab) -> dict[str, Path]:
    return _paths(lab, places(lab))


def _paths(lab: Lab, placed: Mapping[str, Place]) -> dict[str, Path]:
    names = file_names({place.panel for place in placed.values()})
    return {panel: lab.reports / PANELS / f"{name}.html" for panel, name in names.items()}


def refresh_panel_pages(
    lab: Lab, links: Mapping[str, str], stale: set[str], version: str
) -> dict[str, str]:
    """Writes the pages that are behind and removes the rest. The caller holds the index's lock.

    Returns, for each study of a panel whose page could not be written, why not.
    """
    folder, placed = lab.reports / PANELS, places(lab)
    paths = _paths(lab, placed)
    members = defaultdict(list)
    for study, place in sorted(placed.items()):
        members[place.panel].append(study)
    for page in set(folder.glob("*.html")) - set(paths.values()):
        page.unlink()
    before, stamps = _stamps(folder), {}
    failures: dict[str, str] = {}
    for panel, path in paths.items():
        studies = members[panel]
        stamp = digest([version, *((placed[s].history, links.get(s), s in stale) for s in studies)])
        try:
            if before.get(path.name) != stamp or not path.exists():
                _write(lab, panel, path, links)
            stamps[path.name] = stamp
        except (Exception, pl.exceptions.PanicException) as error:
            log.debug("The panel's page failed", exc_info=True)
            # It may show a study that has been forgotten.
            path.unlink(missing_ok=True)
            why = f"{type(error).__name__}: {error}"
            failures |= dict.fromkeys(studies, f"The page of '{panel}' could not be written: {why}")
    if stamps != before:
        with replacing(folder / _STAMPS, folder / ".draft") as draft:
            draft.write_text(json.dumps(stamps))
    return failures


def _stamps(folder: Path) -> dict[str, str]:
    try:
        return json.loads((folder / _STAMPS).read_bytes())
    except (OSError, ValueError):
        return {}


def _write(lab: Lab, panel: str, path: Path, links: Mapping[str, str]) -> None:
    # Altair is slow to import, and a run that changes nothing draws nothing.
    from dagster_taste.report.panel_page import panel_page

    alerts = [alert for alert in standing_alerts(lab) if alert[2] == panel]
    upward = {study: f"../{link}" for study, link in links.items()}
    html = panel_page(panel, panel_tables(lab, panel), alerts, upward)
    with replacing(path, path.with_name(".draft")) as draft:
        draft.write_bytes(html.encode())
