import pytest

from dagster_taste.errors import UsageError
from dagster_taste.lab.delivery import deliver
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.sources import inbox_studies
from dagster_taste.studies.reading import read_study
from tests.helpers import trial


@pytest.fixture
def lab(tmp_path):
    lab = Lab.at(tmp_path / "lab")
    lab.create()
    return lab


def write(path, text="a,b\n1,2\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def contents(folder):
    return {f.name: f.read_text() for f in folder.rglob("*") if f.is_file()}


def test_the_same_path_replaces_its_copy_and_archives_the_old(lab, tmp_path):
    source = tmp_path / "tea"
    write(source / "one.csv", "old")
    dropped = write(source / "two.csv", "dropped")
    deliver(lab, [source])
    deliver(lab, [source])
    assert not lab.archive.exists()

    write(source / "one.csv", "new")
    dropped.unlink()
    assert deliver(lab, [source]) == ["tea"]
    assert contents(lab.inbox) == {"one.csv": "new"}
    assert contents(lab.archive) == {"one.csv": "old", "two.csv": "dropped"}


def test_another_path_with_the_same_name_needs_another_name(lab, tmp_path):
    deliver(lab, [write(tmp_path / "a" / "tea.csv", "first")])
    other = write(tmp_path / "b" / "tea.csv", "second")
    with pytest.raises(UsageError, match="--name"):
        deliver(lab, [other])
    assert deliver(lab, [other], "tea v1.2") == ["tea v1.2"]
    assert contents(lab.inbox) == {"tea.csv": "first", "tea v1.2.csv": "second"}
    assert set(inbox_studies(lab)) == {"tea", "tea v1.2"}


def test_one_refusal_copies_nothing(lab, tmp_path):
    with pytest.raises(UsageError, match="both"):
        deliver(lab, [write(tmp_path / "tea.csv"), write(tmp_path / "tea" / "x.csv").parent])
    assert contents(lab.inbox) == {}


@pytest.mark.parametrize("own", ["tea.csv", "tea/scores.csv", "tea.tsv"])
def test_a_study_that_the_user_put_in_the_inbox_is_not_replaced(lab, tmp_path, own):
    write(lab.inbox / own, "mine")
    with pytest.raises(UsageError, match="already holds"):
        deliver(lab, [write(tmp_path / "tea.csv")])
    assert (lab.inbox / own).read_text() == "mine"


def test_what_the_user_added_to_a_copy_stays_and_what_they_edited_is_kept(lab, tmp_path):
    source = write(tmp_path / "tea" / "one.csv", "old").parent
    deliver(lab, [source])
    write(lab.inbox / "tea" / "study.toml", "margin = 1")
    write(source / "one.csv", "new")
    deliver(lab, [source])
    assert contents(lab.inbox) == {"one.csv": "new", "study.toml": "margin = 1"}

    write(lab.inbox / "tea" / "one.csv", "edited")
    with pytest.raises(UsageError, match="changed in the inbox"):
        deliver(lab, [source])
    assert contents(lab.inbox)["one.csv"] == "edited"


def test_a_path_in_the_inbox_is_used_where_it_is(lab):
    file = write(lab.inbox / "tea" / "one.csv")
    assert deliver(lab, [file, file.parent, lab.inbox]) == ["tea"]
    assert list(lab.inbox.iterdir()) == [file.parent]


@pytest.mark.parametrize("name", ["", "..", "../out", "a/b", ".hidden"])
def test_a_name_is_never_a_path(lab, tmp_path, name):
    with pytest.raises(UsageError, match="cannot name"):
        deliver(lab, [write(tmp_path / "tea.csv")], name)


def test_the_inbox_skips_what_is_no_study(lab):
    for name in (".DS_Store", "~$book.xlsx", "notes.pdf", "[a]*/x.csv"):
        write(lab.inbox / name)
    (lab.inbox / "New folder").mkdir()
    assert list(inbox_studies(lab)) == ["[a]*"]


def test_the_private_folder_is_closed_to_others(lab):
    assert lab.private.stat().st_mode & 0o007 == 0


def test_the_inboxs_copy_has_the_findings_of_the_original(tmp_path):
    source, lab = tmp_path / "tea", Lab.at(tmp_path / "lab")
    (source / "late").mkdir(parents=True)
    trial(source / "late/day.csv")
    for other in ("plan.pdf", "photo.jpg"):
        (source / other).write_text("x")
        deliver(lab, [source])
        copy = read_study(lab.inbox / "tea")
        assert (copy.findings, len(copy.rows)) == (read_study(source).findings, 36)
        assert other in copy.findings[0].message
