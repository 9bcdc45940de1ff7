import os

from dagster_taste.lab import fingerprint as module
from dagster_taste.lab.fingerprint import fingerprint
from dagster_taste.settings import LabSettings
from tests.helpers import lab_settings_of


def test_it_follows_files_settings_and_the_reader_and_nothing_else(tmp_path, monkeypatch):
    study = tmp_path / "tea"
    study.mkdir()
    (study / "a.csv").write_text("1")
    seen = [fingerprint([study], LabSettings())]

    os.utime(study / "a.csv", (0, 0))
    (study / "photo.jpg").write_text("x")
    (tmp_path / "moved").mkdir()
    study = study.rename(tmp_path / "moved" / "tea")
    assert fingerprint([study], LabSettings()) == seen[0]

    for change in (
        lambda: (study / "a.csv").write_text("2"),
        lambda: (study / "a.csv").rename(study / "b.csv"),
        lambda: (study / "study.toml").write_text("margin = 1"),
        lambda: monkeypatch.setattr(module, "READING_VERSION", "next"),
    ):
        change()
        seen.append(fingerprint([study], LabSettings()))
    seen.append(fingerprint([study], lab_settings_of(margin=2)))
    assert len(set(seen)) == 6
