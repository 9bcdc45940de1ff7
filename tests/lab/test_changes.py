import os
import time

import pytest

from dagster_taste.lab import fingerprint as changes
from dagster_taste.lab.backlog import backlog
from dagster_taste.lab.delivery import deliver
from dagster_taste.lab.fingerprint import fingerprint
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import inbox_entries
from tests.helpers import lab_settings_of


@pytest.fixture
def lab(tmp_path):
    lab = Lab.at(tmp_path / "lab")
    lab.create()
    (lab.inbox / "tea.csv").write_text("1")
    return lab


@pytest.fixture
def hashed(monkeypatch):
    calls = []

    def counting(paths, settings):
        calls.extend(paths)
        return fingerprint(paths, settings)

    monkeypatch.setattr(changes, "fingerprint", counting)
    return calls


def look(lab, **settings):
    found = changes.fingerprints(lab, inbox_entries(lab), lab_settings_of(**settings))
    assert found == {"tea": fingerprint([lab.inbox / "tea.csv"], lab_settings_of(**settings))}


def test_a_file_at_rest_is_read_once_yet_no_change_is_missed(lab, hashed, monkeypatch):
    monkeypatch.setattr(changes, "_TICK_NS", 30_000_000)
    time.sleep(0.1)
    look(lab)
    look(lab)
    assert len(hashed) == 1

    file = lab.inbox / "tea.csv"
    before = file.stat()
    file.write_text("2")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    time.sleep(0.1)
    look(lab)
    look(lab, margin=2)
    assert len(hashed) == 3


def test_a_file_written_just_now_is_always_read(lab, hashed):
    look(lab)
    look(lab)
    assert len(hashed) == 2


def test_a_copy_cut_short_between_its_renames_is_finished(lab, tmp_path, monkeypatch):
    source = tmp_path / "coffee.csv"
    source.write_text("old")
    deliver(lab, [source])
    source.write_text("new")

    def move_and_die(old, new):
        old.rename(new)
        raise KeyboardInterrupt

    monkeypatch.setattr("shutil.move", move_and_die)
    with pytest.raises(KeyboardInterrupt):
        deliver(lab, [source])
    deliver(lab, [])
    assert {p.name: p.read_text() for p in lab.inbox.iterdir()} == {
        "coffee.csv": "new",
        "tea.csv": "1",
    }


def test_studies_that_are_asked_for_run_in_that_order(lab):
    (lab.inbox / "coffee.csv").write_text("1")
    assert backlog(lab) == ["coffee", "tea"]
    assert backlog(lab, ["tea", "gone", "coffee", "tea"]) == ["tea", "coffee"]
