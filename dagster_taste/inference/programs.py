"""Compiling the Stan programs, once per content, options and CmdStan."""

import hashlib
import logging
import os
import platform
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import cmdstanpy

from dagster_taste.errors import ToolchainError
from dagster_taste.inference.toolchain import Toolchain, cache_folder, exclusively

_STANC_OPTIONS = {"O1": True}

log = logging.getLogger(__name__)


def compiled(program: str, toolchain: Toolchain) -> cmdstanpy.CmdStanModel:
    sources = _sources(f"{program}.stan")
    identity = (sources, _STANC_OPTIONS, toolchain.version, toolchain.cmdstan, platform.machine())
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    executable = cache_folder() / "models" / f"{program}-{digest}" / program
    with cmdstanpy.disable_logging():
        if not executable.exists():
            with exclusively(executable.parent, f"compiling the {program} model"):
                if not executable.exists():
                    log.info("Compiling the %s model (once; it takes a minute or two)", program)
                    _compile(sources, executable, toolchain)
        return cmdstanpy.CmdStanModel(exe_file=executable)


def _sources(name: str) -> dict[str, str]:
    """A Stan file, what it includes, and the C++ that stands beside an included file."""
    folder = files("dagster_taste") / "stan"
    sources = {name: (folder / name).read_text(encoding="utf-8")}
    for included in re.findall(r"#include (\S+)", sources[name]):
        sources |= _sources(included)
    header = name.replace(".stan", ".hpp")
    if (folder / header).is_file():
        sources[header] = (folder / header).read_text(encoding="utf-8")
    return sources


def _compile(sources: dict[str, str], executable: Path, toolchain: Toolchain) -> None:
    # The compiler of an interrupted run may still be writing, so each run has its own folder.
    shutil.rmtree(executable.parent, ignore_errors=True)
    build = executable.parent / f"build-{os.getpid()}"
    for name, text in sources.items():
        (build / name).parent.mkdir(parents=True, exist_ok=True)
        (build / name).write_text(text, encoding="utf-8")
    try:
        with _environment(toolchain.environment()):
            built = cmdstanpy.compile_stan_file(
                build / f"{executable.name}.stan",
                stanc_options=dict(_STANC_OPTIONS),
                user_header=next((build / name for name in sources if name.endswith(".hpp")), None),
            )
    except ValueError as error:
        raise ToolchainError(
            f"CmdStan at {toolchain.cmdstan} could not compile the {executable.name} model:\n"
            f"{str(error)[-2000:]}"
        ) from error
    Path(built).replace(executable)
    shutil.rmtree(build)


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """cmdstanpy takes its toolchain only from the process's environment."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
