"""Running chains so that neither they nor their files, which hold scores, outlive the run."""

import fcntl
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cmdstanpy
from cmdstanpy.stanfit import RunSet

from dagster_taste.inference.tether import Tether

_PREFIX = "taste-fit-"
# A folder is made before it is locked.
_GRACE_SECONDS = 60


class _Model(cmdstanpy.CmdStanModel):
    tether: Tether

    def _run_cmdstan(self, runset: RunSet, idx: int, *_: Any, **__: Any) -> None:
        """cmdstanpy has no public way to choose how a chain is started."""
        with Path(runset.stdout_files[idx]).open("wb") as output:
            chain = self.tether.start(
                runset.cmd(idx), stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        runset._set_retcode(idx, chain.wait())


@contextmanager
def sampled(executable: str, data: Any, **options: Any) -> Iterator[cmdstanpy.CmdStanMCMC]:
    """The fit, whose files last as long as the context."""
    _sweep()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
    # cmdstanpy answers an interrupt by waiting for every chain, so it gets a thread that no
    # interrupt reaches. The tether is left first, which ends that wait.
    with _held(folder), ThreadPoolExecutor(1) as thread, Tether(folder) as tether:
        model = _Model(exe_file=executable)
        model.tether = tether
        data_file = str(folder / "data.json")
        cmdstanpy.write_stan_json(data_file, data)
        yield thread.submit(model.sample, data_file, output_dir=folder, **options).result()


@contextmanager
def _held(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        # Where folders cannot be locked, the tether alone cleans up.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield
    finally:
        # A queued chain may have opened its log while the tether was clearing the folder.
        shutil.rmtree(folder, ignore_errors=True)
        os.close(descriptor)


def _sweep() -> None:
    """Removes what was left when the tether died too, as in a power cut."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            found = folder.lstat()
            if found.st_uid == os.getuid() and time.time() - found.st_mtime > _GRACE_SECONDS:
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
                finally:
                    os.close(descriptor)
