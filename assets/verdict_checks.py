"""The checks on verdicts, which warn of flagged panelists and of rejected lots.

Dagster heads a check with its latest outcome, whichever study that was for. So a study that has
nothing to check must not have the last word.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import dagster as dg

from dagster_taste.assets import metadata
from dagster_taste.assets.naming import partition_key
from dagster_taste.assets.resource import TasteLab
from dagster_taste.assets.steps import check_spec
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.query import latest_study_with
from dagster_taste.lab.warehouse.store import study_tables
from dagster_taste.report.page import Tables


@dataclass(frozen=True)
class VerdictCheck:
    name: str
    table: str
    description: str
    outcome: Callable[[Tables], dict[str, Any]]
    """For a study that has rows in the table."""

    def spec(self, lab: TasteLab) -> dg.AssetCheckSpec:
        return check_spec(lab, self.table, self.name, description=self.description)

    def evaluation(self, lab: TasteLab, study: str, tables: Tables) -> dg.AssetCheckEvaluation:
        outcome, key = self.outcome(tables), lab.asset_key(self.table)
        return dg.AssetCheckEvaluation(key, self.name, partition=partition_key(study), **outcome)


VERDICT_CHECKS = (
    VerdictCheck(
        "no_panelist_flagged",
        "panelist_performance",
        "Warns of a flag, or of an alert in the panel's history.",
        metadata.flags,
    ),
    VerdictCheck(
        "no_lot_rejected", "lot_decisions", "Warns of a rejected lot.", metadata.rejections
    ),
)


def verdict_results(
    lab: TasteLab, folder: Lab, context: dg.AssetExecutionContext, study: str, tables: Tables
) -> Iterator[dg.AssetCheckResult]:
    """The lab's own job does not select these checks, since it cannot know if they apply.

    A run from the UI does select them, and must then answer. With no study, the latest does,
    as an event: for a result, Dagster would look up the partition.
    """
    for check in VERDICT_CHECKS:
        key, applies = check.spec(lab).key, not tables[check.table].is_empty()
        if key not in context.selected_asset_check_keys:
            if applies and key.asset_key in context.selected_asset_keys:
                context.log_event(check.evaluation(lab, study, tables))
            continue
        latest = None if applies else latest_study_with(folder, check.table)
        outcome: dict[str, Any] = {
            "passed": True,
            "description": f"There are no rows in {check.table} to check.",
        }
        if not study:
            if latest:
                outcome = check.outcome(study_tables(folder, latest))
                outcome["description"] = f"In the latest study, {latest}. {outcome['description']}"
            context.log_event(dg.AssetCheckEvaluation(key.asset_key, check.name, **outcome))
            continue
        if applies:
            outcome = check.outcome(tables)
        yield dg.AssetCheckResult(asset_key=key.asset_key, check_name=check.name, **outcome)
        if latest:
            context.log_event(check.evaluation(lab, latest, study_tables(folder, latest)))
