import gc
import os
import signal
from importlib import import_module
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture
def without_dagster(monkeypatch):
    """`taste run` takes the same steps itself, where the runs' history is not at issue.

    Studies that are added to the returned set still go through Dagster.
    """
    from dagster_taste.lab import steps
    from dagster_taste.orchestration import launch

    through_dagster, real = set(), launch.materialise

    def materialise(lab, study, run_id):
        if study in through_dagster:
            real(lab, study, run_id)
        elif not steps.validate(lab, study)[1].study.blocked:
            steps.fit(lab, study)
            if not steps.gate(lab, study).results.failure:
                steps.publish(lab, study)

    monkeypatch.setattr(launch, "materialise", materialise)
    # Workers would be processes of their own.
    monkeypatch.setattr(import_module("dagster_taste.cli.run"), "_cores", lambda: 1)
    return through_dagster


def pytest_configure():
    # A shell starts a background job with Ctrl-C ignored, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Much as the `taste` program does.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_collection_modifyitems(items):
    """The slow files go first, so that the workers end together."""
    slow = ("cli/", "test_benchmarks", "stored/", "assets/", "kinds/", "report/")
    items.sort(
        key=lambda item: next(
            (n for n, s in enumerate(slow) if f"tests/{s}" in item.nodeid), len(slow)
        )
    )
