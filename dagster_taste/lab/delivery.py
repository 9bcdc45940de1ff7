"""Copying studies into the inbox without harming what people put there themselves."""

import datetime
import hashlib
import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from dagster_taste.atomic import replacing
from dagster_taste.errors import UsageError
from dagster_taste.lab.fingerprint import file_checksum
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import forgotten, inbox_entries, input_files, study_name
from dagster_taste.reading.study_files import NOT_COPIED_FILE, SUFFIXES, study_files, unread_names

RECEIPT = "receipt.json"
"""It says which of a study's files in the inbox are copies, and of what.

A file's name may be a person's, so it holds only a checksum of each.
"""
_INCOMING, _READY = ".incoming", ".incoming-whole"
_OTHER_NAME = "Give this one another name with --name."


@dataclass(frozen=True)
class _Delivery:
    """Files are keyed by their path within the inbox."""

    source: Path
    target: Path
    files: dict[Path, Path]
    checksums: dict[Path, str]
    # The mark of every file ever copied for this study. Anything else in the inbox is a user's.
    copied: set[str]


def deliver(lab: Lab, paths: Sequence[Path], name: str | None = None) -> list[str]:
    """Copies each path into the inbox and returns the studies' names. One refusal copies none."""
    if name is not None and len(paths) != 1:
        raise UsageError("--name needs exactly one PATH.")
    lab.create()
    with FileLock(lab.private / "inbox.lock"):
        _land(lab)
        present = inbox_entries(lab) if paths else {}
        names: list[str] = []
        planned: dict[str, _Delivery] = {}
        for given in paths:
            # Not resolved: a link's own name is the one that the user sees.
            path = Path(os.path.abspath(given))  # noqa: PTH100
            there = _studies_at(path, lab, present)
            if there and (name is None or [name] == there):
                names += there
                continue
            study = study_name(path) if name is None else name
            if study in planned and planned[study].source != path.resolve():
                raise UsageError(
                    f"{planned[study].source} and {path} would both be the study '{study}'. "
                    "Run one of them on its own with --name."
                )
            planned[study] = _plan(lab, study, path, present.get(study, []))
            names.append(study)
        for study, delivery in planned.items():
            _copy(lab, study, delivery)
        for study in names:
            lab.forgotten_mark(study).unlink(missing_ok=True)
    return list(dict.fromkeys(names))


def _studies_at(path: Path, lab: Lab, present: dict[str, list[Path]]) -> list[str]:
    """The studies that `path` means when it is already in the inbox."""
    real = path.resolve()
    if real == lab.inbox.resolve():
        # Giving the whole inbox does not ask for a forgotten study back.
        return sorted(present.keys() - set(forgotten(lab, present)))
    return [
        study
        for study, entries in present.items()
        if any(real.is_relative_to(entry.resolve()) for entry in entries)
    ]


def _plan(lab: Lab, study: str, path: Path, present: list[Path]) -> _Delivery:
    if not (study_files(path) if path.is_dir() else path.suffix.lower() in SUFFIXES):
        raise UsageError(
            f"{path} is neither a session file nor a folder of them "
            f"({', '.join(sorted(SUFFIXES))})."
        )
    if not study.strip() or study.startswith((".", "~$")) or "/" in study:
        raise UsageError(
            f"'{study}' cannot name a study: a name is not empty, holds no '/', and does not "
            "start with '.' or '~$'. Give another with --name."
        )
    target = lab.inbox / (study if path.is_dir() else study + path.suffix)
    receipt = _read_receipt(lab, study)
    if receipt and receipt["source"] != _source_label(lab, path.resolve()):
        raise UsageError(
            f"The study '{study}' came from {lab.root / receipt['source']}, not from {path}. "
            f"{_OTHER_NAME} If it is the same study, put its files in {lab.inbox} yourself."
        )
    for entry in [*present, target]:
        if os.path.lexists(entry) and (not receipt or entry != target or entry.is_symlink()):
            raise UsageError(f"The inbox already holds {entry}, which is not a copy. {_OTHER_NAME}")

    files = {Path(target.name) / file.relative_to(path): file for file in input_files(path)}
    checksums = {place: file_checksum(file) for place, file in files.items()}
    copied = set(receipt["copied"]) if receipt else set()
    for place, checksum in _held(lab, target).items():
        if checksums.get(place, checksum) != checksum and _mark(place, checksum) not in copied:
            raise UsageError(
                f"{lab.inbox / place} was changed in the inbox, and {files[place]} would "
                "overwrite it. Run without the PATH to use the inbox's version, or remove that "
                "file to use the other."
            )
    return _Delivery(path.resolve(), target, files, checksums, copied)


def _copy(lab: Lab, study: str, delivery: _Delivery) -> None:
    target = delivery.target
    held = _held(lab, target)
    ours = {place for place, checksum in held.items() if _mark(place, checksum) in delivery.copied}
    unread, note = "\n".join(unread_names(delivery.source)), target / NOT_COPIED_FILE
    same_files = delivery.checksums.items() <= held.items() and ours <= delivery.checksums.keys()
    if same_files and unread == (note.read_text(encoding="utf-8") if note.is_file() else ""):
        return

    # Built hidden beside its target, so that the study appears whole, by one rename.
    incoming = lab.inbox / _INCOMING
    if target.is_dir():
        shutil.copytree(target, incoming / target.name, symlinks=True)
        for place in ours | delivery.files.keys():
            (incoming / place).unlink(missing_ok=True)
    for place, file in delivery.files.items():
        incoming.mkdir(mode=0o700, exist_ok=True)
        (incoming / place).parent.mkdir(parents=True, exist_ok=True)
        # No more open than its source, from the first byte.
        (incoming / place).touch(file.stat().st_mode & 0o060 | 0o600)
        shutil.copyfile(file, incoming / place)
    if delivery.source.is_dir():
        note = incoming / target.name / NOT_COPIED_FILE
        note.unlink(missing_ok=True)
        if unread:
            note.write_text(unread, encoding="utf-8")

    # The receipt goes first: after a kill, the copy must still be known as a copy.
    copied = delivery.copied | {_mark(p, file_checksum(incoming / p)) for p in delivery.files}
    _write_receipt(
        lab, study, {"source": _source_label(lab, delivery.source), "copied": sorted(copied)}
    )
    incoming.rename(lab.inbox / _READY)
    if target.exists():
        shelf = lab.archive / datetime.datetime.now(datetime.UTC).strftime("%Y%m%dT%H%M%S.%fZ")
        shelf.mkdir(parents=True)
        shutil.move(target, shelf / target.name)
    _land(lab)


def _land(lab: Lab) -> None:
    """Moves a whole copy into its empty place, also after a kill, and drops any other."""
    for copy in (lab.inbox / _READY).glob("*"):
        if not os.path.lexists(lab.inbox / copy.name):
            copy.rename(lab.inbox / copy.name)
    for folder in (_INCOMING, _READY):
        shutil.rmtree(lab.inbox / folder, ignore_errors=True)


def _held(lab: Lab, target: Path) -> dict[Path, str]:
    files = input_files(target) if target.exists() else []
    return {file.relative_to(lab.inbox): file_checksum(file) for file in files}


def _source_label(lab: Lab, source: Path) -> str:
    """Relative when it lies within the lab, as the demo does, so that the lab can move."""
    return str(source.relative_to(lab.root) if source.is_relative_to(lab.root) else source)


def _receipt_file(lab: Lab, study: str) -> Path:
    return lab.study_folder(study) / RECEIPT


def _read_receipt(lab: Lab, study: str) -> dict | None:
    if not (file := _receipt_file(lab, study)).exists():
        return None
    receipt = json.loads(file.read_text())
    # Earlier releases wrote each file's name and checksum.
    marks = [each if isinstance(each, str) else _mark(*each) for each in receipt["copied"]]
    return receipt | {"copied": marks}


def _write_receipt(lab: Lab, study: str, receipt: dict) -> None:
    with replacing(_receipt_file(lab, study)) as draft:
        draft.write_text(json.dumps(receipt))


def renew_receipt(lab: Lab, study: str) -> None:
    """Takes the names of files out of a receipt that an earlier release wrote."""
    with FileLock(lab.private / "inbox.lock"):
        if receipt := _read_receipt(lab, study):
            _write_receipt(lab, study, receipt)


def _mark(place: Path | str, checksum: str) -> str:
    return hashlib.sha256(os.fsencode(place) + checksum.encode()).hexdigest()


def source_of(lab: Lab, study: str) -> Path | None:
    """Where the study's copy in the inbox came from."""
    receipt = _read_receipt(lab, study)
    return lab.root / receipt["source"] if receipt else None
