"""The checks on verdicts, which warn of flagged panelists and of rejected lots.

Dagster heads a check with its latest outcome, whichever study that was for. So a study that has
nothing to check must not have the last word.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import dagster as dg

from dagster_taste import kinds
from dagster_taste.analyses.contract import Check
from dagster_taste.assets import metadata
from dagster_taste.assets.naming import partition_key
from dagster_taste.assets.resource import TasteLab
from dagster_taste.assets.steps import check_spec
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.query import latest_study_with
from dagster_taste.lab.warehouse.store import study_tables
from dagster_taste.report.page import Tables

_WARN = dg.AssetCheckSeverity.WARN


@dataclass(frozen=True)
class VerdictCheck:
    spec: dg.AssetCheckSpec
    table: str
    check: Check

    def outcome(self, tables: Tables) -> dict[str, Any]:
        if tables[self.table].is_empty():
            return {"passed": True, "description": f"There are no rows in {self.table} to check."}
        found = self.check.outcome(tables)
        shown = {k: metadata.markdown_table(r.columns, r.rows()) for k, r in found.rows.items()}
        return {"passed": found.passed, "description": found.description, "metadata": shown}

    def evaluation(self, study: str | None, outcome: dict[str, Any]) -> dg.AssetCheckEvaluation:
        key, partition = self.spec.asset_key, study and partition_key(study)
        return dg.AssetCheckEvaluation(
            key, self.spec.name, severity=_WARN, partition=partition, **outcome
        )


def verdict_checks(lab: TasteLab) -> list[VerdictCheck]:
    return [
        VerdictCheck(
            check_spec(lab, table, check.name, description=check.description), table, check
        )
        for table, check in ((each.table.name, each.check) for each in kinds.verdicts())
        if check
    ]


def verdict_results(
    lab: TasteLab, folder: Lab, context: dg.AssetExecutionContext, study: str, tables: Tables
) -> Iterator[dg.AssetCheckResult]:
    """The lab's own job does not select these checks, since it cannot know if they apply.

    A run from the UI does select them, and must then answer. With no study, the latest does,
    as an event: for a result, Dagster would look up the partition.
    """
    for check in verdict_checks(lab):
        key, applies = check.spec.key, not tables[check.table].is_empty()
        if key not in context.selected_asset_check_keys:
            if applies and key.asset_key in context.selected_asset_keys:
                context.log_event(check.evaluation(study, check.outcome(tables)))
            continue
        if study:
            own = check.outcome(tables)
            yield dg.AssetCheckResult(
                asset_key=key.asset_key, check_name=key.name, severity=_WARN, **own
            )
        latest = None if applies else latest_study_with(folder, check.table)
        outcome = check.outcome(study_tables(folder, latest) if latest else tables)
        if latest and not study:
            outcome["description"] = f"In the latest study, {latest}. {outcome['description']}"
        if latest or not study:
            context.log_event(check.evaluation(latest if study else None, outcome))
