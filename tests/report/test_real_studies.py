"""No page contradicts the published tables, on public studies."""

import numpy as np
import polars as pl
import pytest

import dagster_taste as taste
from dagster_taste.analyses.panelists import TONES
from dagster_taste.analyses.profiling.report.maps import any_parted
from dagster_taste.report.html import render
from dagster_taste.report.means import readable_letters
from dagster_taste.report.page import Comparison, Figure
from dagster_taste.stats.intervals import letters
from dagster_taste.studies.reporting import study_pages


@pytest.fixture(scope="module", params=["chocolates", "wine"])
def study(request, shared):
    results = taste.analyse(shared / "data" / request.param)
    pages = dict(study_pages(results._published))
    blocks = [b for section in pages["index.html"].sections for b in section.shown]
    return results.tables, pages, {b.title: b for b in blocks if isinstance(b, Figure | Comparison)}


def test_the_headline_the_grid_and_private_pages_give_the_published_verdicts(study):
    tables, pages, blocks = study
    verdicts = dict(tables["panelist_performance"].select("panelist", "verdict").rows())
    report, cells = pages["index.html"], blocks["Where the problems are"].data["cells"]
    answer = next(answer for answer in report.headlines if answer.topic == "Panel")
    named = {"flag": answer.details, "watch": answer.groups["Worth watching"]}
    for verdict, lines in named.items():
        assert {line.who for line in lines} == {who for who in verdicts if verdicts[who] == verdict}
    assert set(cells.filter(state="flagged")["panelist"]) == {line.who for line in named["flag"]}
    problems = tables["panelist_attributes"].drop_nulls("problem")
    lettered = cells.filter(pl.col("marks").is_in(list("MBND")))
    assert set(lettered.select("panelist", "attribute").rows()) == set(
        problems.select("panelist", "attribute").rows()
    )
    for who, verdict in verdicts.items():
        page = pages[report.people[who]]
        assert page.headlines[0].tone == TONES[verdict]
        practice = page.headlines[-1].details
        told = tables["training_priorities"].filter(panelist=who).sort("rank")["start_with"]
        assert len(set(practice)) == len(practice) <= 3
        assert practice or problems.filter(panelist=who).is_empty()
        assert all(practice[0].startswith(f"On {name},") for name in told.head(1).drop_nulls())
        assert len(render(page).encode()) < 150_000


def test_the_comparison_and_the_map_give_the_published_differences(study):
    tables, _, blocks = study
    picker = blocks["Two products compared"]
    shown = {
        (picker.products[a], picker.products[b], name): (
            float(size.split()[0]),
            verdict.removesuffix(", borderline"),
        )
        for a, b, (name,), size, verdict in picker.rows
    }
    for a, b, name, estimate, verdict in (
        tables["product_differences"]
        .select("product_a", "product_b", "attribute", "estimate", "verdict")
        .rows()
    ):
        assert shown[(b, a, name) if estimate < 0 else (a, b, name)] == (
            round(abs(estimate), 2),
            verdict,
        )
    pairs = (
        tables["product_differences"]
        .group_by("product_a", "product_b")
        .agg((pl.col("verdict") == "different").any())
    )
    assert not any_parted(
        blocks["Product map"].data["ellipses"], pairs.filter(verdict=False).drop("verdict")
    )


def test_attributes_keep_the_ballots_order(study):
    tables, _, blocks = study
    rows = tables["scores"].group_by("source_row").agg("attribute")["attribute"].to_list()
    first = max(rows, key=len)
    shown = blocks["Product means"].data["rows"]["attribute"].unique(maintain_order=True)
    assert shown.to_list() == first != sorted(first)


@pytest.mark.parametrize("seed", range(5))
def test_many_products_share_a_letter_just_when_they_do_not_differ(seed):
    rng = np.random.default_rng(seed)
    means = np.sort(rng.normal(size=60))[::-1]
    a, b = np.triu_indices(60, 1)
    apart = means[a] - means[b] > rng.uniform(0.6, 1, len(a))
    found = letters(range(60), zip(a[apart], b[apart], strict=True))
    rows = pl.DataFrame(
        {"attribute": "a", "product": map(str, found), "estimate": means, "letters": found.values()}
    )
    own = [set(each) for each in rows["letters"].str.extract_all(r"[a-z]\d*")]
    assert [own[i].isdisjoint(own[j]) for i, j in zip(a, b, strict=True)] == apart.tolist()
    assert readable_letters(rows)[0]["letters"].str.len_chars().max() <= 6
