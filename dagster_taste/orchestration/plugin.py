"""What a user's own code location needs of a lab."""

import os
import re

import dagster as dg

from dagster_taste.errors import UsageError
from dagster_taste.lab.activity import digest
from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration import definitions
from dagster_taste.orchestration.naming import DEFAULT_NAME, Names, study_of
from dagster_taste.tables import TABLES

_STEPS = ("session_files", "design", "fit", "results_database", "report", "digest")


class TasteLab:
    """A lab folder as Dagster knows it, for assets that depend on the lab's.

    `name` prefixes everything. By default it is `taste` for a folder called lab, and
    `taste_north` for one called north.
    """

    def __init__(self, lab: str | os.PathLike[str], name: str | None = None) -> None:
        self.folder = Lab.at(lab).root
        self.name = Names(_derived_name(lab) if name is None else name).prefix

    @property
    def partitions_def(self) -> dg.DynamicPartitionsDefinition:
        return Names(self.name).partitions

    def asset_key(self, asset: str) -> dg.AssetKey:
        """The key of a step such as `report`, or of the asset that publishes a table."""
        if asset not in (*_STEPS, *TABLES):
            raise UsageError(f"'{asset}' is neither a table nor one of {', '.join(_STEPS)}.")
        detail = asset in TABLES and TABLES[asset].detail
        return Names(self.name).asset("results_database" if detail else asset)

    @staticmethod
    def study(partition_key: str) -> str:
        """The study's name as the tables spell it."""
        return study_of(partition_key)


def build_definitions(lab: str | os.PathLike[str], name: str | None = None) -> dg.Definitions:
    """The assets, checks, jobs, sensors and schedule for the lab folder `lab`.

    They merge with your own definitions and with other labs'. `name` is as for `TasteLab`.
    """
    chosen = TasteLab(lab, name)
    built = definitions.build_definitions(chosen.folder, chosen.name)
    if name is not None:
        return built
    # Two folders may be called the same. Merging compares only resources, and quotes their key.
    claim = {f"{chosen.name}__if_two_labs_clash_pass_name_to_each": chosen}
    return dg.Definitions.merge(built, dg.Definitions(resources=claim))


def _derived_name(lab: str | os.PathLike[str]) -> str:
    """From the folder's own name only, so that it survives a move, a link and any load order."""
    folder = os.path.basename(os.path.abspath(lab))  # noqa: PTH100, PTH119
    if folder == "lab":
        return DEFAULT_NAME
    plain = re.sub(r"[^A-Za-z0-9]+", "_", folder)
    return f"{DEFAULT_NAME}_{plain}" + ("" if folder.isascii() else digest([folder])[:6])
