"""Child processes that end with this one, however it ends."""

import os
import signal
import subprocess
import threading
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


class Tether:
    """On leaving it, or on this process's death, its processes end and `scratch` is removed."""

    def __init__(self, *scratch: Path) -> None:
        self._starting = threading.Lock()
        self._watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCH, "taste-tether", *scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath},
            process_group=0,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._starting:
            self._watcher.communicate()

    def start(self, command: Sequence[str], **options: Any) -> subprocess.Popen:
        with self._starting:
            if self._watcher.returncode is not None:
                raise RuntimeError("The run is stopping.")
            return subprocess.Popen(command, process_group=self._watcher.pid, **options)

    def ask_to_stop(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._watcher.pid, signal.SIGTERM)
