"""`check` and `analyse`, and the manual's page on them."""

import re
import subprocess
import sys
from pathlib import Path

import great_expectations as gx
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from great_expectations.data_context import project_manager

import dagster_taste as taste
from dagster_taste.cli import main
from dagster_taste.inference import gate
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.query import published_rows
from dagster_taste.tables.revisions import RECORD
from tests.helpers import examples

CLEAN = Path(__file__).parent / "cases/clean.csv"
FRAME = pl.read_csv(CLEAN, infer_schema=False)
TIDY = pl.exclude("source_file")


@pytest.fixture(scope="module")
def results():
    return taste.analyse(CLEAN)


def test_the_tables_are_those_that_a_lab_publishes(results, tmp_path):
    CliRunner().invoke(main, ["run", str(CLEAN), "--lab", str(tmp_path)])
    same = pl.exclude("published_at", "sampler_cpu_seconds", "source", "revision")
    # Only a lab keeps a record.
    for name in results.tables.keys() - {table.name for table in RECORD}:
        rows = results.tables[name]
        stored = published_rows(Lab.at(tmp_path), name, ["clean"]).select(same)
        assert stored.sort(pl.all()).equals(rows.select(same).sort(pl.all())), name
    assert results.tables["panelist_performance"].height == 6


def test_the_draws_give_the_published_estimates(results):
    for table, keys, drawn, shown in (
        ("product_means", ["attribute", "product"], "mean", "estimate"),
        ("panelist_performance", ["panelist"], "noise", "noise"),
    ):
        means = results.draws[table].group_by(keys).agg(x=pl.mean(drawn))
        both = results.tables[table].join(means, on=keys, how="left")
        assert both["x"].to_list() == pytest.approx(both[shown].to_list())


def test_a_chart_holds_the_chosen_rows(results):
    rows = results.chart("Product means", attribute="Sweet").to_dict()["datasets"]["rows"]
    published = results.tables["product_means"].filter(attribute="Sweet")["estimate"]
    assert sorted(row["estimate"] for row in rows) == pytest.approx(sorted(published))
    for wrong in ({"attribute": "Salty"}, {"colour": "red"}):
        with pytest.raises(taste.TasteError, match=r"Sweet|attribute"):
            results.chart("Product means", **wrong)


def test_frames_read_as_their_file_does():
    mixed = pd.read_csv(CLEAN, dtype={FRAME.columns[0]: str}, keep_default_na=False).astype(
        {"Sweet": object}
    )
    mixed.loc[0, "Sweet"] = str(mixed.loc[0, "Sweet"])
    expected = taste.check(CLEAN).rows.select(TIDY)
    for frame in (
        FRAME,
        FRAME.lazy(),
        FRAME.to_dicts(),
        mixed,
        *(mixed.set_index(FRAME.columns[0], drop=drop) for drop in (True, False)),
    ):
        assert taste.check(frame).rows.select(TIDY).equals(expected)


def test_settings_overrule_the_folders_own(tmp_path):
    FRAME.write_csv(tmp_path / "scores.csv")
    (tmp_path / "study.toml").write_text('scale = [0, 2]\nignore = ["Sweet"]')
    assert taste.check(tmp_path).blocked
    study = taste.check(tmp_path, {"scale": (0, 10), "margin": None})
    assert (study.blocked, "Sweet" in study.rows["attribute"]) == (False, False)


@pytest.mark.parametrize(
    ("data", "settings", "words"),
    [
        (FRAME, {"scale": [0, 5]}, "off the scale|outside"),
        (FRAME, {"scael": [0, 5]}, "did you mean 'scale'"),
        (pl.concat([FRAME, FRAME.head(1)]), None, "rows 2 and 50"),
        (pd.DataFrame([[1, 2]], columns=["Sweet", "Sweet"]), None, "Two columns"),
        (FRAME.clear(), None, "no rows"),
        ("no such file.csv", None, "does not exist"),
    ],
)
def test_bad_input_raises_with_its_findings(data, settings, words):
    with pytest.raises(taste.TasteError, match=words):
        taste.analyse(data, settings)


def test_an_unconverged_fit_raises(monkeypatch):
    monkeypatch.setattr(gate, "KEY_ESS", 10**6)
    with pytest.raises(taste.TasteError, match="did not converge"):
        taste.analyse(FRAME)


def test_the_users_great_expectations_context_is_left_alone():
    theirs = gx.get_context(mode="ephemeral")
    taste.check(CLEAN)
    assert project_manager.get_suite_factory() is theirs.suites
    assert theirs.data_sources.all() == {}


def test_checking_needs_no_lab_no_stan_and_no_dagster(tmp_path):
    check = f"assert not dagster_taste.check({str(CLEAN)!r}).blocked"
    code = f"import sys, dagster_taste; {check}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    heavy = {"dagster", "cmdstanpy", "duckdb"}
    assert (list(tmp_path.iterdir()), heavy & set(modules)) == ([], set())


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = (Path(__file__).parents[1] / "docs/python.md").read_text()
    CliRunner().invoke(main, re.search(r"^taste (simulate .*)$", manual, re.MULTILINE)[1].split())
    names = {}
    for code in examples("python.md"):
        exec(code, names)
    assert names["results"].tables["panelist_performance"].filter(verdict="flag").height
    assert (tmp_path / "my-report/index.html").exists()


@pytest.mark.parametrize("name", sorted(set(taste.__all__) - {"TasteError"}))
def test_each_public_name_has_an_example(name):
    assert "Example:" in getattr(taste, name).__doc__
