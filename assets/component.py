"""A lab as a Dagster Component, for a defs.yaml."""

from typing import Any

import dagster as dg

from dagster_taste.assets.factory import build_definitions
from dagster_taste.assets.resource import Options
from dagster_taste.lab.folder import local_path


class TasteLabComponent(dg.Component, dg.Model, dg.Resolvable):
    """Quality assurance for the sensory studies in one lab folder.

    The attributes are the arguments of `TasteLab`. A relative `lab` starts from the defs.yaml's
    folder, and `retry_policy` holds the arguments of Dagster's `RetryPolicy`.

    Example:
        type: dagster_taste.TasteLabComponent
        attributes:
          lab: "{{ env.NORTH_LAB }}"
          retry_policy: {max_retries: 2, delay: 30, backoff: exponential}
    """

    lab: str
    name: str | None = None
    reports_url: str | None = None
    group_name: str | None = None
    owners: list[str] | None = None
    pool: str | None = Options.pool
    retry_policy: dict[str, Any] | None = None
    autostart: bool = True

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        options = self.model_dump(exclude={"lab"})
        if policy := options["retry_policy"]:
            choices: Any = {"backoff": dg.Backoff, "jitter": dg.Jitter}
            options["retry_policy"] = dg.RetryPolicy(
                **{k: choices[k](v.upper()) if k in choices else v for k, v in policy.items()}
            )
        return build_definitions(context.path / local_path(self.lab), **options)
