"""The five rules that every decision obeys, on seeded random studies: docs/release-lots.md."""

import itertools

import numpy as np
import polars as pl
import pytest

from dagster_taste.analyses.liking.headlines import headlines
from dagster_taste.studies.fitting import fit, validate
from dagster_taste.studies.reading import read_study
from tests.helpers import without_sampler

pytestmark = pytest.mark.parametrize("seed", range(6))

DIFFERENCE = {"kind": "difference-from-control", "scale": [0, 10]}
PROFILE = {"kind": "profile", "control": "Control", "scale": [0, 10], "margin": 1}
AGEING = {"kind": "profile", "scale": [0, 10], "margin": 1}
SPIKES = {"scale": [0, 3], "control": "Plain", "spikes": {"Card": "Cardboard", "Sun": "Sunstruck"}}
CONSUMERS = {"kind": "consumer"}
GRAVITY = {
    "accept": 0,
    "retest": 1,
    "reject": 2,
    "qualified": 0,
    "borderline": 1,
    "not qualified": 2,
}
PERSON, PRODUCT = pl.col("Panelist"), pl.col("Product")


@pytest.fixture
def rng(seed):
    return np.random.default_rng(seed)


@pytest.fixture
def read(tmp_path):
    folders = itertools.count()

    def read(rows, settings, files=1):
        folder = tmp_path / str(next(folders))
        folder.mkdir()
        for n in range(files):
            rows.gather_every(files, n).write_csv(folder / f"part {n}.csv")
        study = read_study(folder, given=settings)
        assert not study.blocked, study.errors
        return study

    return read


def results(study):
    """Those that need no sampler."""
    return (without_sampler if study.kind == "profile" else fit)(study).tables


def jumbled(rows, rng):
    """With the rows and columns in another order, and labels that sort the other way."""
    columns = list(rng.permutation(rows.columns))
    people = sorted(set(rows["Panelist"]))
    names = {who: f"T{len(people) - n:03}" for n, who in enumerate(people)}
    rows = rows[rng.permutation(len(rows))].select(columns)
    return rows.with_columns(PERSON.replace(names)), names


def without(rows, column, where):
    return rows.with_columns(pl.when(~where).then(pl.col(column)))


def lots(rng, offsets, session="Mon", people=None):
    people = people or rng.integers(3, 16)
    levels, noise = rng.uniform(1, 3, (people, 2)), rng.choice([0.3, 0.8])
    return pl.DataFrame(
        {"Panelist": f"P{who:02}", "Session": session, "Product": lot}
        | dict(
            zip(
                ("Stale", "Rancid"),
                rng.normal(levels[who] + offset, noise).clip(0, 10).round(1),
                strict=True,
            )
        )
        for who in range(people)
        for lot, offset in ({"Control": 0} | offsets).items()
    )


def decided(study):
    return dict(results(study)["lot_decisions"].select("product", "decision").rows())


SPREAD = {f"L{n}": n / 4 for n in range(8)}
both_kinds = pytest.mark.parametrize("settings", [DIFFERENCE, PROFILE], ids=["lots", "profile"])


@both_kinds
def test_every_ballot_on_a_lot_is_paired_or_counted(read, rng, settings):
    rows = lots(rng, {"A": 0}, people=14)
    gone = [f"P{n:02}" for n in rng.choice(14, rng.integers(4, 10), replace=False)]
    study = read(rows.filter((PRODUCT != "Control") | ~PERSON.is_in(gone)), settings)
    assert set(results(study)["control_comparisons"]["tasters"]) == {14 - len(gone)}
    (finding,) = (f for f in validate(study).findings if f.rule == "unpaired_ballots")
    assert f"and {len(gone) - 3} more" in finding.message


@both_kinds
def test_no_gap_in_the_evidence_passes_a_lot(read, rng, settings):
    rows, is_lot = lots(rng, {"A": 0, "B": 0}, people=30), PRODUCT == "A"
    assert decided(read(rows, settings))["A"] == "accept"
    few = PERSON > "P01"
    for gapped in (
        without(rows, "Rancid", is_lot),
        without(rows, "Rancid", PRODUCT == "Control"),
        without(rows, "Rancid", is_lot & few),
        rows.filter((PRODUCT != "Control") | ~few),
        rows.with_columns(Session=pl.when(is_lot).then(pl.lit("Tue")).otherwise("Session")),
    ):
        assert decided(read(gapped, settings))["A"] == "retest"


@both_kinds
def test_a_score_further_from_the_control_never_helps_a_lot(read, rng, settings):
    rows = lots(rng, SPREAD)
    before = decided(read(rows, settings))
    for share in (0.1, 0.3, 1):
        further = (rng.random(len(rows)) < share) * rng.exponential(3 * (1.1 - share), len(rows))
        raised = (
            (pl.col("Stale") + pl.Series(further) * (PRODUCT != "Control")).clip(0, 10).round(1)
        )
        moved = rows.with_columns(raised)
        after = decided(read(moved, settings))
        above = results(read(rows, settings))["control_comparisons"].filter(
            pl.col("estimate") >= 0, attribute="Stale"
        )
        assert all(GRAVITY[after[lot]] >= GRAVITY[before[lot]] for lot in above["product"])
        rows, before = moved, after


@pytest.mark.parametrize("settings", [DIFFERENCE, PROFILE, {"kind": DIFFERENCE["kind"]}])
def test_a_lot_is_judged_alone(read, rng, settings):
    october = lots(rng, SPREAD)
    november = lots(rng, {"N1": 6, "N2": 0}, "November").with_columns(pl.col("Stale").round())
    log, alone = (
        results(read(rows, settings))
        for rows in (
            pl.concat([october, november]),
            october.filter(PRODUCT.is_in(["Control", "L3"])),
        )
    )
    for name in ("lot_decisions", "control_comparisons"):
        assert log[name].filter(product="L3").equals(alone[name])


@both_kinds
def test_the_form_of_the_files_changes_no_lot(read, rng, settings):
    rows = lots(rng, SPREAD)
    other = jumbled(rows, rng)[0]
    assert decided(read(other, settings, files=3)) == decided(read(rows, settings))


def test_a_day_in_several_files_is_one_day(read, rng):
    rows = lots(rng, SPREAD, people=24).drop("Session")
    assert decided(read(jumbled(rows, rng)[0], DIFFERENCE, files=2)) == decided(
        read(rows, DIFFERENCE)
    )


def spikes(rng, hit_rates):
    return pl.DataFrame(
        {"Panelist": f"P{who:02}", "Session": sitting, "Product": product}
        | {
            name: 2 * int(rng.random() < (rate if SPIKES["spikes"].get(product) == name else 0.04))
            for name in ("Cardboard", "Sunstruck")
        }
        for who, rate in enumerate(hit_rates)
        for sitting in range(6)
        for product in ("Plain", "Card", "Sun")
    )


def graded(study):
    return dict(results(study)["panelist_qualification"].select("panelist", "verdict").rows())


def test_every_known_answer_is_counted(read, rng):
    rows = spikes(rng, rng.uniform(0.3, 1, 8))
    counts = results(read(rows, SPIKES))["panelist_qualification"].sum().row(0, named=True)
    hits = sum(
        (rows.filter(Product=spike)[name] > 0).sum() for spike, name in SPIKES["spikes"].items()
    )
    assert (counts["spikes"] + counts["controls"], counts["hits"]) == (len(rows), hits)


def test_no_gap_in_the_evidence_qualifies_or_fails_anybody(read, rng):
    rows, theirs = spikes(rng, [1] * 6), PERSON == "P00"
    rows = rows.with_columns(pl.col("Cardboard", "Sunstruck") * (~theirs | (PRODUCT != "Plain")))
    assert graded(read(rows, SPIKES))["P00"] == "qualified"
    for gapped in (
        rows.filter(~theirs | (PRODUCT != "Plain")),
        rows.filter(~theirs | (PRODUCT != "Sun")),
        rows.filter(~theirs | (PRODUCT == "Plain") | (pl.col("Session") == 0)),
        without(rows, "Cardboard", theirs & (pl.col("Session") > 0)),
        # Four scores, all of them wrong.
        rows.filter(~theirs | ((PRODUCT != "Plain") & (pl.col("Session") < 2))).with_columns(
            pl.col("Cardboard", "Sunstruck") * ~theirs
        ),
    ):
        assert graded(read(gapped, SPIKES | {"missing": [""]}))["P00"] == "borderline"


def test_a_miss_for_a_hit_never_helps_anybody(read, rng):
    rows = spikes(rng, rng.uniform(0.5, 1, 12))
    before = graded(read(rows, SPIKES))
    for _ in range(3):
        kept = pl.Series(rng.random(len(rows)) < 0.85) | (PRODUCT == "Plain")
        rows = rows.with_columns(pl.col("Cardboard", "Sunstruck") * kept)
        after = graded(read(rows, SPIKES))
        assert all(GRAVITY[after[who]] >= GRAVITY[before[who]] for who in before)
        before = after


def test_neither_colleagues_nor_the_form_of_the_files_change_a_qualification(read, rng):
    rows = spikes(rng, rng.uniform(0.4, 1, 10))
    before, (other, names) = graded(read(rows, SPIKES)), jumbled(rows, rng)
    assert graded(read(other, SPIKES, files=3)) == {names[who]: v for who, v in before.items()}
    assert graded(read(rows.filter(PERSON < "P04"), SPIKES)).items() <= before.items()


def stored(rng, rates, drift=0.0):
    """Stale grows by each product's rate over 90 days."""
    return pl.DataFrame(
        {"Panelist": f"P{who:02}", "Session": f"S{day}", "Product": name, "Day": day}
        | {
            "Stale": round(rng.normal(4 + (rate + drift) * day / 90, 0.4), 1),
            "Rancid": round(rng.normal(4, 0.4), 1),
        }
        for who in range(10)
        for name, rate in rates.items()
        for day in (0, 30, 60, 90)
    )


def life(study, product="A"):
    return results(study)["shelf_life"].filter(product=product).row(0, named=True)


def test_every_product_has_a_shelf_life_or_a_finding(read, rng):
    rows = stored(rng, {"A": 0, "B": 2, "C": 1}).filter((PRODUCT != "C") | (pl.col("Day") == 30))
    found = without_sampler(read(rows, AGEING))
    assert found.tables["shelf_life"]["product"].to_list() == ["A", "B"]
    assert [f.message[:2] for f in found.findings if f.rule == "one_age"] == ["C "]


def test_nothing_keeps_past_what_was_tasted(read, rng):
    rows, day = stored(rng, {"A": 0, "Control": 0}), pl.col("Day")
    late, ours = day > 30, PRODUCT == "A"
    for settings in (AGEING, PROFILE):
        assert life(read(rows, settings))["lo"] is None
        for gapped in (
            without(rows, "Rancid", ours & late),
            without(rows, "Rancid", late & (PERSON > "P01")),
        ):
            assert life(read(gapped, settings))["lo"] == 30
        assert life(read(without(rows, "Rancid", ours), settings))["lo"] == 0
        assert life(read(without(rows, "Rancid", ours & (day == 60)), settings))["lo"] == 30
    for uncontrolled in (late, day == 60):
        assert life(read(rows.filter(ours | ~uncontrolled), PROFILE))["lo"] == 30
    unpaired = (day == 90) & (PERSON > "P02")
    spoilt = rows.filter(ours | ~unpaired).with_columns(pl.col("Stale") + 4 * unpaired)
    assert life(read(spoilt, PROFILE))["estimate"] < 90
    assert life(read(rows.filter(~ours | (day > 0)), AGEING))["lo"] == 30
    assert life(read(rows, {"kind": "profile"}))["lo"] == 0


@pytest.mark.parametrize("settings", [AGEING, PROFILE])
def test_more_change_never_lengthens_a_shelf_life(read, rng, settings):
    rows, lives = stored(rng, {"A": 0.5, "Control": 0}), []
    for more in (0, 0.5, 1, 2):
        staler = pl.col("Stale") + more * pl.col("Day") / 90 * (PRODUCT == "A")
        lives.append(life(read(rows.with_columns(staler.round(2)), settings))["estimate"] or np.inf)
    assert lives == sorted(lives, reverse=True)
    assert lives[-1] == pytest.approx(36, abs=15)


def test_a_drift_of_the_panel_is_not_ageing_where_the_control_shows_it(read, rng):
    rows = stored(rng, {"A": 0, "B": 3, "Control": 0}, drift=-3)
    found = results(read(rows, PROFILE))["shelf_life"]["estimate"].to_list()
    assert found == [None, pytest.approx(30, abs=12)]


def test_neither_other_products_nor_the_form_of_the_files_change_a_shelf_life(read, rng):
    rows = stored(rng, {"0": 3, "A": 2, "Control": 0})
    before = life(read(rows, PROFILE))
    assert life(read(rows.filter(PRODUCT != "0"), PROFILE)) == pytest.approx(before)
    assert life(read(jumbled(rows, rng)[0], PROFILE, files=3)) == pytest.approx(before)


def consumers(rng, too_sweet):
    """`too_sweet` is the chance that somebody says so of each product."""
    return pl.DataFrame(
        {"Panelist": f"P{who:02}", "Product": name, "Liking": int(rng.integers(3, 10))}
        | {
            "Sweet JAR": 4 if rng.random() < share else 3,
            "Salt JAR": int(rng.choice([2, 3, 5], p=[0.04, 0.92, 0.04])),
        }
        for who in range(60)
        for name, share in too_sweet.items()
    )


def cleared(study):
    change = headlines(results(study))[1]
    return {line[0] for line in (change.text, *change.details) if "no complaint" in line}


SWEET = {"A": 0.0, "B": 0.15, "C": 0.2, "D": 0.5}


def test_every_consumers_answer_is_used(read, rng):
    rows = without(consumers(rng, SWEET), "Liking", pl.lit(pl.Series(rng.random(240) < 0.2)))
    counts = results(read(rows, CONSUMERS))["product_means"]["n"].sum()
    assert counts == sum(rows[name].count() for name in rows.columns[2:])


def test_a_question_that_few_answered_clears_no_product(read, rng):
    rows = consumers(rng, SWEET)
    assert "A" in cleared(read(rows, CONSUMERS))
    for silent in (PRODUCT == "A", (PRODUCT == "A") & (PERSON > "P05")):
        assert "A" not in cleared(read(without(rows, "Salt JAR", silent), CONSUMERS))


def test_more_complaints_never_clear_a_product(read, rng):
    rows = consumers(rng, SWEET)
    before = cleared(read(rows, CONSUMERS))
    for share in (0.05, 0.3, 0.97):
        more = pl.lit(pl.Series(rng.random(len(rows)) < share)) & (PRODUCT != "A")
        rows = rows.with_columns(pl.when(more).then(4).otherwise("Sweet JAR").alias("Sweet JAR"))
        after = cleared(read(rows, CONSUMERS | {"scales": {"* JAR": [1, 5]}}))
        assert after <= before
        before = after
    assert before == {"A"}


def test_neither_other_products_nor_the_form_of_the_files_change_a_complaint(read, rng):
    rows = consumers(rng, SWEET)
    study, other = read(rows, CONSUMERS), read(jumbled(rows, rng)[0], CONSUMERS, files=3)
    assert cleared(other) == cleared(study)
    assert headlines(results(other))[0].text == headlines(results(study))[0].text
    assert cleared(read(rows.filter(PRODUCT != "D"), CONSUMERS)) == cleared(study) - {"D"}
