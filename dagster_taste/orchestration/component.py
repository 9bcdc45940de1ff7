"""A lab as a Dagster Component, for a defs.yaml."""

from pathlib import Path

import dagster as dg

from dagster_taste.orchestration.plugin import build_definitions


class TasteLabComponent(dg.Component, dg.Model, dg.Resolvable):
    """Quality assurance for the sensory studies in one lab folder.

    `lab` is the folder, absolute or relative to the defs.yaml. `name` prefixes the assets, jobs,
    sensors and schedule.
    """

    lab: str
    name: str | None = None

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        return build_definitions(context.path / Path(self.lab).expanduser(), self.name)
