import re
import shutil
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from dagster_taste import kinds
from dagster_taste.errors import UsageError
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.staging import StagedStudy
from dagster_taste.lab.warehouse import files
from dagster_taste.lab.warehouse.query import query
from dagster_taste.lab.warehouse.schema import NewerFormatError
from dagster_taste.lab.warehouse.store import publish_study, record_unpublished, study_states
from dagster_taste.settings import StudySettings
from dagster_taste.study import Finding, Results, Study


def staged(name="tea", score=1.0, findings=()):
    rows = kinds.tables()["scores"].frame([{"panelist": "012", "score": score}])
    means = kinds.tables()["product_means"].frame([{"estimate": score}])
    study = Study(name, "profile", StudySettings(), rows, findings)
    return StagedStudy(str(score), study, Results({"product_means": means}))


@pytest.fixture
def lab(tmp_path):
    lab = Lab.at(tmp_path / "Zoë's [lab]")
    publish_study(lab, staged())
    return lab


def rows(lab, sql):
    return query(lab, sql).rows


def test_reads_within_a_read_share_its_connection_but_only_in_its_lab(lab, tmp_path):
    other = Lab.at(tmp_path / "other")
    publish_study(other, staged("coffee"))
    with files.reading(lab) as outer, files.reading(lab) as inner:
        assert inner is outer
        assert (list(study_states(other)), list(study_states(lab))) == (["coffee"], ["tea"])
    publish_study(lab, staged("milk"))
    assert set(study_states(lab)) == {"tea", "milk"}


def assert_opens_in_duckdb_1(lab):
    """After a checksum, the header holds the magic bytes and the version, 64 for DuckDB 1.0."""
    assert struct.unpack_from("<8x4sQ", lab.results.read_bytes()) == (b"DUCK", 64)


def test_a_rewrite_leaves_no_byte_of_the_study_and_all_of_the_rest(lab):
    secret = (Finding("scale", "note", "Wilhelmina"),)
    publish_study(lab, staged("it's private", findings=secret))
    publish_study(lab, staged("it's private", 2.0))
    described = (
        "select table_name, column_name, data_type, comment from duckdb_columns() order by all"
    )
    before = rows(lab, described), rows(lab, "select comment from duckdb_tables() order by all")
    assert b"it's private" in lab.results.read_bytes()
    files.rewrite_without(lab, ["it's private"])
    for path in lab.root.rglob("*.duckdb*"):
        assert not re.search(b"Wilhelmina|it.s private", path.read_bytes())
    assert rows(lab, "select study, score from scores") == [("tea", 1.0)]
    assert (
        rows(lab, described),
        rows(lab, "select comment from duckdb_tables() order by all"),
    ) == before
    assert_opens_in_duckdb_1(lab)


def test_publishing_replaces_only_that_study(lab):
    awkward = "x'; drop table scores; --"
    publish_study(lab, staged(awkward, 2.0))
    publish_study(lab, staged("tea", 3.0))
    joined = "select study, score, estimate from scores join product_means using (study) order by 2"
    assert rows(lab, joined) == [(awkward, 2.0, 2.0), ("tea", 3.0, 3.0)]


def test_the_published_file_is_read_only_commented_and_in_the_old_format(lab):
    assert lab.results.stat().st_mode & 0o777 == 0o440
    assert {name for (name,) in rows(lab, "show tables")} == {*kinds.tables(), *kinds.views()}
    for catalogue in ("duckdb_tables()", "duckdb_columns()"):
        assert rows(lab, f"from {catalogue} where not internal and comment is null") == []
    ((tags,),) = rows(lab, "select tags from duckdb_databases() where database_name = 'results'")
    assert tags["storage_version"].startswith("v1.0.0")
    assert_opens_in_duckdb_1(lab)


def test_a_setback_keeps_the_last_good_results_as_stale(lab):
    bad = staged(score=77.0, findings=(Finding("scale", "error", "77 is off", "a.csv", 9),))
    record_unpublished(lab, bad, "blocked", "77 is off")
    assert rows(lab, "select status, stale from studies") == [("blocked", True)]
    assert rows(lab, "select score, estimate from scores, product_means") == [(1.0, 1.0)]
    assert rows(lab, "select source_row from findings") == [(9,)]

    publish_study(lab, staged(score=7.0))
    assert rows(lab, "select status, stale, message from studies") == [("published", False, None)]
    assert rows(lab, "from findings") == []


def test_a_study_that_never_published_is_not_stale(lab):
    record_unpublished(lab, staged("new"), "failed", "crashed")
    assert rows(lab, "select stale, published_at from studies where study = 'new'") == [
        (False, None)
    ]
    assert rows(lab, "from product_means where study = 'new'") == []


def test_an_error_within_the_transaction_changes_nothing(lab):
    with pytest.raises(RuntimeError), files.writing(lab) as connection:
        connection.execute("delete from scores")
        raise RuntimeError
    publish_study(lab, staged("other"))
    assert rows(lab, "select count(*) from scores") == [(2,)]


def test_a_kill_between_commit_and_publication_is_finished_by_the_next_run(lab):
    script = (
        "import os, sys; from dagster_taste.lab.folder import Lab\n"
        "from dagster_taste.lab.warehouse import files\n"
        "with files.writing(Lab.at(sys.argv[1])) as connection:\n"
        "    connection.execute('update scores set score = 5')\n"
        "    files._publish = lambda lab: os._exit(9)\n"
    )
    assert subprocess.run([sys.executable, "-c", script, lab.root]).returncode == 9
    assert rows(lab, "select score from scores") == [(1.0,)]
    files.recover(lab)
    assert rows(lab, "select score from scores") == [(5.0,)]


def test_writers_take_turns_while_a_reader_holds_the_file(lab):
    with duckdb.connect(lab.results, read_only=True) as reader, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: publish_study(lab, staged(name)), "abcd"))
        assert reader.sql("select count(*) from studies").fetchall() == [(1,)]
        assert rows(lab, "select count(*) from studies") == [(5,)]


def test_either_database_is_restored_from_the_other(lab):
    lab.results.unlink()
    log = lab.root / "results.duckdb.wal"
    log.write_bytes(b"left by an analyst")
    files.recover(lab)
    assert not log.exists()
    shutil.rmtree(lab.private)
    files.recover(lab)
    assert study_states(lab)["tea"].status == "published"
    assert rows(lab, "select score from scores") == [(1.0,)]


def test_a_newer_format_is_refused_untouched(lab):
    with files.writing(lab) as connection:
        connection.execute("update taste.format set version = version + 1")
    before = {path: path.read_bytes() for path in lab.root.rglob("*.duckdb*")}
    for attempt in (files.recover, study_states, lambda lab: publish_study(lab, staged("new"))):
        with pytest.raises(NewerFormatError):
            attempt(lab)
    assert {path: path.read_bytes() for path in lab.root.rglob("*.duckdb*")} == before


def test_a_query_cannot_write_or_reach_other_files(lab, tmp_path):
    for sql in ("delete from scores", f"copy scores to '{tmp_path}/out.csv'"):
        with pytest.raises(UsageError):
            query(lab, sql)
    assert rows(lab, "select current_setting('autoinstall_known_extensions')") == [(False,)]
