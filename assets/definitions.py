"""The code location of workspace.yaml and `taste ui`: the lab in TASTE_LAB, else ./lab.

To add assets of your own, or a second lab, merge them with `dagster_taste.build_definitions`.
"""

import os
from importlib.util import find_spec

import dagster as dg

from dagster_taste.assets.factory import build_definitions
from dagster_taste.assets.naming import DEFAULT_NAME
from dagster_taste.errors import UsageError


def executor() -> dg.ExecutorDefinition:
    """Celery when TASTE_BROKER is set."""
    if not os.environ.get("TASTE_BROKER"):
        # A process per step would spend longer on imports than most steps take.
        return dg.in_process_executor
    if not find_spec("dagster_celery"):
        raise UsageError("TASTE_BROKER is set, which needs the extra: dagster-taste[celery].")
    from dagster_celery import celery_executor

    from dagster_taste.assets.celery_results import CELERY_SETTINGS

    # By name, since the address may hold a password and the UI shows run configuration.
    address = {"env": "TASTE_BROKER"}
    return celery_executor.configured(
        {"broker": address, "backend": address, "config_source": CELERY_SETTINGS}
    )


lab, reports_url = os.environ.get("TASTE_LAB") or "lab", os.environ.get("TASTE_REPORTS_URL")
defs = dg.Definitions.merge(
    build_definitions(lab, DEFAULT_NAME, reports_url=reports_url),
    dg.Definitions(executor=executor()),
)
