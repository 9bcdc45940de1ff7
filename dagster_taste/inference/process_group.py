"""Child processes that end with this one, however it ends."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

# Its input ends when this process closes it or dies, even of a KILL. It leads a process group of
# its own, so a signal to ours spares it, and `kill 0` reaches only what was started through it.
# A dying process can still add a file, hence the second try.
_WATCH = (
    'trap "" TERM; read -r _; kill -TERM 0; '
    'rm -rf -- "$@" || { sleep 1; rm -rf -- "$@"; }; kill -KILL 0'
)


class ProcessGroup:
    """Starts processes that end when its `with` block does, or when this process dies.

    The `scratch` folders are then removed.
    """

    def __init__(self, *scratch: Path) -> None:
        self._watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCH, "taste-watcher", *scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath},
            process_group=0,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._watcher.communicate()

    def start(self, command: Sequence[str], **options: Any) -> subprocess.Popen:
        return subprocess.Popen(command, process_group=self._watcher.pid, **options)

    def ask_to_stop(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._watcher.pid, signal.SIGTERM)
