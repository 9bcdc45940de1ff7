"""Finding CmdStan, or installing it with its compiler on first use."""

import asyncio
import logging
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path

import filelock

from dagster_taste.cache import cache_folder
from dagster_taste.errors import ToolchainError

CMDSTAN_VERSION = "2.39"
_OLDEST = (2, 37)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Toolchain:
    cmdstan: Path
    prefix: Path | None = None
    """The conda prefix that holds the compiler; None for the user's own CmdStan."""

    @property
    def version(self) -> str:
        makefile = self.cmdstan / "makefile"
        text = makefile.read_text() if makefile.is_file() else ""
        found = re.search(r"CMDSTAN_VERSION := (\d+\.\d+\.\d+)", text)
        if not found:
            raise ToolchainError(
                f"{self.cmdstan} is not a CmdStan installation. Point CMDSTAN at the folder that "
                "holds CmdStan's makefile, or unset it to have CmdStan installed for you."
            )
        return found[1]

    def environment(self) -> dict[str, str]:
        """The variables that compiling needs."""
        variables = {"CMDSTAN": str(self.cmdstan)}
        if self.prefix:
            programs = self.prefix / "bin"
            compiler = "*-clang++" if sys.platform == "darwin" else "*-g++"
            variables["CXX"] = str(min(programs.glob(compiler)))
            variables["PATH"] = os.pathsep.join([str(programs), *os.get_exec_path()])
        return variables


def find_toolchain() -> Toolchain:
    if own := os.environ.get("CMDSTAN"):
        toolchain = Toolchain(Path(own).expanduser().resolve())
        if tuple(map(int, toolchain.version.split("."))) < _OLDEST:
            raise ToolchainError(
                f"CMDSTAN points at CmdStan {toolchain.version}, and {_OLDEST[0]}.{_OLDEST[1]} or "
                "newer is needed. Unset it to have CmdStan installed for you."
            )
        return toolchain
    prefix = cache_folder() / f"cmdstan-{CMDSTAN_VERSION}"
    # A prefix cannot be moved into place once built, so a marker says that it is whole.
    marker = prefix / "installed"
    if not marker.exists():
        with exclusively(prefix, "installing CmdStan"):
            if not marker.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                _install(prefix)
                marker.touch()
    return Toolchain(prefix / "bin" / "cmdstan", prefix)


@contextmanager
def exclusively(target: Path, doing: str) -> Iterator[None]:
    """Lets one process at a time build `target`. The lock dies with its holder."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(f"{target}.lock")
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            log.info("Waiting for another process that is %s", doing)
            lock.acquire()
    except OSError as error:
        raise ToolchainError(
            f"Cannot write to {target.parent} ({error.strerror}). Set TASTE_CACHE to a folder "
            "that can hold CmdStan and the compiled models."
        ) from error
    try:
        yield
    finally:
        lock.release()


def _install(prefix: Path) -> None:
    channel = os.environ.get("TASTE_CONDA_CHANNEL", "conda-forge")
    log.info("Installing CmdStan %s and its compiler into %s (once)", CMDSTAN_VERSION, prefix)
    try:
        # On a thread of its own, since a notebook's already runs an event loop.
        with ThreadPool(1) as thread:
            thread.apply(asyncio.run, [_download(channel, prefix)])
    except Exception as error:  # rattler's errors share no base class.
        raise ToolchainError(
            f"CmdStan could not be installed from {channel}: {str(error).strip()}\n"
            "Without network access, set CMDSTAN to the folder of a CmdStan "
            f"{_OLDEST[0]}.{_OLDEST[1]} or newer, or TASTE_CONDA_CHANNEL to a conda-forge mirror."
        ) from error
    log.info("CmdStan is installed")


async def _download(channel: str, prefix: Path) -> None:
    import rattler

    downloads = prefix.parent / "downloads"
    records = await rattler.solve(
        [channel],
        [f"cmdstan={CMDSTAN_VERSION}"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    log.info("Downloading %d packages, %.0f MB", len(records), megabytes)
    await rattler.install(
        records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty()
    )
