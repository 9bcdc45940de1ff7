"""Running a command as a user would, and measuring it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

TASTE = Path(sys.executable).with_name("taste")


class Cost(NamedTuple):
    """The CPU time of a command and its children, and the memory of the largest of them."""

    seconds: float
    megabytes: float
    wall_seconds: float
    status: int
    output: str


def measure(command: list[str], variables: Mapping[str, str]) -> Cost:
    with tempfile.TemporaryFile("w+") as output:
        began, environment = time.monotonic(), {**os.environ, **variables}
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode, wall = os.waitstatus_to_exitcode(status), time.monotonic() - began
        output.seek(0)
        cpu = usage.ru_utime + usage.ru_stime
        return Cost(cpu, usage.ru_maxrss / 1024, wall, process.returncode, output.read())


def cost(*command: object, may_fail: bool = False, **variables: str) -> Cost:
    measured = measure(list(map(str, command)), variables)
    if measured.status and not may_fail:
        raise RuntimeError(measured.output[-2000:])
    return measured


def taste(*arguments: object) -> Cost:
    return cost(TASTE, *arguments)
