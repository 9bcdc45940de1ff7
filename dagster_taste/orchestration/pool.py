"""Running several studies at once, as seen from the process that asked for it."""

import json
import logging
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from dagster_taste.errors import TasteError
from dagster_taste.inference.tether import Tether
from dagster_taste.lab.folder import Lab

log = logging.getLogger(__name__)

_SECONDS_TO_STOP = 5


def run_in_pool(
    lab: Lab, studies: Sequence[str], jobs: int, on_start: Callable[[str], None]
) -> list[str]:
    """Returns the studies whose worker died. `foreman` is the other end of the pipes."""
    command = [sys.executable, "-P", "-m", "dagster_taste.orchestration.foreman"]
    lost, errors = [], []
    with Tether() as tether:
        foreman = tether.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert foreman.stdin and foreman.stdout
        try:
            with foreman.stdin:
                json.dump([str(lab.root), studies, jobs], foreman.stdin)
            for kind, study, text in map(json.loads, foreman.stdout):
                if kind == "started":
                    on_start(study)
                elif kind == "log":
                    log.warning("%s: %s", study, text)
                elif kind == "lost":
                    lost.append(study)
                elif kind == "error":
                    errors.append(text)
            foreman.wait()
        except BaseException:
            # A moment for each run to record that it was interrupted.
            tether.ask_to_stop()
            with suppress(subprocess.TimeoutExpired):
                foreman.wait(_SECONDS_TO_STOP)
            raise
        finally:
            foreman.stdout.close()
    if errors or foreman.returncode:
        raise TasteError(errors[0] if errors else "The workers stopped early. Run again to go on.")
    return lost
