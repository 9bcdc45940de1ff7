"""What workers serve: `celery -A dagster_taste.orchestration.celery_app worker`."""

import json
import os
from typing import Any

import dagster as dg
from celery.exceptions import Ignore
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from dagster_taste.assets.celery_results import CELERY_SETTINGS

_URL = os.environ.get("TASTE_BROKER")
if not _URL:
    raise SystemExit("Set TASTE_BROKER to the address of Redis, as in redis://127.0.0.1:6379/0.")

app = make_app({"broker": _URL, "backend": _URL, "config_source": CELERY_SETTINGS})
# One step at a time: a fit fills the cores itself, and the warehouse has one writer.
app.conf.update(worker_prefetch_multiplier=1, worker_pool="solo", worker_concurrency=1)


class _WithHeartbeat(app.Task):  # type: ignore[name-defined]
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Redis hands on a task that is unanswered for an hour, be its worker dead or only slow.
        if not self.backend.claim(self.request.id):
            raise Ignore
        with self.backend.beating(self.request.id):
            return self.run(*args, **kwargs)


class _Step(_WithHeartbeat):
    """Does nothing for a run that has ended, as one may while its step waits in the queue."""

    def __call__(self, execute_step_args_packed: Any, *args: Any, **kwargs: Any) -> Any:
        step: Any = dg.deserialize_value(json.dumps(execute_step_args_packed))
        with dg.DagsterInstance.from_ref(step.instance_ref) as instance:
            run = instance.get_run_by_id(step.run_id)
        if run is None or run.is_finished:
            raise Ignore
        return super().__call__(execute_step_args_packed, *args, **kwargs)


create_task(app, base=_Step)
