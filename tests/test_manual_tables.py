import re
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from dagster_taste.cli import main
from dagster_taste.kinds.profile.simulator import Variation, simulate_profile, sized_design
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.staging import StagedStudy
from dagster_taste.lab.warehouse.store import publish_study, record_unpublished
from dagster_taste.studies.fitting import fit as analyse
from dagster_taste.studies.reading import read_study
from dagster_taste.study import Results
from docs.defaults import defaults_page
from docs.dictionary import data_dictionary
from docs.options import options_page
from tests.helpers import settings_of

TESTS = Path(__file__).parent
DOCS = TESTS.parent / "docs"
QUERIES = dict(
    re.findall(r"^## (.+?)\n.*?```sql\n(.*?)```", (DOCS / "queries.md").read_text(), re.S | re.M)
)


@pytest.mark.parametrize(
    ("page", "generate"),
    [("tables.md", data_dictionary), ("options.md", options_page), ("defaults.md", defaults_page)],
)
def test_a_generated_page_is_current(page, generate):
    assert (DOCS / page).read_text(encoding="utf-8") == generate(), "run `make docs`"


def test_every_link_leads_somewhere():
    broken = []
    for page in [*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = Lab.at(tmp_path_factory.mktemp("lab"))
    study = simulate_profile(
        sized_design(8, 5, 2), list("abcd"), 0, variation=Variation(2), faults=("reversed",)
    ).study("demo-bars")
    study = replace(study, settings=settings_of(panel="bars", date="2026-03-02"))
    publish_study(lab, StagedStudy("", study, analyse(study)))
    blocked = read_study(TESTS / "cases/blocked/text-in-a-score")
    record_unpublished(
        lab, StagedStudy("", blocked, Results()), "blocked", "A score is not a number."
    )
    return lab


def test_there_are_ten_queries():
    assert len(QUERIES) >= 10


@pytest.mark.parametrize("title", QUERIES)
def test_each_query_finds_rows(lab, title):
    result = CliRunner().invoke(main, ["--lab", str(lab.root), "sql", "--csv", QUERIES[title]])
    assert result.exit_code == 0, result.output
    assert len(result.output.splitlines()) > 1
