"""The lab's own Dagster instance, which `taste run` and `taste ui` share."""

from importlib import resources

import dagster as dg
from filelock import FileLock

from dagster_taste.lab.atomic import replacing
from dagster_taste.lab.folder import Lab


def open_instance(lab: Lab) -> dg.DagsterInstance:
    lab.create()
    settings = lab.dagster_home / "dagster.yaml"
    # Two processes that create Dagster's tables at once collide.
    with FileLock(lab.private / "dagster.lock"):
        if not settings.exists():
            with replacing(settings) as draft:
                draft.write_bytes((resources.files(__package__) / "dagster.yaml").read_bytes())
        instance = dg.DagsterInstance.from_config(str(lab.dagster_home))
        # Its storages are made on first use, which has to be under the lock.
        _ = instance.run_storage, instance.event_log_storage, instance.schedule_storage
    return instance
