"""What every step shares: its options, its lab, its log, and how it fails."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg

from dagster_taste import kinds
from dagster_taste.assets.naming import STEPS
from dagster_taste.assets.resource import TasteLab
from dagster_taste.errors import TasteError
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.steps import NotReadyError
from dagster_taste.progress import relayed


def step_options(lab: TasteLab, name: str, queue: str = "taste_warehouse") -> dict[str, Any]:
    """The arguments that the decorator of each step takes.

    Only the Celery executor reads the queue. Reading the working database takes the writers'
    lock, so every step but the fit goes to the one worker that writes.
    """
    return {
        "name": lab.prefixed(name),
        "op_tags": {"dagster-celery/queue": queue},
        "retry_policy": lab.options.retry_policy,
        "required_resource_keys": {lab.prefixed("lab")},
    }


def asset_spec(lab: TasteLab, asset: str, **more: Any) -> dg.AssetSpec:
    """The spec of one of `STEPS`, or of a table."""
    group, deps, made_with, description = STEPS.get(asset) or (
        "results",
        ["fit"],
        "duckdb",
        kinds.tables()[asset].description,
    )
    return dg.AssetSpec(
        lab.asset_key(asset),
        deps=map(lab.asset_key, [*deps, *more.pop("deps", ())]),
        description=description,
        group_name=lab.options.group_name or lab.prefixed(group),
        owners=lab.options.owners,
        kinds=set(made_with.split()),
        partitions_def=more.pop("partitions_def", lab.partitions_def),
        **more,
    )


def check_spec(lab: TasteLab, asset: str, name: str, **more: Any) -> dg.AssetCheckSpec:
    return dg.AssetCheckSpec(
        name, asset=lab.asset_key(asset), partitions_def=lab.partitions_def, **more
    )


@contextmanager
def study_step(lab: TasteLab, context: Any) -> Iterator[tuple[Lab, str]]:
    """Yields the lab of the step's resource, and the study of its partition."""
    with using(getattr(context.resources, lab.prefixed("lab")), context) as folder:
        yield folder, lab.study(context.partition_key) if context.has_partition_key else ""


@contextmanager
def using(lab: TasteLab, context: Any) -> Iterator[Lab]:
    """Yields the lab for a step or a tick, and sends the package's log to Dagster's."""
    try:
        with relayed(context.log.log, logging.DEBUG):
            yield lab.opened(context.instance)
    except (TasteError, OSError) as error:
        raise dg.Failure(str(error), allow_retries=not isinstance(error, NotReadyError)) from error
