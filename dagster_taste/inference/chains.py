"""Running chains so that neither they nor their files, which hold scores, outlive the run."""

import fcntl
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import cmdstanpy

from dagster_taste.inference.process_group import ProcessGroup
from dagster_taste.inference.time_limit import Stopwatch

_PREFIX = "taste-fit-"
# A folder is made before it is locked.
_GRACE_SECONDS = 60


@dataclass(frozen=True)
class Chain:
    arguments: list[str]
    inputs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The JSON files that the arguments name, with their contents."""


@contextmanager
def sampled(
    executable: Path, data: Mapping[str, Any], chains: Sequence[Chain]
) -> Iterator[cmdstanpy.CmdStanMCMC]:
    """Runs CmdStan for each chain, and yields the fit, whose files last as long as the context.

    cmdstanpy would start chains that outlive a killed run, so it only writes and reads the files.
    """
    _sweep()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
    with (
        _locked_then_removed(folder),
        ProcessGroup(folder) as group,
        (folder / "log").open("w+") as log,
    ):
        cmdstanpy.write_stan_json(str(folder / "data.json"), data)
        started = []
        for n, chain in enumerate(chains, 1):
            for name, contents in chain.inputs.items():
                cmdstanpy.write_stan_json(str(folder / name), contents)
            command = [
                *(str(executable), f"id={n}", *chain.arguments, "data", "file=data.json"),
                *("output", f"file={folder}/chain_{n}.csv", "sig_figs=6", "refresh=20"),
                "save_cmdstan_config=1",
            ]
            with (folder / f"progress_{n}").open("w") as progress:
                started.append(
                    group.start(
                        command, cwd=folder, stdin=subprocess.DEVNULL, stdout=progress, stderr=log
                    )
                )
        _wait(started, folder)
        if any(process.returncode for process in started):
            log.seek(0)
            raise RuntimeError(log.read()[-600:])
        yield cast(cmdstanpy.CmdStanMCMC, cmdstanpy.from_output_files(folder, "sample"))


def _wait(chains: list[subprocess.Popen], folder: Path) -> None:
    stopwatch = Stopwatch()
    for chain in chains:
        while chain.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                chain.wait(0.5)
                break
            counts = (
                re.findall(r"Iteration: +(\d+) / (\d+)", file.read_text())
                for file in folder.glob("progress_*")
            )
            stopwatch.note(
                sum(int(own[-1][0]) / int(own[-1][1]) for own in counts if own) / len(chains)
            )


@contextmanager
def _locked_then_removed(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        # Where folders cannot be locked, the process group's watcher alone cleans up.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os.close(descriptor)


def _sweep() -> None:
    """Removes what was left when the watcher died too, as in a power cut."""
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
