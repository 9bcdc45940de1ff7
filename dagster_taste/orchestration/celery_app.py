"""What workers serve: `celery -A dagster_taste.orchestration.celery_app worker`."""

import os

from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

_URL = os.environ.get("TASTE_BROKER")
if not _URL:
    raise SystemExit("Set TASTE_BROKER to the address of Redis, as in redis://127.0.0.1:6379/0.")

app = make_app({"broker": _URL, "backend": _URL})
# One step at a time: a fit fills the cores itself, and the warehouse has one writer.
app.conf.update(worker_prefetch_multiplier=1, worker_pool="solo", worker_concurrency=1)
create_task(app)
