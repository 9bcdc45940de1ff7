import pytest

from dagster_taste.ingest import read_study


@pytest.fixture
def read(tmp_path):
    """Reads a study made of the given text, or of the given files by name."""

    def read(files, toml=""):
        for name, text in ({"s.csv": files} if isinstance(files, str) else files).items():
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        (tmp_path / "study.toml").write_text(toml, encoding="utf-8")
        return read_study(tmp_path).study

    return read
