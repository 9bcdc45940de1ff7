"""What every registered kind must do, and that a new one needs nothing but its package."""

import ast
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

import dagster_taste
from dagster_taste import kinds
from dagster_taste.cli import main
from dagster_taste.lab.backlog import backlog
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.query import query
from dagster_taste.orchestration.launch import panel_qa_job
from dagster_taste.validation.suites import CHECKS, expectations
from tests.helpers import trial

STAGES = {
    "reading": ("claim", "row_format"),
    "checks": ("frames",),
    "model": ("analyse",),
    "report": ("report",),
}
COMMANDS = ("design", "power", "simulate")
DRINKS = "Product,N bubbles\nCola,10\nCola,14\nWater,2\n"


def taste(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def toy(monkeypatch):
    monkeypatch.setattr(kinds, "PACKAGES", [*kinds.PACKAGES, "tests.kinds.toy"])
    yield
    panel_qa_job.cache_clear()


@pytest.mark.parametrize("name", [*kinds.names(), "bubbles"])
def test_the_declaration_is_whole(toy, name):
    kind = kinds.named(name)
    for stage, functions in STAGES.items():
        assert all(callable(getattr(kind.stage(stage), function)) for function in functions)
    assert all(not own or own.callback for own in map(kind.command, COMMANDS))
    assert (
        set(kind.row_columns) <= set(kind.rows.schema) >= {"source_file", "source_row", "excluded"}
    )
    assert {each["meta"]["check"] for each in expectations(kind.suites)} <= set(CHECKS)
    others = [other for other in kinds.registered() if other is not kind]
    assert not any(name in other.names or kind.roles.keys() & other.roles for other in others)
    assert all(kinds.tables()[table.name] is table for table in kind.tables)


@pytest.mark.parametrize("name", kinds.names())
def test_a_simulated_study_goes_from_file_to_report(name, tmp_path):
    kind, folder = kinds.named(name), tmp_path / "study"
    taste("simulate", folder, "--kind", name, "--panelists", 8, "--answers", 1)
    assert taste("check", folder).output.startswith(f"study: {name}\n")
    header = taste("check", folder, "--rows").stdout.splitlines()[0]
    assert header == ",".join(kind.row_columns)
    results = dagster_taste.analyse(folder)
    filled = {table for table, rows in results.tables.items() if rows.height}
    assert not filled & {
        t.name for other in kinds.registered() if other is not kind for t in other.tables
    }
    for table in filled - {"comparisons"}:
        if key := kinds.tables()[table].key:
            assert not results.tables[table].select(key).is_duplicated().any(), table
    assert set(results.tables["product_differences"]["measure"]) == {m.name for m in kind.measures}
    opening = next(iter(kind.answers(results.tables)))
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


def test_nothing_outside_the_kinds_compares_with_a_kinds_name():
    root = Path(__file__).parents[2]
    files = {*(root / "dagster_taste").rglob("*.py"), *(root / "assets").glob("*.py")}
    for file in files - set((root / "dagster_taste/kinds").rglob("*.py")):
        texts = [
            n.value for n in ast.walk(ast.parse(file.read_text())) if isinstance(n, ast.Constant)
        ]
        named = [t for t in texts for name in kinds.names() if t == name or f"= '{name}'" in str(t)]
        assert named == [], file
