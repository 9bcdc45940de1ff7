import zipfile
from xml.sax.saxutils import escape

import pytest

from dagster_taste.studies.fitting import validate
from dagster_taste.studies.reading import read_study
from tests.helpers import CLEAN_FILE, offered, tidy


@pytest.fixture
def read(tmp_path):
    """Reads a study made of the given text, or of the given files by name."""

    def read(files, toml=""):
        for name, text in ({"s.csv": files} if isinstance(files, str) else files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        (tmp_path / "study.toml").write_text(toml, encoding="utf-8")
        return read_study(tmp_path)

    return read


@pytest.fixture(scope="session")
def write_ods():
    """Writes rows as an OpenDocument sheet. `extras` are XML attributes by row and column."""

    def cell(value, extra):
        if value is None:
            return f"<table:table-cell {extra}/>"
        kind = '"string"' if isinstance(value, str | bool) else f'"float" office:value="{value}"'
        text = f"<text:p>{escape(str(value))}</text:p>"
        return f"<table:table-cell {extra} office:value-type={kind}>{text}</table:table-cell>"

    def write(path, rows, extras=None):
        body = "".join(
            "<table:table-row>"
            + "".join(cell(v, (extras or {}).get((r, c), "")) for c, v in enumerate(row or [None]))
            + "</table:table-row>"
            for r, row in enumerate(rows)
        )
        spaces = " ".join(
            f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
            for name in ("office", "table", "text")
        )
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            archive.writestr(
                "content.xml",
                f"<office:document-content {spaces}><office:body><office:spreadsheet>"
                f'<table:table table:name="Day">{body}</table:table>'
                "</office:spreadsheet></office:body></office:document-content>",
            )

    return write


@pytest.fixture
def follow(read, tmp_path):
    """Reads a study that must stop at a rule, and then again with one set of lines it offers."""

    def follow(files, rule, toml="", option=0):
        (error,) = validate(read(files, toml)).errors
        assert error.rule == rule, error
        study = validate(read_study(tmp_path, given=offered(error)[option]))
        assert not study.blocked, study.errors
        return study

    return follow


@pytest.fixture(scope="session")
def clean():
    return tidy(read_study(CLEAN_FILE))
