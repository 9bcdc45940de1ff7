"""Celery's store of results in Redis, made to notice a dead worker and to keep no previews.

Celery waits for ever for a task whose worker was killed. So a worker leaves the time in Redis
while it works, and whoever waits for the task fails it when that time stands still.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from celery import states
from celery.backends.redis import RedisBackend
from celery.exceptions import WorkerLostError

_BEAT_SECONDS, _DEAD_SECONDS, _DAY = 5, 60, 86_400

CELERY_SETTINGS = {
    "override_backends": dict.fromkeys(("redis", "rediss"), f"{__name__}:Results"),
    # For a result that nobody reads, because its run has died.
    "result_expires": 600,
}


class Results(RedisBackend):
    def claim(self, task_id: str) -> bool:
        """Whether no worker has begun this task before."""
        return bool(self.client.set(f"taste-begun-{task_id}", 1, nx=True, ex=7 * _DAY))

    @contextmanager
    def beating(self, task_id: str) -> Iterator[None]:
        stop = threading.Event()

        def beat() -> None:
            while True:
                with suppress(*self.connection_errors):
                    self.client.set(_key(task_id), self.client.time()[0], ex=_DAY)
                if stop.wait(_BEAT_SECONDS):
                    return

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def get_task_meta(self, task_id: str, cache: bool = True) -> dict[str, Any]:
        meta = super().get_task_meta(task_id, cache)
        if meta["status"] in states.READY_STATES:
            # A result holds previews of tables, and `taste forget` does not reach here.
            self.client.delete(self.get_key_for_task(task_id), _key(task_id))
        elif (last := self.client.get(_key(task_id))) and self.client.time()[0] - int(
            last
        ) > _DEAD_SECONDS:
            lost = WorkerLostError(f"The worker has been silent for {_DEAD_SECONDS} seconds.")
            return meta | {"status": states.FAILURE, "result": lost, "traceback": None}
        return meta


def _key(task_id: str) -> str:
    return f"taste-alive-{task_id}"
