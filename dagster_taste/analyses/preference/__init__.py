"""A preference trial: the share of people who choose each product."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.analyses.trial_settings import TrialSettings
from dagster_taste.report.page import Headline, Published, Report, Tables
from dagster_taste.study import Results, Study
from dagster_taste.tables.declaration import declared_in
from . import headlines, tables


class Preference(Analysis[TrialSettings]):
    settings = TrialSettings
    tables = declared_in(tables)
    measures = (headlines.MEASURE,)

    def run(self, study: Study[TrialSettings], earlier: Tables) -> Results:
        from .model import analyse

        return analyse(study)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return headlines.headlines(tables)

    def report(self, published: Published[TrialSettings]) -> Report:
        from .report import report

        return report(published)
