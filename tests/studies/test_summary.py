from itertools import combinations

import polars as pl

import dagster_taste as taste
from dagster_taste import kinds
from dagster_taste.studies import reporting
from dagster_taste.study import Finding


def summary(kind="profile", **given):
    given.setdefault("studies", [{"status": "published", "kind": kind}])
    return reporting.summary(
        {name: table.frame(given.get(name, ())) for name, table in kinds.tables().items()}
    )


def difference(verdict, a="A", b="B", attribute="Sweet", measure="score_difference", ends=None):
    lo, estimate, hi = ends or (-3.0, -2.0, -1.0)
    pair = {"attribute": attribute, "product_a": a, "product_b": b, "measure": measure}
    return pair | {"verdict": verdict, "estimate": estimate, "lo": lo, "hi": hi}


def test_a_large_study_stays_short():
    lines = summary(
        panelist_performance=[
            {"panelist": f"P{n:02}", "verdict": ("flag", "watch")[n % 2], "reasons": "Noisy."}
            for n in range(70)
        ],
        product_differences=[
            difference("different", a, b, f"attribute {n}")
            for n in range(14)
            for a, b in combinations("ABCDEF", 2)
        ],
    )
    assert len(lines) <= 20
    assert lines[:2] == ["Panel: 35 of 70 panelists need attention.", "  Panelist P00: Noisy."]
    assert "  attribute 0: B is 2.0 above A (1.0 to 3.0)." in lines


def test_inconclusive_is_not_called_similar():
    lines = summary(product_differences=[difference("inconclusive"), difference("similar", b="C")])
    assert "  Similar on every attribute: A vs C." in lines
    assert "  Too little evidence to call different or similar: A vs B." in lines


def test_a_preference_names_the_winner_only_when_there_is_one():
    def text(verdict, ends):
        row = difference(verdict, attribute=None, measure="preference_share", ends=ends)
        return "\n".join(summary("preference", product_differences=[row]))

    assert "B is preferred" in text("different", (0.1, 0.2, 0.3))
    undecided = text("inconclusive", (0.3, 0.55, 0.8))
    assert "not settled" in undecided
    assert "55% choose A (95% sure that it is 30% to 80%)" in undecided
    assert "preferred" not in undecided


def test_a_finding_says_where_once():
    assert str(Finding("r", "error", "Too high.", "a.csv", 9)) == "a.csv, row 9: Too high."
    assert str(Finding("r", "error", "a.csv, row 9: x", "a.csv", 9)) == "a.csv, row 9: x"


def test_a_remedy_keeps_its_lines_so_that_it_can_be_pasted():
    rows = pl.DataFrame(
        {"Consumer": who, "Product": product, "Liking": 1 + (who + len(product)) % 5}
        for who in range(12)
        for product in ("Fig", "Plum", "Ideal")
    )
    tables = {name: rows.drop("study") for name, rows in taste.analyse(rows).tables.items()}
    (line,) = [line for line in reporting.summary(tables) if "ideal =" in line]
    assert line.strip() == 'ideal = ""'
