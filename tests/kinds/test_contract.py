"""What every registered kind must do, and that a new one needs nothing but its package."""

import ast
import inspect
import re
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

import dagster_taste
from dagster_taste import kinds
from dagster_taste.cli import main
from dagster_taste.kinds import difference_from_control
from dagster_taste.lab.backlog import backlog
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.query import query
from dagster_taste.orchestration.launch import panel_qa_job
from dagster_taste.rules import expectations
from dagster_taste.validation.suites import CHECKS
from tests.helpers import trial
from tests.kinds.fizz import Fizz

ROOT = Path(__file__).parents[2]
COMMANDS = ("design", "power", "simulate")
DRINKS = "Product,N bubbles\nCola,10\nCola,14\nWater,2\n"


def taste(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def own_tables(kind):
    return {table for analysis in kind.analyses for table in analysis.tables}


@pytest.fixture
def toy(monkeypatch):
    monkeypatch.setattr(kinds, "PACKAGES", [*kinds.PACKAGES, "tests.kinds.toy"])
    yield
    panel_qa_job.cache_clear()


@pytest.mark.parametrize("name", [*kinds.names(), "bubbles"])
def test_the_declaration_is_whole(toy, name):
    kind = kinds.named(name)
    assert all(not own or own.callback for own in map(kind.command, COMMANDS))
    assert (
        set(kind.row_columns) <= set(kind.rows.schema) >= {"source_file", "source_row", "excluded"}
    )
    assert {each["meta"]["check"] for each in expectations(kind.suites)} <= set(CHECKS)
    others = [other for other in kinds.registered() if other is not kind]
    assert not any(name in other.names or kind.roles.keys() & other.roles for other in others)
    assert all(kinds.tables()[table.name] is table for table in own_tables(kind))


@pytest.mark.parametrize("name", kinds.names())
def test_a_simulated_study_goes_from_file_to_report(name, tmp_path):
    kind, folder = kinds.named(name), tmp_path / "study"
    taste("simulate", folder, "--kind", name, "--panelists", 8, "--answers", 1)
    assert taste("check", folder).output.startswith(f"study: {name}\n")
    header = taste("check", folder, "--rows").stdout.splitlines()[0]
    assert header == ",".join(kind.row_columns)
    results = dagster_taste.analyse(folder)
    filled = {table for table, rows in results.tables.items() if rows.height}
    others = {table for other in kinds.registered() for table in own_tables(other)}
    assert not filled & {table.name for table in others - own_tables(kind)}
    for table in filled - {"comparisons"}:
        if key := kinds.tables()[table].key:
            assert not results.tables[table].select(key).is_duplicated().any(), table
    assert set(results.tables["product_differences"]["measure"]) == {m.name for m in kind.measures}
    opening = next(iter(kind.headlines(results.tables)))
    assert str(results).startswith(f"{opening.topic}: ")
    assert all(chart.to_dict()["datasets"] for chart in results.charts.values())
    assert opening.question in results.write_report(tmp_path / "report").read_text()
    assert taste("design", "--kind", name, "--products", 2).output.startswith("Panelist,")


def test_a_toy_kind_runs_from_file_to_report_in_an_existing_lab(tmp_path, request):
    lab = Lab.at(tmp_path / "lab")
    taste("run", trial(tmp_path / "tea.csv"), "--lab", lab.root)
    request.getfixturevalue("toy")
    panel_qa_job.cache_clear()
    (tmp_path / "drinks.csv").write_text(DRINKS)
    lab.settings_file.write_text("glasses = 2")
    result = taste("run", tmp_path / "drinks.csv", "--lab", lab.root, "--jobs", 1)
    assert "Fizz: Cola does." in result.stdout
    assert query(lab, "from fizz order by all").rows == [
        ("drinks", "Cola", 6),
        ("drinks", "Water", 1),
    ]
    page = (lab.reports / "drinks/index.html").read_text()
    assert all(text in page for text in ("Bubbles study", "Cola does.", "<td>6.00"))

    (tmp_path / "drinks.csv").write_text(DRINKS + "Water,-1\n")
    assert "drinks.csv, row 5. Count again." in taste("check", tmp_path / "drinks.csv").output


def test_a_tie_or_no_claim_asks_for_the_kind(toy):
    both = pl.DataFrame({"panelist": ["A"], "product": ["Cola"], "bubbles": [3]})
    ((rule, message),) = dagster_taste.check(both).findings.select("rule", "message").rows()
    assert (rule, 'kind = "bubbles" or "profile".' in message) == ("missing_kind", True)
    assert dagster_taste.check(both, {"kind": "bubbles"}).rows["score"].to_list() == [3]
    unknown = dagster_taste.check(pl.DataFrame({"Wer": ["A"], "Was": ["Cola"], "Süß": [3]}))
    assert (unknown.kind, "Wer, Was and Süß" in unknown.findings["message"][0]) == (None, True)


def test_a_new_model_version_refits_only_its_own_studies(toy, tmp_path, monkeypatch):
    lab = Lab.at(tmp_path / "lab")
    (tmp_path / "drinks.csv").write_text(DRINKS)
    taste(
        "run", trial(tmp_path / "tea.csv"), tmp_path / "drinks.csv", "--lab", lab.root, "--jobs", 1
    )
    monkeypatch.setitem(vars(kinds.named("bubbles")), "model_version", "2")
    assert backlog(lab) == ["drinks"]
    assert "fitted before" not in taste("run", "--lab", lab.root).stderr
    assert backlog(lab) == []


@pytest.fixture
def fizzy_lots(monkeypatch):
    kind = difference_from_control.KIND
    monkeypatch.setattr(
        difference_from_control, "KIND", replace(kind, analyses=(Fizz(), *kind.analyses))
    )
    panel_qa_job.cache_clear()
    yield
    panel_qa_job.cache_clear()


def test_a_toy_analysis_joins_an_existing_kind(fizzy_lots, tmp_path):
    lab, study = Lab.at(tmp_path / "lab"), tmp_path / "lots"
    taste("simulate", study, "--kind", "difference-from-control", "--difference", 4)
    with (study / "study.toml").open("a") as settings:
        settings.write("glasses = 2")
    result = taste("run", study, "--lab", lab.root, "--jobs", 1)
    assert all(text in result.stdout for text in ("Fizz: Lot 1 does.", "Lot 1: reject."))
    halves = "select mean / raw_mean from fizz join product_means using (study, product)"
    assert [share for (share,) in query(lab, halves).rows] == pytest.approx([0.5, 0.5])
    assert "<h2>Drinks</h2>" in (lab.reports / "lots/index.html").read_text()


def test_an_analysis_that_fails_takes_no_other_with_it(fizzy_lots, tmp_path):
    lab, study = Lab.at(tmp_path / "lab"), tmp_path / "lots"
    taste("simulate", study, "--kind", "difference-from-control", "--difference", 4)
    with (study / "study.toml").open("a") as settings:
        settings.write("glasses = 0")
    result = taste("run", study, "--lab", lab.root, "--jobs", 1)
    assert all(text in result.stdout for text in ("ZeroDivisionError", "Lot 1: reject."))
    assert query(lab, "select status, decision from studies, lot_decisions").rows == [
        ("failed", "reject")
    ]
    assert "Lots against the control" in (lab.reports / "lots/index.html").read_text()


def source_files(*outside):
    files = {*(ROOT / "dagster_taste").rglob("*.py"), *(ROOT / "assets").glob("*.py")}
    return [f for f in files if not any(f.is_relative_to(folder) for folder in outside)]


def literals(file):
    nodes = list(ast.walk(ast.parse(file.read_text())))
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    return [str(n.value) for n in nodes if isinstance(n, ast.Constant) and id(n) not in docstrings]


def test_nothing_outside_an_analysis_names_its_tables():
    owners = {
        table.name: Path(inspect.getfile(type(analysis))).parent
        for analysis in reversed(kinds.analyses())
        for table in analysis.tables
    }
    # These are also the names of a setting, and of a column of truth.json.
    namesakes = {"questions": "kinds/consumer", "shelf_life": "kinds/profile/quality_simulator.py"}
    texts = {file: literals(file) for file in source_files()}
    leaks = [
        (file.name, name)
        for name, owner in owners.items()
        for file in source_files(owner)
        for text in texts[file]
        if not (name in namesakes and namesakes[name] in str(file))
        if text == name or re.search(rf"(?i)(from|join|main\.) ?{name}\b", text)
    ]
    assert (leaks, len(owners) > 25) == ([], True)


def test_nothing_outside_the_kinds_and_analyses_names_a_kind():
    named = re.compile("|".join(rf"^{name}$|'{name}'" for name in kinds.names()))
    files = source_files(ROOT / "dagster_taste/kinds", ROOT / "dagster_taste/analyses")
    assert [(f.name, text) for f in files for text in literals(f) if named.search(text)] == []
