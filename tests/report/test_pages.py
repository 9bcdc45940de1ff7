"""Reports of studies that are really analysed, in a lab, under awkward names."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import altair as alt
import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

from dagster_taste import kinds
from dagster_taste.analyses.profiling.report.panel_charts import problem_grid
from dagster_taste.kinds.forced_choice.simulator import simulate_forced_choice
from dagster_taste.kinds.preference.simulator import simulate_preference
from dagster_taste.kinds.same_different.simulator import simulate_same_different
from dagster_taste.lab import reports, steps
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.store import publish_study
from dagster_taste.planning.trial_plan import Trial
from dagster_taste.report.file_names import file_names, folded

SCRIPT = "<script>alert(1)</script>"
PEOPLE = ["../x", "index.html", "Quentin", "Ysolde" * 60, "<b>Xerxes", "Wilhelmina"]
STUDIES = ["bars", "liking", "factories", "triangle"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    lab = Lab.at(tmp_path_factory.mktemp("reports"))
    lab.create()
    clean = pl.read_csv(Path(__file__).parents[1] / "cases" / "clean.csv", infer_schema=False)
    who = clean.columns[0]
    names = dict(zip(clean[who].unique().sort(), PEOPLE, strict=True))
    clean.with_columns(pl.col(who).replace(names)).with_columns(
        pl.all().replace({"Control": SCRIPT, "B 7": "=1+1"})
    ).write_csv(lab.inbox / "bars.csv")
    size = Trial(panelists=8, answers=6)
    simulate_same_different([["A", "B"], ["C"]], size, 1).write(lab.inbox / "factories")
    simulate_forced_choice("triangle", 1.5, size, 1).write(lab.inbox / "triangle")
    simulate_preference({"A": 1, "B": 0}, Trial(panelists=20, batches=3), 1).write(
        lab.inbox / "liking"
    )
    for study in STUDIES:
        for stage in (steps.validate, steps.fit, steps.publish, reports.write_report):
            stage(lab, study)
    return lab


@pytest.fixture
def lab(built, tmp_path):
    return Lab.at(shutil.copytree(built.root, tmp_path / "lab"))


def own_text(path):
    """The page without Vega and our script, which are the same in every page."""
    return re.sub(r"<script>.*?</script>", "", path.read_text(), count=2, flags=re.DOTALL)


def private_page(lab, who):
    return lab.reports / "bars" / "panelists" / f"{file_names(PEOPLE)[who]}.html"


def test_every_chart_is_valid_and_has_data(built):
    pages = {study: built.reports / study / "index.html" for study in STUDIES}
    counts = {}
    for name, path in pages.items():
        figures = re.findall(r'application/json">(.*?)</script>\s*</figure>', own_text(path))
        counts[name] = len(figures)
        for figure in map(json.loads, figures):
            alt.Root.validate(figure["spec"])
            assert figure["data"][0]["rows"]
    assert counts == {"bars": 10, "liking": 4, "factories": 2, "triangle": 2}


def test_names_stay_text_and_pages_stay_in_their_folder(built):
    html = (built.reports / "bars" / "index.html").read_text()
    assert SCRIPT not in html
    assert "&lt;script&gt;alert(1)" in html
    assert "<b>Xerxes" not in html
    pages = set((built.reports / "bars").rglob("*.html")) - {built.reports / "bars" / "index.html"}
    assert pages == {private_page(built, who) for who in PEOPLE}


def test_a_private_page_names_nobody_else(built):
    marks = ["../x", "index.html", "Quentin", "Ysolde", "Xerxes", "Wilhelmina"]
    for who, mark in zip(PEOPLE, marks, strict=True):
        html = private_page(built, who).read_text()
        assert [other for other in marks if other in html] == [mark]


def test_file_names_are_safe_and_distinct():
    names = [
        "bars",
        "Bars",
        "Crème 2.0",
        "..",
        "../x",
        "a/b",
        "a_b",
        "INDEX.html",
        "nul",
        "é" * 300,
    ]
    given = file_names(names)
    assert [n for n in names if given[n] == n] == ["bars", "Crème 2.0", "a_b"]
    assert len({folded(name) for name in given.values()}) == len(names)
    assert all(re.fullmatch(r"[^./][^/]*", n) and len(n.encode()) < 250 for n in given.values())


def test_the_grid_shows_the_published_problems():
    cases = {"": (1, None), "M": (0, "misses"), "B": (-1, "reversed"), "–": (None, None)}
    rows = kinds.tables()["panelist_attributes"].frame(
        {"panelist": mark, "attribute": "a", "scale_use": scale_use, "problem": problem}
        for mark, (scale_use, problem) in cases.items()
    )
    people = rows.select("panelist", verdict=pl.lit("ok"))
    cells = problem_grid(rows, people).data["cells"].filter(attribute="a")
    assert dict(cells.select("panelist", "marks").rows()) == {mark: mark for mark in cases}


def test_what_is_deleted_or_behind_is_mended_and_nothing_else(lab):
    untouched = (lab.reports / "factories" / "index.html").stat().st_ino
    private_page(lab, "Quentin").unlink()
    shutil.rmtree(lab.reports / "triangle")
    (lab.reports / "index.html").unlink()
    before = own_text(lab.reports / "liking" / "index.html")
    staged = steps.gate(lab, "liking")
    settings = staged.study.settings.model_copy(update={"panel": "Evening"})
    publish_study(lab, replace(staged, study=replace(staged.study, settings=settings)))

    failures, paths = reports.refresh_reports(lab), reports.report_paths(lab)
    assert (sorted(paths), failures) == (sorted(STUDIES), {})
    assert private_page(lab, "Quentin").exists()
    assert ("Evening" in before, "Evening" in own_text(paths["liking"])) == (False, True)
    assert paths["factories"].stat().st_ino == untouched
    assert 'href="triangle/index.html"' in (lab.reports / "index.html").read_text()


def test_a_panelist_who_is_gone_loses_their_page(lab):
    staged = steps.gate(lab, "bars")
    tables = staged.results.tables
    tables["panelist_performance"] = tables["panelist_performance"].remove(panelist="Quentin")
    publish_study(lab, staged)
    reports.refresh_reports(lab)
    assert not private_page(lab, "Quentin").exists()
    assert private_page(lab, "Wilhelmina").exists()


def test_studies_that_finish_together_are_all_listed_under_their_own_folders(tmp_path):
    lab, names = Lab.at(tmp_path), ["Tea", "tea", "index.html", "50% #1"]
    lab.create()
    for name in names:
        (lab.inbox / f"{name}.csv").write_text("Panelist,Product,Sweet\n")
    steps.validate(lab, names[0])
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: steps.validate(lab, name), names[1:]))
    folders = file_names(names)
    assert {path.name for path in lab.reports.iterdir()} == {"index.html", *folders.values()}
    for name, folder in folders.items():
        html = (lab.reports / folder / "index.html").read_text()
        assert f"<h1>{name}</h1>" in html
        assert "Not yet" in html
    index = (lab.reports / "index.html").read_text()
    assert index.count("<a href") == len(names)
    assert 'href="50%25%20%231/index.html"' in index


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def opened(browser, path, width=1100):
    page = browser.new_context(offline=True, viewport={"width": width, "height": 800}).new_page()
    page.goto(path.as_uri())
    page.wait_for_selector("figure:not([data-drawn])", state="detached")
    return page


def test_back_and_forward_keep_a_control_and_its_chart_together(built, browser):
    page = opened(browser, built.reports / "bars" / "index.html")
    control = page.get_by_role("combobox", name="Attribute")
    means = page.locator("figure", has_text="Product means:")
    other = control.locator("option:not(:checked)").last.text_content()
    control.select_option(label=other)
    expect(means.locator("h3")).to_have_text(f"Product means: {other}")
    page.wait_for_function("() => !document.querySelector('.chart[style*=min-height]')")
    drawn = means.locator("svg").text_content()

    def agree():
        expect(control.locator("option:checked")).to_have_text(other)
        expect(means.locator("h3")).to_have_text(f"Product means: {other}")
        expect(means.locator("svg")).to_have_text(drawn)

    page.get_by_role("link", name="The products").click()
    page.get_by_role("link", name="All studies").click()
    page.get_by_label("Search").fill("TRIANGLE")
    expect(page.locator("tbody tr:visible")).to_have_count(1)
    page.go_back()
    agree()
    page.go_forward()
    expect(page.get_by_label("Search")).to_have_value("TRIANGLE")
    expect(page.locator("tbody tr:visible")).to_have_count(1)
    page.go_back()
    page.go_back()
    agree()


def test_pages_fit_a_phone(built, browser):
    private = private_page(built, "Ysolde" * 60)
    assert "<script" not in private.read_text()
    assert private.stat().st_size < 150_000
    for path in (built.reports / "bars" / "index.html", private):
        page = opened(browser, path, 390)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    every = page.locator("body *")
    assert (
        min(every.evaluate_all("all => all.map(e => parseFloat(getComputedStyle(e).fontSize))"))
        >= 11
    )
    assert not every.evaluate_all(
        "all => all.some(e => e.scrollWidth > e.clientWidth + 6 && e.clientWidth)"
    )


def test_every_link_resolves(built):
    followed = 0
    for path in built.reports.rglob("*.html"):
        html = own_text(path)
        for link in re.findall(r'<a href="([^"]*)"', html):
            followed += 1
            assert (
                f'id="{link[1:]}"' in html
                if link[0] == "#"
                else (path.parent / unquote(link)).is_file()
            )
    assert followed > 20


def test_reports_work_offline_in_a_browser(built, browser):
    trouble = []
    page = browser.new_context(offline=True).new_page()
    page.on("console", lambda m: m.type == "error" and trouble.append(m.text))
    page.on("request", lambda r: r.url.startswith("file:") or trouble.append(r.url))
    for event in ("pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))

    def figure(study, title):
        page.goto((built.reports / study / "index.html").as_uri())
        page.wait_for_selector("figure:not([data-drawn])", state="detached")
        assert page.locator("figure svg").count() == page.locator("figure").count()
        return page.locator("figure", has=page.get_by_role("heading", name=title))

    means = figure("bars", "Product means")
    before = means.locator("svg").text_content()
    page.get_by_role("combobox", name="Attribute").select_option(
        label=page.locator(".shared option:not(:checked)").first.text_content()
    )
    expect(means.locator("svg")).not_to_have_text(before)
    expect(means.locator("svg")).to_contain_text(SCRIPT)

    beliefs = figure("factories", "The belief map")
    before = beliefs.locator("svg").text_content()
    beliefs.locator("select").select_option(index=1)
    beliefs.locator("input").fill("0")
    expect(beliefs).to_contain_text("1 of 6")
    expect(beliefs.locator("svg")).not_to_have_text(before)

    expect(figure("liking", "How large").locator(".mark-area path")).to_have_count(4)
    margin = figure("triangle", "against the margin").locator("line[stroke-dasharray='5,4']")
    expect(margin).to_have_count(1)
    assert trouble == []
