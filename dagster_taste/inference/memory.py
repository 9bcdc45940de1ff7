"""Draws kept from one run to the next, so that new limits or targets need no new sampling."""

import hashlib
import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np


@dataclass
class Memory:
    folder: Path
    version: str
    asked: set[Path] = field(default_factory=set)
    found: set[Path] = field(default_factory=set)

    @property
    def sufficed(self) -> bool:
        """Whether every fit that was asked for was there."""
        return bool(self.asked) and self.asked == self.found


_CURRENT: ContextVar[Memory | None] = ContextVar("memory", default=None)


@contextmanager
def remembering(folder: Path, version: str) -> Iterator[Memory]:
    """Within this, fits are kept in the folder. Those that were not asked for are then removed."""
    memory = Memory(folder, version)
    token = _CURRENT.set(memory)
    try:
        yield memory
    finally:
        _CURRENT.reset(token)
        for file in set(folder.glob("draws-*")) - memory.asked:
            file.unlink(missing_ok=True)


def file_for(program: str, model: str, data: Mapping[str, Any], *more: object) -> Path | None:
    """Named by all that the draws depend on. None outside `remembering`."""
    if (memory := _CURRENT.get()) is None:
        return None
    checksum = hashlib.sha256(repr([memory.version, program, model, list(data), more]).encode())
    for values in data.values():
        checksum.update(as_stored(np.asarray(values)).tobytes())
    file = memory.folder / f"draws-{checksum.hexdigest()[:24]}.npz"
    memory.asked.add(file)
    return file


def as_stored(draws: np.ndarray) -> np.ndarray:
    """Rounded to the seven digits that are stored, so that kept draws give the very same tables."""
    return draws.astype(np.float32, order="C").astype(float)


def save(
    file: Path | None, draws: Mapping[str, np.ndarray], diagnostics: Mapping[str, Any]
) -> None:
    if file is None:
        return
    arrays: Any = {name: values.astype(np.float32) for name, values in draws.items()}
    draft = file.with_suffix(f".{os.getpid()}.npz")
    # It only saves time, so a full disk need not fail the fit.
    with suppress(OSError):
        np.savez(draft, diagnostics__=json.dumps(diagnostics, default=float), **arrays)
        draft.replace(file)


def load(file: Path | None) -> tuple[dict[str, np.ndarray], dict[str, Any]] | None:
    memory = _CURRENT.get()
    if file is None or memory is None:
        return None
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(file) as stored:
        draws = {name: stored[name].astype(float) for name in stored if name != "diagnostics__"}
        memory.found.add(file)
        return draws, json.loads(stored["diagnostics__"].item())
    return None
