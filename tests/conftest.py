import gc
import os
import signal
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


def pytest_configure():
    # A shell starts a background job with Ctrl-C ignored, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Much as the `taste` program does.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_collection_modifyitems(items):
    """The slow files go first, so that the workers end together."""
    slow = ("cli/", "stored/", "assets/", "kinds/", "report/")
    items.sort(
        key=lambda item: next(
            (n for n, s in enumerate(slow) if f"tests/{s}" in item.nodeid), len(slow)
        )
    )
