"""The lab's own Dagster instance, which `taste run` and `taste ui` share."""

import shutil
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import resources
from pathlib import Path

import dagster as dg
import sqlalchemy
from filelock import FileLock

from dagster_taste.assets.naming import DEFAULT_NAME
from dagster_taste.assets.resource import TasteLab
from dagster_taste.atomic import replacing
from dagster_taste.errors import TasteError
from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration.gateway import REPORTS_URL


@lru_cache(maxsize=1)
def lab_resource(lab: Lab) -> TasteLab:
    """The lab as `taste ui` defines it."""
    return TasteLab(lab.root, DEFAULT_NAME, REPORTS_URL)


@contextmanager
def lab_instance(lab: Lab) -> Iterator[dg.DagsterInstance]:
    """The lab's instance, with a failure of its storage as a message."""
    lab.create()
    try:
        # Two processes that create Dagster's tables at once collide.
        with FileLock(lab.private / "dagster.lock"):
            if not lab.dagster_home.exists():
                # Made aside, since Dagster takes half-made tables for those of an old version.
                draft = lab.private / "dagster.draft"
                shutil.rmtree(draft, ignore_errors=True)
                _open(draft).dispose()
                draft.rename(lab.dagster_home)
            instance = _open(lab.dagster_home)
        with warnings.catch_warnings(), instance:
            warnings.simplefilter("ignore", dg.PreviewWarning)
            yield instance
    except (sqlalchemy.exc.DBAPIError, sqlite3.Error) as error:
        raise TasteError(
            f"Could not write Dagster's history in {lab.dagster_home}: "
            f"{getattr(error, 'orig', error)}. Published results are intact. If the disk is "
            "full, make room and run again."
        ) from error


def _open(home: Path) -> dg.DagsterInstance:
    if not (settings := home / "dagster.yaml").exists():
        with replacing(settings) as draft:
            draft.write_bytes(
                (resources.files("dagster_taste.assets") / "dagster.yaml").read_bytes()
            )
    instance = dg.DagsterInstance.local_temp(str(home))
    # Its storages are made on first use, which has to be under the lock.
    _ = instance.run_storage, instance.event_log_storage, instance.schedule_storage
    return instance
