"""What workers serve: `celery -A dagster_taste.orchestration.celery_app worker`."""

import os
from typing import Any

from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from dagster_taste.assets.celery_results import CELERY_SETTINGS

_URL = os.environ.get("TASTE_BROKER")
if not _URL:
    raise SystemExit("Set TASTE_BROKER to the address of Redis, as in redis://127.0.0.1:6379/0.")

app = make_app({"broker": _URL, "backend": _URL, "config_source": CELERY_SETTINGS})
# One step at a time: a fit fills the cores itself, and the warehouse has one writer.
app.conf.update(worker_prefetch_multiplier=1, worker_pool="solo", worker_concurrency=1)


class _Beating(app.Task):  # type: ignore[name-defined]
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with self.backend.beating(self.request.id):
            return self.run(*args, **kwargs)


create_task(app, base=_Beating)
