"""Compiling the Stan programs, once per content, options and CmdStan."""

import hashlib
import json
import logging
import os
import platform
import re
import shutil
import subprocess
import sys
from functools import partial
from importlib.resources import files
from multiprocessing.pool import ThreadPool
from pathlib import Path, PurePosixPath

from dagster_taste.cache import cache_folder
from dagster_taste.errors import ToolchainError
from dagster_taste.inference.process_group import ProcessGroup
from dagster_taste.inference.toolchain import Toolchain, exclusively

_STANC_OPTIONS = {"O1": True}

# A process of its own, so that make and the compiler end with the run, and because cmdstanpy
# takes its toolchain only from the environment.
_COMPILE = """
import json, sys, cmdstanpy
try:
    with cmdstanpy.disable_logging():
        cmdstanpy.compile_stan_file(**json.loads(sys.argv[1]))
except ValueError as error:
    sys.exit(str(error))
"""

log = logging.getLogger(__name__)


def compiled(program: str, toolchain: Toolchain) -> Path:
    """The executable of stan/<program>.stan."""
    sources = _sources(f"{program}.stan")
    identity = (sources, _STANC_OPTIONS, toolchain.version, toolchain.cmdstan, platform.machine())
    checksum = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    executable = cache_folder() / "models" / f"{program}-{checksum}" / program
    if not executable.exists():
        with exclusively(executable.parent, f"compiling the {program} model"):
            if not executable.exists():
                log.info("Compiling the %s model (once; it takes a minute or two)", program)
                _compile(sources, executable, toolchain)
    return executable


def compile_all(toolchain: Toolchain) -> list[Path]:
    """At most two at a time, as a compiler can take 3 GB. The longest program goes first."""
    stan = [file for file in (files("dagster_taste") / "stan").iterdir() if file.is_file()]
    stan.sort(key=lambda file: len(file.read_bytes()), reverse=True)
    names = [file.name.removesuffix(".stan") for file in stan if file.name.endswith(".stan")]
    with ThreadPool(min(2, os.cpu_count() or 1)) as threads:
        return threads.map(partial(compiled, toolchain=toolchain), names, chunksize=1)


def _sources(name: str) -> dict[str, str]:
    """A file, and what it includes from its own folder."""
    folder, path = files("dagster_taste") / "stan", PurePosixPath(name)
    sources = {name: (folder / name).read_text(encoding="utf-8")}
    for included in re.findall(r"#include ([\w/.]+)", sources[name]):
        sources |= _sources(str(path.parent / included))
    return sources


def _compile(sources: dict[str, str], executable: Path, toolchain: Toolchain) -> None:
    # The compiler of a killed run may write for a moment more, so each run has its own folder.
    shutil.rmtree(executable.parent, ignore_errors=True)
    build = executable.parent / f"build-{os.getpid()}"
    for name, text in sources.items():
        (build / name).parent.mkdir(parents=True, exist_ok=True)
        (build / name).write_text(text, encoding="utf-8")
    options = {
        "src": str(build / f"{executable.name}.stan"),
        "stanc_options": _STANC_OPTIONS,
    }
    with ProcessGroup() as group:
        compiler = group.start(
            [sys.executable, "-P", "-c", _COMPILE, json.dumps(options)],
            env=os.environ | toolchain.environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        output, _ = compiler.communicate()
    if compiler.returncode:
        raise ToolchainError(
            f"CmdStan at {toolchain.cmdstan} could not compile the {executable.name} model:\n"
            f"{output[-2000:]}"
        )
    (build / executable.name).replace(executable)
    shutil.rmtree(build)
