import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagster_taste.analyses.history import history_tables
from dagster_taste.analyses.qualification.tables import PANELIST_QUALIFICATION

STEADY = dict.fromkeys("ABCDEF", (1.0, 1.0))


def history(*studies, aliases=None, order=None, se=0.1, table="panelist_history", new_from="s0"):
    """Each study gives people's true scale use and noise, and measures them against each other."""
    rows = []
    for turn, people in enumerate(studies):
        scale_use, noise = np.array(list(people.values())).T
        rows += [
            {"study": f"s{turn}", "panelist": name, "scale_use": s, "noise": n, "servings": 12}
            for name, s, n in zip(
                people, scale_use / scale_use.mean(), noise / np.median(noise), strict=True
            )
        ]
    measured = pl.DataFrame(rows).with_columns(
        error=None,
        log_error_se=None,
        judged=True,
        scale_use_se=se,
        log_noise_se=se,
        method=pl.when(pl.col("study") >= new_from).then(2),
    )
    dates = pl.DataFrame(
        {"study": f"s{turn}", "series": "", "date": datetime.date(2026, 1, 1 + turn)}
        for turn in order or range(len(studies))
    )
    attributes = pl.DataFrame(schema={"study": pl.String, "attribute": pl.String})
    nothing = pl.DataFrame(
        schema=dict.fromkeys(["study", "panelist", "product", "attribute"], pl.String)
    )
    servings = measured.select("study", "panelist", "servings")
    records = {
        "studies": dates,
        "measurements": measured,
        "qualification": PANELIST_QUALIFICATION.frame().with_columns(study=pl.lit("")),
        "servings": servings,
        "attributes": attributes,
        "slopes": nothing,
        "defects": nothing,
        "limits": nothing,
        "means": nothing.with_columns(
            **dict.fromkeys(["mean", "margin", "target_lo", "target_hi"], 0.0)
        ),
    }
    return history_tables("panel", records, aliases or {})[table]


def alerts(frame):
    return frame.drop_nulls("alert").select("study", "panelist").rows()


@pytest.mark.parametrize(
    ("worse", "words"), [((1.0, 2.0), "Scatters 2.0 times"), ((0.5, 1.0), "from 1.00 to 0.5")]
)
def test_a_change_for_the_worse_is_alerted_until_recovery(worse, words):
    slipped = STEADY | {"A": worse}
    found = history(STEADY, STEADY, STEADY, slipped, slipped, STEADY, STEADY)
    assert alerts(found) == [("s3", "A"), ("s4", "A")]
    assert words in found["alert"].drop_nulls()[0]
    assert found.filter(panelist="A").select("scale_use", "noise").row(-1) == pytest.approx(
        (1, 1), abs=0.03
    )


@pytest.mark.parametrize("factor", [1.8, 0.5])
def test_a_wider_or_smaller_range_is_no_alert(factor):
    changed = STEADY | {"A": (factor, factor)}
    assert alerts(history(STEADY, STEADY, STEADY, changed, changed, changed)) == []


@pytest.mark.parametrize("worse", [(0.1, 0.3), (0.3, 0.5), (2.05, 4.0)])
def test_a_change_of_range_does_not_hide_lost_discrimination(worse):
    assert alerts(history(STEADY, STEADY, STEADY, STEADY | {"A": worse})) == [("s3", "A")]


def test_getting_better_or_being_steadily_poor_is_no_alert():
    poor = STEADY | {"A": (0.4, 2.5), "B": (0.4, 2.5)}
    assert alerts(history(poor, poor, poor, poor | {"A": (1.0, 1.0)})) == []


def test_a_slow_slide_is_caught():
    slide = [STEADY | {"A": (1.0, 1.1**turn)} for turn in range(9)]
    assert alerts(history(*slide))[-1] == ("s8", "A")


def test_better_newcomers_do_not_make_the_others_look_worse():
    joined = {name: STEADY[name] for name in "ABC"} | dict.fromkeys("STUVWXYZ", (2.0, 0.5))
    found = history(STEADY, STEADY, STEADY, joined, joined)
    assert alerts(found) == []
    last = found.filter(study="s4").select("scale_use", "noise")
    assert last.row(0) == pytest.approx((1, 1), abs=0.07)
    assert last.row(-1) == pytest.approx((2, 0.5), rel=0.15)


def test_intervals_narrow_and_vague_studies_weigh_little():
    found = history(*[STEADY] * 6).filter(panelist="A")
    widths = (found["scale_use_hi"] - found["scale_use_lo"]).to_numpy()
    assert (np.diff(widths) < 0).all()
    assert widths[0] == pytest.approx(3.92 / np.sqrt(1 / 0.0109 + 1 / 0.0904), rel=0.01)
    vague = pl.when(study="s2").then(3.0).otherwise(0.1)
    found = history(STEADY, STEADY, STEADY | {"A": (0.1, 3.0)}, se=vague)
    assert alerts(found) == []
    assert found.filter(panelist="A")["scale_use"][-1] == pytest.approx(1, abs=0.01)


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.permutations(range(5)), st.integers(0, 100))
def test_a_row_depends_only_on_earlier_dates_whatever_the_order_of_arrival(order, seed):
    rng = np.random.default_rng(seed)
    studies = [{name: tuple(rng.uniform(0.5, 1.5, 2)) for name in "ABCD"} for _ in range(5)]
    assert history(*studies, order=order).head(12).equals(history(*studies[:3]))


def test_aliases_join_codes_and_attendance_shows_misses():
    renamed = {name.replace("A", "Ann"): traits for name, traits in STEADY.items()}
    without_b = {name: traits for name, traits in renamed.items() if name != "B"}
    studies = STEADY, without_b, renamed | {"Ann": (1.0, 2.5)}
    assert alerts(history(*studies, aliases={"A": "Ann"})) == [("s2", "Ann")]
    attendance = history(*studies, aliases={"A": "Ann"}, table="panel_attendance")
    assert attendance.filter(~pl.col("attended")).select("study", "panelist").rows() == [
        ("s1", "B")
    ]


def test_measures_of_an_earlier_method_are_no_past_to_alert_against():
    studies = [STEADY] * 4 + [STEADY | {"A": (0.3, 1.0)}] * 3
    assert alerts(history(*studies))
    assert not alerts(history(*studies, new_from="s4"))
