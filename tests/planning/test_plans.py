from itertools import combinations, pairwise

import numpy as np
import openpyxl
import polars as pl
import pytest
from click.testing import CliRunner

from dagster_taste.cli import main
from dagster_taste.planning.scored_plan import profile_plan
from dagster_taste.planning.serving import williams
from dagster_taste.planning.simulated import numbered
from dagster_taste.studies.fitting import validate
from dagster_taste.studies.reading import read_study


def spread(items):
    counts = pl.Series(map(str, items)).value_counts()["count"]
    return len(counts), counts.max() - counts.min()


@pytest.mark.parametrize("products", range(2, 10))
def test_williams_orders_balance_position_and_carry_over(products):
    orders = williams(products).tolist()
    assert spread(cell for order in orders for cell in enumerate(order)) == (products**2, 0)
    assert spread(pair for order in orders for pair in pairwise(order)) == (
        products**2 - products,
        0,
    )


def sittings(plan):
    return plan.group_by("Panelist", "Session").agg("Product")["Product"].to_list()


def test_a_complete_plan_is_balanced_in_every_session():
    plan = profile_plan(numbered("P", 12), list("ABCDEF"), 2, seed=0)
    for session in plan.partition_by("Session"):
        orders = sittings(session)
        assert spread(cell for order in orders for cell in enumerate(order)) == (36, 0)
        assert spread(pair for order in orders for pair in pairwise(order)) == (30, 0)
    codes = plan.select("Session", "Product", "Blinding code").unique()["Blinding code"]
    assert (len(codes), codes.n_unique(), codes.is_between(100, 999).all()) == (12, 12, True)


def test_incomplete_blocks_bring_every_pair_together_about_equally():
    blocks = sittings(
        profile_plan(numbered("P", 14), list("ABCDEFG"), 1, 0, per_sitting=3, sittings=1)
    )
    assert spread(product for block in blocks for product in block) == (7, 0)
    pairs, unevenness = spread(pair for block in blocks for pair in combinations(sorted(block), 2))
    assert (pairs, unevenness <= 2) == (21, True)


@pytest.mark.parametrize(
    "options",
    [
        "--products 6 --attributes Sweet,Bitter,Sour",
        "--products =1+1,012,NA --panelists 7 --attributes 3",
        "--products 9 --per-sitting 4 --panelists 10 --attributes 3",
        "--products 8 --per-sitting 3 --sittings 1 --panelists 16 --attributes 3",
        "--products 3 --per-sitting 1 --attributes 3",
        "--kind preference --products 2 --panelists 25 --answers 1",
        "--kind preference --products 3 --batches 4 --pairs 2",
        "--kind same-different --products 3 --panelists 6",
        *(
            f"--kind {kind} --products 2"
            for kind in ("triangle", "duo-trio", "tetrad", "2-afc", "3-afc")
        ),
    ],
)
def test_a_filled_in_plan_passes_every_check(tmp_path, options):
    result = CliRunner().invoke(
        main, ["design", *options.split(), "--seed", "1", "--out", str(tmp_path)]
    )
    assert result.exit_code == 0, result.output
    book, rng = openpyxl.load_workbook(tmp_path / "sheet.xlsx"), np.random.default_rng(0)
    words = {
        "Choice": ["first", "second"],
        "Answer": ["same", "different"],
    }
    answers = 0
    for header, *cells in book.active.columns:
        for cell in cells:
            assert cell.data_type != "f"
            if cell.value is None:
                offered = words.get(header.value, np.arange(1, 9, 0.5))
                if header.value == "Chosen code":
                    offered = [cell.offset(column=-1).value]
                cell.value = rng.choice(offered).item()
                answers += 1
    book.save(tmp_path / "sheet.xlsx")
    study = validate(read_study(tmp_path))
    assert [finding for finding in study.findings if finding.severity != "note"] == []
    assert study.rows.height == answers


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--products =1+1,B", "formula"),
        ("--products A,a", "each given once"),
        ("--products 30 --per-sitting 2 --sittings 1", "cannot link"),
        ("--products 9 --kind same-different", "at most 8"),
    ],
)
def test_impossible_plans_are_refused(options, words):
    result = CliRunner().invoke(main, ["design", *options.split()])
    assert (result.exit_code, words in result.output) == (2, True)
