"""Where the steps of the lab's own code location run."""

import os
from importlib.util import find_spec

import dagster as dg

from dagster_taste.errors import UsageError

_VARIABLE = "TASTE_BROKER"


def broker() -> str | None:
    return os.environ.get(_VARIABLE)


def executor() -> dg.ExecutorDefinition:
    """Celery when TASTE_BROKER is set."""
    if not broker():
        # A process per step would spend longer on imports than most steps take.
        return dg.in_process_executor
    if not find_spec("dagster_celery"):
        raise UsageError(f"{_VARIABLE} is set, which needs the extra: dagster-taste[celery].")
    from dagster_celery import celery_executor

    # By name, since the address may hold a password and the UI shows run configuration.
    return celery_executor.configured({key: {"env": _VARIABLE} for key in ("broker", "backend")})
