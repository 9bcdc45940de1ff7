"""The published tables and their database: one step, as they are one transaction."""

from collections.abc import Iterable, Iterator
from typing import Any

import dagster as dg
from filelock import FileLock

from dagster_taste import kinds
from dagster_taste.assets import metadata
from dagster_taste.assets.mirror import PUBLISHED_AT
from dagster_taste.assets.naming import partition_key
from dagster_taste.assets.resource import TasteLab
from dagster_taste.assets.steps import asset_spec, step_options, study_step
from dagster_taste.assets.verdict_checks import verdict_checks, verdict_results
from dagster_taste.lab import steps
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.store import study_tables

_HISTORY = "panelist_history"


def result_assets(lab: TasteLab) -> dg.AssetsDefinition:
    tables = {name: table for name, table in kinds.tables().items() if not table.detail}
    details = [(t.name, t.description) for t in kinds.tables().values() if t.detail]
    shown = {"detail_tables": metadata.markdown_table(["table", "holds"], details)}
    specs = [asset_spec(lab, name, metadata=metadata.table_schema(t)) for name, t in tables.items()]
    # A history changes between runs, which must not make the database look out of date.
    specs.append(
        asset_spec(lab, "results_database", deps=sorted({*tables} - {_HISTORY}), metadata=shown)
    )

    @dg.multi_asset(
        specs=[spec.with_io_manager_key(lab.prefixed("tables")) for spec in specs],
        check_specs=[check.spec for check in verdict_checks(lab)],
        can_subset=True,
        **step_options(lab, "publish"),
    )
    def publish(context: dg.AssetExecutionContext) -> Iterator[Any]:
        with study_step(lab, context) as (folder, study):
            if context.selected_asset_keys:
                show_histories(lab, folder, context.instance, steps.publish(folder, study))
            stored = study_tables(folder, study)
        # Other kinds' tables count too, with no rows, or the UI would call the study missing.
        opening = [h for k in stored["studies"]["kind"] for h in kinds.named(k).headlines(stored)]
        contents = {name: metadata.table_contents(name, stored, opening) for name in tables}
        counts = {name: rows.height for name, rows in stored.items() if rows.height}
        contents["results_database"] = {
            "path": dg.MetadataValue.path(folder.results),
            PUBLISHED_AT: "".join(map(str, stored["studies"]["published_at"].drop_nulls())),
            "dagster/row_count": sum(counts.values()),
            "preview": metadata.markdown_table(["table", "rows"], counts.items()),
        }
        for name, shown in contents.items():
            if lab.asset_key(name) in context.selected_asset_keys:
                yield dg.MaterializeResult(asset_key=lab.asset_key(name), metadata=shown)
        yield from verdict_results(lab, folder, context, study, stored)
        # Another run may have rebuilt the history meanwhile.
        if not study_tables(folder, study, _HISTORY)[_HISTORY].equals(stored[_HISTORY]):
            show_histories(lab, folder, context.instance, [study])

    return publish


def show_histories(
    lab: TasteLab, folder: Lab, instance: dg.DagsterInstance, studies: Iterable[str]
) -> None:
    """Tells Dagster of studies whose history was rebuilt by something else than their own run."""
    key = lab.asset_key(_HISTORY)
    for study in sorted(studies):
        # Reading and telling are one act, so that the last word is the latest.
        with FileLock(folder.private / "previews.lock"):
            shown = metadata.table_contents(_HISTORY, study_tables(folder, study, _HISTORY))
            event = dg.AssetMaterialization(key, metadata=shown, partition=partition_key(study))
            instance.report_runless_asset_event(event)
