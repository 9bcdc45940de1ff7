"""Running several studies at once, as seen from the process that asked for it."""

import json
import logging
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from dagster_taste.errors import TasteError
from dagster_taste.inference.process_group import ProcessGroup
from dagster_taste.lab.folder import Lab

log = logging.getLogger(__name__)

_SECONDS_TO_STOP = 5


def run_on_workers(
    lab: Lab, studies: Sequence[str], jobs: int, on_start: Callable[[str], None]
) -> list[str]:
    """Returns the studies whose worker died. `fork_server` is the other end of the pipes."""
    command = [sys.executable, "-P", "-m", "dagster_taste.orchestration.fork_server"]
    lost, errors = [], []
    with ProcessGroup() as group:
        server = group.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert server.stdin and server.stdout
        try:
            with server.stdin:
                json.dump([str(lab.root), studies, jobs], server.stdin)
            for kind, study, text in map(json.loads, server.stdout):
                if kind == "started":
                    on_start(study)
                elif kind == "log":
                    log.warning("%s: %s", study, text)
                elif kind == "lost":
                    lost.append(study)
                elif kind == "error":
                    errors.append(text)
            server.wait()
        except BaseException:
            # A moment for each run to record that it was interrupted.
            group.ask_to_stop()
            with suppress(subprocess.TimeoutExpired):
                server.wait(_SECONDS_TO_STOP)
            raise
        finally:
            server.stdout.close()
    if errors or server.returncode:
        raise TasteError(errors[0] if errors else "The workers stopped early. Run again to go on.")
    return lost
