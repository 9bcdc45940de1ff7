import subprocess
import sys
from pathlib import Path

import pytest

THREADS = """
import pathlib
from dagster_taste.orchestration import fork_server
fork_server.import_everything()
print(*(name.read_text() for name in pathlib.Path("/proc/self/task").glob("*/comm")))
"""


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs Linux")
def test_importing_runs_no_query():
    """A worker that is forked once Polars has started its threads waits for them forever."""
    assert "polars-0" not in subprocess.check_output([sys.executable, "-c", THREADS], text=True)
