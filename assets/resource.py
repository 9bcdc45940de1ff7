"""A lab as Dagster resources: the lab itself, and the IO manager that loads its tables."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, unquote

import dagster as dg
import polars as pl
from pydantic import PrivateAttr, TypeAdapter

from dagster_taste import kinds
from dagster_taste.assets.naming import DEFAULT_NAME, STEPS, default_name
from dagster_taste.errors import TasteError, UsageError
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.query import published_rows
from dagster_taste.tables.declaration import STUDY


@dataclass(frozen=True)
class Options:
    """The arguments of `TasteLab` that shape its definitions, and that no run needs."""

    group_name: str | None = None
    owners: Sequence[str] | None = None
    pool: str | None = "taste_fit"
    retry_policy: dg.RetryPolicy | None = None
    autostart: bool = True

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From a variable, `owners` are separated by commas, and `retry_policy` is a number."""
        options = {name: _resolved(value) for name, value in given.items()}
        if isinstance(owners := options.get("owners"), str):
            owners = [owner.strip() for owner in owners.split(",")]
        if owners:
            options["owners"] = [*map(_resolved, owners)]
        if isinstance(retries := options.get("retry_policy"), str | int):
            options["retry_policy"] = dg.RetryPolicy(int(retries))
        options["autostart"] = TypeAdapter(bool).validate_python(options.get("autostart", True))
        return cls(**options)


def _resolved(given: Any) -> Any:
    """The value of an `EnvVar`, which must be set by now. Anything else as it is."""
    if not hasattr(given, "env_var_name"):
        return given
    if (value := given.get_value()) in (None, ""):
        raise UsageError(f"The variable {given.env_var_name} must be set.")
    return value


class TasteLab(dg.ConfigurableResource):
    """A lab folder as a Dagster resource, which also names the lab's assets.

    Args:
        lab: The folder. This and every other argument may be an `EnvVar`.
        name: The prefix of everything that the lab defines. By default it is `taste` for an
            `EnvVar` or a folder called lab, and `taste_north` for a folder called north.
        reports_url: Where your web server shows the lab's `reports/`, so that the UI links there.
        group_name: One group for all the assets, instead of one for each step.
        owners: The owners of all the assets.
        pool: The concurrency pool of the fit, `taste_fit` by default.
        retry_policy: For every step. A blocked study and an unconverged fit are not retried.
        autostart: Whether the sensors and the schedule start by themselves, as by default.

    Example:
        north = TasteLab(dg.EnvVar("NORTH_LAB"), "north", owners=["team:sensory"])
        defs = build_definitions(north)
    """

    lab: str
    name: str
    reports_url: str | None = None
    _options: Options = PrivateAttr()

    def __init__(
        self,
        lab: str | os.PathLike[str],
        name: str | None = None,
        reports_url: str | None = None,
        **options: Any,
    ) -> None:
        from_variable = isinstance(lab, dg.EnvVar)
        name = _resolved(name)
        if name is None:
            name = DEFAULT_NAME if from_variable else default_name(lab)
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
            raise UsageError(f"name={name!r} takes a letter, then letters, digits or _.")
        folder = lab if from_variable else str(Lab.at(lab).root)
        super().__init__(lab=folder, name=name, reports_url=reports_url)  # type: ignore[call-arg]
        self._options = Options.of(options)

    @property
    def options(self) -> Options:
        return self._options

    @property
    def folder(self) -> Path:
        """The lab's folder. An `EnvVar` is looked up now."""
        if not isinstance(self.lab, dg.EnvVar):
            return Path(self.lab)
        if not (value := self.lab.get_value()):
            raise UsageError(f"The variable {self.lab.env_var_name} must hold the lab's folder.")
        return Lab.at(value).root

    @property
    def partitions_def(self) -> dg.DynamicPartitionsDefinition:
        """The partitions of the lab's assets: one for each study."""
        return dg.DynamicPartitionsDefinition(name=self.prefixed("studies"))

    def asset_key(self, asset: str) -> dg.AssetKey:
        """The key of a step, as in `asset_key("report")`, or of the asset that holds a table."""
        table = (kinds.tables() | kinds.views()).get(asset)
        if not table and asset not in STEPS:
            raise UsageError(f"'{asset}' is neither a table nor one of {', '.join(STEPS)}.")
        return dg.AssetKey([self.name, "results_database" if table and table.detail else asset])

    @staticmethod
    def study(partition_key: str) -> str:
        """The study's name as the tables spell it, as in `study(context.partition_key)`."""
        return unquote(partition_key)

    def prefixed(self, name: str) -> str:
        """The name of one of the lab's ops, groups, jobs, sensors or resources."""
        return f"{self.name}_{name}"

    def opened(self, instance: dg.DagsterInstance) -> Lab:
        """The lab, ready for use. One that has vanished must not be made afresh, as empty."""
        lab = Lab(self.folder)
        # A share that is not mounted leaves an empty folder, which is no new lab.
        known = not lab.inbox.is_dir() and instance.get_dynamic_partitions(self.prefixed("studies"))
        if known or not lab.root.is_dir():
            raise TasteError(f"There is no folder {lab.inbox}. Mount it, restore it or make it.")
        lab.create()
        return lab

    def location(self, lab: Lab, page: Path) -> dict[str, dg.MetadataValue]:
        """Metadata that says where one of the lab's pages is."""
        base = _resolved(self.reports_url)
        url = f"{base}/{quote(str(page.relative_to(lab.reports)))}"
        link = {"url": dg.MetadataValue.url(url)} if base else {}
        return {**link, "path": dg.MetadataValue.path(page)}


class TableIOManager(dg.ConfigurableIOManager):
    """Loads the rows of the input's partitions as a Polars frame, with their `study` column."""

    lab: TasteLab

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        """The publishing step has stored all of a study's tables, in one transaction."""

    def load_input(self, context: dg.InputContext) -> pl.DataFrame:
        # Detail tables share one asset, so the input has to say which it means.
        named = (context.definition_metadata or {}).get("table", context.name)
        declared = kinds.tables() | kinds.views()
        table = next((n for n in (context.asset_key.path[-1], named) if n in declared), None)
        if table is None:
            raise UsageError(
                f"Name the input {context.name} after a table, or name the table in its AssetIn, "
                "as in metadata={'table': 'order_effects'}."
            )
        # This instance's partitions may be fewer than the lab's studies.
        if asset := context.step_context.assets_def:
            by_study = asset.partitions_def == self.lab.partitions_def
        else:
            by_study = context.has_partition_key
        by_study &= STUDY in declared[table].stored_columns
        studies = [*map(self.lab.study, context.asset_partition_keys)] if by_study else None
        return published_rows(Lab(self.lab.folder), table, studies)
