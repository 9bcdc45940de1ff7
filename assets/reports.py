"""The study's report and the lab's digest, after the results."""

from contextlib import suppress
from typing import Any

import dagster as dg

from dagster_taste.assets import metadata
from dagster_taste.assets.resource import TasteLab
from dagster_taste.assets.results import show_histories
from dagster_taste.assets.steps import asset_spec, step_options, study_step
from dagster_taste.errors import SettingsError
from dagster_taste.lab.digests import write_digest
from dagster_taste.lab.reports import REPORT_VERSION, refresh_reports, write_report
from dagster_taste.lab.warehouse.panels import refresh_histories
from dagster_taste.report.digest_page import headline


def report_asset(lab: TasteLab) -> dg.AssetsDefinition:
    spec = asset_spec(lab, "report", code_version=REPORT_VERSION)

    @dg.multi_asset(specs=[spec], **step_options(lab, "_report"))
    def report(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        with study_step(lab, context) as (folder, study):
            page = write_report(folder, study)
        shown: Any = {"bytes": page.stat().st_size}
        return dg.MaterializeResult(metadata=lab.location(folder, page) | shown)

    return report


def digest_asset(lab: TasteLab, when: dg.AutomationCondition) -> dg.AssetsDefinition:
    """It also brings histories and reports up to date with lab.toml's aliases."""
    spec = asset_spec(lab, "digest", partitions_def=None, automation_condition=when)

    @dg.multi_asset(specs=[spec], **step_options(lab, "_digest"))
    def digest(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        with study_step(lab, context) as (folder, _):
            # The digest itself tells of a bad lab.toml.
            with suppress(SettingsError):
                for changed in refresh_histories(folder).values():
                    show_histories(lab, folder, context.instance, changed)
            page, topics = write_digest(folder)
            for reason in set(refresh_reports(folder).values()):
                context.log.warning(reason)
        tables = {t.title: metadata.markdown_table(t.header, t.rows) for t in topics if t.rows}
        return dg.MaterializeResult(
            metadata={"summary": headline(topics), **lab.location(folder, page), **tables}
        )

    return digest
