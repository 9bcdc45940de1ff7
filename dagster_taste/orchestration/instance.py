"""The lab's own Dagster instance, which `taste run` and `taste ui` share."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import resources
from pathlib import Path

import dagster as dg
from dagster._core.instance.ref import InstanceRef
from filelock import FileLock

from dagster_taste.lab.atomic import replacing
from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration.event_log import KeptOpenEventLog


def open_instance(lab: Lab) -> dg.DagsterInstance:
    lab.create()
    # Two processes that create Dagster's tables at once collide.
    with FileLock(lab.private / "dagster.lock"):
        if not lab.dagster_home.exists():
            # Made aside, since Dagster takes half-made tables for those of an old version.
            draft = lab.private / "dagster.draft"
            shutil.rmtree(draft, ignore_errors=True)
            _open(draft).dispose()
            draft.rename(lab.dagster_home)
        return _open(lab.dagster_home)


@contextmanager
def reused_instance(lab: Lab) -> Iterator[dg.DagsterInstance]:
    """Opening costs as much as a run's events, so it is done again only for new settings."""
    settings = lab.dagster_home / "dagster.yaml"
    if not settings.exists():
        open_instance(lab).dispose()
    instance = _kept(lab, settings.stat().st_ctime_ns)
    try:
        yield instance
    finally:
        if isinstance(instance.event_log_storage, KeptOpenEventLog):
            instance.event_log_storage.dispose()


@lru_cache(maxsize=1)
def _kept(lab: Lab, settings_changed: int) -> dg.DagsterInstance:
    return open_instance(lab)


def _open(home: Path) -> dg.DagsterInstance:
    settings = home / "dagster.yaml"
    if not settings.exists():
        with replacing(settings) as draft:
            draft.write_bytes((resources.files(__package__) / "dagster.yaml").read_bytes())
    overrides = {}
    # Storage that the user chose is left alone.
    if not re.search(r"^\w*storage\s*:", settings.read_text(encoding="utf-8"), re.MULTILINE):
        overrides["event_log_storage"] = {
            "module": KeptOpenEventLog.__module__,
            "class": KeptOpenEventLog.__name__,
            "config": {"base_dir": str(home / "history" / "runs")},
        }
    instance = dg.DagsterInstance.from_ref(InstanceRef.from_dir(str(home), overrides=overrides))
    # Its storages are made on first use, which has to be under the lock.
    _ = instance.run_storage, instance.event_log_storage, instance.schedule_storage
    return instance
