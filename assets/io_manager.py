"""Published tables as the inputs of a user's own assets."""

from typing import Any

import dagster as dg
import polars as pl

from dagster_taste import kinds
from dagster_taste.assets.resource import TasteLab
from dagster_taste.errors import UsageError
from dagster_taste.lab.folder import Lab
from dagster_taste.warehouse.query import published_rows


class TableIOManager(dg.ConfigurableIOManager):
    """Loads the rows of the input's partitions as a Polars frame, with their `study` column."""

    lab: TasteLab

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        """The publishing step has stored all of a study's tables, in one transaction."""

    def load_input(self, context: dg.InputContext) -> pl.DataFrame:
        # Detail tables share one asset, so the input has to say which it means.
        named = (context.definition_metadata or {}).get("table", context.name)
        table = next((n for n in (context.asset_key.path[-1], named) if n in kinds.tables()), None)
        if table is None:
            raise UsageError(
                f"Name the input {context.name} after a table, or name the table in its AssetIn, "
                "as in metadata={'table': 'order_effects'}."
            )
        studies = [self.lab.study(key) for key in context.asset_partition_keys]
        return published_rows(Lab(self.lab.folder), table, studies)
