import re
import tempfile
import tomllib
from pathlib import Path

import polars as pl
import tomlkit

from dagster_taste import kinds
from dagster_taste.analyses.classical import Classical
from dagster_taste.analyses.profiling import Profiling
from dagster_taste.analyses.ranking import PlackettLuce
from dagster_taste.analyses.session_changes import SessionChanges
from dagster_taste.studies.fitting import fit, tables_to_publish
from dagster_taste.studies.settings import load_lab_settings, study_settings


def settings_of(kind="profile", **keys):
    return study_settings(keys, kind)


def lab_settings_of(**keys):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "lab.toml").write_text(tomlkit.dumps(keys))
        return load_lab_settings(Path(folder) / "lab.toml")


def trial(path, product="Green", answers=12):
    """Writes a same/different trial, which needs no sampler and so is quick."""
    pairs = [
        (product, "Black", "different"),
        (product, product, "same"),
        ("Black", "Black", "same"),
    ]
    rows = [",".join((f"P{n}", *pair)) for n in range(answers) for pair in pairs]
    path.write_text("\n".join(["panelist,product_a,product_b,answer", *rows]))
    return path


def examples(page):
    """The Python examples of a page of the manual."""
    text = (Path(__file__).parents[1] / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)


def offered(finding):
    """The sets of study.toml lines that a finding prints."""
    return list(map(tomllib.loads, re.findall(r"(?:\n    .*)+", finding.message)))


CLEAN_FILE = Path(__file__).parent / "cases/clean.csv"
CLEAN = pl.read_csv(CLEAN_FILE, infer_schema=False)


def tidy(study):
    """A study's rows without their places in the files."""
    assert not study.blocked, study.findings
    rows = study.rows.drop("source_file", "source_row")
    return rows.sort(rows.columns).rows()


def rules(study):
    return {finding.rule: finding.severity for finding in study.findings}


def without_sampler(study):
    """The results of all analyses but the slow ones."""
    slow = Profiling, Classical, SessionChanges, PlackettLuce
    results = fit(study, [a for a in kinds.named(study.kind).analyses if not isinstance(a, slow)])
    assert results.failure is None, results.failure
    return results


def tables_of(study):
    """Every table as a lab would publish it, from the quick analyses."""
    filled = tables_to_publish(study, without_sampler(study))
    return {name: table.frame(filled.get(name, ())) for name, table in kinds.tables().items()}
